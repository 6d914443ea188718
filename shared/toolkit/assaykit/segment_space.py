"""Turns mixed columns into points whose distances mean something."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]

MAX_COLUMNS = 60
MAX_LEVELS = 10
SKEWED = 1.5
TAIL = 0.005
FURTHEST = 4.0
NEAR_COPY = 0.95
# Two rows differ by 2 on average, squared, in a scaled number. A different category adds 1, so it cannot dominate.
CATEGORY_WEIGHT = 0.5**0.5


@dataclass
class Axis:
    """One column's scaling. With `levels` it is a category, and the last code stands for every other value."""

    name: str
    levels: list[str] = field(default_factory=list)
    log_scale: float = 0.0
    low: float = 0.0
    high: float = 0.0
    centre: float = 0.0
    spread: float = 1.0
    fill: float = 0.0

    def read(self, column: pd.Series) -> Floats:
        """Category codes, or scaled numbers with NaN for gaps."""
        if self.levels:
            codes = pd.Index(self.levels).get_indexer(_labels(column))
            return np.where(codes < 0, len(self.levels), codes).astype(float)
        values = _compressed(_numbers(column), self.log_scale)
        return (np.clip(values, self.low, self.high) - self.centre) / self.spread

    def place(self, values: Floats) -> Floats:
        if self.levels:
            return np.where(values[:, None] == np.arange(len(self.levels) + 1), CATEGORY_WEIGHT, 0.0)
        return np.where(np.isnan(values), self.fill, values)[:, None]


def read(axes: list[Axis], table: pd.DataFrame) -> Floats:
    return np.column_stack([axis.read(table[axis.name]) for axis in axes])


def place(axes: list[Axis], values: Floats) -> Floats:
    return np.hstack([axis.place(values[:, at]) for at, axis in enumerate(axes)])


def learn_axes(table: pd.DataFrame, inputs: list[dict[str, Any]]) -> tuple[list[Axis], dict[str, str]]:
    """The usable columns, and why each other one is not."""
    axes: list[Axis] = []
    ranks: list[Floats] = []
    unused: dict[str, str] = {}
    # Of two near-copies, the more complete is kept.
    for column in sorted(inputs, key=lambda column: table[column["name"]].isna().sum()):
        name = column["name"]
        axis = _axis(table[name], column["type"])
        if isinstance(axis, str):
            unused[name] = axis
        elif len(axes) == MAX_COLUMNS:
            unused[name] = f"only the {MAX_COLUMNS} most complete columns are used"
        else:
            values = axis.read(table[name])
            own = values if axis.levels else stats.rankdata(axis.place(values)[:, 0])
            twins = (other for other, its in zip(axes, ranks, strict=True) if _are_copies(axis, own, other, its))
            if twin := next(twins, None):
                unused[name] = f"it nearly repeats {twin.name}"
            else:
                axes.append(axis)
                ranks.append(own)
    order = [column["name"] for column in inputs]
    return sorted(axes, key=lambda axis: order.index(axis.name)), unused


def _axis(column: pd.Series, kind: str) -> Axis | str:
    if kind in ("date", "datetime", "time"):
        return "it holds dates or times"
    if kind == "text":
        return "it is free text"
    if column.isna().mean() > 0.5:
        return "most of it is missing"
    if column.value_counts(normalize=True).iloc[0] > 0.98:
        return "nearly every row has the same value"
    if kind in ("integer", "float") and column.nunique() > 2:
        return _number_axis(column)
    shares = _labels(column).value_counts(normalize=True).sort_index().sort_values(ascending=False, kind="stable")
    common = shares[shares >= 0.01].head(MAX_LEVELS)
    if common.sum() < 0.6:
        return "it has too many categories"
    return Axis(str(column.name), levels=list(common.index))


def _number_axis(column: pd.Series) -> Axis | str:
    values = _numbers(column)
    values = values[~np.isnan(values)]
    tail = max(TAIL, 1 / len(values))
    body = np.clip(values, *np.quantile(values, [tail, 1 - tail]))
    if np.ptp(body) == 0:
        return "nearly every row has the same value"
    log_scale = 0.0
    if abs(skew := stats.skew(body)) > SKEWED:
        scale = float(np.quantile(np.abs(body[body != 0]), 0.25))
        if abs(stats.skew(_compressed(body, scale))) < abs(skew) * 0.75:
            log_scale, body = scale, _compressed(body, scale)
    low = max(body.min(), body.mean() - FURTHEST * body.std())
    high = min(body.max(), body.mean() + FURTHEST * body.std())
    body = np.clip(body, low, high)
    centre, spread = float(body.mean()), float(body.std())
    fill = (float(np.median(body)) - centre) / spread
    return Axis(str(column.name), [], log_scale, float(low), float(high), centre, spread, fill)


def _compressed(values: Floats, scale: float) -> Floats:
    """Like a logarithm, but it takes zero and negative numbers."""
    return np.arcsinh(values / scale) if scale else values


def _numbers(column: pd.Series) -> Floats:
    values = column.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def _labels(column: pd.Series) -> pd.Series:
    """A gap turns whole numbers into floats and booleans into objects, and must not change their labels."""
    codes, values = pd.factorize(column)
    labels = [value if isinstance(value, str) else repr(float(value)) for value in values]
    return pd.Series(np.array([*labels, ""], dtype=object)[codes])


def _are_copies(one: Axis, ones: Floats, other: Axis, others: Floats) -> bool:
    if one.levels and other.levels:
        counts = crosstab(ones.astype(int), others.astype(int))
        # Each must tell the other, beyond what naming the commonest value would.
        misses = [(len(ones) - c.max(axis=1).sum(), len(ones) - c.sum(axis=0).max()) for c in (counts, counts.T)]
        return all(told <= (1 - NEAR_COPY) * untold for told, untold in misses)
    return not one.levels and not other.levels and bool(abs(np.corrcoef(ones, others)[0, 1]) >= NEAR_COPY)


def crosstab(rows: Codes, columns: Codes, size: int = MAX_LEVELS + 1) -> Floats:
    return np.bincount(rows * size + columns, minlength=size * size).reshape(size, size).astype(float)
