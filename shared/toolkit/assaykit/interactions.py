"""Chooses interactions on the training rows, and tests them on others. See docs/methods/findings.md."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from assaykit.dependence import Dependence, find_dependence
from assaykit.estimates import estimate
from assaykit.groups import group_column, shorten, spell_ranges
from assaykit.hypotheses import explained
from assaykit.problem import Array, Problem, as_numbers, is_wording, magnitude
from assaykit.significance import dependent_test

MOST_COLUMNS = 40
MOST_LEVELS = 4
SHORTLIST = 10
MOST_CHOSEN = 3
SMALLEST_CELL = 10
# Anything weaker on the training rows has little hope on a quarter as many, and would only make other tests stricter.
PROMISING_SCORE = 3.5
PROMISING_P = 1e-4
SMALLEST_STRENGTH = 0.002
# Two interactions whose products correlate this well say the same.
SAME_FROM = 0.6

Side = dict[str, Any]
"""Halves a column: `column`, and the `level` that is set apart or the `cut` that ends the lower half."""


@dataclass(frozen=True)
class Halves:
    upper: Array
    known: Array


def choose_interactions(table: pd.DataFrame, problem: Problem) -> list[list[Side]]:
    """The few pairs of halved columns that depart most from adding up. The column that matters more comes first."""
    values = _values(table, problem).astype(float)
    values = values if problem.classes else _bounded(values)
    names = [name for name, kind in problem.inputs.items() if kind != "text" and name != problem.time]
    codes = {name: pd.factorize(group_column(table[name], problem.inputs[name]).codes)[0] for name in names}
    outcome = problem.outcome(table)
    names = sorted(names, key=lambda name: -explained(codes[name], outcome, problem)[1])[:MOST_COLUMNS]
    sides = [side for name in names for side in _sides(table[name], problem.inputs[name])]
    if len(sides) < 2 or not np.ptp(values):
        return []
    rest = _beyond_additive(values, [codes[name] for name in names], bool(problem.classes)).astype(np.float32)
    signs = np.empty((len(sides), len(table)), dtype=np.float32)
    for row, side in zip(signs, sides, strict=True):
        halves = _halve(table, problem, side)
        row[:] = np.where(halves.known, halves.upper - halves.upper[halves.known].mean(), 0)
    weighted = signs * rest
    scores = np.abs(weighted @ signs.T) / np.sqrt(weighted**2 @ (signs**2).T + 1e-12)
    shortlist: dict[tuple[str, str], list[Side]] = {}
    for position in np.argsort(-np.triu(scores), axis=None, kind="stable"):
        first, second = divmod(int(position), len(sides))
        if first > second or scores[first, second] < PROMISING_SCORE or len(shortlist) == SHORTLIST:
            break
        if sides[first]["column"] != sides[second]["column"]:
            shortlist.setdefault((sides[first]["column"], sides[second]["column"]), [sides[first], sides[second]])
    pairs = list(shortlist.values())
    tried = zip(pairs, confirm_interactions(table, problem, pairs), strict=True)
    promising = [(pair, test) for pair, test in tried if test and test["p_value"] < PROMISING_P]
    promising.sort(key=lambda found: -found[1]["strength"])
    chosen: list[tuple[list[Side], Array]] = []
    for pair, test in promising:
        product = signs[sides.index(pair[0])] * signs[sides.index(pair[1])]
        is_new = all(abs(np.corrcoef(product, other)[0, 1]) < SAME_FROM for _, other in chosen)
        if is_new and test["strength"] >= SMALLEST_STRENGTH:
            chosen.append((pair, product))
    return [pair for pair, _ in chosen[:MOST_CHOSEN]]


def confirm_interactions(table: pd.DataFrame, problem: Problem, pairs: list[list[Side]]) -> list[dict[str, Any] | None]:
    """A result for each pair, or None where one of its four cells has too few rows."""
    if not pairs:
        return []
    dependence = find_dependence(table, problem)
    return [_confirm(table, problem, pair, dependence) for pair in pairs]


def _confirm(table: pd.DataFrame, problem: Problem, pair: list[Side], dependence: Dependence) -> dict[str, Any] | None:
    first, second = (_halve(table, problem, side) for side in pair)
    rows = np.flatnonzero(first.known & second.known)
    cells, values = (2 * first.upper + second.upper)[rows], _values(table, problem)[rows]
    once = np.arange(len(rows)) if dependence.copies is None else np.unique(dependence.copies[rows], True)[1]
    if np.bincount(cells[once], minlength=4).min() < SMALLEST_CELL or values.min() == values.max():
        return None
    table, dependence = table.iloc[rows], dependence.take(rows)
    estimates = estimate(cells, values, dependence)
    gaps = estimates.values[[1, 3]] - estimates.values[[0, 2]]
    error = max(float(np.hypot.reduce(estimates.errors())), 1e-12 * magnitude(estimates.values))
    freedom = np.inf if problem.classes else max(estimates.effective_rows.min() - 1, 1)
    effect, half = abs(gaps[1] - gaps[0]), stats.t.isf(0.025, freedom) * error

    basis = np.column_stack([np.ones(len(rows)), *(_basis(table, problem, side) for side in pair)])[once]
    product = (cells[once] == 3) * np.sign(gaps[1] - gaps[0])
    scores = values[once].astype(float) if problem.classes else _bounded(values[once])
    scales = [
        _departure(basis, product, scores, logistic) for logistic in ([False, True] if problem.classes else [False])
    ]
    plain = max(2 * stats.t.sf(effect / error, freedom), *(_score_test(*scale, basis.shape[1]) for scale in scales))
    vetoes = [dependent_test(left[:, None], right[:, None], dependence.take(once)) for left, right, _ in scales]
    contrast, rest, _ = scales[0]

    strata, halves = (_labels(table, problem, side) for side in pair)
    wide = int(np.abs(gaps).argmax())
    raised = int(gaps[wide] > 0)
    return {
        "factors": [{"column": side["column"], "cuts": []} for side in pair],
        "pattern": "interaction",
        "method": f"score test of a departure from additivity{vetoes[0][0]}",
        "p_value": max(plain, *(veto for _, veto in vetoes)),
        "p_if_independent": plain,
        "rows": len(rows),
        "class": _class(problem),
        "groups": estimates.describe([f"{stratum} and {half}" for stratum in strata for half in halves]),
        "ordered": False,
        "strength": (contrast @ rest) ** 2 / max((contrast @ contrast) * scores.var() * len(scores), 1e-12),
        **estimates.contrast(),
        "effect": effect,
        "interval": [effect - half, effect + half],
        "crossing": {
            "within": [strata[wide], strata[1 - wide]],
            "compared": [halves[raised], halves[1 - raised]],
            "gaps": gaps[[wide, 1 - wide]] * (1 if raised else -1),
        },
    }


def _departure(basis: Array, product: Array, scores: Array, logistic: bool) -> tuple[Array, Array, Array]:
    """The product and the scores, each less what the additive model gives, and each row's relative variance."""

    def fit(values: Array, weights: Array) -> Array:
        gram = (basis.T * weights) @ basis + 1e-6 * np.eye(basis.shape[1])
        return np.asarray(basis @ np.linalg.solve(gram, basis.T @ (weights * values)))

    weights = np.ones(len(scores))
    fitted = fit(scores, weights)
    if logistic:
        odds, fitted = np.zeros(len(scores)), np.full(len(scores), 0.5)
        for _ in range(10):
            weights = fitted * (1 - fitted)
            odds = fit(odds + (scores - fitted) / weights, weights).clip(-15, 15)
            fitted = special.expit(odds)
    return product - fit(product, weights), scores - fitted, weights


