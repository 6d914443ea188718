import numpy as np
import pandas as pd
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
    assert share(found["tier"]["bands"]) < 0.02


def test_parts_are_found_beside_a_decoy_and_despite_a_few_bad_rows():
    random = np.random.default_rng(3)
    columns = noise(random, 1000, 8)
    outcome = columns["x2"] + columns["x3"] - columns["x5"]
    columns["decoy"] = outcome + random.normal(0, 0.5, 1000)
    found = measure_leaks(*study(columns, outcome + (np.arange(1000) < 10)))["sum"]
    assert found == {"columns": ["x2", "x3", "x5"], "matching": 990}
    assert measure_leaks(*study(columns, 3 * columns["x2"] + 2 * columns["x3"]))["sum"] is None


def test_cells_are_counted_by_what_they_read_as():
    cells = ["12", "1,200", "$3.50", "007", "2024-01-31", "3 Feb 2024 10:30", "pending", "A12", None]
    [counts] = count_readings(*study({"mixed": pd.array(cells, dtype="str")}, np.zeros(9)))
    expected = {"cells": 8, "distinct": 6, "numbers": 4, "whole": 3, "padded": 1, "dates": 2, "moments": 1, "words": 1}
    assert counts == {"column": "mixed"} | expected


def test_a_year_that_the_reader_refuses_is_no_date():
    cells = ["2024-01-31", "9999-12-31", "0001-01-01", "0000-00-00 00:00"]
    [counts] = count_readings(*study({"until": pd.array(cells, dtype="str")}, np.zeros(4)))
    assert (counts["dates"], counts["words"]) == (2, 2)
