"""Calendar features, from days since 1970."""

import numpy as np

from assaykit.problem import Array

YEAR = 365.2425
MONTH = YEAR / 12
# Until a cycle has come round again, a place in it only restates the date, and misleads about later rows.
FEWEST_TURNS = 1.5
# Later rows get the level of this last share of the training rows, not that of the last few.
RECENT_SHARE = 0.06


def cycles(days: Array, foretells: bool) -> list[float]:
    """The lengths of the cycles that these dates can show. With `foretells`, later dates will be asked about."""
    present = days[~np.isnan(days)]
    if not len(present):
        return []
    turns = FEWEST_TURNS if foretells else 0.5
    lengths = [length for length in (1.0, 7.0, MONTH, YEAR) if np.ptp(present) >= turns * length]
    return [length for length in lengths if np.ptp(place(present, length)) > 0]


def place(days: Array, length: float) -> Array:
    """The hour, the weekday from Monday, the day of the month from zero, or the month with its fraction."""
    if length == 1:
        return np.asarray(np.round(days % 1 * 24, 4))
    if length == 7:
        return np.asarray((np.floor(days) + 3) % 7)
    dates = np.floor(np.nan_to_num(days)).astype("int64").astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    day = np.where(np.isnan(days), np.nan, (dates - months).astype(float))
    return np.asarray(day if length == MONTH else months.astype("int64") % 12 + day / 31)


def waves(places: Array, length: float) -> Array:
    """Two harmonics, so that the end of a cycle meets its start."""
    angles = 2 * np.pi * places[:, None] / {1.0: 24, 7.0: 7, MONTH: 31, YEAR: 12}[length] * [1, 2]
    return np.asarray(np.nan_to_num(np.column_stack([np.sin(angles), np.cos(angles)])))


def restates_time(in_order: Array) -> bool:
    """A count that has only ever risen, such as the month in less than a year of rows, may start again or run on where
    the time column is frozen. A step or two, such as a change of year, is a level worth keeping."""
    steps = np.diff(in_order[~np.isnan(in_order)])
    return bool((steps > 0).sum() > 2 and (steps >= 0).all() and (steps == 0).mean() > 0.5)


class Elapsed:
    """The time column of a table whose later rows are to be predicted."""

    def __init__(self, days: Array) -> None:
        present = days[~np.isnan(days)] if not np.isnan(days).all() else np.zeros(1)
        self.end, self.span = present.max(), np.ptp(present) or 1.0
        self.recent = np.quantile(present, 1 - RECENT_SHARE, method="higher")

    def frozen(self, days: Array) -> Array:
        return np.asarray(np.minimum(days, self.recent))

    def damped(self, days: Array) -> Array:
        """Goes on past the last training row, ever more slowly, for at most half of the span that was seen."""
        spans = np.nan_to_num((days - self.end) / self.span, nan=-1.0)
        return np.asarray(np.where(spans > 0, np.tanh(2 * spans) / 2, spans.clip(-1)))
