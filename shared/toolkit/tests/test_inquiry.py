import json

import cloudpickle
import numpy as np
import pandas as pd
import pytest

from assaykit import inquiry
from assaykit.forecasting import proposed
from assaykit.job import for_each_row
from assaykit.learners import linear, on_logs, with_features
from assaykit.problem import Problem
from assaykit.training import fit


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inputs").mkdir()
    (tmp_path / "outputs").mkdir()
    rows = {"__row__": range(100), "size": np.arange(100.0), "town": ["a", "b"] * 50, "__fold__": 0}
    pd.DataFrame(rows).to_parquet(tmp_path / "inputs/table.parquet")

    def run(given, work, written="result.json"):
        for name, value in given.items():
            (tmp_path / "inputs" / name).write_text(json.dumps(value))
        work()
        return json.loads((tmp_path / "outputs" / written).read_text())

    return run


DERIVED = {"large": (["size"], lambda rows: rows["size"] > 49), "inverse": (["size"], lambda rows: 1 / rows["size"])}


def test_figures_are_named_by_the_data_and_hold_only_finite_numbers(job):
    def investigate(table, report):
        groups = table.groupby([inquiry.bands(table["size"], [19]), "town"], observed=True)["size"]
        report.figure("Mean", groups.mean(), rows=groups.size())
        report.figure("Nothing", float("nan"))
        report.hypothesis("large", "size", cuts={"size": [np.int64(3)]})

    written = job({"derive.json": None}, lambda: inquiry.run(investigate, DERIVED))
    assert written["figures"][0]["values"][0] == {"group": "0 to 19 / a", "value": 9.0, "rows": 10}
    assert written["figures"][1]["values"] == []
    assert written["hypotheses"] == [{"factors": [{"column": "large", "cuts": []}, {"column": "size", "cuts": [3]}]}]
    assert written["derived"][0] == {"name": "large", "sources": ["size"]}


def test_a_derived_column_is_words_or_finite_numbers(job):
    def cells(name):
        return job({"derive.json": name}, lambda: inquiry.run(lambda *_: pytest.fail("it investigated"), DERIVED))

    assert cells("large")[49:51] == ["no", "yes"]
    assert cells("inverse")[:3] == [None, 1.0, 0.5]


def test_a_column_with_another_index_is_refused():
    table = pd.DataFrame({"a": [1, 2]}, index=[3, 7])
    assert for_each_row(table, table["a"][::-1]).tolist() == [1, 2]
    with pytest.raises(ValueError, match="index"):
        for_each_row(table, pd.Series([1, 2]))


def test_a_proposed_method_gets_dates_and_must_give_a_number_for_each(job):
    def forecast(method):
        request = {"series": [[1, None, 3]], "steps": 2, "hours": [0, 24, 48, 72, 96]}
        return job({"history.json": request}, lambda: proposed.run(method), "forecasts.json")

    assert forecast(lambda past, ahead: past.mean() + ahead.day) == [[6.0, 7.0]]
    with pytest.raises(ValueError, match="2 finite numbers"):
        forecast(lambda past, ahead: [1.0, np.nan])


def test_engineered_features_and_logs_let_a_linear_model_fit_a_product():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.uniform(1, 9, 300), "b": rng.uniform(1, 9, 300), "code": ["x-1", "y-2", None] * 100})
    table["y"] = table["a"] * table["b"] * np.where(table["code"] == "x-1", 3, 1)
    problem = Problem("y", [], {"a": "float", "b": "float", "code": "text"})

    def features(rows):
        return {"log": np.log(rows["a"] * rows["b"]), "kind": rows["code"].str[0], "big": rows["a"] > 5}

    def train(data):
        return with_features(data, features, lambda wider: on_logs(wider, linear), drop=["a", "b", "code"])

    model = cloudpickle.loads(cloudpickle.dumps(fit(train, table, problem)))
    assert np.allclose(model.predict(table)["value"], table["y"], rtol=0.1)
    assert model.predict(table[2:3])["value"].iloc[0] == pytest.approx(model.predict(table)["value"].iloc[2])
