"""Turns inputs of any type into a matrix, using only what it learnt from the rows that it was fitted on."""

import re
from collections import Counter
from typing import Literal, Self

import numpy as np
import pandas as pd

from assaykit.problem import Array, as_numbers, is_wording

MOST_LEVELS = {"codes": 250, "indicators": 20, "splines": 60}
MOST_INDICATORS = 400
MOST_WORDS = 60
MOST_CURVES = 80
# A number with this few values, such as an hour or a rating, also gets an effect for each.
FEW_VALUES = 24
LARGEST = 1e30
_WORD = re.compile(r"\w{2,}")


class Encoder:
    """A scikit-learn style transformer from a table of `inputs` to a float32 matrix.

    - `codes`: NaN stays, and each category is a number; `categorical` lists their positions. For LightGBM.
    - `indicators`: no NaN, and a column for each common category. For forests.
    - `splines`: also scaled, with piecewise-linear terms. For linear models and distances.
    """

    def __init__(self, inputs: dict[str, str], style: Literal["codes", "indicators", "splines"]) -> None:
        self.inputs, self.style = inputs, style

    def fit(self, table: pd.DataFrame, _outcome: object = None) -> Self:
        wordings = [name for name, kind in self.inputs.items() if is_wording(kind)]
        most = MOST_LEVELS[self.style]
        if self.style != "codes":
            most = int(np.clip(MOST_INDICATORS // max(len(wordings), 1), 8, most))
        self.levels = {name: _commonest(table[name].fillna("").value_counts().to_dict(), most) for name in wordings}
        self.words = {name: _vocabulary(table[name]) for name in wordings if self.inputs[name] == "text"}
        self.categorical = list(range(len(wordings))) if self.style == "codes" else []
        numbers = self._numbers(table) if self.style != "codes" else []
        self.scales = [_Scale(values, self.style == "splines", len(numbers) <= MOST_CURVES) for values in numbers]
        return self

    def transform(self, table: pd.DataFrame) -> Array:
        blocks = []
        for name, levels in self.levels.items():
            codes = pd.Index(levels, dtype="str").get_indexer(table[name].fillna("").astype("str"))
            blocks.append(codes + 1 if self.style == "codes" else codes[:, None] == np.arange(len(levels)))
        numbers = self._numbers(table)
        if self.style == "codes":
            blocks += numbers
        else:
            blocks += [scale.apply(values) for scale, values in zip(self.scales, numbers, strict=True)]
        blocks += [_word_flags(table[name], words) for name, words in self.words.items()]
        # The constant keeps the matrix from being empty.
        return np.column_stack([block.astype(np.float32) for block in [*blocks, np.zeros(len(table))]])

    def fit_transform(self, table: pd.DataFrame, _outcome: object = None) -> Array:
        return self.fit(table).transform(table)

    def _numbers(self, table: pd.DataFrame) -> list[Array]:
        numbers = []
        for name, kind in self.inputs.items():
            if kind == "text":
                numbers.append(table[name].astype("str").str.len().to_numpy(dtype=float, na_value=np.nan))
            elif kind != "category":
                numbers.append(as_numbers(table[name], kind).clip(-LARGEST, LARGEST))
            if kind in ("date", "datetime"):
                calendar = table[name].astype("datetime64[us]").dt
                parts = [calendar.month, calendar.day_of_week, *([calendar.hour] if kind == "datetime" else [])]
                numbers += [part.to_numpy(dtype=float, na_value=np.nan) for part in parts]
        return numbers


class _Scale:
    """Fills, bounds and standardises one number, and adds its flag for missing and its curve."""

    def __init__(self, values: Array, linear: bool, curved: bool) -> None:
        present = values[~np.isnan(values)]
        self.flagged = len(present) < len(values)
        present = present if len(present) else np.zeros(1)
        low, self.middle, high = np.quantile(present, [0.01, 0.5, 0.99])
        # Wild values are pulled in, and a curve is never followed past the values that it was fitted on.
        room = (high - low) / 10 or np.ptp(present)
        self.bounds = max(low - room, present.min()), min(high + room, present.max())
        self.spread = present.clip(*self.bounds).std() or 1.0
        distinct = np.unique(present)
        self.knots = self.steps = np.zeros(0)
        if linear and curved and len(distinct) > 2:
            self.knots = np.unique(np.quantile(present, [0.05, 0.2, 0.4, 0.6, 0.8, 0.95]))
            self.steps = distinct if len(distinct) <= FEW_VALUES else self.steps

    def apply(self, values: Array) -> Array:
        missing = np.isnan(values)
        filled = np.where(missing, self.middle, values).clip(*self.bounds)[:, None]
        # Each bend points away from the middle, so the penalty shrinks the curve towards a straight line.
        bends = np.maximum((filled - self.knots) * np.where(self.knots < self.middle, -1, 1), 0)
        blocks = [(filled - self.middle) / self.spread, bends / self.spread, (filled == self.steps) / 2]
        return np.column_stack([*blocks, missing] if self.flagged else blocks)


def _commonest(counts: dict[str, int], most: int) -> list[str]:
    repeated = [level for level, count in counts.items() if count > 1]
    return sorted(repeated, key=lambda level: (-counts[level], level))[:most]


def _vocabulary(column: pd.Series) -> list[str]:
    return _commonest(Counter(word for cell in column.dropna() for word in _words(cell)), MOST_WORDS)


def _word_flags(column: pd.Series, words: list[str]) -> Array:
    codes, cells = pd.factorize(column.fillna(""))
    flags = [[word in found for word in words] for found in map(_words, cells)]
    return np.asarray(np.array(flags, dtype=bool).reshape(len(cells), len(words))[codes])


def _words(cell: str) -> set[str]:
    return set(_WORD.findall(cell.lower()))
