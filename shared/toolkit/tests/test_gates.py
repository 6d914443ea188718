import numpy as np
import pandas as pd
import pytest
from generated import coin, noise, study

from assaykit.leaks import compare_without, measure_leaks
from assaykit.mistyped import count_readings


def measured(table, problem):
    return {column["column"]: column for column in measure_leaks(table, problem)["columns"]}


def share(lookup):
    return lookup["error"] / lookup["baseline"]


def test_a_recoded_target_stands_far_from_a_strong_predictor():
    random = np.random.default_rng(0)
    columns = noise(random, 1000, 2)
    outcome = coin(random, 3 * columns["x0"])
    columns["state"] = np.where(outcome ^ (np.arange(1000) < 5), "shut", "open")
    columns["late"] = np.where(outcome, columns["x1"], np.nan)
    table, problem = study(columns, outcome)
    found = measured(table, problem)
    assert found["state"]["lookup"]["error"] == 5
    assert 0.3 < share(found["x0"]["lookup"]) < 0.6 < share(found["x1"]["lookup"])
    events = outcome.sum()
    filled = {"filled": True, "rows": events, "class": "yes", "of_class": events, "class_rows": events}
    assert found["late"]["sides"][0] == filled
    compared = compare_without(table, problem, ["state", "late"])
    assert compared["with"] < 10 < 100 < compared["without"] < 250


def test_a_column_that_only_names_entities_gives_nothing_away():
    random = np.random.default_rng(1)
    site = np.repeat(np.arange(50), 10)
    table, problem = study({"name": site.astype(str)}, (random.random(50) < 0.5)[site], folds=site % 5)
    assert share(measured(table, problem)["name"]["lookup"]) == 1


def test_curves_and_bands_of_a_numeric_target_are_seen():
    random = np.random.default_rng(2)
    outcome = random.lognormal(size=1000)
    found = measured(*study({"log": np.log(outcome), "tier": np.where(outcome > 2, "high", "low")}, outcome))
    assert share(found["log"]["lookup"]) < 0.001
    assert share(found["tier"]["bands"]["lookup"]) < 0.02 and found["tier"]["bands"]["valley"] < 2


@pytest.mark.parametrize("apart", [5, 12])
def test_groups_that_lie_far_apart_are_not_bands(apart):
    random = np.random.default_rng(4)
    large = random.random(600) < 0.3
    found = measured(*study({"size": np.where(large, "large", "small")}, apart * large + random.normal(size=600)))
    assert share(found["size"]["bands"]["lookup"]) < 0.04 and found["size"]["bands"]["valley"] > 2


def test_parts_are_found_beside_a_decoy_and_despite_a_few_bad_rows():
    random = np.random.default_rng(3)
    columns = noise(random, 1000, 8)
    outcome = columns["x2"] + columns["x3"] - columns["x5"]
    columns["decoy"] = outcome + random.normal(0, 0.5, 1000)
    found = measure_leaks(*study(columns, outcome + 9 * (np.arange(1000) < 10)))["formula"]
    assert found == {"columns": ["x2", "x3", "x5"], "form": "sum", "matching": 990, "rows": 1000}


def test_weighted_sums_and_products_are_found_and_a_noisy_one_is_not():
    random = np.random.default_rng(5)
    columns = {name: random.uniform(1, 50, 600).round(2) for name in "abcd"} | {"off": random.choice([0, 0.2], 600)}
    a, b, c, _, off = columns.values()
    for outcome, names, form in [
        (0.3 * a + 0.7 * c + 5, "a c", "weighted_sum"),
        (a * b * (1 - off), "a b off", "product"),
        (100 * a / c**2, "a c", "product"),
    ]:
        found = measure_leaks(*study(columns, outcome.round(2)))["formula"]
        assert (found["columns"], found["form"]) == (names.split(), form) and found["matching"] > 580
    assert measure_leaks(*study(columns, a + b + random.normal(size=600)))["formula"]["matching"] < 300


