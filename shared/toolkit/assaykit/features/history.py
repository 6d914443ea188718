"""How each row's inputs differ from those just before it, in a table with one row for each moment."""

import numpy as np
import pandas as pd

from assaykit.features.categories import signals
from assaykit.problem import Array, as_numbers, is_wording

# In steps. The first is a plain lag.
WINDOWS = (1, 4, 24)
MOST_COLUMNS = 6
DISTINCT_SHARE = 0.95
# The correlation with the row before, below which a column's past says little.
LEAST_MEMORY = 0.5
LARGEST = 1e30


class History:
    """Reads earlier inputs only, never an outcome: from the end of the training rows, and from the table in hand.

    A row with no earlier row in a window counts as unchanged.
    """

    def __init__(self, table: pd.DataFrame, inputs: dict[str, str], clock: str | None, outcome: Array) -> None:
        self.inputs, self.clock = inputs, clock
        self.hour: str | None = None
        self.names: list[str] = []
        if clock is None or is_wording(inputs[clock]) or not self._find_moments(table):
            return
        moments = self._moments(table)
        order = np.argsort(moments, kind="stable")[: np.isfinite(moments).sum()]
        self.step = np.median(np.diff(np.unique(moments[order])))
        signal, worth = signals(outcome)[order, 0], {}
        for name, kind in inputs.items():
            if kind in ("integer", "float") and name not in (clock, self.hour):
                values = _values(table, name)[order]
                if len(np.unique(values)) > 2 and _correlation(values[1:], values[:-1]) > LEAST_MEMORY:
                    worth[name] = abs(_correlation(values, signal))
        self.names = sorted(worth, key=lambda name: -worth[name])[:MOST_COLUMNS]
        last = order[-max(WINDOWS) :]
        self.last_moments, self.last_values = moments[last], [_values(table, name)[last] for name in self.names]

    def columns(self, table: pd.DataFrame) -> list[Array]:
        if not self.names:
            return []
        now, columns = self._moments(table), []
        for name, last in zip(self.names, self.last_values, strict=True):
            values = _values(table, name)
            past = pd.Series(np.append(last, values)).groupby(np.append(self.last_moments, now)).median().dropna()
            ends = np.searchsorted(past.index, now - self.step / 2)
            padded = np.append(past.to_numpy(), 0.0)
            for window in WINDOWS:
                starts = np.searchsorted(past.index, now - self.step * (window + 0.5)).clip(ends - window)
                # Not a difference of running totals, which one huge value would spoil for every later row.
                total = sum(padded[np.where(starts + ago < ends, starts + ago, -1)] for ago in range(window))
                columns.append(np.where(ends > starts, values - total / np.maximum(ends - starts, 1), 0.0))
        return columns

    def isolated(self, table: pd.DataFrame) -> Array:
        """Whether each row lacks the row just before it, among these and the last that were learnt from."""
        if not self.names:
            return np.zeros(len(table), dtype=bool)
        now = self._moments(table)
        known = np.unique(np.append(self.last_moments, now[np.isfinite(now)]))
        return np.asarray(np.searchsorted(known, now - self.step / 2) == np.searchsorted(known, now - 1.5 * self.step))

    def _find_moments(self, table: pd.DataFrame) -> bool:
        """The clock may need a second column, for the time of day, to tell the rows apart."""
        hours = [
            name
            for name, kind in self.inputs.items()
            if kind == "time" or (kind == "integer" and table[name].min() in (0, 1) and table[name].max() in (23, 24))
        ]
        for hour in [None, *hours]:
            self.hour = hour
            if len(np.unique(self._moments(table))) >= max(DISTINCT_SHARE * len(table), 2 * max(WINDOWS)):
                return True
        return False

    def _moments(self, table: pd.DataFrame) -> Array:
        days = as_numbers(table[self.clock], self.inputs[str(self.clock)])
        if self.hour is None:
            return days
        kind = self.inputs[self.hour]
        return np.asarray(days + as_numbers(table[self.hour], kind) / (1 if kind == "time" else 24))


def _values(table: pd.DataFrame, name: str) -> Array:
    return as_numbers(table[name], "float").clip(-LARGEST, LARGEST)


def _correlation(left: Array, right: Array) -> float:
    both = ~np.isnan(left + right)
    if both.sum() < 3 or not left[both].std() or not right[both].std():
        return 0.0
    return float(np.corrcoef(left[both], right[both])[0, 1])
