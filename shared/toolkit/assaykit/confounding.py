"""Measures how findings bear on each other. The stage decides which are the same, and which are tangled."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from assaykit.dependence import Dependence, find_dependence
from assaykit.estimates import estimate
from assaykit.groups import group_column
from assaykit.hypotheses import groups_of
from assaykit.problem import Array, Problem, as_numbers, is_wording, magnitude

MOST_CHECKED = 20
MOST_CONFOUNDERS = 12
STRATA = 10
SMALLEST_CELL = 3
SAME_ROWS = 0.95


@dataclass(frozen=True)
class Grouped:
    """A finding on the sampled rows."""

    codes: Array
    labels: list[str]
    values: Array

    def fitted(self) -> Array:
        """The value that its group gives each row, centred and of length one."""
        codes, values = self.codes + 1, self.values / magnitude(self.values.astype(float))
        means = np.bincount(codes, weights=values - values.mean()) / np.maximum(np.bincount(codes), 1)
        return np.asarray(means[codes] / max(float(np.linalg.norm(means[codes])), 1e-9))


def relate(table: pd.DataFrame, problem: Problem, findings: list[dict[str, Any]], most_rows: int) -> list[Any]:
    """For each finding, how like each other one it is, and its gap within the strata of the strongest others."""
    rows = problem.sample(pd.DataFrame(index=np.arange(len(table))), most_rows).index.to_numpy()
    sample, grouped = table.iloc[rows], []
    outcome, dependence = problem.outcome(sample), find_dependence(sample, problem)
    for finding in findings:
        groups = groups_of(table, problem, finding["pattern"], finding["factors"])
        values = outcome if finding["class"] is None else outcome == problem.classes.index(finding["class"])
        grouped.append(Grouped(groups.codes[rows], groups.labels, values))
    fitted = np.array([own.fitted() for own in grouped])
    likeness = np.abs(fitted @ fitted.T)

    singles = [position for position, finding in enumerate(findings) if len(finding["factors"]) == 1]
    strongest = sorted(singles, key=lambda position: -findings[position]["strength"])[:MOST_CONFOUNDERS]
    strata = {position: _strata(sample, problem, findings[position], grouped[position]) for position in strongest}
    related = []
    for position, (finding, own) in enumerate(zip(findings, grouped, strict=True)):
        ends, names = finding["ends"] or [], {factor["column"] for factor in finding["factors"]}
        others = [other for other in strongest if findings[other]["factors"][0]["column"] not in names]
        checked = others if ends and position < MOST_CHECKED else []
        gaps = [(other, stratified_gap(own, ends, strata[other], dependence)) for other in checked]
        related.append(
            {
                "likeness": likeness[position],
                "shares_level": [other for other, theirs in enumerate(grouped) if _shares_level(own, ends, theirs)],
                "within": [{"other": other, **gap} for other, gap in gaps if gap],
            }
        )
    return related


def stratified_gap(own: Grouped, ends: list[int], strata: Array, dependence: Dependence) -> dict[str, Any] | None:
    """The gap between two groups within strata, with Mantel and Haenszel's weights. None if no stratum holds both."""
    high, low = own.codes == ends[0], own.codes == ends[1]
    sizes = np.array([np.bincount(strata[side], minlength=strata.max() + 1) for side in (low, high)])
    shared = sizes.min(axis=0) >= SMALLEST_CELL
    if not shared.any():
        return None
    rows = np.flatnonzero((high | low) & shared[strata])
    estimates = estimate(
        2 * (np.cumsum(shared) - 1)[strata[rows]] + high[rows], own.values[rows], dependence.take(rows)
    )
    weights = 1 / (1 / sizes[:, shared]).sum(axis=0)
    shares = weights / weights.sum()
    return {
        "effect": shares @ (estimates.values[1::2] - estimates.values[::2]),
        "error": np.hypot.reduce(np.repeat(shares, 2) * estimates.errors()),
        "rows": len(rows),
        "support": weights.sum() * (1 / high.sum() + 1 / low.sum()),
    }


def _strata(sample: pd.DataFrame, problem: Problem, finding: dict[str, Any], grouped: Grouped) -> Array:
    """Finer than a finding's ranges, which would leave much of the confounding in."""
    name = finding["factors"][0]["column"]
    kind = problem.inputs[name]
    if is_wording(kind) or finding["pattern"] not in ("groups", "trend"):
        return np.asarray(grouped.codes + 1)
    values = as_numbers(sample[name], kind)
    cuts = np.nanquantile(values, np.arange(1, STRATA) / STRATA, method="lower")
    # A cut just below each keeps a common top value apart, as the cut itself does a common bottom one.
    cuts = np.unique([*cuts, *np.nextafter(cuts[cuts == np.nanmax(values)], -np.inf)])
    return np.asarray(group_column(sample[name], kind, cuts.tolist()).codes + 1)


def _shares_level(own: Grouped, ends: list[int], other: Grouped) -> bool:
    """One end of the finding is a level that the other column has too: the same label, on the same rows."""
    for end in ends:
        if own is not other and own.labels[end] in other.labels:
            here, there = own.codes == end, other.codes == other.labels.index(own.labels[end])
            # Two columns that are nearly always "no" agree on that by chance, so the other rows must agree as well.
            if (here ^ there).sum() <= (1 - SAME_ROWS) * min(here.sum(), (~here).sum()):
                return True
    return False
