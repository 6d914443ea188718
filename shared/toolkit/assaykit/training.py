"""Trains, cross-validates, saves and loads a candidate model. A candidate is a function from `Training` to a model."""

import json
import pickle
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from assaykit.dependence import entity_codes, time_order
from assaykit.job import FOLD, input_path, output_path, read_table, write_table
from assaykit.problem import Array, Problem, read_problem

VALIDATION_SHARE = 0.2
ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Training:
    problem: Problem
    inputs: pd.DataFrame
    outcome: Array
    """Positions in `problem.classes`, or floats."""
    validation: Array
    """True for about a fifth of the rows, set apart as the split would: for early stopping and tuning."""


Candidate = Callable[[Training], Any]


@dataclass(frozen=True)
class Trained:
    problem: Problem
    model: Any
    """None when the rows allowed nothing better than `usual`."""
    usual: Array
    """The class shares, or the mean."""
    rows: int

    def predict(self, table: pd.DataFrame) -> pd.DataFrame:
        """A column for each class, `p0` onwards, or the one column `value`."""
        inputs = table[list(self.problem.inputs)]
        values = np.tile(self.usual, (len(table), 1))
        if self.model is not None:
            for start in range(0, len(table), ROWS_AT_ONCE):
                rows = slice(start, start + ROWS_AT_ONCE)
                values[rows] = self._predict(inputs.iloc[rows].reset_index(drop=True))
        names = [f"p{position}" for position in range(len(self.problem.classes))] or ["value"]
        return pd.DataFrame(values, index=table.index, columns=names)

    def _predict(self, inputs: pd.DataFrame) -> Array:
        if not self.problem.classes:
            return np.asarray(self.model.predict(inputs), dtype=float).reshape(len(inputs), 1)
        shares = np.zeros((len(inputs), len(self.usual)))
        shares[:, np.asarray(self.model.classes_, dtype=int)] = self.model.predict_proba(inputs)
        # One row's worth of doubt: no class is ever impossible, even one that training never saw.
        return np.asarray((shares * self.rows + self.usual) / (self.rows + 1))


def fit(candidate: Candidate, table: pd.DataFrame, problem: Problem) -> Trained:
    outcome, model = problem.outcome(table), None
    if problem.classes:
        counts = np.bincount(outcome, minlength=len(problem.classes)) + 0.5
        usual = counts / counts.sum()
    else:
        usual = np.array([outcome.mean()])
    if problem.inputs and outcome.min() < outcome.max():
        inputs = table[list(problem.inputs)].reset_index(drop=True)
        model = candidate(Training(problem, inputs, outcome, _validation(table, problem)))
        if model is None:
            raise TypeError("the candidate must return its fitted model")
    return Trained(problem, model, usual, len(table))


def cross_validate(candidate: Candidate, table: pd.DataFrame, problem: Problem) -> tuple[pd.DataFrame, Trained]:
    """Out-of-fold predictions, fold by fold, and the last fold's model. Time folds learn only from earlier ones."""
    folds, predictions = table[FOLD], []
    for fold in np.unique(folds):
        known = folds < fold if problem.split == "time" else folds != fold
        if known.any():
            trained = fit(candidate, table[known], problem)
            predictions.append(trained.predict(table[folds == fold]))
    if not predictions:
        raise ValueError("cross-validation needs rows in two folds or more")
    return pd.concat(predictions), trained


def run(candidate: Candidate) -> None:
    """A whole job: it trains on `train.parquet` and predicts `inputs.parquet`."""
    trained = fit(candidate, read_table("train.parquet"), read_problem())
    write_table("predictions.parquet", trained.predict(read_table("inputs.parquet")))
    output_path("model.bin").write_bytes(zlib.compress(cloudpickle.dumps(trained), level=1))


def load_blend(name: str) -> list[tuple[float, Trained]]:
    """A saved model is one line of JSON with each member's weight and size, then the members as `run` wrote them."""
    with input_path(name).open("rb") as file:
        members = json.loads(file.readline())
        return [(member["weight"], pickle.loads(zlib.decompress(file.read(member["bytes"])))) for member in members]


def _validation(table: pd.DataFrame, problem: Problem) -> Array:
    if problem.split == "time" and problem.time:
        return time_order(table, problem) >= len(table) * (1 - VALIDATION_SHARE)
    if problem.group:
        units = entity_codes(table[problem.group])
    else:
        units = pd.factorize(pd.util.hash_pandas_object(table[list(problem.inputs)], index=False))[0]
        # So few distinct rows repeat by chance, and setting whole kinds of row apart would hide them from training.
        if units.max() < 50:
            units = np.arange(len(table))
    count = units.max() + 1
    return np.asarray(np.random.default_rng(problem.seed).permutation(count)[units] >= count * (1 - VALIDATION_SHARE))
