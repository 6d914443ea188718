"""Patterns in time, interactions and confounding."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from generated import coin, noise, study

from assaykit.confounding import relate
from assaykit.hypotheses import run_tests
from assaykit.interactions import choose_interactions, confirm_interactions
from assaykit.wandering import Slots, _covariances, wandering_test

PATTERNS = ("trend", "break", "month", "weekday", "hour")


def over_time(outcome, step="D"):
    when = {"when": pd.date_range("2021-01-01", periods=len(outcome), freq=step)}
    table, problem = study(when, outcome, {"when": "datetime"}, time="when", split="time")
    hypotheses = [{"factors": [{"column": "when", "cuts": []}], "pattern": pattern} for pattern in PATTERNS]
    return {test["pattern"]: test for test in run_tests(table, problem, hypotheses)}


def test_the_test_along_time_is_statsmodels_gls_under_the_hardest_plausible_mixture():
    random = np.random.default_rng(0)
    clock = np.arange(40.0)
    design = np.column_stack([clock % 3 == 1, clock % 3 == 2]).astype(float)
    slots = Slots(clock, np.ones(40), (design[:, 0] + random.normal(size=40))[:, None])
    fits = []
    for diagonal, band in _covariances(slots):
        covariance = np.diag(diagonal) + np.diag(band[:-1], 1) + np.diag(band[:-1], -1)
        fit = sm.GLS(np.diff(slots.means[:, 0]), np.diff(design, axis=0), covariance).fit()
        fits.append(fit.f_test(np.eye(2)).pvalue)
    p_value = wandering_test(slots, design[None], 2)[0, 0]
    assert any(p_value == pytest.approx(2 * fit) for fit in fits) and p_value >= 2 * fits[0] * (1 - 1e-9)


def test_drift_is_no_trend_but_a_steady_rise_is():
    random = np.random.default_rng(1)
    walks = [over_time(random.normal(size=800).cumsum()) for _ in range(3)]
    assert all(walk["trend"]["p_if_independent"] < 1e-9 for walk in walks)
    assert min(test["p_value"] for walk in walks for test in walk.values()) > 0.005
    trend = over_time(np.linspace(0, 3, 800) + random.normal(size=800))["trend"]
    assert trend["p_value"] < 1e-3 and trend["shape"] == "rises"


def test_a_break_is_dated_and_is_no_trend():
    found = over_time(3.0 * (np.arange(600) >= 365) + np.random.default_rng(2).normal(0, 0.5, 600))
    assert found["break"]["p_value"] < 1e-3 < 0.05 < found["trend"]["p_value"]
    assert found["break"]["groups"][1]["label"].startswith("2022-01-01")


@pytest.mark.parametrize(
    ("pattern", "step", "raised", "label"),
    [
        ("hour", "h", lambda when: when.hour // 2 == 4, "08:00 to 09:59"),
        ("weekday", "D", lambda when: when.day_of_week == 5, "Saturday"),
        ("month", "D", lambda when: when.month == 12, "December"),
    ],
)
def test_each_season_is_found_alone(pattern, step, raised, label):
    outcome = raised(pd.date_range("2021-01-01", periods=1100, freq=step)) + np.random.default_rng(3).normal(size=1100)
    found = over_time(outcome, step)
    assert [name for name, test in found.items() if test["p_value"] < 0.005] == [pattern]
    assert found[pattern]["groups"][found[pattern]["highest"]]["label"] == label


def test_an_interaction_is_chosen_on_some_rows_and_matches_statsmodels_on_others():
    random = np.random.default_rng(4)
    columns = noise(random, 3000, 5) | {"kind": random.choice(["a", "b", "c"], 3000)}
    outcome = 2 * (columns["kind"] == "b") * np.sign(columns["x1"]) + columns["x0"] + random.normal(size=3000)
    table, problem = study(columns, outcome)
    [pair] = choose_interactions(table[:2400], problem)
    sides = {side["column"]: side for side in pair}
    assert sides["kind"]["level"] == "b" and abs(sides["x1"]["cut"]) < 0.1
    rest = table[2400:]
    [test] = confirm_interactions(rest, problem, [pair])
    first, second = rest.kind == "b", rest.x1 > sides["x1"]["cut"]
    fit = sm.OLS(rest.y.to_numpy(), np.column_stack([np.ones(600), first, second, first & second])).fit(cov_type="HC2")
    assert test["effect"] == pytest.approx(fit.params[3]) and test["p_value"] < 1e-9
    assert test["interval"] == pytest.approx(fit.conf_int()[3], rel=0.01)


def test_effects_that_add_up_are_no_interaction_though_they_bend_correlate_or_saturate():
    random = np.random.default_rng(5)
    columns = noise(random, 8000, 3)
    columns["x1"] += columns["x0"]
    added = columns["x0"] ** 2 + columns["x1"] + 2 * columns["x2"]
    for outcome in (added + random.normal(size=8000), coin(random, added - 4)):
        assert choose_interactions(*study(columns, outcome)) == []


def related(columns, outcome):
    table, problem = study(columns, outcome)
    tests = run_tests(table, problem, [{"factors": [{"column": name, "cuts": []}]} for name in columns])
    return tests, relate(table, problem, [test | {"ends": [test["highest"], test["lowest"]]} for test in tests], 50_000)


def test_a_reversed_gap_is_that_of_a_regression_with_a_level_for_each_stratum():
    random = np.random.default_rng(6)
    severe = random.random(4000) < 0.5
    treated = random.random(4000) < np.where(severe, 0.85, 0.15)
    outcome = coin(random, 1 + 1.2 * treated - 3.2 * severe)
    tests, [arm, _] = related({"arm": np.where(treated, "new", "old"), "grade": np.where(severe, "a", "b")}, outcome)
    fit = sm.OLS(1.0 * outcome, np.column_stack([np.ones(4000), severe, ~treated])).fit(cov_type="HC2")
    [within] = arm["within"]
    assert tests[0]["effect"] > 0.2 and within["effect"] == pytest.approx(fit.params[2]) and within["effect"] < -0.1
    assert within["error"] == pytest.approx(fit.bse[2], rel=0.03)


def test_twins_and_shared_levels_are_seen():
    random = np.random.default_rng(7)
    offline, heat = random.random(1000) < 0.3, random.normal(size=1000)
    extras = {name: np.where(offline, "no line", random.choice(["on", "off"], 1000)) for name in ("backup", "films")}
    _, found = related(extras | {"heat": heat, "felt": heat + random.normal(0, 0.1, 1000)}, heat + 2.0 * offline)
    assert [own["shares_level"] for own in found] == [[1], [0], [], []]
    assert found[2]["likeness"][3] > 0.9 > 0.2 > found[2]["likeness"][0]
