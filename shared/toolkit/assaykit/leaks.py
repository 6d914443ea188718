"""Measures how far each input gives the target away. The stage decides what the measurements mean."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from assaykit.dependence import find_dependence
from assaykit.hypotheses import explained
from assaykit.job import FOLD
from assaykit.leak_formulas import find_durations, find_formula
from assaykit.leak_futures import measure_futures
from assaykit.leak_marks import count_mark, find_floor, find_mark, joint_mark
from assaykit.learners import boosted_trees
from assaykit.problem import Array, Problem, as_numbers, is_wording
from assaykit.training import cross_validate

MOST_ROWS = 50_000
MOST_BANDS = 20
COMPARISON_CELLS = 60_000


def measure_leaks(table: pd.DataFrame, problem: Problem, most_rows: int = MOST_ROWS) -> dict[str, Any]:
    futures = measure_futures(table, problem)
    table = problem.sample(table, most_rows)
    outcome, folds = problem.outcome(table), table[FOLD].to_numpy()
    guessed = outcome if problem.classes else stats.rankdata(outcome)
    dates = {name: as_numbers(table[name], kind) for name, kind in problem.inputs.items() if kind.startswith("date")}
    durations = {} if problem.classes else find_durations(dates, outcome)
    columns, numbers, marks = [], {}, {}
    for name, kind in problem.inputs.items():
        values = table[name] if is_wording(kind) else as_numbers(table[name], kind)
        codes = pd.factorize(values, sort=True)[0]
        measured: dict[str, Any] = {"column": name, "lookup": _lookup(codes, not is_wording(kind), guessed, folds)}
        measured |= futures.get(name, {})
        if problem.classes:
            measured["sides"] = _sides(codes, outcome, problem)
            measured["strength"] = explained(_tenths(codes, is_wording(kind)), outcome, problem)[1]
            if mark := find_mark(table[name], codes, kind, outcome):
                marks[name] = mark
                measured["words" if kind == "text" else "mark"] = count_mark(mark, outcome, problem)
        else:
            measured["bands"] = _bands(codes, outcome, folds)
            measured["duration"] = durations.get(name)
        if kind in ("integer", "float") and name != problem.time:
            numbers[name] = values
            measured["counts_rows"] = _counts_rows(values, table.index.to_numpy())
            measured["floor"] = find_floor(values, outcome, problem)
            measured["equal"] = None if problem.classes else _equal(values, outcome)
        columns.append(measured)
    dependence = find_dependence(table, problem)
    units = [codes.max() + 1 for codes in (dependence.copies, dependence.entities) if codes is not None]
    flags = {name: mark for name, mark in marks.items() if table[name].nunique() == 2}
    return {
        "rows": len(table),
        "independent_rows": min([len(table), *units]),
        "columns": columns,
        "formula": None if problem.classes else find_formula(numbers, outcome),
        "flags": joint_mark(flags, outcome, problem) if flags else None,
    }


def compare_without(table: pd.DataFrame, problem: Problem, columns: list[str]) -> dict[str, Any]:
    """A small model's cross-validated error with and without `columns`: rows wrong, or the mean miss."""
    table = problem.sample(table, max(1000, COMPARISON_CELLS // len(problem.inputs)))
    reduced = replace(problem.without(columns), time=None if problem.time in columns else problem.time)
    errors = {}
    for name, variant in (("with", problem), ("without", reduced)):
        predictions, _ = cross_validate(lambda data: boosted_trees(data, 40, 0.25, stop_early=False), table, variant)
        actual, predicted = problem.outcome(table.loc[predictions.index]), predictions.to_numpy()
        wrong = predicted.argmax(axis=1) != actual
        errors[name] = float(wrong.sum() if problem.classes else np.abs(predicted[:, 0] - actual).mean())
    return {"rows": len(predictions), **errors}


def _lookup(codes: Array, ordered: bool, outcome: Array, folds: Array) -> dict[str, float]:
    """Guesses each row's outcome from rows of other folds with the same value, or the nearest one if ordered.

    The error is the number of rows wrong for integer outcomes, else the sum of squares.
    """
    classes = np.issubdtype(outcome.dtype, np.integer)
    codes, levels = codes + 1, codes.max() + 2
    error = baseline = 0.0
    for fold in np.unique(folds):
        known, asked = folds != fold, folds == fold
        if not known.any():
            continue
        sizes = np.bincount(codes[known], minlength=levels)
        if classes:
            width = outcome.max() + 1
            counts = np.bincount(codes[known] * width + outcome[known], minlength=levels * width).reshape(-1, width)
            guesses, usual = counts.argmax(axis=1), counts.sum(axis=0).argmax()
        else:
            guesses = np.bincount(codes[known], weights=outcome[known], minlength=levels) / np.maximum(sizes, 1)
            usual = outcome[known].mean()
        guesses = np.where(sizes > 0, guesses, usual)
        seen = np.flatnonzero(sizes[1:]) + 1
        if ordered and len(seen):
            guesses[1:] = guesses[seen[np.searchsorted((seen[1:] + seen[:-1]) / 2, np.arange(1, levels))]]
        misses = guesses[codes[asked]] - outcome[asked], usual - outcome[asked]
        here, plain = (float(np.count_nonzero(miss) if classes else (miss**2).sum()) for miss in misses)
        error, baseline = error + here, baseline + plain
    return {"error": error, "baseline": baseline}


def _bands(codes: Array, outcome: Array, folds: Array) -> dict[str, Any] | None:
    """The lookup in reverse: how well a numeric target tells a column's few values, or whether it is filled in."""
    bands = pd.factorize(codes if codes.max() < MOST_BANDS else codes >= 0)[0]
    if not bands.any():
        return None
    lookup = _lookup(pd.factorize(outcome, sort=True)[0], True, bands, folds)
    return {"lookup": lookup, "valley": _valley(bands, outcome) if lookup["error"] < lookup["baseline"] / 2 else 0.0}


def _valley(bands: Array, outcome: Array) -> float:
    """How much sparser the target is where two bands meet than in their middles.

    Bands cut from the target tile its range, and give about one. Groups that truly lie far apart give much more.
    """
    parts = sorted((np.sort(outcome[bands == band]) for band in range(bands.max() + 1)), key=np.median)
    step, ratios = np.diff(np.unique(outcome)).min(), []
    for lower, upper in pairwise(parts):
        reach = min(len(lower), len(upper)) // 8
        middles = [part[len(part) // 2 + reach] - part[len(part) // 2 - reach] for part in (lower, upper)]
        # A band that is one value, such as zero, is a cut of the target however far off the rest lie.
        is_point = (lower[0] == lower[-1]) != (upper[0] == upper[-1])
        ratios.append(0.0 if is_point else (upper[reach] - lower[-1 - reach]) / max(*middles, step))
    return float(np.clip(np.median(ratios), 0, 1e6))


def _sides(codes: Array, outcome: Array, problem: Problem) -> list[dict[str, Any]]:
    """The commonest class where the column is filled in, and where it is empty."""
    sides = [(filled, (codes >= 0) == filled) for filled in (True, False)]
    return [
        {"filled": filled, **count_mark((int(np.bincount(outcome[rows]).argmax()), rows), outcome, problem)}
        for filled, rows in sides
        if 0 < rows.sum() < len(rows)
    ]


def _tenths(codes: Array, unordered: bool) -> Array:
    if not unordered:
        below = np.cumsum(np.bincount(codes + 1))
        codes = np.where(codes < 0, -1, below[codes.clip(0)] * 10 // len(codes))
    return np.asarray(pd.factorize(codes)[0])


def _counts_rows(values: Array, ids: Array) -> bool:
    """Whether the column moves by one fixed step with each row of the file. A clock, which wraps, does not."""
    if 2 * len(np.unique(values)) < len(values):
        return False
    steps = np.diff(values.clip(-1e100, 1e100)) / np.diff(ids)
    usual = np.median(np.nan_to_num(steps)) if len(steps) else 0.0
    return bool(usual and np.isclose(steps, usual, atol=0).mean() >= 0.9)


def _equal(values: Array, outcome: Array) -> float | None:
    """The share of rows where the column is the target, among those whose target is too rare to hit by chance."""
    codes = pd.factorize(outcome)[0]
    rare = np.bincount(codes)[codes] <= max(1, len(outcome) / 50)
    return float((values == outcome)[rare].mean()) if rare.mean() >= 0.25 else None
