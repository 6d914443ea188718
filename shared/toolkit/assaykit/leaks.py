"""Measures how far each input gives the target away. The stage decides what the measurements mean."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from assaykit.dependence import find_dependence
from assaykit.job import FOLD
from assaykit.learners import boosted_trees
from assaykit.problem import Array, Problem, as_numbers, is_wording, magnitude
from assaykit.training import cross_validate

MOST_BANDS = 20
MOST_PARTS = 12
COMPARISON_CELLS = 60_000


def measure_leaks(table: pd.DataFrame, problem: Problem) -> dict[str, Any]:
    outcome, folds = problem.outcome(table), table[FOLD].to_numpy()
    ranks = stats.rankdata(outcome)
    columns, numbers = [], {}
    for name, kind in problem.inputs.items():
        if name == problem.time:
            continue
        values = table[name] if is_wording(kind) else as_numbers(table[name], kind)
        codes = pd.factorize(values, sort=True)[0]
        if problem.classes:
            lookup = _lookup(codes, not is_wording(kind), outcome, folds)
            columns.append({"column": name, "lookup": lookup, "bands": None, "sides": _sides(codes, outcome, problem)})
        else:
            lookup = _lookup(codes, not is_wording(kind), ranks, folds)
            columns.append({"column": name, "lookup": lookup, "bands": _bands(codes, outcome, folds), "sides": []})
        if kind in ("integer", "float"):
            numbers[name] = np.nan_to_num(values)
    dependence = find_dependence(table, problem)
    units = [codes.max() + 1 for codes in (dependence.copies, dependence.entities) if codes is not None]
    return {
        "rows": len(table),
        "independent_rows": min([len(table), *units]),
        "columns": columns,
        "sum": None if problem.classes else _parts(numbers, outcome),
    }


def compare_without(table: pd.DataFrame, problem: Problem, columns: list[str]) -> dict[str, Any]:
    """A small model's cross-validated error with and without `columns`: rows wrong, or the mean miss."""
    table = problem.sample(table, max(1000, COMPARISON_CELLS // len(problem.inputs)))
    errors = {}
    for name, variant in (("with", problem), ("without", problem.without(columns))):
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


def _bands(codes: Array, outcome: Array, folds: Array) -> dict[str, float] | None:
    """The lookup in reverse: how well a numeric target tells a column's few values, or whether it is filled in."""
    bands = codes + 1 if codes.max() < MOST_BANDS else (codes >= 0).astype(int)
    if bands.min() == bands.max():
        return None
    return _lookup(pd.factorize(outcome, sort=True)[0], True, bands, folds)


def _sides(codes: Array, outcome: Array, problem: Problem) -> list[dict[str, Any]]:
    """The commonest class where the column is filled in, and where it is empty."""
    sides = []
    for filled in (True, False):
        rows = (codes >= 0) == filled
        if 0 < rows.sum() < len(rows):
            counts = np.bincount(outcome[rows])
            commonest = counts.argmax()
            sides.append(
                {
                    "filled": filled,
                    "rows": rows.sum(),
                    "class": problem.classes[commonest],
                    "of_class": counts[commonest],
                    "class_rows": (outcome == commonest).sum(),
                }
            )
    return sides


def _parts(numbers: dict[str, Array], outcome: Array) -> dict[str, Any] | None:
    """The few columns whose sum or difference comes nearest the target, and the rows where they match it."""
    names = [name for name, values in numbers.items() if values.min() < values.max()]
    if len(names) < 2 or outcome.min() == outcome.max():
        return None
    scales = np.array([magnitude(numbers[name]) for name in names])
    design = np.column_stack([numbers[name] for name in names]) / scales
    design -= design.mean(axis=0)
    target = outcome / magnitude(outcome)
    target -= target.mean()

    def fit(columns: list[int]) -> tuple[Array, float]:
        weights = np.linalg.lstsq(design[:, columns], target)[0]
        return weights, float(((target - design[:, columns] @ weights) ** 2).sum())

    chosen = _select_forward(design, target)
    floor = 1e-12 * (target**2).sum()
    for column in reversed(chosen.copy()):
        rest = [other for other in chosen if other != column]
        if rest and fit(rest)[1] <= 1.2 * fit(chosen)[1] + floor:
            chosen = rest
    chosen.sort()
    signs = np.round(fit(chosen)[0] * magnitude(outcome) / scales[chosen])
    if len(chosen) < 2 or (np.abs(signs) != 1).any():
        return None
    gaps = outcome - sum(sign * numbers[names[column]] for sign, column in zip(signs, chosen, strict=True))
    tolerance = 0.005 * np.median(np.abs(outcome - np.median(outcome))) + 1e-12 * np.abs(outcome)
    return {"columns": [names[column] for column in chosen], "matching": (np.abs(gaps) <= tolerance).sum()}


def _select_forward(design: Array, target: Array) -> list[int]:
    chosen: list[int] = []
    remaining, floor = design.copy(), 1e-12 * (design**2).sum(axis=0)
    for _ in range(min(MOST_PARTS, len(target) // 4)):
        lengths = (remaining**2).sum(axis=0)
        gains = np.divide((target @ remaining) ** 2, lengths, out=np.zeros_like(lengths), where=lengths > floor)
        best = int(gains.argmax())
        if gains[best] <= 1e-12 * (target**2).sum():
            break
        chosen.append(best)
        remaining -= np.outer(remaining[:, best], remaining[:, best] @ remaining / lengths[best])
    return chosen
