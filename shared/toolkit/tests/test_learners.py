import datetime
from functools import partial

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from generated import coin, noise, study
from sklearn.metrics import log_loss, roc_auc_score

from assaykit import learners
from assaykit.learners import boosting, penalised
from assaykit.reasons import explain_scores
from assaykit.training import Blend, cross_validate, fit

boosted = partial(learners.boosted_trees, rounds=60, learning_rate=0.15)
LEARNERS = {
    "additive": learners.additive,
    "linear": learners.linear,
    "discriminant": lambda data: learners.discriminant(data) if data.problem.classes else learners.linear(data),
    "process": partial(learners.gaussian_process, centres=100, tuning_rows=100),
    "network": partial(learners.neural_network, networks=2, steps=120),
    "extra trees": partial(learners.extra_trees, trees=15),
    "forest": partial(learners.random_forest, trees=15),
    "boosted": boosted,
    "randomised": partial(boosted, shape="randomised", multiplicative=True, checks=2),
    "from a line": partial(boosted, shape="shallow", from_line=True),
    "pairs": partial(learners.with_pairs, learner=partial(boosted, shape="deep")),
}
every_learner = pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)


def awkward(random, rows):
    """Columns of every type, with gaps and wild values, and their types."""
    columns = noise(random, rows, 2) | {
        "huge": np.append(random.normal(size=rows - 2), [np.inf, 1e300]),
        "empty": np.full(rows, np.nan),
        "unsaid": pd.array([None] * rows, dtype="str"),
        "code": [f"c{value}" for value in random.integers(0, rows // 2, rows)],
        "note": random.choice(["rang twice", "no answer yet", "!", None], rows),
        "flag": random.choice([True, False, None], rows),
        "when": pd.to_datetime(random.choice([*range(10**9, 10**9 + 10**8, 10**6), None], rows), unit="s"),
        "at": random.choice([datetime.time(9), datetime.time(17), None], rows),
    }
    return columns, {"unsaid": "text", "note": "text", "flag": "boolean", "when": "datetime", "at": "time"}


@every_learner
def test_random_labels_score_at_chance(learner):
    random = np.random.default_rng(0)
    columns = noise(random, 600, 8) | {"code": random.integers(0, 200, 600).astype(str)}
    table, problem = study(columns, random.random(600) < 0.5, folds=np.arange(600) % 2)
    predictions = cross_validate(learner, table, problem)[0].sort_index()
    assert roc_auc_score(problem.outcome(table), predictions["p1"]) == pytest.approx(0.5, abs=0.08)
    assert log_loss(problem.outcome(table), predictions) > 0.685


@every_learner
@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_awkward_inputs_are_learnt_from_and_saved_repeatably(learner, task):
    random = np.random.default_rng(1)
    columns, kinds = awkward(random, 500)
    signal = columns["x0"] + random.normal(0, 0.3, 500)
    grades = np.where(np.arange(500) % 499 == 0, "rare", np.where(signal > 0, "up", "down"))
    table, problem = study(columns, {"multiclass": grades, "regression": np.exp(signal / 2)}[task], kinds)
    trained = fit(learner, table[1:400], problem)
    new = table[400:].assign(code="never seen").drop(columns="y")
    predictions = trained.predict(new)
    assert np.corrcoef(predictions.iloc[:, -1], signal[400:])[0, 1] > 0.7
    if problem.classes:
        assert (predictions > 0).all(axis=None) and np.allclose(predictions.sum(axis=1), 1)
    reloaded = cloudpickle.loads(cloudpickle.dumps(trained))
    assert np.allclose(reloaded.predict(new[::-3]), predictions[::-3])
    assert fit(learner, table[1:400], problem).predict(new).equals(predictions)


@every_learner
@pytest.mark.parametrize("outcome", [np.arange(6) < 1, np.arange(6.0) * 1e140])
def test_a_handful_of_rows_is_enough(learner, outcome):
    predictions, _ = cross_validate(learner, *study({"x": np.arange(6.0)}, outcome, folds=np.arange(6) % 3))
    assert len(predictions) == 6 and np.isfinite(predictions).all(axis=None)


def test_the_gaussian_process_finds_the_inputs_that_matter():
    random = np.random.default_rng(3)
    columns = noise(random, 500, 10)
    table, problem = study(columns, np.sin(2 * columns["x0"]) * columns["x1"] + random.normal(0, 0.1, 500))
    trained = fit(partial(learners.gaussian_process, centres=300, tuning_rows=300), table[:400], problem)
    assert (trained.predict(table[400:])["value"] - table["y"][400:]).std() < 0.3


def test_a_very_wide_table_keeps_the_columns_that_matter(monkeypatch):
    monkeypatch.setattr(penalised, "MOST_COLUMNS", 10)
    columns = noise(np.random.default_rng(4), 100, 80)
    table, problem = study(columns, columns["x7"] - columns["x70"])
    trained = fit(learners.linear, table[:70], problem)
    assert np.count_nonzero(trained.model.learner.slopes) == 10
    assert np.allclose(trained.predict(table[70:])["value"], table["y"][70:], atol=0.5)


def test_with_plenty_of_rows_boosting_stops_early_without_a_second_fit(monkeypatch):
    monkeypatch.setattr(boosting, "PLENTY_OF_ROWS", 100)
    random = np.random.default_rng(5)
    columns = noise(random, 2000, 2)
    table, problem = study(columns, coin(random, 2 * columns["x0"]))
    trained = fit(partial(boosted, rounds=500), table[:1500], problem)
    assert trained.model.learner.booster.num_trees() < 100
    assert roc_auc_score(problem.outcome(table[1500:]), trained.predict(table[1500:])["p1"]) > 0.8


def test_a_trend_is_followed_only_when_asked():
    day = np.arange(240.0)
    table, problem = study({"day": day}, day + np.sin(day), time="day", split="time")
    level, trend = (
        fit(partial(learners.additive, trend=trend), table[:200], problem).predict(table[200:])["value"]
        for trend in (False, True)
    )
    assert level.nunique() == 1 and 180 < level.iloc[0] < 200
    assert np.allclose(trend, day[200:], atol=4)


def test_calibration_draws_probabilities_towards_the_class_shares():
    table, problem = study({"x": np.arange(40.0)}, np.arange(40) % 7 < np.arange(40) / 10)
    members = [(1.0, fit(learners.linear, table, problem))]
    plain = Blend(members, None).predict(table)
    assert np.allclose(Blend(members, {"power": 1, "usual": [0.7, 0.3]}).predict(table), plain)
    halved = Blend(members, {"power": 0.5, "usual": [0.7, 0.3]}).predict(table)
    assert np.allclose(halved["p1"] / halved["p0"], np.sqrt(plain["p1"] / plain["p0"] * 3 / 7))


def test_time_folds_learn_only_from_the_past():
    seen = []

    def spy(data):
        seen.append((data.inputs["day"].max(), data.inputs["day"][data.validation].min()))
        return learners.additive(data)

    day = np.arange(90.0)
    predictions, _ = cross_validate(spy, *study({"day": day}, day, folds=day // 30, time="day", split="time"))
    assert seen == [(29, 24), (59, 48)]
    assert predictions.index.tolist() == list(range(30, 90))


def test_reasons_name_what_pushes_each_score_its_way():
    random = np.random.default_rng(2)
    columns = {name: random.choice(["off", "on"], 400) for name in ("major", "minor", "idle")}
    score = 3.0 * (columns["major"] == "on") + (columns["minor"] == "on")
    table, problem = study(columns, coin(random, score))
    reasons = explain_scores(table, pd.DataFrame({"0": score}), problem, ["idle", "minor", "major"])
    assert set(reasons[score == 4]) == {"major: on; minor: on"}
    assert set(reasons[score == 3]) == {"major: on"}
    assert set(reasons[score == 0]) == {"major: off; minor: off"}
