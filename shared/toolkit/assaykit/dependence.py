"""Which rows are not independent of each other: copies, rows of one entity, and rows close in time."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from assaykit.job import FOLD
from assaykit.problem import Array, Problem, as_numbers, is_wording


@dataclass(frozen=True)
class Dependence:
    """Each field gives rows that belong together the same number, and is None when there are no such rows."""

    copies: Array | None = None
    entities: Array | None = None
    periods: Array | None = None
    moments: Array | None = None
    """Each row's place in time order."""

    def units(self) -> dict[str, Array]:
        kinds = {"copies": self.copies, "entities": self.entities, "periods": self.periods}
        return {name: codes for name, codes in kinds.items() if codes is not None}

    def take(self, rows: Array) -> "Dependence":
        fields = (self.copies, self.entities, self.periods, self.moments)
        return Dependence(*(None if codes is None else codes[rows] for codes in fields))


def find_dependence(table: pd.DataFrame, problem: Problem, most_periods: int = 100) -> Dependence:
    entities = periods = moments = None
    if problem.group:
        entities = entity_codes(table[problem.group])
    if problem.time:
        moments = time_order(table, problem)
        periods = moments * min(most_periods, int(np.sqrt(len(table)))) // len(table)
    return Dependence(_copies(table.drop(columns=FOLD, errors="ignore"), problem.seed), entities, periods, moments)


def entity_codes(column: pd.Series) -> Array:
    """A row that names no entity is one of its own."""
    codes, names = pd.factorize(column)
    return np.asarray(np.where(codes >= 0, codes, len(names) + np.cumsum(codes < 0) - 1))


def time_order(table: pd.DataFrame, problem: Problem) -> Array:
    """Each row's place by time, then by its place in the file. Rows with no time come first."""
    column, kind = table[problem.time], problem.inputs[str(problem.time)]
    when = pd.factorize(column, sort=True)[0] if is_wording(kind) else as_numbers(column, kind)
    return np.argsort(np.lexsort((table.index, np.nan_to_num(when, nan=-np.inf))))


def _copies(table: pd.DataFrame, seed: int) -> Array | None:
    """Rows of a few coarse columns repeat by chance, and go on doing so when each column is shuffled. Copies do not."""
    rows = _row_codes((pd.factorize(table[name])[0] for name in table), len(table))
    repeats = len(table) - 1 - rows.max()
    if not repeats:
        return None
    random = np.random.default_rng(seed)
    shuffled = (random.permutation(pd.factorize(table[name])[0]) for name in table)
    by_chance = len(table) - 1 - _row_codes(shuffled, len(table)).max()
    return rows if repeats > 2 * by_chance else None


def _row_codes(columns: Iterable[Array], rows: int) -> Array:
    codes = np.zeros(rows, dtype=np.int64)
    for column in columns:
        codes = pd.factorize(codes * (column.max() + 2) + column + 1)[0]
        if codes.max() == len(codes) - 1:
            break
    return codes


def sums_by(units: Array, values: Array) -> Array:
    """The sum of each column of `values` over each unit, numbered from zero."""
    return np.column_stack([np.bincount(units, weights=column) for column in values.T])


def likeness(units: Array, centred: Array) -> Array:
    """For each column, the correlation between two rows of one unit."""
    sizes = np.bincount(units).astype(float)
    squares = (centred**2).sum(axis=0)
    scale = (sizes * (sizes - 1)).sum() * squares / len(units)
    products = (sums_by(units, centred) ** 2).sum(axis=0) - squares
    return np.asarray(np.divide(products, scale, out=np.zeros_like(scale), where=scale > 0).clip(0, None))
