"""Tests the target for a trend, a break and seasons along the time column. See docs/methods/findings.md."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from assaykit.dependence import Dependence, sums_by
from assaykit.groups import Groups, group_column
from assaykit.problem import Array, Problem, as_numbers, magnitude
from assaykit.significance import Response, Significance, significance
from assaykit.wandering import Slots, wandering_test

Tested = tuple[list[dict[str, Any]], Groups, Significance]

_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_MONTHS = "January February March April May June July August September October November December"
SEASONS = {
    "hour": [f"{hour:02}:00 to {hour + 1:02}:59" for hour in range(0, 24, 2)],
    "weekday": _DAYS.split(),
    "month": _MONTHS.split(),
}
TREND_PERIODS = 200
BREAK_PERIODS = 48
FEWEST_PERIOD_ROWS = 4
# A break needs this many periods on each side.
MARGIN = 3
MOST_SLOTS = 5000
FEWEST_CYCLES = 2
# The correlation between one row and the next.
STREAKY = 0.3
_ALLOWANCE = "F-test that allows for a random walk"


def examine_time(
    pattern: str, table: pd.DataFrame, problem: Problem, response: Response, dependence: Dependence
) -> Tested | None:
    """None when the times do not allow the test. The test between the groups and the test along time must both pass."""
    name = str(problem.time)
    kind = problem.inputs[name]
    when = as_numbers(table[name], kind)
    known = np.flatnonzero(~np.isnan(when))
    if not len(known):
        return None
    cuts: list[float] = []
    looks = 1
    if pattern in SEASONS:
        groups = season_groups(pattern, table, problem)
        along = _season(pattern, when, groups, response.scores)
    else:
        scales = _amounts(problem.outcome(table)[known]) if response.numeric else [response.scores[known]]
        if pattern == "trend":
            periods = _periods(when[known], scales[0], TREND_PERIODS)[1]
            along = _least(wandering_test(periods, _clock(periods)[None, :, None], 1))
        else:
            along, cut, looks = _break(when[known], scales)
            cuts = [cut]
        groups = group_column(table[name], kind, cuts)
        if along is not None and _runs_in_streaks(when, groups, response):
            along = 1.0
    if along is None or len(groups.labels) < 2 or (pattern not in SEASONS and groups.ranges < 2):
        return None
    between = significance(groups, response, replace(dependence, periods=None, moments=None))
    p_value = max(along, min(1.0, looks * between.p_value))
    # Any drift has a best place to cut, so a break that fails its test is not even a description.
    plain = p_value if pattern == "break" else between.p_if_independent
    return (
        [{"column": name, "cuts": cuts}],
        groups,
        Significance(f"{pattern}: {_ALLOWANCE}, and {between.method}", p_value, plain),
    )


def season_groups(season: str, table: pd.DataFrame, problem: Problem) -> Groups:
    when = as_numbers(table[problem.time], problem.inputs[str(problem.time)])
    labels = SEASONS[season]
    return Groups(_calendar_slots(season, when) % len(labels), labels).among(~np.isnan(when))


def _calendar_slots(season: str, days: Array) -> Array:
    """Counts two-hour stretches from a midnight, days from a Monday, or months from a January."""
    days = np.nan_to_num(days)
    if season == "hour":
        return np.asarray(np.floor(days * 12 + 1e-6).astype(int))
    whole = np.floor(days).astype(int)
    return np.asarray(whole + 3 if season == "weekday" else whole.astype("M8[D]").astype("M8[M]").astype(int))


def _season(season: str, when: Array, groups: Groups, scores: Array) -> float | None:
    rows = np.flatnonzero(groups.codes >= 0)
    if len(groups.labels) < 2:
        return None
    places, first, codes = np.unique(_calendar_slots(season, when[rows]), return_index=True, return_inverse=True)
    sizes, levels, cycle = np.bincount(codes), groups.codes[rows][first], len(SEASONS[season])
    slots = Slots(places.astype(float), sizes, sums_by(codes, scores[rows]) / sizes[:, None])
    slots, levels = Slots(*(part[-MOST_SLOTS:] for part in vars(slots).values())), levels[-MOST_SLOTS:]
    present, repeats = np.unique(levels, return_counts=True)
    # The first of each month falls on every weekday in turn, but such a series has no week.
    if len(present) < 2 or np.median(repeats) < FEWEST_CYCLES or np.median(np.diff(places)) > 2 * cycle:
        return None
    design = np.column_stack([_clock(slots), levels[:, None] == present[1:]])
    return _least(wandering_test(slots, design[None], len(present) - 1))


def _break(when: Array, scales: list[Array]) -> tuple[float | None, float, int]:
    """A step beside a trend: its p-value, the last time before it, and the number of places that were tried."""
    scores = scales[0]
    codes, periods = _periods(when, scores, BREAK_PERIODS)
    order = np.arange(len(periods.places))
    places = order[MARGIN:-MARGIN]
    if not len(places):
        return None, float(when[0]), 1
    # The period that holds the step is partly before and partly after, so it gets a level of its own.
    designs = np.array([np.column_stack([_clock(periods), order == place, order > place]) for place in places])
    # On the wrong scale a walk's steps are larger in some places than in others, so the step must show on each.
    p_values = np.max([wandering_test(_periods(when, scale, BREAK_PERIODS)[1], designs, 1) for scale in scales], axis=0)
    best, score = np.unravel_index(p_values.argmin(), p_values.shape)
    near = np.abs(codes - places[best]) <= MARGIN
    times, moments = np.unique(when[near], return_inverse=True)
    before = np.cumsum(np.bincount(moments))[:-1]
    excess = np.cumsum(np.bincount(moments, weights=scores[near, score] - scores[near, score].mean()))[:-1]
    return _least(p_values), float(times[(excess**2 / before / (near.sum() - before)).argmax()]), len(places)


def _periods(when: Array, scores: Array, most: int) -> tuple[Array, Slots]:
    """Periods of about equal size. Rows of one moment stay together."""
    count = int(np.clip(len(when) // FEWEST_PERIOD_ROWS, 1, most))
    ends = np.unique(np.quantile(when, np.arange(1, count + 1) / count, method="inverted_cdf"))
    codes = np.searchsorted(ends, when)
    sizes = np.bincount(codes)
    places = np.bincount(codes, weights=when - ends[0]) / sizes
    return codes, Slots(places, sizes, sums_by(codes, scores) / sizes[:, None])


def _runs_in_streaks(when: Array, groups: Groups, response: Response) -> bool:
    """Whether a class, or a number that mostly has one value, tends to repeat the row before.

    A state that lasts, such as "above a threshold", is no walk: any one switch of it would pass for a change.
    """
    if response.numeric and response.classes.mean() > 0.5:
        return False
    rows = np.flatnonzero(groups.codes >= 0)
    rows = rows[np.argsort(when[rows], kind="stable")]
    codes, scores = groups.codes[rows], response.scores[rows]
    if len(rows) < 2:
        return False
    rest = scores - (sums_by(codes, scores) / np.bincount(codes)[:, None])[codes]
    apart = np.diff(when[rows]) > 0
    return bool((rest[1:] * rest[:-1])[apart].sum() / max(apart.sum(), 1) >= STREAKY * (rest**2).sum() / len(rows))


def _amounts(outcome: Array) -> list[Array]:
    """The target with its extremes pulled in, and its logarithm if it has one. The less skewed comes first."""
    bounded = outcome.clip(*np.quantile(outcome, [0.005, 0.995]))[:, None]
    scales = [bounded / magnitude(bounded), *([np.log(bounded)] if bounded.min() > 0 else [])]
    return sorted(scales, key=lambda scale: abs(scale.mean() - np.median(scale)) / (scale.std() or 1.0))


def _clock(slots: Slots) -> Array:
    return np.asarray((slots.places - slots.places[0]) / (np.ptp(slots.places) or 1.0))


def _least(p_values: Array) -> float:
    return min(1.0, float(p_values.min()) * p_values.size)
