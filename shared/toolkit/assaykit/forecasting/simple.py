"""Theta, and a method for intermittent demand."""

import numpy as np

from assaykit.forecasting.seasons import Floats, indices


def _smooth_level(values: Floats, alphas: Floats, start: float) -> tuple[float, float]:
    """The last level under the best of `alphas`, and that alpha."""
    levels, squares = np.full(len(alphas), start), np.zeros(len(alphas))
    for value in values:
        errors = value - levels
        squares += errors * errors
        levels += alphas * errors
    best = squares.argmin()
    return float(levels[best]), float(alphas[best])


def theta(values: Floats, season: int, steps: int) -> Floats:
    """A smoothed level with half the long-run slope, on the seasonally adjusted series."""
    count, multiplicative = len(values), bool(values.min() > 0)
    shape = np.full(count + steps, float(multiplicative))
    if season > 1:
        # Only recent cycles, since seasons drift.
        start = max(0, count - 8 * season)
        shape = indices(values[start:], season, multiplicative)[(np.arange(count + steps) - start) % season]
    adjusted = values / shape[:count] if multiplicative else values - shape[:count]
    level, alpha = _smooth_level(adjusted, np.linspace(0.05, 1, 39), float(adjusted[:3].mean()))
    slope = np.polyfit(np.arange(count), adjusted, 1)[0]
    line: Floats = level + slope / 2 * (np.arange(steps) + (1 - (1 - alpha) ** count) / alpha)
    return np.asarray(line * shape[count:] if multiplicative else line + shape[count:])


def intermittent(values: Floats, steps: int) -> Floats:
    """Teunter, Syntetos and Babai: the chance of any demand, times its size."""
    alphas, sizes = np.array([0.02, 0.05, 0.1, 0.2]), values[values != 0]
    chance, _ = _smooth_level((values != 0).astype(float), alphas, len(sizes) / len(values))
    size, _ = _smooth_level(sizes, alphas, float(sizes.mean()))
    return np.full(steps, chance * size)
