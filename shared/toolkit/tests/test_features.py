from functools import partial

import numpy as np
import pandas as pd
import pytest
from generated import noise, study

from assaykit import training
from assaykit.features import Encoder, History, Pairs, dates
from assaykit.learners import linear, with_history
from assaykit.training import fit


def miss(learner, table, problem):
    """The error on the last quarter of the rows, over the outcome's spread there."""
    known, new = table[: len(table) * 3 // 4], table[len(table) * 3 // 4 :]
    return (fit(learner, known, problem).predict(new)["value"] - new["y"]).std() / new["y"].std()


def test_no_row_is_encoded_with_its_own_outcome():
    random = np.random.default_rng(0)
    codes = random.integers(0, 500, 1000)
    table = pd.DataFrame({"code": codes.astype(str), "note": [f"see case {code} now" for code in codes]})
    outcome = random.normal(size=1000)
    matrix = Encoder({"code": "category", "note": "text"}, "codes").fit_transform(table, outcome)
    assert all(abs(np.corrcoef(column, outcome)[0, 1]) < 0.15 for column in matrix.T if column.std())


def test_a_large_category_is_learnt():
    random = np.random.default_rng(1)
    codes = random.integers(0, 300, 3000)
    assert miss(linear, *study({"code": codes.astype(str)}, random.normal(size=300)[codes])) < 0.3


@pytest.mark.parametrize("joint", [" ", ""])
def test_text_is_learnt_with_or_without_spaces(joint):
    random = np.random.default_rng(2)
    words = random.choice(["".join(random.choice(list("abcdefghijklmnop"), 5)) for _ in range(40)], (800, 6))
    outcome = np.isin(words, words[0, :3]).sum(axis=1).astype(float)
    assert miss(linear, *study({"note": list(map(joint.join, words))}, outcome, {"note": "text"})) < 0.5


def test_calendar_parts_match_the_calendar():
    moments = pd.to_datetime(["1969-12-31 23:00", "2024-02-29 06:30"])
    days = np.asarray((moments - pd.Timestamp(0)) / pd.Timedelta(days=1))
    assert dates.place(days, 1).tolist() == [23, 6.5]
    assert dates.place(days, 7).tolist() == moments.day_of_week.tolist()
    assert np.floor(dates.place(days, dates.YEAR)).tolist() == [11, 1]
    assert dates.cycles(np.arange(400.0), foretells=True) == [7, dates.MONTH]


def test_a_month_that_has_not_come_round_again_is_not_an_input():
    day = np.arange(300)
    table = pd.DataFrame({"day": day, "month": day // 30, "half": day // 150, "weekday": day % 7})
    assert Encoder(dict.fromkeys(table, "integer"), "codes", clock="day").fit(table).restated == ["month"]


def test_the_time_between_two_dates_is_a_feature():
    random = np.random.default_rng(3)
    start, wait = random.integers(0, 3000, 300), random.integers(0, 10, 300)
    columns = {"from": pd.to_datetime(start, unit="D"), "to": pd.to_datetime(start + wait, unit="D")}
    assert miss(linear, *study(columns, wait.astype(float), {"from": "date", "to": "date"})) < 0.05


def test_the_screen_finds_a_ratio_and_little_in_noise():
    random = np.random.default_rng(4)
    table = pd.DataFrame(noise(random, 1500, 6)).apply(np.exp)
    inputs = dict.fromkeys(table, "float")
    outcome = np.asarray(abs(np.log(table["x1"] / table["x4"])) < 0.5, dtype=int)
    assert set(Pairs(table, inputs, outcome).chosen[0]) == {"x1", "/", "x4"}
    assert len(Pairs(table, inputs, random.permutation(outcome)).chosen) <= 1


def series():
    """Hourly rows, dated by day and hour, whose outcome is the last change in `level`."""
    hours, level = np.arange(480), np.random.default_rng(5).normal(size=480).cumsum()
    columns = {"day": pd.to_datetime(hours // 24, unit="D"), "hour": hours % 24, "level": level}
    kinds = {"day": "date", "hour": "integer"}
    return study(columns, np.diff(level, prepend=level[0]), kinds, time="day", split="time")


def test_lags_read_only_the_past_and_join_the_training_rows():
    table, problem = series()
    history = History(table[:400], problem.inputs, "day", problem.outcome(table[:400]))
    found = np.array(history.columns(table[400:]))
    assert np.allclose(found[0], table["y"][400:])
    assert np.allclose(found[2], (table["level"] - table["level"].shift().rolling(24).mean())[400:])
    assert np.array_equal(history.columns(table[400:420][::-1]), found[:, :20][:, ::-1])
    assert not np.any(history.columns(table[470:471]))
    assert not history.isolated(table[400:]).any()
    assert history.isolated(table.iloc[[400, 470, 471]]).tolist() == [False, True, False]


def test_lags_are_used_for_later_rows_across_batches(monkeypatch):
    monkeypatch.setattr(training, "ROWS_AT_ONCE", 7)
    assert miss(partial(with_history, learner=linear), *series()) < 0.05
