"""Cuts a column into a few labelled groups, without looking at the target."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from assaykit.problem import SECONDS_A_DAY, Array, as_numbers, is_wording

RANGES = 5
CATEGORIES = 12
LONGEST_LABEL = 60
LEFT_OUT = -1


@dataclass(frozen=True)
class Groups:
    codes: Array
    """Each row's position in `labels`, or LEFT_OUT when its group was too small to show."""
    labels: list[str]
    ranges: int = 0
    """How many of the first groups are ranges in rising order."""

    def among(self, rows: Array) -> "Groups":
        """Only the rows marked true, in the groups that are still large enough."""
        codes = np.where(rows, self.codes, LEFT_OUT)
        kept = np.flatnonzero(np.bincount(codes[codes >= 0]) >= smallest_group(len(codes)))
        labels = [self.labels[code] for code in kept]
        return Groups(pd.Index(kept).get_indexer(codes), labels, int((kept < self.ranges).sum()))


def smallest_group(rows: int) -> int:
    return int(np.clip(np.sqrt(rows) / 2, 5, 30))


def group_column(column: pd.Series, kind: str, cuts: Sequence[float] = (), coarse: bool = False) -> Groups:
    """Ranges for numbers and dates, else the commonest categories; then the missing cells. `cuts` are upper ends."""
    smallest = smallest_group(len(column))
    if is_wording(kind):
        groups, missing = _categories(column, 4 if coarse else CATEGORIES, smallest), column.isna().to_numpy()
    else:
        values = as_numbers(column, kind)
        groups, missing = _ranges(values, kind, cuts, 3 if coarse else RANGES, smallest), np.isnan(values)
    if missing.sum() < smallest:
        return groups
    label = "(empty)" if "missing" in groups.labels else "missing"
    return Groups(np.where(missing, len(groups.labels), groups.codes), [*groups.labels, label], groups.ranges)


def cross(first: Groups, second: Groups) -> Groups:
    """Every combination that has enough rows."""
    labels = [f"{left} and {right}" for left in first.labels for right in second.labels]
    return Groups(first.codes * len(second.labels) + second.codes, labels).among(
        (first.codes >= 0) & (second.codes >= 0)
    )


def spell_ranges(bounds: Sequence[tuple[float, float]], kind: str) -> list[str]:
    """With the fewest digits that tell their ends apart. Neighbouring ranges of floats may share a rounded cut."""
    ends = {end for pair in bounds for end in pair}
    neighbours = pairwise(bounds)
    shared = {
        above[0] for below, above in neighbours if kind == "float" and below[0] < below[1] and above[0] < above[1]
    }
    for digits in range(3, 18):
        spelled = {end: _spell(end, kind, digits) for end in ends}
        apart = {spelled[end] for end in ends - shared}
        if len(apart) == len(ends - shared) and all(
            spelled[low] != spelled[high] for low, high in bounds if low < high
        ):
            break
    return [" to ".join(dict.fromkeys(spelled[end] for end in pair)) for pair in bounds]


def _categories(column: pd.Series, most: int, smallest: int) -> Groups:
    codes, levels = pd.factorize(column, sort=True)
    sizes = np.bincount(codes[codes >= 0], minlength=len(levels))
    kept = [level for level in np.argsort(-sizes, kind="stable")[:most] if sizes[level] >= smallest]
    labels = [shorten(str(levels[level])) for level in kept]
    grouped = pd.Index(kept, dtype=int).get_indexer(codes)
    rest = (grouped < 0) & (codes >= 0)
    if rest.sum() >= smallest:
        grouped = np.where(rest, len(labels), grouped)
        labels.append("all others" if kept else "filled in")
    return Groups(grouped, labels)


def _ranges(values: Array, kind: str, cuts: Sequence[float], most: int, smallest: int) -> Groups:
    present = ~np.isnan(values)
    distinct, sizes = np.unique(values[present], return_counts=True)
    if present.sum() < smallest:
        return Groups(np.full(len(values), LEFT_OUT), [])
    below = np.cumsum(sizes)
    if len(cuts):
        wanted = np.searchsorted(distinct, cuts, side="right") - 1
    elif len(distinct) <= most + 2:
        wanted = np.arange(len(distinct))
    else:
        # A value that fills a range alone, such as a common zero, is set apart from its neighbours.
        heavy = np.flatnonzero(sizes >= below[-1] / most)
        wanted = np.r_[np.searchsorted(below, below[-1] * np.arange(1, most) / most), heavy, heavy - 1]
    lasts: list[int] = []
    for last in np.unique(wanted[wanted >= 0]):
        taken = below[lasts[-1]] if lasts else 0
        if min(below[last] - taken, below[-1] - below[last]) >= smallest:
            lasts.append(last)
    firsts = [0, *(last + 1 for last in lasts)]
    bounds = list(zip(distinct[firsts], distinct[[*lasts, -1]], strict=True))
    codes = np.where(present, np.searchsorted(distinct[lasts], values), LEFT_OUT)
    return Groups(codes, spell_ranges(bounds, kind), 0 if kind == "boolean" else len(bounds))


def _spell(value: float, kind: str, digits: int) -> str:
    if kind == "boolean":
        return "yes" if value else "no"
    if kind in ("date", "datetime", "time"):
        moment = str(np.datetime64(round(value * SECONDS_A_DAY), "s")).replace("T", " ")
        if kind == "time":
            return moment[-8:-3] if digits == 3 else moment[-8:]
        return moment[:-9] if digits == 3 else moment
    if value and not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    decimals = max(0, digits - 1 - int(np.floor(np.log10(abs(value) or 1))))
    # No separator below ten thousand, where a number may be a year.
    text = f"{value:{',' if abs(value) >= 1e4 else ''}.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def shorten(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…"
