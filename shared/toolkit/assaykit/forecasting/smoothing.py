"""Exponential smoothing: every form of error, trend and season, weighted by AICc.

All forms and many trial parameters run side by side in one pass over the series, and a cross-entropy search moves
the parameters. That takes a few passes where an optimiser would take thousands.
"""

from dataclasses import dataclass

import numpy as np

from assaykit.forecasting.seasons import Floats, aicc, akaike_weights, indices

TRIALS, KEPT, ROUNDS = 64, 8, 7
NONE, DAMPED, STRAIGHT = 0, 1, 2
TREND_PARAMETERS = np.array([0, 3, 2])


@dataclass
class Smoothed:
    forecast: Floats
    spread: Floats
    """The standard error of each step."""
    carry: Floats
    """How much of one period's error is still there each step later, from 1."""
    scale: Floats
    """The size of a new error at each step."""
    seasonal: bool


@dataclass
class _Fit:
    score: float
    result: Smoothed


def smooth(values: Floats, season: int, steps: int) -> Smoothed:
    """The weighted forecast of all forms, with the errors of the likeliest."""
    is_positive = bool(values.min() > 0)
    fits = _fit(values, 1, False, steps)
    if season > 1 and len(values) >= max(2 * season, season + 6):
        fits += _fit(values, season, False, steps)
        fits += _fit(values, season, True, steps) if is_positive else []
    fits = [fit for fit in fits if np.isfinite(fit.score) and np.isfinite(fit.result.forecast).all()]
    weights = akaike_weights(np.array([fit.score for fit in fits]))
    best = fits[int(weights.argmax())].result
    forecast = weights @ np.array([fit.result.forecast for fit in fits])
    return Smoothed(forecast, best.spread, best.carry, best.scale, best.seasonal)


def _fit(values: Floats, season: int, multiplicative: bool, steps: int) -> list[_Fit]:
    count, at = len(values), np.arange(len(values))
    errors = (False, True) if values.min() > 0 else (False,)
    forms = [(trend, relative) for trend in (NONE, DAMPED, STRAIGHT) for relative in errors]
    trends, relative = (np.array(column)[:, None] for column in zip(*forms, strict=True))
    shape = indices(values, season, multiplicative) if season > 1 else np.zeros(1)
    adjusted = values / shape[at % season] if multiplicative else values - shape[at % season]
    early = min(count, 10)
    near, far = np.polyfit(at[:early] + 1, adjusted[:early], 1), np.polyfit(at + 1, adjusted, 1)

    def run(trial: Floats) -> tuple[Floats, ...]:
        alpha = 0.0001 + 0.9998 * trial[0]
        beta = np.where(trends == NONE, 0.0, alpha * trial[1] ** 3)
        gamma = (1 - alpha) * trial[2] ** 2 * (season > 1)
        phi = np.where(trends == DAMPED, 0.8 + 0.18 * trial[3], 1.0)
        # The first state lies between what the first periods suggest and what all of them do.
        level = near[1] + trial[4] * (np.where(trends == NONE, adjusted.mean(), far[1]) - near[1])
        slope = np.where(trends == NONE, 0.0, near[0] + trial[5] * (far[0] - near[0]))
        cycle = shape[:, None, None] * np.ones_like(alpha)
        fitted = np.empty((count, *alpha.shape))
        for period, value in enumerate(values):
            slope, index = phi * slope, cycle[period % season]
            level = level + slope
            fitted[period] = level * index if multiplicative else level + index
            error = value - fitted[period]
            shift = error / index if multiplicative else error
            if season > 1:
                index += gamma * (error / level if multiplicative else error)
            level, slope = level + alpha * shift, slope + beta * shift
        sizes = np.where(relative, fitted, 1.0)
        variance = (((values[:, None, None] - fitted) / sizes) ** 2).mean(axis=0) + 1e-20
        deviance = np.nan_to_num(count * np.log(variance) + 2 * np.log(sizes).sum(axis=0), nan=np.inf, posinf=np.inf)
        return deviance, variance, alpha, beta, gamma, phi, level, slope, cycle

    random = np.random.default_rng(0)
    trial = np.clip(random.uniform(-0.1, 1.1, (6, len(forms), TRIALS)), 0, 1)
    with np.errstate(all="ignore"):
        for _ in range(ROUNDS - 1):
            kept = np.take_along_axis(trial, np.argsort(run(trial)[0], kind="stable")[None, :, :KEPT], axis=2)
            centre, width = (kept.mean(axis=2, keepdims=True) + kept[..., :1]) / 2, kept.std(axis=2, keepdims=True)
            drawn = centre + (1.2 * width + 0.01) * random.standard_normal((6, len(forms), TRIALS - KEPT))
            trial = np.concatenate([kept, np.clip(drawn, 0, 1)], axis=2)
        deviance, *state, cycle = run(trial)

    fits, ahead = [], np.arange(1, steps + 1)
    for form, (trend, is_relative) in enumerate(forms):
        best = int(deviance[form].argmin())
        variance, alpha, beta, gamma, phi, level, slope = (part[form, best] for part in state)
        damping, index = np.cumsum(phi**ahead), cycle[(count - 1 + ahead) % season, form, best]
        forecast = (level + damping * slope) * index if multiplicative else level + damping * slope + index
        parameters = 3 + TREND_PARAMETERS[trend] + (season if season > 1 else 0)
        carry = np.r_[1.0, (alpha + beta * damping + gamma * (ahead % season == 0))[:-1]]
        size = np.maximum(np.abs(forecast), values[-season:].min() / 2) if is_relative else np.ones(steps)
        scale = size * np.sqrt(variance * count / max(count - parameters + 1, 1))
        result = Smoothed(forecast, scale * np.sqrt(np.cumsum(carry**2)), carry, scale, season > 1)
        fits.append(_Fit(float(aicc(deviance[form, best], parameters, count)), result))
    return fits