def _score_test(contrast: Array, rest: Array, weights: Array, fitted: int) -> float:
    """With the larger of the model's variance and the sandwich's. One against the cells' own gap confirms nothing."""
    total, freedom = contrast @ rest, len(rest) - fitted
    variance = max((contrast**2 @ weights) * (rest @ rest) / weights.sum(), contrast**2 @ rest**2)
    if total <= 0 or freedom < 2 or variance < 1e-9:
        return 1.0
    return float(2 * stats.t.sf(total / np.sqrt(variance * len(rest) / freedom), freedom))


def _basis(table: pd.DataFrame, problem: Problem, side: Side) -> Array:
    """A free curve of one column, so that a bend in it is not mistaken for an interaction with a related column."""
    column, kind = table[side["column"]], problem.inputs[side["column"]]
    upper = _halve(table, problem, side).upper
    if is_wording(kind):
        groups = group_column(column, kind)
        return np.column_stack([upper, groups.codes[:, None] == np.arange(1, len(groups.labels))])
    values = _bounded(as_numbers(column, kind))
    knots = np.unique(np.quantile(values, [0, 0.1, 0.3, 0.5, 0.7, 0.9]))
    return np.column_stack([upper, np.maximum(values[:, None] - knots, 0)])


def _beyond_additive(values: Array, columns: list[Array], shares: bool) -> Array:
    rest = values - values.mean()
    for codes in columns * 2:
        rest = rest - (np.bincount(codes, weights=rest) / np.bincount(codes))[codes]
    if not shares:
        return np.asarray(rest)
    # Shares flatten towards 0 and 1, which is no interaction.
    bands = pd.factorize(stats.rankdata(values - rest) * 20 // (len(values) + 1))[0]
    return np.asarray(rest - (np.bincount(bands, weights=rest) / np.bincount(bands))[bands])


def _sides(column: pd.Series, kind: str) -> list[Side]:
    if is_wording(kind):
        codes, levels = pd.factorize(column, sort=True)
        order = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
        kept = order[: MOST_LEVELS if len(levels) > 2 else max(len(levels) - 1, 0)]
        return [{"column": column.name, "level": str(levels[level])} for level in kept]
    values = as_numbers(column, kind)
    values = values[~np.isnan(values)]
    if not len(values) or values.min() == values.max():
        return []
    cuts = np.quantile(values, [0.25, 0.5, 0.75], method="lower").clip(max=values[values < values.max()].max())
    return [{"column": column.name, "cut": float(cut)} for cut in np.unique(cuts)]


def _halve(table: pd.DataFrame, problem: Problem, side: Side) -> Halves:
    column = table[side["column"]]
    if "level" in side:
        return Halves((column == side["level"]).to_numpy(dtype=bool, na_value=False), column.notna().to_numpy())
    values = as_numbers(column, problem.inputs[side["column"]])
    return Halves(values > side["cut"], ~np.isnan(values))


def _labels(table: pd.DataFrame, problem: Problem, side: Side) -> list[str]:
    column, kind = table[side["column"]], problem.inputs[side["column"]]
    upper = _halve(table, problem, side).upper
    if is_wording(kind):
        own, others = (shorten(str(column[rows].iloc[0])) for rows in (upper, ~upper))
        return [others if column[~upper].nunique() == 1 else f"other than {own}", own]
    values = as_numbers(column, kind)
    return spell_ranges([(values[rows].min(), values[rows].max()) for rows in (~upper, upper)], kind)


def _class(problem: Problem) -> str | None:
    return problem.positive or next(iter(problem.classes), None)


def _values(table: pd.DataFrame, problem: Problem) -> Array:
    shown, outcome = _class(problem), problem.outcome(table)
    return outcome if shown is None else np.asarray(outcome == problem.classes.index(shown))


def _bounded(values: Array) -> Array:
    """Standardised, with the extreme thousandths pulled in."""
    values = values.clip(*np.quantile(values, [0.001, 0.999], method="nearest"))
    values = values / magnitude(values)
    return np.asarray((values - values.mean()) / (values.std() or 1.0))
