"""Looks for values and words that turn up with only one class, as a status set after the outcome does."""

import re
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from assaykit.problem import Array, Problem

# A value marks a class when the other classes have at most this share of the rows that chance would give them,
STRAYS = 0.05
# and chance would give them at least this many.
FEWEST_BY_CHANCE = 15
MOST_LEVELS = 50
MOST_WORDS = 3
LONGEST_TEXT = 2000
_WORD = re.compile(r"\w{2,}")

Mark = tuple[int, Array]
"""A class, and which rows bear its mark."""


def find_mark(column: pd.Series, codes: Array, kind: str, outcome: Array) -> Mark | None:
    """The mark that covers most of a class, leaving aside one that holds most of the rows."""
    if kind == "text":
        candidates, most = _rows_by_word(column), MOST_WORDS
    elif kind == "category":
        commonest = np.argsort(-np.bincount(codes + 1)[1:], kind="stable")[:MOST_LEVELS]
        candidates, most = [np.flatnonzero(codes == level) for level in commonest], MOST_LEVELS
    else:
        sizes = np.bincount(codes + 1)
        unusual = np.flatnonzero((codes + 1 != sizes.argmax()) & (codes >= 0))
        candidates, most = [unusual] if sizes[1:].max(initial=0) >= len(codes) / 2 else [], 1
    shares = np.bincount(outcome) / len(outcome)
    pure = defaultdict(list)
    for rows in sorted(candidates, key=len, reverse=True):
        if len(rows) < FEWEST_BY_CHANCE:
            break
        counts = np.bincount(outcome[rows])
        own = int(counts.argmax())
        by_chance = len(rows) * (1 - shares[own])
        if shares[own] <= 0.6 and by_chance >= FEWEST_BY_CHANCE and len(rows) - counts[own] <= STRAYS * by_chance:
            pure[own].append(rows)
    marks = []
    for own, found in sorted(pure.items()):
        marked = np.zeros(len(outcome), dtype=bool)
        for _ in range(min(most, len(found))):
            marked[found[int(np.argmax([(~marked[rows]).sum() for rows in found]))]] = True
        marks.append((own, marked))
    return max(marks, key=lambda mark: (outcome[mark[1]] == mark[0]).sum() / shares[mark[0]], default=None)


def count_mark(mark: Mark, outcome: Array, problem: Problem) -> dict[str, Any]:
    own, marked = mark
    return {
        "rows": marked.sum(),
        "class": problem.classes[own],
        "of_class": (outcome[marked] == own).sum(),
        "class_rows": (outcome == own).sum(),
    }


def joint_mark(marks: dict[str, Mark], outcome: Array, problem: Problem) -> dict[str, Any] | None:
    """The rarest class that several columns mark, as kinds of a failure do the failure."""
    sizes = np.bincount(outcome)
    for own in np.argsort(sizes, kind="stable"):
        names = [name for name, mark in marks.items() if mark[0] == own]
        if len(names) > 1:
            marked = np.any([marks[name][1] for name in names], axis=0)
            return {"columns": names, "mark": count_mark((int(own), marked), outcome, problem)}
    return None


def find_floor(values: Array, outcome: Array, problem: Problem) -> dict[str, Any] | None:
    """For an amount that builds up from zero, such as time spent: its lowest tenth, and the commoner class there."""
    present = values[~np.isnan(values)]
    if len(problem.classes) != 2 or not len(present):
        return None
    low, tenth, middle = np.quantile(present, [0, 0.1, 0.5])
    if not 0 <= low <= 0.05 * middle or tenth >= middle / 2:
        return None
    return count_mark((int(np.bincount(outcome).argmax()), values <= tenth), outcome, problem)


def _rows_by_word(column: pd.Series) -> list[Array]:
    codes, cells = pd.factorize(column)
    words = [sorted(set(_WORD.findall(str(cell)[:LONGEST_TEXT].lower()))) for cell in cells]
    holders = defaultdict(list)
    for row, code in enumerate(codes):
        for word in words[code] if code >= 0 else ():
            holders[word].append(row)
    return [np.array(rows) for rows in holders.values() if len(rows) >= FEWEST_BY_CHANCE]
