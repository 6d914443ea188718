"""Tests for a series that may be noise, a random walk, or any mixture of the two."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, special, stats

from assaykit.problem import Array

MIXTURES = 14


@dataclass(frozen=True)
class Slots:
    """Stretches of time, in order, and the mean of some scores in each."""

    places: Array
    sizes: Array
    means: Array


def wandering_test(slots: Slots, designs: Array, tested: int) -> Array:
    """For each design and each score, a p-value for "the design's last `tested` columns add nothing".

    `designs` is designs by slots by columns, and needs no constant. Each mixture of noise and walk is fitted by
    generalised least squares. It is rejected if the columns matter under it, or if it fits far worse than the best
    mixture. The claim is only as sure as the mixture that is hardest to reject.
    """
    count, steps, width = len(designs), len(slots.places) - 1, designs.shape[2]
    freedom = steps - width
    if freedom < 2:
        return np.ones((count, slots.means.shape[1]))
    changes, moves = np.diff(slots.means, axis=0), np.diff(designs, axis=1).transpose(1, 0, 2).reshape(steps, -1)
    p_values, fits = [], []
    for covariance in _covariances(slots):
        root = linalg.cholesky_banded(covariance, lower=True)
        scores = linalg.solve_banded((1, 0), root, changes)
        basis, upper = np.linalg.qr(linalg.solve_banded((1, 0), root, moves).reshape(steps, count, -1).swapaxes(0, 1))
        parts = (basis.swapaxes(1, 2) @ scores) ** 2
        total = (scores**2).sum(axis=0)
        rest = np.maximum(total - parts.sum(axis=1), 1e-12 * total + 1e-300)
        p_values.append(stats.f.sf(parts[:, -tested:].sum(axis=1) / tested / (rest / freedom), tested, freedom))
        volume = np.log(root[0]).sum() + np.log(np.abs(np.diagonal(upper, axis1=1, axis2=2)) + 1e-300).sum(axis=1)
        fits.append(-volume[:, None] - freedom / 2 * np.log(rest))
    plausible = stats.chi2.sf(2 * (np.max(fits, axis=0) - np.array(fits)), 1)
    if tested > 1:
        return np.asarray(np.minimum(1.0, 2 * np.minimum(p_values, plausible).max(axis=0)))
    # A walk mimics one slow column, so there each test has half of the evidence. They are independent: Fisher's rule.
    product = (p_values * plausible).max(axis=0)
    return np.asarray(product - special.xlogy(product, product))


def _covariances(slots: Slots) -> list[Array]:
    """Of the changes between neighbouring means, as a diagonal and the band below it: from noise alone to a walk."""
    gaps = np.diff(slots.places) / np.median(np.diff(slots.places))
    widths = np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]])
    noise = slots.sizes.mean() / slots.sizes
    of_noise = np.array([noise[:-1] + noise[1:], -noise[1:]])
    # A walk that is averaged over a slot changes less, and its neighbouring changes correlate.
    of_walk = np.array([gaps - (widths[:-1] + widths[1:]) / 6, widths[1:] / 6])
    shares = np.geomspace(1 / len(gaps) ** 2, 30, MIXTURES)
    return [of_noise, *(of_noise + share * of_walk for share in shares), of_walk]
