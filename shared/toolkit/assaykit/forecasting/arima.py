"""Seasonal ARIMA by conditional least squares: a few orders, weighted by AICc."""

import numpy as np
from scipy.linalg.lapack import dtbtrs
from scipy.optimize import leastsq

from assaykit.forecasting.seasons import Floats, aicc, akaike_weights, indices, moving_average

ORDERS = [(0, 1), (1, 0), (1, 1), (2, 0), (0, 2), (2, 1)]
KPSS_AT_FIVE_PERCENT = 0.463
STRONG_SEASON = 0.5
BOUND = 0.98


def arima(values: Floats, season: int, steps: int) -> tuple[Floats, float]:
    """The forecast, and the variance of one step's error."""
    count, differencing, shape = len(values), np.ones(1), np.zeros(len(values) + steps)
    if season > 1:
        shape = indices(values, season, multiplicative=False)[np.arange(count + steps) % season]
        detrended = values - moving_average(values, season)
        is_strong = np.nanvar(detrended - shape[:count]) < (1 - STRONG_SEASON) * np.nanvar(detrended)
        if is_strong and count >= 3 * season + 4:
            differencing, shape = _lag(-1.0, season), np.zeros(count + steps)
        else:
            season = 1
    values = values - shape[:count]
    if not _is_level(np.convolve(values, differencing, mode="valid")):
        differencing = np.convolve(differencing, _lag(-1.0, 1))
    changes = np.convolve(values, differencing, mode="valid")
    differences = (season > 1) + (len(differencing) in (2, season + 2))
    centres = [[changes.mean()], [0.0, changes.mean()], [0.0]][differences]
    fits = [_fit(changes, centre, order, season, steps) for centre in centres for order in ORDERS]
    weights = akaike_weights(np.array([score for score, _, _ in fits]))
    ahead = weights @ np.array([forecast for _, forecast, _ in fits])
    return extend(values, differencing, ahead) + shape[count:], fits[int(weights.argmax())][2]


def extend(past: Floats, polynomial: Floats, inputs: Floats) -> Floats:
    """Continues `past` so that filtering it by `polynomial`, which starts with 1, gives `inputs`."""
    order = len(polynomial) - 1
    path, weights = np.concatenate([np.zeros(order), past, inputs]), polynomial[:0:-1]
    for at in range(order + len(past), len(path)):
        path[at] -= weights @ path[at - order : at]
    return path[order + len(past) :]


def _lag(weight: float, lag: int) -> Floats:
    polynomial = np.zeros(lag + 1)
    polynomial[0], polynomial[lag] = 1.0, weight
    return polynomial


def _stable(partials: Floats) -> Floats:
    """The polynomial with these partial autocorrelations, which has no explosive root."""
    polynomial = [1.0]
    for partial in partials:
        longer = [*polynomial, 0.0]
        polynomial = [own + partial * mirrored for own, mirrored in zip(longer, reversed(longer), strict=True)]
    return np.array(polynomial)


def _is_level(values: Floats) -> bool:
    """The KPSS test."""
    centred, count = values - values.mean(), len(values)
    lags = int(3 * np.sqrt(count) / 13)
    tapered = [(1 - lag / (lags + 1)) * (centred[lag:] @ centred[:-lag]) for lag in range(1, lags + 1)]
    return bool(
        (np.cumsum(centred) ** 2).sum() <= KPSS_AT_FIVE_PERCENT * count * (centred @ centred + 2 * sum(tapered))
    )


def _fit(
    changes: Floats, centre: float, order: tuple[int, int], season: int, steps: int
) -> tuple[float, Floats, float]:
    (p, q), centred, count = order, changes - centre, len(changes)

    def polynomials(free: Floats) -> tuple[Floats, Floats]:
        bounded = BOUND * np.tanh(free)
        moving = _stable(bounded[p : p + q])
        return _stable(bounded[:p]), np.convolve(moving, _lag(bounded[-1], season)) if season > 1 else moving

    def residuals(free: Floats) -> Floats:
        autoregressive, moving = polynomials(free)
        band = np.broadcast_to(moving[:, None], (len(moving), count))
        solved: Floats = dtbtrs(band, np.convolve(centred, autoregressive)[:count, None], uplo="L")[0][:, 0]
        return solved

    start = np.r_[np.full(p, -0.2), np.full(q + (season > 1), -0.3)]
    free = leastsq(residuals, start, ftol=1e-4, xtol=1e-3, maxfev=50, full_output=True)[0]
    (autoregressive, moving), errors = polynomials(free), residuals(free)
    variance = float(errors @ errors) / count + 1e-20
    echoes = np.convolve(np.r_[errors, np.zeros(steps)], moving)[count : count + steps]
    score = aicc(count * np.log(variance), len(free) + 1 + (centre != 0), count)
    return float(score), centre + extend(centred, autoregressive, echoes), variance
