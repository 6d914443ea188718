import json

import numpy as np
import pandas as pd
import pytest
from generated import coin, noise, study
from scipy import stats

from assaykit.dependence import find_dependence
from assaykit.hypotheses import describe_target, run_tests


def each_input(table, problem):
    results = run_tests(table, problem, [{"factors": [{"column": name, "cuts": []}]} for name in problem.inputs])
    return {result["factors"][0]["column"]: result for result in results}


def from_counts(counts):
    """Rows of kinds a, b, ... with these counts of no and yes."""
    kinds = np.repeat(list("abcdef"[: len(counts)]), np.sum(counts, axis=1))
    outcome = np.concatenate([np.repeat([False, True], row) for row in counts])
    return each_input(*study({"kind": kinds}, outcome))["kind"]


def test_chi_square_matches_scipy():
    counts = [[120, 80], [90, 60], [50, 70]]
    assert from_counts(counts)["p_value"] == pytest.approx(stats.chi2_contingency(counts).pvalue)


def test_small_cells_get_an_exact_test():
    counts = [[195, 5], [16, 4]]
    assert from_counts(counts)["p_value"] == pytest.approx(2 * stats.fisher_exact(counts, "greater").pvalue)


def test_shares_have_wilson_intervals_and_their_difference_newcombes():
    result = from_counts([[32, 48], [14, 56]])
    wilson = stats.binomtest(48, 80).proportion_ci(method="wilson")
    assert result["groups"][0] == {
        "label": "a",
        "rows": 80,
        "events": 48,
        "value": 0.6,
        "interval": pytest.approx(wilson),
    }
    assert (result["highest"], result["lowest"], result["effect"]) == (1, 0, pytest.approx(0.2))
    assert result["interval"] == pytest.approx([0.0524, 0.3339], abs=1e-4)


def test_a_numeric_target_matches_kruskal_wallis_and_student():
    random = np.random.default_rng(0)
    kinds = np.repeat(["a", "b", "c"], 40)
    outcome = (random.lognormal(size=120) + (kinds == "b")).round(1)
    result = each_input(*study({"kind": kinds}, outcome))["kind"]
    assert result["p_value"] == pytest.approx(stats.kruskal(*outcome.reshape(3, 40)).pvalue)
    assert result["groups"][0]["interval"] == pytest.approx(stats.ttest_1samp(outcome[:40], 0).confidence_interval())


def independent(random):
    return study(noise(random, 300, 20), random.random(300) < 0.5)


def rare(random):
    return study(noise(random, 400, 20), np.arange(400) < 12)


def mostly_zero(random):
    return study(noise(random, 300, 20), random.lognormal(0, 3, 300) * (random.random(300) < 0.1))


def copied(random):
    table, problem = independent(random)
    return pd.concat([table] * 4, ignore_index=True), problem


def entities(random):
    site = np.repeat(np.arange(40), 15)
    columns = {name: values[site] + random.normal(0, 0.1, 600) for name, values in noise(random, 40, 20).items()}
    return study(columns | {"site": site}, (random.random(40) < 0.3)[site], group="site", split="group")


def walks(random):
    columns = {name: values.cumsum() for name, values in noise(random, 400, 20).items()}
    days = {"day": pd.date_range("2024-01-01", periods=400)}
    return study(columns | days, random.normal(size=400).cumsum(), {"day": "date"}, time="day", split="time")


@pytest.mark.parametrize("make", [independent, rare, mostly_zero, copied, entities, walks])
def test_unrelated_columns_pass_no_more_often_than_chance(make):
    random = np.random.default_rng(1)
    p_values = np.array([test["p_value"] for _ in range(15) for test in each_input(*make(random)).values()])
    assert (p_values < 0.05).mean() < 0.085
    assert p_values.min() > 1e-4


@pytest.mark.parametrize("make", [entities, walks])
def test_real_effects_survive_dependence(make):
    random = np.random.default_rng(2)
    table, problem = make(random)
    table["x0"] = problem.outcome(table) + random.normal(0, 0.3, len(table))
    assert each_input(table, problem)["x0"]["p_value"] < 1e-4


def test_bowls_and_interactions_are_found_with_their_shape():
    random = np.random.default_rng(3)
    columns = noise(random, 2000, 4)
    table, problem = study(columns, coin(random, columns["x0"] ** 2 - 1 + columns["x1"] * columns["x2"]))
    results = each_input(table, problem)
    assert results["x0"]["p_value"] < 1e-9 < 0.01 < results["x3"]["p_value"]
    assert results["x0"]["shape"] == "dips"
    [both] = run_tests(table, problem, [{"factors": [{"column": name, "cuts": [0]} for name in ("x1", "x2")]}])
    assert len(both["groups"]) == 4 and both["p_value"] < 1e-9


@pytest.mark.parametrize(
    ("curve", "shape"),
    [(np.tanh, "rises"), (np.negative, "falls"), (np.cos, "peaks"), (np.abs, "dips"), (lambda x: np.sin(4 * x), None)],
)
def test_a_shape_is_named_only_when_the_ranges_follow_it(curve, shape):
    random = np.random.default_rng(8)
    values = random.uniform(-2, 2, 1000)
    assert each_input(*study({"x": values}, curve(values) + random.normal(0, 0.3, 1000)))["x"]["shape"] == shape


def test_an_idle_column_does_not_pass_beside_a_strong_one():
    random = np.random.default_rng(7)
    columns = noise(random, 1000, 2)
    table, problem = study(columns, coin(random, 3 * columns["x0"]))
    [both] = run_tests(table, problem, [{"factors": [{"column": name, "cuts": []} for name in columns]}])
    assert both["strength"] > 0.3 and both["p_value"] > 0.05


def test_rows_that_repeat_by_chance_are_not_copies():
    random = np.random.default_rng(4)
    kinds = random.choice(["a", "b", "c"], 900)
    assert find_dependence(*study({"kind": kinds}, coin(random, 2.0 * (kinds == "a")))).copies is None


def test_copies_do_not_narrow_an_interval():
    once, four_times = (describe_target(*make(np.random.default_rng(5)))["overall"] for make in (independent, copied))
    assert four_times["rows"] == 4 * once["rows"]
    assert four_times["interval"] == pytest.approx(once["interval"])


def test_a_huge_value_leaves_every_figure_finite():
    random = np.random.default_rng(6)
    table, problem = study(noise(random, 200, 1), np.append(random.normal(size=199), 1e300))
    described = describe_target(table, problem)
    assert sum(bucket["rows"] for bucket in described["distribution"]) == 200
    assert json.dumps([described, each_input(table, problem)], allow_nan=False, default=lambda value: value.item())
