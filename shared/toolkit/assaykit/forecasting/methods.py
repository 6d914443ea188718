"""Runs every method on a series, and combines those that worked."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from assaykit.forecasting.arima import arima
from assaykit.forecasting.calendar import fit_calendar, regress_on_lags
from assaykit.forecasting.seasons import Floats, Integers, as_floats, detect_season, fill_gaps, prefers_logs
from assaykit.forecasting.simple import intermittent, theta
from assaykit.forecasting.smoothing import Smoothed, smooth

COMBINATION, SMOOTHING, THETA, ARIMA = "Combination", "Exponential smoothing", "Theta", "ARIMA"
REGRESSION, INTERMITTENT = "Calendar regression", "Intermittent demand"
LONGEST_STATE = 24
"""A longer season is left to the calendar regression."""
MOST_RECURSIVE = 400
"""Smoothing, Theta and ARIMA read this many periods."""
LEAST_TO_FIT, LEAST_FOR_ARIMA, LEAST_FOR_CALENDAR = 5, 12, 28
MANY_ZEROS = 0.3
WILD = 20
"""A forecast further from the last value than this many times the series' range has failed."""


@dataclass
class Line:
    forecasts: dict[str, Floats]
    spread: Floats
    sum_spread: float
    failed: list[str] = field(default_factory=list)


def forecast_all(
    series: list[list[float | None]], steps: int, seasons: list[int], hours: list[int] | None, light: bool = False
) -> list[dict[str, Any]]:
    """`hours` dates each period, past and ahead, in hours since 1970. `light` is for a second try: smoothing alone."""
    return [asdict(forecast(values, steps, seasons, hours, light)) for values in series]


def forecast(
    history: Sequence[float | None], steps: int, seasons: list[int], hours: list[int] | None = None, light: bool = False
) -> Line:
    values = as_floats(history)
    start = int(np.isnan(values).cumprod().sum())
    values = values[start:]
    known = values[~np.isnan(values)]
    if len(known) < LEAST_TO_FIT or np.ptp(known) == 0:
        return _too_plain(known, steps, hours is not None and _is_frequent(np.array(hours)))
    # Scaled, so that no tolerance depends on the unit.
    unit = float(np.abs(known).mean())
    values = fill_gaps(values / unit, max([1, *(season for season in seasons if 3 * season <= len(known))]))
    if hours is None and not seasons:
        seasons = [detect_season(values)]
    line = _fit(values, steps, seasons, None if hours is None else np.array(hours[start:]), light)
    forecasts = {name: unit * path for name, path in line.forecasts.items()}
    return Line(forecasts, unit * line.spread, unit * line.sum_spread, line.failed)


def _is_frequent(hours: Integers) -> bool:
    return bool(np.diff(hours).min() <= 14 * 24)


def _too_plain(known: Floats, steps: int, is_frequent: bool) -> Line:
    """Every method repeats the last value, with the errors of a random walk."""
    level = float(known[-1]) if len(known) else 0.0
    step = float(np.sqrt(np.mean(np.diff(known) ** 2))) if len(known) > 1 else abs(level) / 2
    ahead = np.arange(1.0, steps + 1)
    names = [COMBINATION, SMOOTHING, THETA, ARIMA, *[REGRESSION] * is_frequent]
    return Line(
        {name: np.full(steps, level) for name in names}, step * np.sqrt(ahead), step * float(np.sqrt(ahead @ ahead))
    )


