"""Trains, cross-validates, saves and loads a candidate model. A candidate is a function from `Training` to a model."""

import json
import pickle
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from assaykit.dependence import entity_codes, find_dependence, time_order
from assaykit.job import FOLD, input_path, output_path, read_table, write_table
from assaykit.problem import Array, Problem, read_problem

INNER_FOLDS = 5
# Under a time split an inner fold is several stretches of time, so that none has all the latest rows.
STRETCHES_A_FOLD = 4
FEWEST_WATCHED_ROWS = 8
# Under a time split, the latest row's weight over the earliest's. The time column carries most of a drift in level,
# and steeper weights tested worse.
RECENCY = 1.5
ROWS_AT_ONCE = 20_000
OVERLAP = 200


@dataclass(frozen=True)
class Training:
    problem: Problem
    inputs: pd.DataFrame
    outcome: Array
    """Positions in `problem.classes`, or floats."""
    validation: Array
    """True for about a fifth of the rows, set apart as the split would: for early stopping and tuning."""
    folds: Array | None = None

    def inner_folds(self) -> Array:
        """A number from 0 to 4 for each row. Copies, an entity's rows and neighbours in time share one."""
        return np.arange(len(self.outcome)) % INNER_FOLDS if self.folds is None else self.folds

    def watched(self) -> list[Array]:
        """The inner folds that are large enough to stop on, and leave something to learn."""
        folds = (self.inner_folds() == fold for fold in range(INNER_FOLDS))
        return [rows for rows in folds if FEWEST_WATCHED_ROWS <= rows.sum() < len(rows) and np.ptp(self.outcome[~rows])]

    def weights(self) -> Array:
        """They average one. Under a time split, later rows count for more."""
        if not self.problem.clock:
            return np.ones(len(self.outcome))
        weights = RECENCY ** (time_order(self.inputs, self.problem) / len(self.outcome))
        return np.asarray(weights / weights.mean())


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
            # A model may read the rows just before a row, so batches go in time order and overlap.
            clock = self.problem.clock
            order = np.argsort(time_order(table, self.problem)) if clock else np.arange(len(table))
            for start in range(0, len(table), ROWS_AT_ONCE):
                overlap = min(start, OVERLAP) if clock else 0
                rows = order[start - overlap : start + ROWS_AT_ONCE]
                values[rows[overlap:]] = self._predict(inputs.iloc[rows].reset_index(drop=True))[overlap:]
        names = [f"p{position}" for position in range(len(self.problem.classes))] or ["value"]
        return pd.DataFrame(values, index=table.index, columns=names)

    def _predict(self, inputs: pd.DataFrame) -> Array:
        if not self.problem.classes:
            return np.asarray(self.model.predict(inputs), dtype=float).reshape(len(inputs), 1)
        shares = np.zeros((len(inputs), len(self.usual)))
        shares[:, np.asarray(self.model.classes_, dtype=int)] = self.model.predict_proba(inputs)
        # One row's worth of doubt: no class is ever impossible, even one that training never saw.
        return np.asarray((shares * self.rows + self.usual) / (self.rows + 1))


@dataclass(frozen=True)
class Blend:
    members: list[tuple[float, Trained]]
    calibration: dict[str, Any] | None
    """Each class's probability over its `usual` share is raised to `power`, as in the modeling stage."""

    def predict(self, table: pd.DataFrame) -> pd.DataFrame:
        blend: pd.DataFrame = sum(weight * member.predict(table) for weight, member in self.members)
        if self.calibration is None:
            return blend
        usual = np.array(self.calibration["usual"])
        odds = usual * (blend / usual) ** self.calibration["power"]
        return odds.div(odds.sum(axis=1), axis=0)


def fit(candidate: Candidate, table: pd.DataFrame, problem: Problem) -> Trained:
    outcome, model = problem.outcome(table), None
    if problem.classes:
        counts = np.bincount(outcome, minlength=len(problem.classes)) + 0.5
        usual = counts / counts.sum()
    else:
        usual = np.array([outcome.mean()])
    if problem.inputs and outcome.min() < outcome.max():
        inputs = table[list(problem.inputs)].reset_index(drop=True)
        model = candidate(Training(problem, inputs, outcome, *_set_apart(table, problem)))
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


def run(candidate: Candidate, most_rows: int | None = None) -> None:
    """A whole job: it trains on `train.parquet`, or a sample of `most_rows`, and predicts `inputs.parquet`."""
    table, problem = read_table("train.parquet"), read_problem()
    trained = fit(candidate, problem.sample(table, most_rows or len(table)), problem)
    write_table("predictions.parquet", trained.predict(read_table("inputs.parquet")))
    output_path("model.bin").write_bytes(zlib.compress(cloudpickle.dumps(trained), level=1))


def load_blend(name: str) -> Blend:
    """A saved model is one line of JSON with its calibration and each member's weight and size, then the members as
    `run` wrote them."""
    with input_path(name).open("rb") as file:
        index = json.loads(file.readline())
        members = [(at["weight"], pickle.loads(zlib.decompress(file.read(at["bytes"])))) for at in index["members"]]
    return Blend(members, index["calibration"])


def _set_apart(table: pd.DataFrame, problem: Problem) -> tuple[Array, Array]:
    """The validation rows, and each row's inner fold."""
    if problem.clock:
        places = time_order(table, problem)
        stretches = places * INNER_FOLDS * STRETCHES_A_FOLD // len(table)
        return places >= len(table) * (1 - 1 / INNER_FOLDS), (stretches + 1) % INNER_FOLDS
    if problem.group:
        units = entity_codes(table[problem.group])
    else:
        copies = find_dependence(table[list(problem.inputs)], replace(problem, time=None)).copies
        units = np.arange(len(table)) if copies is None else copies
    folds = np.random.default_rng(problem.seed).permutation(units.max() + 1)[units] % INNER_FOLDS
    return folds == 0, folds
