"""Gaps, and classical decomposition."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def as_floats(values: Sequence[float | None]) -> Floats:
    return np.array([np.nan if value is None else value for value in values], dtype=float)


def fill_gaps(values: Floats, season: int) -> Floats:
    """Interpolates, keeping the season's shape if there is enough of it to know."""
    known, at = ~np.isnan(values), np.arange(len(values))
    if known.all():
        return values
    filled: Floats = np.interp(at, at[known], values[known])
    if season > 1 and known.sum() >= 2 * season:
        for _ in range(3):
            shape = indices(filled, season, multiplicative=False)[at % season]
            filled = np.interp(at, at[known], (values - shape)[known]) + shape
        filled = np.clip(filled, values[known].min(), values[known].max())
    return np.where(known, values, filled)


def moving_average(values: Floats, season: int) -> Floats:
    """Centred on each period, over one cycle. NaN where that does not fit."""
    weights = np.ones(season) if season % 2 else np.r_[0.5, np.ones(season - 1), 0.5]
    margin = np.full(season // 2, np.nan)
    return np.concatenate([margin, np.convolve(values, weights / season, mode="valid"), margin])


def indices(values: Floats, season: int, multiplicative: bool) -> Floats:
    """Each position's average ratio to the level, or difference from it. It needs two cycles."""
    level = moving_average(values, season)
    detrended = values / level if multiplicative else values - level
    cycles = np.r_[detrended, np.full(-len(values) % season, np.nan)].reshape(-1, season)
    shape: Floats = np.nanmean(cycles, axis=0)
    return np.asarray(shape / shape.mean() if multiplicative else shape - shape.mean())


def detect_season(values: Floats, longest: int = 60) -> int:
    """For a series with no calendar: the lag at which its changes clearly repeat, else 1."""
    changes = np.diff(values) - np.diff(values).mean()
    lags = np.arange(2, min(longest, len(values) // 3) + 1)
    if not len(lags) or not changes.any():
        return 1
    correlations = np.array([changes[lag:] @ changes[:-lag] for lag in lags]) / (changes @ changes)
    if correlations.max() < max(0.3, 3.5 / np.sqrt(len(changes))):
        return 1
    return int(lags[np.argmax(correlations >= 0.85 * correlations.max())])


def aicc(deviance: Floats | float, parameters: Floats | float, count: int) -> Floats:
    room = np.maximum(count - np.asarray(parameters) - 1, 1e-6)
    return np.asarray(deviance + 2 * parameters + 2 * parameters * (parameters + 1) / room, dtype=float)


def akaike_weights(scores: Floats) -> Floats:
    weights: Floats = np.exp(-0.5 * (scores - scores.min()))
    return np.asarray(weights / weights.sum())


def prefers_logs(values: Floats, season: int) -> bool:
    """Whether the series' changes are likelier on a log scale, as when its swings grow with its level."""
    lag = season if len(values) >= 2 * season + 4 else 1
    if values.min() <= 0 or len(values) < 8:
        return False

    def roughness(scaled: Floats) -> float:
        changes = scaled[lag:] - scaled[:-lag]
        return float(min(changes.var(), np.diff(changes).var()))

    logs = np.log(values)
    return roughness(logs) * float(np.exp(2 * logs[lag:].mean())) < roughness(values)