def test_future_and_own_values_are_told_from_past_ones():
    random = np.random.default_rng(6)
    outcome = pd.Series(random.normal(size=600).cumsum() + random.normal(size=600) + 100)
    leaks = {"next": outcome.shift(-3), "week": outcome.rolling(7).mean(), "so_far": outcome.cumsum()}
    honest = {"last": outcome.shift(1), "before": outcome.shift(1).rolling(7).mean().round(1), "day": np.arange(600)}
    honest["sensor"] = outcome + random.normal(0, 0.2, 600)
    found = measured(*study(leaks | honest, outcome, time="day", split="time"))
    assert all(found[name]["shifted"] < 1e-3 for name in leaks)
    assert all(found[name].get("shifted") is None or found[name]["shifted"] > 0.01 for name in honest)


def test_an_average_or_total_that_holds_the_row_itself_is_seen():
    random = np.random.default_rng(7)
    shop = np.repeat(np.arange(80), 10)
    outcome, earlier = (pd.Series(np.sin(shop) + random.normal(size=800)) for _ in range(2))
    own, other = (values.groupby(shop).transform("mean") for values in (outcome, earlier))
    table, problem = study({"own": own, "other": other, "total": 10 * own, "shop": shop}, outcome, group="shop")
    assert measured(table, problem)["total"]["total"] == 1
    found = measured(table[random.random(800) < 0.8], problem)
    assert found["own"]["average"]["ratio"] < 0.5 < 1 < found["other"]["average"]["ratio"]
    assert found["own"]["average"]["p_value"] < 1e-4


def test_words_statuses_flags_and_counters_are_measured():
    random = np.random.default_rng(8)
    outcome = np.arange(1000) < 150
    cause = random.integers(2, size=1000)
    columns = {
        "note": [f"call {n} {'refunded' if lost else 'about billing'} today" for n, lost in enumerate(outcome)],
        "status": np.where(outcome & (cause == 0), "void", random.choice(["new", "old"], 1000)),
        "worn": 1.0 * (outcome & (cause == 0)),
        "burnt": 1.0 * (outcome & (cause == 1)),
        "number": 5000 + np.arange(1000),
        "hour": np.arange(1000) % 24,
    }
    measurements = measure_leaks(*study(columns, outcome, {"note": "text"}))
    found = {column["column"]: column for column in measurements["columns"]}
    whole = {"rows": 150, "class": "yes", "of_class": 150, "class_rows": 150}
    assert found["note"]["words"] == whole
    assert measurements["flags"] == {"columns": ["worn", "burnt"], "mark": whole}
    assert found["status"]["mark"]["of_class"] == columns["worn"].sum()
    assert found["number"]["counts_rows"] and not found["worn"]["counts_rows"] and not found["hour"]["counts_rows"]


def test_cells_are_counted_by_what_they_read_as():
    cells = ["12", "1,200", "$3.50", "007", "2024-01-31", "3 Feb 2024 10:30", "pending", "A12", None]
    [counts] = count_readings(*study({"mixed": pd.array(cells, dtype="str")}, np.zeros(9)))
    expected = {"cells": 8, "distinct": 6, "numbers": 4, "whole": 3, "padded": 1, "dates": 2, "moments": 1, "words": 1}
    assert counts == {"column": "mixed"} | expected


def test_a_year_that_the_reader_refuses_is_no_date():
    cells = ["2024-01-31", "9999-12-31", "0001-01-01", "0000-00-00 00:00"]
    [counts] = count_readings(*study({"until": pd.array(cells, dtype="str")}, np.zeros(4)))
    assert (counts["dates"], counts["words"]) == (2, 2)


@pytest.mark.parametrize("days_a_unit", [1, 7])
def test_a_duration_is_traced_to_its_later_date(days_a_unit):
    random = np.random.default_rng(7)
    opened, lasted = random.integers(0, 900, 400), random.integers(1, 90, 400)
    days = {"opened": opened, "closed": opened + lasted, "promised": opened + lasted + random.integers(-9, 10, 400)}
    columns = {name: pd.to_datetime(values, unit="D") for name, values in days.items()}
    found = measured(*study(columns, np.floor(lasted / days_a_unit), kinds=dict.fromkeys(days, "date")))
    assert found["closed"]["duration"] == {"since": "opened", "matching": 400, "rows": 400}
    assert found["opened"]["duration"] is None and found["promised"]["duration"] is None
