"""A series' trend, seasons and largest break. The tests work on its changes, so they hold for a random walk."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from assaykit.forecasting.seasons import (
    Floats,
    as_floats,
    detect_season,
    fill_gaps,
    indices,
    moving_average,
    prefers_logs,
)

Pattern = dict[str, Any]
LEAST_FOR_TREND, LEAST_TO_TEST, LEAST_FOR_BREAK = 4, 12, 24
LEAST_CYCLES_TO_TEST = 3
MOST_FILLED = 0.2
"""Filled gaps are smoother and more seasonal than real values, so beyond this share nothing is tested."""
BREAK_DEVIATIONS = 5.0
LEAST_BLOCKS = 30
QUARTERS = ["Q1", "Q2", "Q3", "Q4"]


def find_patterns(values: list[float | None], seasons: list[int], hours: list[int] | None, unit: str) -> list[Pattern]:
    raw = as_floats(values)
    known = ~np.isnan(raw)
    if known.sum() < LEAST_FOR_TREND or np.ptp(raw[known]) == 0:
        return []
    plain = fill_gaps(raw, 1)
    if hours is None and not seasons:
        seasons = [detect_season(plain)]
    season = max([1, *(season for season in seasons if 2 * season <= len(raw))])
    filled = fill_gaps(raw, season)
    shape = indices(filled, season, multiplicative=False)[np.arange(len(raw)) % season] if season > 1 else 0.0
    times = None if hours is None else pd.DatetimeIndex(np.array(hours, dtype="datetime64[h]").astype("datetime64[s]"))
    patterns = [_trend(_without_year(filled - shape, times), times, unit)]
    patterns += [_season(*cycle) for cycle in _cycles(raw, times, season)]
    patterns += _largest_break(filled, season)
    if 1 - known.mean() > MOST_FILLED:
        patterns = [pattern | {"test": None} for pattern in patterns]
    return patterns


def _without_year(values: Floats, times: pd.DatetimeIndex | None) -> Floats:
    """Takes the months' pattern out of a series of shorter periods, if it spans two years."""
    if times is None:
        return values
    months = np.asarray(times.year * 12 + times.month)
    months = months - months[0]
    periods = np.bincount(months)
    if len(periods) <= 24 or periods.min() == 0 or periods.max() == 1:
        return values
    return np.asarray(values - indices(np.bincount(months, values) / periods, 12, multiplicative=False)[months % 12])


