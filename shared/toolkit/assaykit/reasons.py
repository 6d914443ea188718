"""The main reasons for each row's score, from an additive summary of the scores."""

import numpy as np
import pandas as pd

from assaykit.groups import group_column
from assaykit.problem import Array, Problem

MOST_REASONS = 3
SWEEPS = 8
# A column that moves the score by less than this share of the scores' spread is no reason.
SMALLEST_PUSH = 0.1


def explain_scores(table: pd.DataFrame, scores: pd.DataFrame, problem: Problem, columns: list[str]) -> pd.Series:
    """For each row, the groups that push its score furthest the way that it differs from the average.

    With more than two classes, the score is that of the row's likeliest class.
    """
    groups = [group_column(table[name], problem.inputs[name]) for name in columns]
    values = scores.loc[table.index].to_numpy()
    explained = values.argmax(axis=1) if values.shape[1] > 2 else np.zeros(len(table), dtype=int)
    codes = [group.codes + 1 for group in groups]
    pushes = np.zeros((len(table), len(columns)))
    for position in np.unique(explained):
        centred, rows = values[:, position] - values[:, position].mean(), explained == position
        pushes[rows] = (_backfit(codes, centred) * np.sign(centred)[:, None] / (centred.std() or 1.0))[rows]

    wordings = [
        f"{name}: {label}" for name, group in zip(columns, groups, strict=True) for label in ["", *group.labels]
    ]
    starts = np.cumsum([0, *(len(group.labels) + 1 for group in groups)])
    chosen = np.full((len(table), MOST_REASONS), -1)
    rows, by_column = np.arange(len(table)), np.array(codes).reshape(len(columns), len(table))
    for place, column in enumerate(np.argsort(-pushes, axis=1, kind="stable").T[:MOST_REASONS]):
        chosen[:, place] = np.where(pushes[rows, column] >= SMALLEST_PUSH, starts[column] + by_column[column, rows], -1)
    which, distinct = pd.factorize(np.ravel_multi_index(tuple(chosen.T + 1), (len(wordings) + 1,) * MOST_REASONS))
    triples = np.transpose(np.unravel_index(distinct, (len(wordings) + 1,) * MOST_REASONS))
    texts = ["; ".join(wordings[reason - 1] for reason in triple if reason) for triple in triples]
    return pd.Series(pd.array(texts, dtype="str").take(which), index=table.index, name="reasons")


def _backfit(codes: list[Array], centred: Array) -> Array:
    """Each column's additive part of `centred`. Rows in no group, whose code is zero, get none."""
    parts, rest = np.zeros((len(codes), len(centred))), centred.copy()
    for _ in range(SWEEPS):
        for part, column in zip(parts, codes, strict=True):
            rest += part
            means = np.bincount(column, weights=rest) / np.maximum(np.bincount(column), 1)
            means[0] = 0
            part[:] = means[column]
            rest -= part
    return parts.T
