"""Tests hypotheses of the form "the target differs between groups of these columns"."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from assaykit.dependence import Dependence, find_dependence
from assaykit.estimates import estimate
from assaykit.groups import Groups, cross, group_column, spell_ranges
from assaykit.over_time import SEASONS, Tested, examine_time, season_groups
from assaykit.problem import Array, Problem, magnitude
from assaykit.significance import Response, joint_significance, response_of, significance

HISTOGRAM_BINS = 12


def run_tests(table: pd.DataFrame, problem: Problem, hypotheses: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A result for each hypothesis that makes two groups or more. P-values are not yet corrected."""
    outcome, dependence = problem.outcome(table), find_dependence(table, problem)
    response = response_of(outcome, numeric=not problem.classes)
    results = []
    for hypothesis in hypotheses:
        pattern, factors = hypothesis.get("pattern", "groups"), hypothesis["factors"]
        if pattern == "groups":
            tested = _test_groups(table, problem, factors, response, dependence)
        else:
            tested = examine_time(pattern, table, problem, response, dependence)
        if tested is None:
            continue
        factors, groups, test = tested
        rows = np.flatnonzero(groups.codes >= 0)
        shown, strength = explained(groups.codes[rows], outcome[rows], problem)
        values = outcome[rows] if shown is None else outcome[rows] == shown
        estimates = estimate(groups.codes[rows], values, dependence.take(rows))
        results.append(
            {
                "factors": factors,
                "pattern": pattern,
                "method": test.method,
                "p_value": test.p_value,
                "p_if_independent": test.p_if_independent,
                "rows": len(rows),
                "class": None if shown is None else problem.classes[shown],
                "groups": estimates.describe(groups.labels),
                "ordered": groups.ranges > 1 or pattern in SEASONS,
                "shape": estimates.shape(groups.ranges),
                "strength": strength,
                **estimates.contrast(),
            }
        )
    return results


def groups_of(table: pd.DataFrame, problem: Problem, pattern: str, factors: list[dict[str, Any]]) -> Groups:
    """The groups that `run_tests` compared."""
    if pattern in SEASONS:
        return season_groups(pattern, table, problem)
    parts = _factors(table, problem, factors)
    return parts[0] if len(parts) == 1 else cross(*parts)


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


def _test_groups(
    table: pd.DataFrame, problem: Problem, factors: list[dict[str, Any]], response: Response, dependence: Dependence
) -> Tested | None:
    parts = _factors(table, problem, factors)
    groups = parts[0] if len(parts) == 1 else cross(*parts)
    if len(groups.labels) < 2:
        return None
    if len(parts) == 1:
        return factors, groups, significance(groups, response, dependence)
    return factors, groups, joint_significance(parts[0], parts[1], response, dependence)


def _factors(table: pd.DataFrame, problem: Problem, factors: list[dict[str, Any]]) -> list[Groups]:
    return [
        group_column(table[name := factor["column"]], problem.inputs[name], factor["cuts"], coarse=len(factors) > 1)
        for factor in factors
    ]


def explained(codes: Array, outcome: Array, problem: Problem) -> tuple[int | None, float]:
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
    if not total or len(codes) <= len(sizes):
        return shown, 0.0
    return shown, max(0.0, 1 - (1 - between.sum() / total) * (len(codes) - 1) / (len(codes) - len(sizes)))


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
