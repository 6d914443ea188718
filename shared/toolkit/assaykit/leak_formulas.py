"""Looks for columns that add up, or multiply, to a numeric target."""

from itertools import permutations
from typing import Any

import numpy as np

from assaykit.problem import Array, magnitude

MOST_PARTS = 12
MOST_CELLS = 500_000
TRIMMED = 0.05
MOST_DATES = 12
# How many there are in a day: of seconds, minutes, hours, days, weeks, months and years.
UNITS = (86_400, 1440, 24, 1, 1 / 7, 12 / 365.25, 1 / 365.25)

Term = tuple[str, Array]


def find_formula(numbers: dict[str, Array], outcome: Array) -> dict[str, Any] | None:
    """The few columns that come nearest to giving the target exactly, how, and the rows where they match it."""
    if outcome.min() == outcome.max():
        return None
    spread = np.median(np.abs(outcome - np.median(outcome))) or np.median(
        np.abs(outcome[outcome != np.median(outcome)])
    )
    tolerance = max(0.005 * spread, min(_rounding(outcome), 0.03 * spread)) + 1e-12 * np.abs(outcome)
    found = []
    if fit := _fit([(name, np.nan_to_num(values)) for name, values in numbers.items()], outcome):
        names, weights, fitted = fit
        # Rounded parts miss their total by more than rounding it would, but only with weights of one is that proof.
        plain = bool(np.allclose(np.abs(weights), 1, atol=0.02))
        slack = min(sum(_rounding(numbers[name]) for name in names), 0.05 * spread) if plain else 0.0
        matching = (np.abs(fitted - outcome) <= tolerance + slack).sum()
        found.append((names, "sum" if plain else "weighted_sum", matching, len(outcome)))
    positive = outcome > 0
    if positive.mean() >= 0.5 and (fit := _fit(_factors(numbers, positive), np.log(outcome[positive]))):
        names, _, fitted = fit
        misses = np.abs(np.exp(fitted.clip(max=700)) - outcome[positive])
        found.append((names, "product", (misses <= tolerance[positive]).sum(), positive.sum()))
    found = [formula for formula in found if len(formula[0]) > 1]
    if not found:
        return None
    best = max(found, key=lambda formula: formula[2] / formula[3])
    return dict(zip(("columns", "form", "matching", "rows"), best, strict=True))


def find_durations(dates: dict[str, Array], outcome: Array) -> dict[str, dict[str, Any]]:
    """For each date, the earlier one from which the time to it best matches the target, in any usual unit."""
    spread = np.abs(outcome - np.median(outcome)).mean()
    # A count of whole units is off by up to one, but on a short scale that would match anything.
    tolerance = min(max(1.2 * _rounding(outcome), 0.005 * spread), spread / 2)
    found: dict[str, dict[str, Any]] = {}
    for earlier, later in permutations(list(dates)[:MOST_DATES], 2):
        days = dates[later] - dates[earlier]
        both = ~np.isnan(days)
        if not both.any() or not np.ptp(days[both]) or not np.ptp(outcome[both]) or np.median(days[both]) < 0:
            continue
        for unit in UNITS:
            rest = outcome[both] - unit * days[both]
            matching = (np.abs(rest - np.median(rest)) <= tolerance).sum()
            # Beating the target's commonest value shows that the dates do the matching.
            plain = (np.abs(outcome[both] - np.median(outcome[both])) <= tolerance).sum()
            if both.sum() - matching < (both.sum() - plain) / 4 and matching > found.get(later, {}).get("matching", 0):
                found[later] = {"since": earlier, "matching": matching, "rows": both.sum()}
    return found


def _rounding(values: Array) -> float:
    """Half of the last digit that the values are written to."""
    values = values[np.abs(values) < 1e12][:1000]
    exact = (digits for digits in range(5) if np.allclose(values, values.round(digits), rtol=1e-12, atol=0))
    return 0.51 * 10.0 ** -next(exact, 12)


def _factors(numbers: dict[str, Array], rows: Array) -> list[Term]:
    """Logarithms. A rate, such as a discount or a tax, also multiplies as one less or one more than itself."""
    terms = []
    for name, whole in numbers.items():
        values = whole[rows]
        is_rate = ((values >= 0) & (values < 1)).mean() >= 1 - TRIMMED
        for factor in (values, 1 - values, 1 + values) if is_rate else (values,):
            if (factor > 0).mean() >= 1 - TRIMMED:
                terms.append((name, np.log(np.where(factor > 0, factor, 1.0))))
    return terms


def _fit(terms: list[Term], outcome: Array) -> tuple[list[str], Array, Array] | None:
    """The chosen columns, their weights and the fitted values. The rows that fit worst are set aside as slips."""
    terms = [(name, values) for name, values in terms if values.min() < values.max()]
    if len(terms) < 2 or outcome.min() == outcome.max():
        return None
    scales, scale = np.array([magnitude(values) for _, values in terms]), magnitude(outcome)
    spaced = np.arange(0, len(outcome), max(1, len(outcome) // max(1000, MOST_CELLS // len(terms))))
    design, target = np.column_stack([values[spaced] for _, values in terms]) / scales, outcome[spaced] / scale
    kept = np.ones(len(target), dtype=bool)
    for _ in range(3):
        centre, level = design[kept].mean(axis=0), target[kept].mean()
        chosen = _select(design[kept] - centre, target[kept] - level)
        if not chosen:
            return None
        weights = np.linalg.lstsq((design[kept] - centre)[:, chosen], target[kept] - level)[0]
        misses = np.abs((design - centre)[:, chosen] @ weights + level - target)
        kept = misses <= max(np.quantile(misses, 1 - TRIMMED), 1e-9)
    parts = np.column_stack([terms[column][1] for column in chosen]) / scales[chosen] - centre[chosen]
    names = list(dict.fromkeys(terms[column][0] for column in chosen))
    return names, weights * scale / scales[chosen], (parts @ weights + level) * scale


def _select(design: Array, target: Array) -> list[int]:
    """Forward selection, then without each column that the others make needless."""
    chosen: list[int] = []
    remaining, shortest, floor = design.copy(), 1e-12 * (design**2).sum(axis=0), 1e-12 * (target**2).sum()
    for _ in range(min(MOST_PARTS, len(target) // 4)):
        lengths = np.einsum("ij,ij->j", remaining, remaining)
        gains = np.divide((target @ remaining) ** 2, lengths, out=np.zeros_like(lengths), where=lengths > shortest)
        best = int(gains.argmax())
        if gains[best] <= floor:
            break
        chosen.append(best)
        remaining -= np.outer(remaining[:, best], remaining[:, best] @ remaining / lengths[best])
    # The triangle of a QR factorisation has the same least squares as the rows, at a fraction of the cost.
    small = np.asarray(np.linalg.qr(np.column_stack([design[:, chosen], target]), mode="r"))

    def error(columns: list[int]) -> float:
        part = small[:, [chosen.index(column) for column in columns]]
        return float(((small[:, -1] - part @ np.linalg.lstsq(part, small[:, -1])[0]) ** 2).sum())

    needed = chosen
    for column in reversed(chosen):
        rest = [other for other in needed if other != column]
        if rest and error(rest) <= 1.2 * error(needed) + floor:
            needed = rest
    return sorted(needed)
