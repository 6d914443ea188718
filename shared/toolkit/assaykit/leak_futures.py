"""Looks for inputs that were computed from the target of the row itself and of other rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from assaykit.dependence import entity_codes, time_order
from assaykit.problem import Array, Problem, as_numbers, magnitude

# Rows back and rows ahead. The short window serves short series, and files with held-back rows between the rest.
WINDOWS = ((2, 2), (31, 14))
WINDOW_ROWS = 2000
ORDERED_ROWS = 20_000
FEWEST_GROUPS = 10


def measure_futures(table: pd.DataFrame, problem: Problem) -> dict[str, dict[str, Any]]:
    """By column. `table` must be whole, because a sample has lost its rows' neighbours."""
    if len(problem.classes) > 2:
        return {}
    outcome = problem.outcome(table).astype(float)
    if problem.classes:
        outcome = (outcome == problem.classes.index(str(problem.positive))).astype(float)
    scale = magnitude(outcome)
    windows, keys = list(_windows(table, problem, outcome / scale)), _keys(table, problem)
    measured = {}
    for name, kind in problem.inputs.items():
        if kind in ("integer", "float", "boolean") and name != problem.time:
            values = as_numbers(table[name], kind)
            scaled = values / magnitude(values)
            shifts = [share for window in windows for share in _unexplained(scaled, *window)]
            measured[name] = {
                "shifted": min(shifts, default=None),
                "average": _own_average(values / scale, outcome / scale),
                "total": max((_own_total(values, outcome, *key) for key in keys), default=0.0),
            }
    return measured


def _windows(table: pd.DataFrame, problem: Problem, outcome: Array) -> Iterator[tuple[Array, Array, Array, int]]:
    """Rows with all their neighbours, the row before each, the target at those neighbours, and how many are past."""
    ids = table.index.to_numpy()
    orders = [(np.argsort(ids), np.sort(ids))]
    if problem.time:
        entities = entity_codes(table[problem.group]) if problem.group else np.zeros(len(table), dtype=int)
        order = np.lexsort((time_order(table, problem), entities))
        orders.append((order, np.arange(len(table)) + entities[order]))
    for order, places in orders:
        order, places = order[:ORDERED_ROWS], places[:ORDERED_ROWS]
        for back, ahead in WINDOWS:
            span = back + ahead
            starts = np.flatnonzero(places[span:] - places[:-span] == span)[:WINDOW_ROWS]
            if len(starts) >= 5 * span:
                around = outcome[order[starts[:, None] + np.arange(span + 1)]]
                yield order[starts + back], order[starts + back - 1], around, back


def _unexplained(values: Array, rows: Array, previous: Array, around: Array, back: int) -> list[float]:
    """What the target's past, present and future leave of a column or its steps, over what the past alone leaves."""
    known = ~np.isnan(values[rows] + values[previous])
    if known.sum() < 4 * around.shape[1]:
        return []
    level, around = values[rows][known], around[known]
    both = np.column_stack([around, level, level - values[previous][known]])
    both -= both.mean(axis=0)
    gram = both.T @ both
    width = around.shape[1]
    ridge = 1e-12 * np.trace(gram[:width, :width]) + 1e-300

    def left(columns: slice) -> Array:
        products = gram[columns, width:]
        weights = np.linalg.solve(gram[columns, columns] + ridge * np.eye(len(products)), products)
        return np.asarray(np.diag(gram)[width:] - (weights * products).sum(axis=0))

    totals, past, whole = np.diag(gram)[width:], left(slice(back)), left(slice(width))
    # A column that follows the row's own target this closely is judged as a copy.
    if left(slice(back, back + 1))[0] <= 0.01 * totals[0]:
        return []
    open_ = (past > 1e-4 * totals) & (totals > 1e-12 * totals[0])
    return [float(share) for share in whole[open_].clip(0) / past[open_]]


def _own_average(values: Array, outcome: Array) -> dict[str, float] | None:
    """How far the mean target of rows that share a value is from that value, over what sampling alone would give.

    An average of other rows gives one or more. One that includes these rows gives the share that was held back.
    """
    known = ~np.isnan(values)
    if not known.any() or values[known].min() < outcome.min() - 1 or values[known].max() > outcome.max() + 1:
        return None
    values, outcome = values[known], outcome[known]
    if abs(values.mean() - outcome.mean()) > 0.25 * outcome.std():
        return None
    codes, levels = pd.factorize(values)
    sizes = np.bincount(codes)
    means = np.bincount(codes, weights=outcome) / sizes
    repeated = sizes > 1
    variances = np.bincount(codes, weights=(outcome - means[codes]) ** 2)[repeated] / (sizes[repeated] - 1)
    if (variances > 1e-18).sum() < FEWEST_GROUPS:
        return None
    ratio = (sizes * (means - levels) ** 2)[repeated].sum() / variances.sum()
    # Satterthwaite's degrees of freedom, because a few groups may hold most of the variance.
    freedom = variances.sum() ** 2 / (variances**2).sum()
    return {"ratio": ratio, "p_value": stats.f.cdf(ratio, freedom, freedom * (sizes[repeated].mean() - 1))}


def _keys(table: pd.DataFrame, problem: Problem) -> list[tuple[Array, Array]]:
    """Some whole entities, and some whole moments: their rows, and a number for each."""
    keys = []
    for name in filter(None, (problem.group, problem.time)):
        codes = entity_codes(table[name])
        rows = np.flatnonzero((codes < WINDOW_ROWS) & (np.bincount(codes)[codes] > 1))
        keys.append((rows, pd.factorize(codes[rows])[0]))
    return keys


def _own_total(values: Array, outcome: Array, rows: Array, codes: Array) -> float:
    """The share of entities or moments where the column is the target's total in every row."""
    totals = np.bincount(codes, weights=outcome[rows])
    telling = np.bincount(codes, weights=outcome[rows] != 0) > 1
    if telling.sum() < FEWEST_GROUPS or len(np.unique(totals[telling])) < 3:
        return 0.0
    wrong = np.bincount(codes, weights=~np.isclose(values[rows], totals[codes], rtol=1e-3, atol=0))
    return float((wrong[telling] == 0).mean())