def _fit(values: Floats, steps: int, seasons: list[int], hours: Integers | None, light: bool) -> Line:
    count = len(values)
    has_calendar = hours is not None and _is_frequent(hours) and count >= LEAST_FOR_CALENDAR and not light
    season = seasons[0] if seasons and count >= 2 * seasons[0] else 1
    season = 1 if has_calendar and season > LONGEST_STATE else season
    logs = prefers_logs(values[-MOST_RECURSIVE:], season)
    methods: dict[str, Callable[[], Floats]] = {}

    def scaled(series: Floats) -> Floats:
        return np.log(series) if logs else series

    def restored(path: Floats, variance: float = 0.0) -> Floats:
        return np.exp(path + variance / 2) if logs else path

    slow = np.zeros(count + steps)
    if has_calendar and hours is not None:
        logs = logs and bool(values.min() > 0)
        calendar = fit_calendar(scaled(values), hours, season)
        slow = calendar.slow
        methods[REGRESSION] = lambda: restored(*regress_on_lags(scaled(values), calendar, seasons, steps))
    recent = restored(scaled(values[-MOST_RECURSIVE:]) - slow[:count][-MOST_RECURSIVE:])

    def with_slow(path: Floats) -> Floats:
        return path * np.exp(slow[count:]) if logs else path + slow[count:]

    smoothed = smooth(recent, season, steps)
    found = season if smoothed.seasonal else 1
    methods[SMOOTHING] = lambda: with_slow(smoothed.forecast)
    if not light:
        methods[THETA] = lambda: with_slow(theta(recent, found, steps))
    if not light and count >= LEAST_FOR_ARIMA:
        methods[ARIMA] = lambda: with_slow(restored(*arima(scaled(recent), found, steps)))
    if np.mean(values == 0) > MANY_ZEROS and found == 1 and not slow.any():
        methods[INTERMITTENT] = lambda: intermittent(values, steps)

    forecasts, failed = _try_each(methods, values)
    failed += [THETA, ARIMA] if light else []
    forecasts = {name: _bounded(path, values, seasons) for name, path in forecasts.items()}
    members = np.array(list(forecasts.values()) or [np.full(steps, values[-1])])
    forecasts[COMBINATION] = (members.mean(axis=0) + np.median(members, axis=0)) / 2
    spread, sum_spread = _spreads(smoothed, np.exp(slow[count:]) if logs else np.ones(steps), members, len(recent))
    return Line(forecasts, np.where(_always_zero(values, seasons, steps), 0.0, spread), sum_spread, failed)


def _try_each(methods: dict[str, Callable[[], Floats]], values: Floats) -> tuple[dict[str, Floats], list[str]]:
    forecasts, failed = {}, []
    for name, method in methods.items():
        try:
            with np.errstate(all="ignore"):
                path = method()
            if not np.abs(path - values[-1]).max() <= WILD * np.ptp(values) * max(1, len(path) / len(values)):
                raise ArithmeticError("the forecast runs away")
            forecasts[name] = path
        except (ArithmeticError, ValueError, TypeError, MemoryError) as error:
            print(f"{name} failed: {error!r}")
            failed.append(name)
    return forecasts, failed


def _always_zero(values: Floats, seasons: list[int], steps: int) -> Any:
    """The steps that fall when the business is closed: always zero there, and seldom elsewhere."""
    closed = np.zeros(steps, dtype=bool)
    for season in (season for season in seasons if len(values) >= 4 * season):
        cycles = values[len(values) % season :].reshape(-1, season)
        never = np.abs(cycles).sum(axis=0) == 0
        if not never.all() and np.mean(cycles[:, ~never] == 0) ** len(cycles) < 0.01 / season:
            closed |= never[np.arange(steps) % season]
    return closed


def _bounded(path: Floats, values: Floats, seasons: list[int]) -> Floats:
    path = np.maximum(path, 0.0) if values.min() >= 0 else path
    return np.where(_always_zero(values, seasons, len(path)), 0.0, path)


def _spreads(smoothed: Smoothed, factor: Floats, members: Floats, count: int) -> tuple[Floats, float]:
    """The smoothing model's errors, the doubt about its level, and the disagreement between the methods."""
    scale = smoothed.scale * factor
    spread = np.sqrt((smoothed.spread * factor) ** 2 + scale**2 / count + members.var(axis=0))
    reach = np.convolve(scale[::-1], smoothed.carry)[: len(scale)]
    return spread, float(np.sqrt(reach @ reach + scale.sum() ** 2 / count + members.sum(axis=1).var()))
