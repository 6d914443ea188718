"""Regression on the calendar, for weekly, daily and hourly series, which have long or several seasons."""

from dataclasses import dataclass

import numpy as np

from assaykit.forecasting.arima import extend
from assaykit.forecasting.seasons import Floats, Integers, aicc

HOURS_A_YEAR = 365.25 * 24
HARMONICS = (1, 2, 4, 7, 12, 18, 25)
LEAST_YEARS = 1.9


@dataclass
class Calendar:
    """Each part covers the past and the periods ahead."""

    short: Floats
    """The shortest season."""
    slow: Floats
    """Everything longer: the week of an hourly series, the month and the year."""


def _dummies(codes: Integers) -> Floats:
    return np.asarray(codes[:, None] == np.unique(codes)[1:], dtype=float)


def _choices(hours: Integers, count: int) -> list[list[Floats]]:
    """Groups of terms. At most one of each group is used."""
    days, spacing, span = hours // 24, np.diff(hours).min(), hours[count - 1] - hours[0]
    weekday, dates = (days + 3) % 7, days.astype("datetime64[D]")
    groups = []
    if spacing < 24 and span >= 13 * 24:
        weekend = np.hstack([_dummies(np.where(weekday >= 5, hours % 24, -1)), _dummies(weekday)])
        groups.append([_dummies(weekday), weekend, _dummies(hours % 168)])
    if spacing == 24 and span >= 180 * 24:
        day = (dates - dates.astype("datetime64[M]")).astype(int)
        is_last = (dates + 1).astype("datetime64[M]") != dates.astype("datetime64[M]")
        turn = 2 * np.pi * day / 30.44
        ends = np.column_stack([day == 0, is_last, np.sin(turn), np.cos(turn)]).astype(float)
        groups.append([ends, _dummies(day)])
    if span >= LEAST_YEARS * HOURS_A_YEAR:
        most = [number for number in HARMONICS if 2 * number < HOURS_A_YEAR / spacing]
        angles = [2 * np.pi * np.outer(hours / HOURS_A_YEAR, np.arange(1, number + 1)) for number in most]
        groups.append([np.hstack([np.sin(angle), np.cos(angle)]) for angle in angles])
    return groups


def fit_calendar(values: Floats, hours: Integers, season: int) -> Calendar:
    """Adds each group's best terms if they lower the AICc.

    Both sides are first filtered by the smoothing that suits what is left over, so that a wandering level is not
    mistaken for a season.
    """
    count = len(values)
    short = _dummies(np.arange(len(hours)) % season)

    def solve(terms: Floats) -> tuple[float, Floats]:
        return min((_regress(values, terms[:count], alpha) for alpha in (0.01, 0.1, 0.4, 1.0)), key=lambda fit: fit[0])

    terms = short
    score, weights = solve(terms)
    for group in _choices(hours, count):
        for wider in [np.hstack([terms, more]) for more in group]:
            if 2 * wider.shape[1] < count and (fit := solve(wider))[0] < score:
                terms, (score, weights) = wider, fit
    width = short.shape[1]
    parts = short @ weights[:width], terms[:, width:] @ weights[width:]
    return Calendar(*(part - part[:count].mean() for part in parts))


def _regress(values: Floats, terms: Floats, alpha: float) -> tuple[float, Floats]:
    table = np.column_stack([values, terms, np.arange(len(values)) / len(values)])
    level, surprises = table[: max(1, round(1 / alpha))].mean(axis=0), np.empty_like(table)
    for at, row in enumerate(table):
        surprises[at] = row - level
        level = level + alpha * surprises[at]
    target, design = surprises[:, 0], surprises[:, 1:]
    weights = np.linalg.solve(design.T @ design + 1e-6 * np.eye(design.shape[1]), design.T @ target)
    deviance = len(values) * np.log(np.mean((target - design @ weights) ** 2) + 1e-20)
    # Half as much again as AIC asks, because a false season costs more than a missed one.
    return float(aicc(deviance, 1.5 * len(weights), len(values))), weights[:-1]


def regress_on_lags(values: Floats, calendar: Calendar, seasons: list[int], steps: int) -> tuple[Floats, float]:
    """The calendar, and a ridge regression of the remainder on its own past. Also the variance of one step's error."""
    count, pattern = len(values), calendar.short + calendar.slow
    rest = values - pattern[:count]
    cycle = max([4, *(season for season in seasons if 4 * season <= count)])
    level = rest[-8 * cycle :].mean()
    lags = sorted({1, 2, 3} | {season + extra for season in seasons if season <= cycle for extra in (0, 1)})
    reach = min(4 * cycle, count // 3)
    # Each term is a weighted sum of earlier values: single lags, and means of the last cycles.
    windows = [np.arange(reach) < length for length in (cycle, reach)]
    terms = np.array([np.arange(1, reach + 1) == lag for lag in lags if lag <= reach] + windows, dtype=float)
    terms /= terms.sum(axis=1, keepdims=True)
    design = np.lib.stride_tricks.sliding_window_view(rest[:-1] - level, reach)[:, ::-1] @ terms.T
    target, gram = rest[reach:] - level, design.T @ design
    weights = np.linalg.solve(gram + (2 * target.var() + 1e-12) * np.eye(len(terms)), design.T @ target)
    by_lag = weights @ terms
    by_lag /= max(1.0, by_lag.sum())
    ahead = extend(rest - level, np.r_[1.0, -by_lag], np.zeros(steps))
    return level + ahead + pattern[count:], float(np.var(target - design @ weights))
