"""Any learner, with more columns made from the inputs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from assaykit.features import History, Pairs
from assaykit.problem import Array
from assaykit.training import Candidate, Training


@dataclass(frozen=True)
class Extended:
    maker: History | Pairs
    names: list[str]
    model: Any

    @property
    def classes_(self) -> Array:
        return np.asarray(self.model.classes_)

    def extend(self, inputs: pd.DataFrame) -> pd.DataFrame:
        return inputs.assign(**dict(zip(self.names, self.maker.columns(inputs), strict=True)))

    def predict(self, inputs: pd.DataFrame) -> Array:
        return np.asarray(self.model.predict(self.extend(inputs)))

    def predict_proba(self, inputs: pd.DataFrame) -> Array:
        return np.asarray(self.model.predict_proba(self.extend(inputs)))


def with_pairs(data: Training, learner: Candidate) -> Extended:
    """Adds the ratios, differences, sums and products that pass a screen."""
    return _extend(data, Pairs(data.inputs, data.problem.inputs, data.outcome), learner)


def with_history(data: Training, learner: Candidate) -> Extended:
    """In a series, adds how far each leading input is from its lag and its rolling means."""
    return _extend(data, History(data.inputs, data.problem.inputs, data.problem.clock, data.outcome), learner)


def count_isolated(models: list[Any], table: pd.DataFrame) -> int:
    """The rows for which any of these fitted models finds no lag."""
    makers = [model.maker for model in models if isinstance(model, Extended)]
    return max((int(maker.isolated(table).sum()) for maker in makers if isinstance(maker, History)), default=0)


def _extend(data: Training, maker: History | Pairs, learner: Candidate) -> Extended:
    # Longer than any input's name, so that none is overwritten.
    stem = "_" * max(map(len, data.problem.inputs))
    made = {f"{stem}{at}": column for at, column in enumerate(maker.columns(data.inputs))}
    problem = replace(data.problem, inputs=data.problem.inputs | dict.fromkeys(made, "float"))
    return Extended(maker, list(made), learner(replace(data, problem=problem, inputs=data.inputs.assign(**made))))
