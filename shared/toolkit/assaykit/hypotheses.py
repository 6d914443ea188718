"""Tests hypotheses of the form "the target differs between groups of these columns"."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from assaykit.dependence import find_dependence
from assaykit.estimates import estimate
from assaykit.groups import Groups, cross, group_column, spell_ranges
from assaykit.problem import Array, Problem, magnitude
from assaykit.significance import joint_significance, response_of, significance

HISTOGRAM_BINS = 12
# Two findings say much the same when the values that they give the rows correlate this well.
OVERLAP = 0.7
OVERLAP_ROWS = 20_000


def run_tests(table: pd.DataFrame, problem: Problem, hypotheses: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A result for each hypothesis that makes two groups or more. P-values are not yet corrected."""
    outcome, dependence = problem.outcome(table), find_dependence(table, problem)
    response = response_of(outcome, numeric=not problem.classes)
    compared = np.arange(0, len(table), -(-len(table) // OVERLAP_ROWS))
    results, fitted = [], []
    for hypothesis in hypotheses:
        factors = _factors(table, problem, hypothesis["factors"])
        groups = factors[0] if len(factors) == 1 else cross(*factors)
        if len(groups.labels) < 2:
            continue
        if len(factors) == 1:
            test = significance(groups, response, dependence)
        else:
            test = joint_significance(factors[0], factors[1], response, dependence)
        rows = np.flatnonzero(groups.codes >= 0)
        shown, strength = _shown_class(groups.codes[rows], outcome[rows], problem)
        values = outcome[rows] if shown is None else outcome[rows] == shown
        estimates = estimate(groups.codes[rows], values, dependence.take(rows))
        fitted.append(np.append(estimates.values, values.mean())[groups.codes[compared]])
        results.append(
            {
                "columns": [factor["column"] for factor in hypothesis["factors"]],
                "method": test.method,
                "p_value": test.p_value,
                "p_if_independent": test.p_if_independent,
                "rows": len(rows),
                "class": None if shown is None else problem.classes[shown],
                "groups": estimates.describe(groups.labels),
                "ordered": groups.ranges > 1,
                "strength": strength,
                **estimates.contrast(),
            }
        )
    for result, similar in zip(results, _similar(fitted), strict=True):
        result["similar"] = similar
    return results


def describe_target(table: pd.DataFrame, problem: Problem) -> dict[str, Any]:
    outcome, shown = problem.outcome(table), None
    if problem.classes:
        labels, sizes = problem.classes, np.bincount(outcome, minlength=len(problem.classes))
        shown = problem.positive or labels[sizes.argmax()]
        outcome = outcome == labels.index(shown)
    else:
        labels, sizes = _histogram(outcome)
    dependence = find_dependence(table, problem)
    return {
        "overall": estimate(np.zeros(len(table), dtype=int), outcome, dependence).describe(["all"])[0],
        "distribution": [{"label": label, "rows": rows} for label, rows in zip(labels, sizes, strict=True)],
        "class": shown,
    }


def _factors(table: pd.DataFrame, problem: Problem, factors: list[dict[str, Any]]) -> list[Groups]:
    return [
        group_column(table[name := factor["column"]], problem.inputs[name], factor["cuts"], coarse=len(factors) > 1)
        for factor in factors
    ]


def _shown_class(codes: Array, outcome: Array, problem: Problem) -> tuple[int | None, float]:
    """The class to show, and the share of variance that the groups explain, less what chance would."""
    sizes = np.bincount(codes)
    shown = None
    if problem.classes:
        width = len(problem.classes)
        counts = np.bincount(codes * width + outcome, minlength=len(sizes) * width).reshape(-1, width)
        shares = counts.sum(axis=0) / len(codes)
        between = ((counts - np.outer(sizes, shares)) ** 2 / sizes[:, None]).sum(axis=0)
        total = len(codes) * (shares * (1 - shares)).sum()
        shown = problem.classes.index(problem.positive) if problem.positive else int(between.argmax())
    else:
        centred = outcome / magnitude(outcome)
        centred -= centred.mean()
        between, total = np.bincount(codes, weights=centred) ** 2 / sizes, (centred**2).sum()
    if not total:
        return shown, 0.0
    return shown, max(0.0, 1 - (1 - between.sum() / total) * (len(codes) - 1) / (len(codes) - len(sizes)))


def _similar(fitted: list[Array]) -> list[list[int]]:
    if not fitted:
        return []
    centred = np.array([values / magnitude(values) for values in fitted])
    centred -= centred.mean(axis=1, keepdims=True)
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)
    close = np.abs(centred @ centred.T) >= OVERLAP
    np.fill_diagonal(close, False)
    return [np.flatnonzero(row).tolist() for row in close]


def _histogram(values: Array) -> tuple[list[str], Array]:
    """Bins of one round width; the outer two take in the extreme hundredths."""
    distinct, sizes = np.unique(values, return_counts=True)
    if len(distinct) <= HISTOGRAM_BINS:
        return spell_ranges([(value, value) for value in distinct], "float"), sizes
    low, high = np.quantile(values, [0.01, 0.99])
    if low == high:
        low, high = distinct[0], distinct[-1]
    least = (high - low) / HISTOGRAM_BINS
    width = next(width for step in (1, 2, 5, 10) if (width := step * 10 ** np.floor(np.log10(least))) >= least)
    inner = np.arange(np.floor(low / width) + 1, np.ceil(high / width)) * width
    ends = [distinct[0], *inner, distinct[-1]]
    spelled = spell_ranges([(end, end) for end in ends], "float")
    labels = [f"{start} to {end}" for start, end in pairwise(spelled)]
    return labels, np.bincount(np.searchsorted(inner, values, side="right"), minlength=len(labels))