def _trend(adjusted: Floats, times: pd.DatetimeIndex | None, unit: str) -> Pattern:
    """The mean change. Its variance comes from the changes' slowest cosine waves, which allows for autocorrelation."""
    # Means of blocks, or the noise in the first and the last period would decide the answer.
    width = max(1, len(adjusted) // LEAST_BLOCKS)
    changes = np.diff(adjusted[len(adjusted) % width :].reshape(-1, width).mean(axis=1)) / width
    count, spacings = len(changes), len(adjusted) - 1
    waves = max(2, int(0.4 * count ** (2 / 3)))
    cosines = np.cos(np.pi * np.outer(np.arange(1, waves + 1), (np.arange(count) + 0.5) / count))
    error = np.sqrt(2 * np.mean((cosines @ changes) ** 2)) / count + 1e-12 * np.abs(adjusted).max()
    per, periods = unit, 1.0
    if times is not None:
        days = (times[-1] - times[0]) / pd.Timedelta(days=1)
        for name, length in [("day", 1.0), ("week", 7.0), ("month", 30.4375), ("year", 365.25)]:
            if 2 * length <= days and length >= 0.9 * days / spacings:
                per, periods = name, spacings * length / days
    effect, margin = changes.mean() * periods, stats.t.ppf(0.975, waves) * error * periods
    test = ("Mean change, with a long-run variance", 2 * stats.t.sf(abs(changes.mean()) / error, waves))
    return {
        "shape": {"type": "trend", "per": per},
        "effect": effect,
        "interval": [effect - margin, effect + margin],
        "test": test if len(adjusted) >= LEAST_TO_TEST else None,
    }


def _cycles(
    raw: Floats, times: pd.DatetimeIndex | None, season: int
) -> Iterator[tuple[str, Floats, list[str], list[int]]]:
    """Each cycle's name, a series with one value for each of its parts, and their labels and order."""
    if times is None:
        if season > 1:
            parts = [at % season for at in range(len(raw))]
            yield "cycle", fill_gaps(raw, 1), [f"period {part + 1} of {season}" for part in parts], parts
        return
    spacing = (times[1:] - times[:-1]).min() / pd.Timedelta(days=1)
    views: list[tuple[str, str, Callable[[Any], Any], Callable[[Any], Any]]] = []
    if spacing < 1:
        views.append(("day", "h", lambda at: at.hour, lambda at: at.strftime("%H:00")))
    if spacing <= 1:
        views.append(("week", "D", lambda at: at.dayofweek, lambda at: at.strftime("%A")))
    if spacing <= 31:
        views.append(("year", "M", lambda at: at.month, lambda at: at.strftime("%B")))
    elif spacing <= 184:
        views.append(("year", "Q", lambda at: at.quarter, lambda at: [QUARTERS[number - 1] for number in at.quarter]))
    for cycle, frequency, order, label in views:
        # Gaps stay out of the means: filling them by season would plant what is being tested.
        means = pd.Series(raw, times).groupby(times.to_period(frequency)).mean()
        parts = list(order(means.index))
        length = len(set(parts))
        if length > 1 and len(means) >= 2 * length + 1 and parts[length:] == parts[:-length]:
            yield cycle, fill_gaps(means.to_numpy(), 1), list(label(means.index)), parts


def _season(cycle: str, values: Floats, labels: list[str], parts: list[int]) -> Pattern:
    names = dict(sorted(zip(parts, labels, strict=True)))
    length, codes = len(names), np.searchsorted(list(names), parts)
    detrended = values - moving_average(values, length)
    groups = [detrended[(codes == code) & ~np.isnan(detrended)] for code in range(length)]
    levels = np.array([group.mean() for group in groups])
    highest, lowest = int(levels.argmax()), int(levels.argmin())
    degrees = max(1, sum(len(group) - 1 for group in groups))
    pooled = sum(group.var() * len(group) for group in groups) / degrees
    ends = [groups[highest], groups[lowest]]
    variance = sum(max(pooled, end.var(ddof=1) if len(end) > 1 else 0.0) / len(end) for end in ends)
    # The two ends were picked by looking, so the interval holds for every pair at once.
    margin = stats.t.ppf(1 - 0.05 / (length * (length - 1)), degrees) * np.sqrt(variance)
    effect = levels[highest] - levels[lowest]
    is_testable = len(values) >= max(LEAST_CYCLES_TO_TEST * length, LEAST_TO_TEST)
    profile = [
        {"label": name, "value": level} for name, level in zip(names.values(), levels - levels.mean(), strict=True)
    ]
    return {
        "shape": {"type": "season", "cycle": cycle, "levels": profile, "highest": highest, "lowest": lowest},
        "effect": effect,
        "interval": [effect - margin, effect + margin],
        "test": ("F test of the changes, given earlier values", _season_p(values, codes, length))
        if is_testable
        else None,
    }


def _season_p(values: Floats, codes: Any, length: int) -> float:
    """Whether the part of the cycle says anything about the next value that the last few and a trend do not."""
    values = np.log(values) if values.min() > 0 else values
    values = (values - values.mean()) / (values.std() or 1.0)
    lags = 1 if len(values) < 30 else 2 if len(values) < 100 else 3
    target, at = values[lags:], np.arange(len(values) - lags)
    base = np.column_stack([np.ones(len(at)), at / len(at), *(values[lag : lag + len(at)] for lag in range(lags))])
    full = np.hstack([base, codes[lags:, None] == np.arange(1, length)])
    without, within = (np.sum((target - terms @ np.linalg.lstsq(terms, target)[0]) ** 2) for terms in (base, full))
    degrees = len(target) - full.shape[1]
    return float(stats.f.sf((without - within) / (length - 1) / (within / degrees + 1e-12), length - 1, degrees))


def _largest_break(values: Floats, season: int) -> list[Pattern]:
    """A step between the medians of two adjacent stretches that dwarfs such steps elsewhere. It is never tested."""
    count = len(values)
    if count < max(LEAST_FOR_BREAK, 3 * season):
        return []
    logs = prefers_logs(values, season)
    adjusted = np.log(values) if logs else values
    if season > 1:
        adjusted = adjusted - indices(adjusted, season, multiplicative=False)[np.arange(count) % season]
    width = int(np.clip(count // 12, 4, max(28, season)))
    medians = pd.Series(adjusted).rolling(width).median().to_numpy()[width - 1 :]
    steps = medians[width:] - medians[:-width]
    steps = steps - np.median(steps)
    rough = int(np.abs(steps).argmax())
    elsewhere = steps[np.abs(np.arange(len(steps)) - rough) >= width]
    noise = max(float(np.sqrt(np.mean(elsewhere**2))), float(np.diff(adjusted).std() / np.sqrt(width)))
    if abs(steps[rough]) <= BREAK_DEVIATIONS * noise:
        return []
    around = adjusted[rough : rough + 2 * width]
    position = rough + 1 + int(np.abs(np.cumsum(around - around.mean())[:-1]).argmax())
    ends = steps[rough] + np.array([0.0, -1.0, 1.0]) * stats.t.ppf(0.975, max(2, len(elsewhere) // width)) * noise
    effect, *interval = np.exp(medians[rough]) * np.expm1(ends) if logs else ends
    shape = {"type": "break", "position": position, "label": ""}
    return [{"shape": shape, "effect": effect, "interval": interval, "test": None}]
