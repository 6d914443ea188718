"""What the learners share: the form of a fitted model, and of its target."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from assaykit.features.encoder import Encoder, Style
from assaykit.features.numbers import skew
from assaykit.problem import Array, magnitude
from assaykit.training import Training


@dataclass(frozen=True)
class Model:
    encoders: tuple[Encoder, ...]
    learner: Callable[[Array], Array]
    """From the encoders' columns to values in the target's units, or to a probability for each of `classes_`."""
    classes_: Array | None = None

    def predict(self, inputs: pd.DataFrame) -> Array:
        return self.learner(np.hstack([encoder.transform(inputs) for encoder in self.encoders]))

    predict_proba = predict


@dataclass(frozen=True)
class Target:
    """A numeric target as a learner sees it: standardised, after a square root (power 0.5) or a logarithm (0)."""

    power: float
    unit: float
    shift: float
    centre: float = 0.0
    spread: float = 1.0
    highest: float = np.inf
    lowest: float = -np.inf
    correction: float = 1.0

    @classmethod
    def of(cls, outcome: Array, power: float = 1.0) -> Self:
        unit = magnitude(outcome)
        # The shift keeps values at or near zero from ruling a logarithm.
        shift = max(0.0, (outcome / unit).mean() / 10 - outcome.min() / unit) if power == 0 else 0.0
        values = cls(power, unit, shift).forward(outcome)
        centre, spread = values.mean(), values.std() or 1.0
        highest = values.max() + spread / 2 if power < 1 else np.inf
        return cls(power, unit, shift, centre, spread, highest, 0.0 if outcome.min() >= 0 else -np.inf)

    def forward(self, outcome: Array) -> Array:
        values = outcome / self.unit + self.shift
        return np.asarray(((values**self.power if self.power else np.log(values)) - self.centre) / self.spread)

    def back(self, values: Array) -> Array:
        values = np.minimum(values.astype(float) * self.spread + self.centre, self.highest)
        if self.power < 1:
            values = values.clip(0) ** (1 / self.power) if self.power else np.exp(values)
        return np.asarray(np.maximum((values - self.shift) * self.correction * self.unit, self.lowest))

    def unbiased(self, predicted: Array, outcome: Array) -> Self:
        """Undoing a root or a logarithm gives less than the mean. `predicted` is for rows that were not learnt."""
        total = (self.back(predicted) / self.unit).sum()
        if self.power == 1 or total <= 0:
            return self
        return replace(self, correction=float(np.clip((outcome / self.unit).sum() / total, 0.8, 3)))


def is_skewed(outcome: Array) -> bool:
    """An amount or a count with a long upper tail, whose causes tend to multiply."""
    return bool(outcome.min() >= 0 and skew(outcome) > 0.5)


def encode(data: Training, style: Style, trend: bool = False) -> tuple[Encoder, Array]:
    encoder = Encoder(data.problem.inputs, style, data.problem.clock, trend)
    return encoder, encoder.fit_transform(data.inputs, data.outcome, data.inner_folds())


def class_columns(outcome: Array) -> tuple[Array, Array]:
    """The classes that occur, and a column of zeros and ones for each; with two, only for the second."""
    classes = np.unique(outcome)
    return classes, (outcome[:, None] == (classes[1:] if len(classes) == 2 else classes)).astype(float)


def shares(margins: Array) -> Array:
    """From log odds, shaped as `class_columns`, to probabilities of that shape."""
    return np.asarray(expit(margins) if margins.shape[1] == 1 else softmax(margins, axis=1))


def probabilities(margins: Array) -> Array:
    found = shares(margins.astype(float))
    return np.column_stack([1 - found, found]) if found.shape[1] == 1 else found


def log_losses(margins: Array, columns: Array) -> Array:
    if margins.shape[1] == 1:
        return np.asarray(np.logaddexp(0, margins) - margins * columns)[:, 0]
    margins = margins - margins.max(axis=1, keepdims=True)
    return np.asarray(np.log(np.exp(margins).sum(axis=1)) - (margins * columns).sum(axis=1))
