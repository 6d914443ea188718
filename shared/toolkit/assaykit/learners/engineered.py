"""Any learner, with features or a transform that a candidate's author brings from the subject."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from assaykit.job import for_each_row
from assaykit.problem import Array
from assaykit.training import Candidate, Training

Features = Callable[[pd.DataFrame], Mapping[str, Any]]


@dataclass(frozen=True)
class Engineered:
    features: Features
    kinds: dict[str, str]
    """Of the new columns, as they were in training: a batch of rows may hold too few values to tell."""
    inputs: list[str]
    model: Any = None

    @property
    def classes_(self) -> Array:
        return np.asarray(self.model.classes_)

    def extend(self, table: pd.DataFrame) -> pd.DataFrame:
        made = _columns(self.features, table)
        return table.assign(**{name: _typed(made[name], kind) for name, kind in self.kinds.items()})[self.inputs]

    def predict(self, table: pd.DataFrame) -> Array:
        return np.asarray(self.model.predict(self.extend(table)))

    def predict_proba(self, table: pd.DataFrame) -> Array:
        return np.asarray(self.model.predict_proba(self.extend(table)))


@dataclass(frozen=True)
class Logged:
    model: Any
    shift: float
    correction: float
    ceiling: float

    def predict(self, table: pd.DataFrame) -> Array:
        logs = np.minimum(self.model.predict(table), self.ceiling)
        return np.asarray(np.maximum(self.correction * np.exp(logs) - self.shift, 0.0))


def with_features(data: Training, features: Features, learner: Candidate, drop: Sequence[str] = ()) -> Engineered:
    """Adds the columns that `features` makes from each row, in training and whenever the model predicts."""
    numeric = ("boolean", "integer", "floating", "mixed-integer-float", "empty")
    kinds = {
        name: "float" if pd.api.types.infer_dtype(column, skipna=True) in numeric else "category"
        for name, column in _columns(features, data.inputs).items()
    }
    inputs = {name: kind for name, kind in data.problem.inputs.items() if name not in drop} | kinds
    engineered = Engineered(features, kinds, list(inputs))
    wider = replace(data, problem=replace(data.problem, inputs=inputs), inputs=engineered.extend(data.inputs))
    return replace(engineered, model=learner(wider))


def on_logs(data: Training, learner: Candidate) -> Logged:
    """For a target whose errors grow with it. Predictions are scaled so that they add up as the outcomes do."""
    if data.problem.classes or data.outcome.min() < 0:
        raise ValueError("on_logs needs a numeric target that is never negative")
    shift = 0.0 if data.outcome.min() > 0 else float(data.outcome[data.outcome > 0].min())
    logs = np.log(data.outcome + shift)
    model = learner(replace(data, outcome=logs))
    correction = (data.outcome + shift).sum() / np.exp(model.predict(data.inputs)).sum()
    # A line that runs on past the training rows is multiplied by the exponential. Only growth over time may do so.
    return Logged(model, shift, float(correction), float(logs.max()) + (1.0 if data.problem.clock else 0.0))


def _columns(features: Features, table: pd.DataFrame) -> dict[str, pd.Series]:
    return {name: for_each_row(table, column) for name, column in features(table.copy()).items()}


def _typed(column: pd.Series, kind: str) -> pd.Series:
    if kind == "float":
        return pd.Series(column.to_numpy(dtype=float, na_value=np.nan), index=column.index)
    return column.astype(object).map(str, na_action="ignore").astype(object)
