"""Ratios, differences, sums and products of two numbers, chosen by a cheap screen."""

from itertools import combinations

import numpy as np
import pandas as pd

from assaykit.features.categories import signals
from assaykit.problem import Array, as_numbers

MOST_NUMBERS = 12
MOST_PAIRS = 8
SCREENED_ROWS = 4000
BANDS = 8
# A chi-squared of seven degrees of freedom passes this about once in a thousand.
LEAST_GAIN = 24.0
OPERATIONS = {"/": np.divide, "-": np.subtract, "+": np.add, "*": np.multiply}


class Pairs:
    """Keeps the pairs that explain most of what is left by the single columns' effects, and by the pairs before."""

    def __init__(self, table: pd.DataFrame, inputs: dict[str, str], outcome: Array) -> None:
        rows = slice(None, None, -(-len(table) // SCREENED_ROWS))
        table, rest = table.iloc[rows], signals(outcome[rows])
        numbers = {name: as_numbers(table[name], kind) for name, kind in inputs.items() if kind in ("integer", "float")}
        bands = {name: _bands(values) for name, values in numbers.items() if len(np.unique(values)) > 4}
        names = sorted(bands, key=lambda name: -_gain(bands[name], rest))[:MOST_NUMBERS]
        for name in names * 2:
            rest = rest - _means(bands[name], rest)
        tried = {
            (left, sign, right): _bands(_combined(numbers[left], sign, numbers[right]))
            for left, right in combinations(names, 2)
            for sign in OPERATIONS
        }
        self.chosen: list[tuple[str, str, str]] = []
        for pair in sorted(tried, key=lambda pair: -_gain(tried[pair], rest))[: 4 * MOST_PAIRS]:
            if len(self.chosen) < MOST_PAIRS and _gain(tried[pair], rest) > LEAST_GAIN:
                self.chosen.append(pair)
                rest = rest - _means(tried[pair], rest)

    def columns(self, table: pd.DataFrame) -> list[Array]:
        return [
            _combined(as_numbers(table[left], "float"), sign, as_numbers(table[right], "float"))
            for left, sign, right in self.chosen
        ]


def _combined(left: Array, sign: str, right: Array) -> Array:
    with np.errstate(all="ignore"):
        values = OPERATIONS[sign](left, right)
    return np.where(np.isfinite(values), values, np.nan)


def _bands(values: Array) -> Array:
    edges = np.sort(values)[np.arange(1, BANDS) * len(values) // BANDS]
    return np.asarray(np.searchsorted(edges, values))


def _means(bands: Array, rest: Array) -> Array:
    counts = np.maximum(np.bincount(bands), 1)
    return np.column_stack([(np.bincount(bands, column) / counts)[bands] for column in rest.T])


def _gain(bands: Array, rest: Array) -> float:
    return float(((_means(bands, rest) ** 2).sum(axis=0) / (rest.var(axis=0) + 1e-12)).max())
