"""Turns inputs of any type into a matrix."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from assaykit.features import dates
from assaykit.features.categories import INNER_FOLDS, Levels, signals
from assaykit.features.numbers import Scale
from assaykit.features.text import Terms
from assaykit.problem import Array, as_numbers, is_wording

Style = Literal["codes", "indicators", "scaled", "splines"]
# Columns that belong together, and their kind: line, curve, steps, levels or text.
Block = tuple[str, Array]
# Each text column's terms, as a sparse matrix.
Found = dict[str, Any]

MOST_LEVELS = {"codes": 60, "indicators": 8, "scaled": 30, "splines": 150}
MOST_INDICATORS = 500
MOST_CURVES = 60
MOST_PAIRED_DATES = 4
ROWS_FOR_A_STEP = 100
LARGEST = 1e30


class Encoder:
    """A scikit-learn style transformer from a table of `inputs` to a float32 matrix.

    - `codes`: NaN stays, and a category is a number; `categorical` lists their positions. For LightGBM.
    - `indicators`: no NaN, and a column for each common category. For forests.
    - `scaled`: also standardised, after a logarithm where skewed. For distances and networks.
    - `splines`: also piecewise-linear terms. For linear models.

    Given the outcome, `fit_transform` adds its out-of-fold mean for large categories and its regression on text.
    `clock` names the time column when later rows will be predicted. It is frozen at the recent past, or with `trend`
    is one straight line that goes on.
    """

    def __init__(self, inputs: dict[str, str], style: Style, clock: str | None = None, trend: bool = False) -> None:
        self.inputs, self.style, self.trend = inputs, style, trend
        self.clock = clock if clock in inputs and not is_wording(inputs[clock]) else None

    def fit(self, table: pd.DataFrame, outcome: Array | None = None) -> Self:
        self.fit_transform(table, outcome)
        return self

    def fit_transform(self, table: pd.DataFrame, outcome: Array | None = None, folds: Array | None = None) -> Array:
        """`folds` keeps rows that are not independent from lending each other their outcomes."""
        self.rows = len(table)
        self._fit_wordings(table)
        texts = {name: Terms() for name, kind in self.inputs.items() if kind == "text"}
        found = {name: terms.fit(table[name]) for name, terms in texts.items()}
        self.texts = {name: terms for name, terms in texts.items() if found[name] is not None}
        self._fit_numbers(table)
        learnt = []
        if outcome is not None:
            folds = np.random.default_rng(0).permutation(len(table)) % INNER_FOLDS if folds is None else folds
            learnt = list(self._learn(table, found, signals(np.asarray(outcome)), folds))
        blocks = [*self._blocks(table, found), *learnt]
        self.kinds = [kind for kind, _ in blocks]
        self.block_of = np.repeat(np.arange(len(blocks)), [block[:1].size for _, block in blocks])
        return _joined(blocks)

    def transform(self, table: pd.DataFrame) -> Array:
        found = {name: terms.matrix(table[name]) for name, terms in self.texts.items()}
        return _joined([*self._blocks(table, found), *self._learnt(table, found)])

    def _fit_wordings(self, table: pd.DataFrame) -> None:
        self.levels = {name: Levels(table[name]) for name, kind in self.inputs.items() if is_wording(kind)}
        self.most_levels = MOST_LEVELS[self.style]
        shown = np.array([levels.repeated for levels in self.levels.values()])
        while (
            self.style != "codes" and self.most_levels > 4 and shown.clip(0, self.most_levels).sum() > MOST_INDICATORS
        ):
            self.most_levels -= 1
        self.categorical = list(range(len(self.levels))) if self.style == "codes" else []

    def _fit_numbers(self, table: pd.DataFrame) -> None:
        self.cycles = {
            name: dates.cycles(as_numbers(table[name], kind), foretells=self.clock is not None)
            for name, kind in self.inputs.items()
            if kind in ("date", "datetime")
        }
        self.restated = []
        if self.clock:
            days = as_numbers(table[self.clock], self.inputs[self.clock])
            self.elapsed, order = dates.Elapsed(days), np.argsort(days, kind="stable")
            counts = [name for name, kind in self.inputs.items() if kind == "integer" and name != self.clock]
            self.restated = [name for name in counts if dates.restates_time(as_numbers(table[name], "float")[order])]
        self.scales = [Scale(values) for values in self._numbers(table)] if self.style != "codes" else []

    def _learn(self, table: pd.DataFrame, found: Found, signal: Array, folds: Array) -> Iterator[Block]:
        for name, levels in self.levels.items():
            if self._is_large(levels) and levels.repeated:
                yield "line", levels.learn_means(levels.codes(table[name]), signal, folds)
        for name, terms in self.texts.items():
            yield "line", terms.learn_slopes(found[name], signal, folds)

    def _learnt(self, table: pd.DataFrame, found: Found) -> Iterator[Block]:
        for name, levels in self.levels.items():
            if levels.means is not None:
                yield "line", levels.means[levels.codes(table[name])]
        for name, terms in self.texts.items():
            if terms.slopes is not None:
                yield "line", found[name] @ terms.slopes

    def _is_large(self, levels: Levels) -> bool:
        return levels.distinct > (self.most_levels if self.style == "splines" else min(self.most_levels, 12))

    def _blocks(self, table: pd.DataFrame, found: Found) -> Iterator[Block]:
        codes = [(levels, levels.codes(table[name])) for name, levels in self.levels.items()]
        for levels, code in codes:
            shown = min(levels.repeated, self.most_levels)
            if self.style == "codes":
                yield "levels", np.where(code < shown, code + 1, 0)
            elif shown:
                yield "levels", code[:, None] == np.arange(1 if levels.distinct == 2 else shown)
        for levels, code in codes:
            if self._is_large(levels):
                yield "line", levels.frequency(code) / 2
        if self.style == "codes":
            yield from (("line", values) for values in self._numbers(table))
        else:
            for scale, values in zip(self.scales, self._numbers(table), strict=True):
                yield from self._shapes(scale, values)
        if self.style in ("scaled", "splines"):
            for name, lengths in self.cycles.items():
                days = as_numbers(table[name], self.inputs[name])
                yield from (("curve", dates.waves(dates.place(days, length), length)) for length in lengths)
        if self.clock and self.trend:
            yield "line", 4 * self.elapsed.damped(as_numbers(table[self.clock], self.inputs[self.clock]))
        for name, terms in self.texts.items():
            yield "text", terms.summary(found[name])
        # The constant keeps the matrix from being empty.
        yield "line", np.zeros(len(table))

    def _shapes(self, scale: Scale, values: Array) -> Iterator[Block]:
        yield "line", scale.even(values) if self.style == "scaled" else scale.line(values)
        if scale.has_gaps:
            yield "levels", np.isnan(values)
        if self.style == "splines" and scale.is_skewed:
            yield "line", scale.even(values)
        if self.style == "indicators" or len(self.scales) > MOST_CURVES:
            return
        if self.style == "splines" and len(scale.knots):
            yield "curve", scale.bends(values)
        if len(scale.values) and (self.style == "splines" or self.rows >= ROWS_FOR_A_STEP * len(scale.values)):
            yield "steps", scale.steps(values)

    def _numbers(self, table: pd.DataFrame) -> Iterator[Array]:
        days = []
        for name, kind in self.inputs.items():
            if kind == "text":
                yield table[name].astype("str").str.len().to_numpy(dtype=float, na_value=np.nan)
            elif kind != "category" and name not in self.restated:
                values = as_numbers(table[name], kind).clip(-LARGEST, LARGEST)
                if name != self.clock:
                    yield np.round(values * 24, 4) if kind == "time" else values
                elif not self.trend:
                    yield self.elapsed.frozen(values)
                if name in self.cycles:
                    days.append(values)
                    yield from (dates.place(values, length) for length in self.cycles[name])
        yield from (later - earlier for earlier, later in combinations(days[:MOST_PAIRED_DATES], 2))


def _joined(blocks: list[Block]) -> Array:
    return np.column_stack([block.astype(np.float32) for _, block in blocks])
