"""A Gaussian process: a linear part, and a Matérn kernel with a length scale for each input."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize

from assaykit.features.categories import signals
from assaykit.learners.model import Model, Target, encode, is_skewed
from assaykit.learners.penalised import Linear, penalised
from assaykit.problem import Array
from assaykit.training import Training

TUNING_STEPS = 18
# The prior standard deviation of a log squared scale around the mean of them all.
SCALE_DOUBT = 1.5
ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class Process:
    scales: Array
    centres: Array
    linear: Linear
    """On the closeness to each centre, then the inputs."""

    def __call__(self, matrix: Array) -> Array:
        parts = (matrix[start : start + ROWS_AT_ONCE] for start in range(0, len(matrix), ROWS_AT_ONCE))
        closeness = (np.hstack([_matern(part * self.scales, self.centres)[0], part]) for part in parts)
        return np.concatenate([self.linear(part) for part in closeness])


def gaussian_process(data: Training, centres: int, tuning_rows: int) -> Model:
    """The scales maximise the marginal likelihood of `tuning_rows` rows. Then all rows are fitted, through their
    closeness to `centres` of them (Nyström's method), by ridge or logistic regression."""
    encoder, matrix = encode(data, "scaled")
    order, outcome = np.random.default_rng(data.problem.seed).permutation(len(matrix)), data.outcome
    if not data.problem.classes and is_skewed(outcome):
        outcome = Target.of(outcome, 0.5).forward(outcome)
    tuning = order[:tuning_rows]
    scales = _tune(matrix[tuning].astype(float), signals(outcome)[tuning], encoder.block_of)
    chosen = np.unique(matrix[order[:centres]], axis=0) * scales
    lower = linalg.cholesky(_matern(chosen, chosen)[0] + 1e-6 * np.eye(len(chosen)), lower=True)
    features = linalg.solve_triangular(lower, _matern(matrix * scales, chosen)[0].T, lower=True, overwrite_b=True).T
    block_of = np.append(np.zeros(len(chosen), dtype=int), encoder.block_of + 1)
    fitted = penalised(np.hstack([features, matrix]), data, block_of, ["kernel", *encoder.kinds])
    on_centres = linalg.solve_triangular(lower.T, fitted.slopes[: len(chosen)])
    linear = Linear(np.vstack([on_centres, fitted.slopes[len(chosen) :]]), fitted.intercepts, fitted.target)
    return Model((encoder,), Process(scales, chosen, linear), fitted.classes)


def _matern(left: Array, right: Array) -> tuple[Array, Array]:
    """(1 + r) exp(-r), and exp(-r), which is minus twice its slope in r squared."""
    distances = left @ (-2 * right.T)
    distances += (left**2).sum(axis=1)[:, None]
    distances += (right**2).sum(axis=1)
    np.sqrt(np.abs(distances, out=distances), out=distances)
    decay = np.exp(-distances)
    distances += 1
    distances *= decay
    return distances, decay


def _tune(matrix: Array, signal: Array, block_of: Array) -> Array:
    """A multiplier for each column. The columns of a block share one."""
    matrix = matrix - matrix.mean(axis=0)
    total = matrix.var(axis=0).sum() or 1.0
    products, outputs = matrix @ matrix.T / total, signal.shape[1]

    def loss(logs: Array) -> tuple[float, Array]:
        (curved, straight, noise), scaled = np.exp(logs[:3]), matrix * np.exp(logs[3:] / 2)[block_of]
        closeness, decay = _matern(scaled, scaled)
        covariance = curved * closeness + straight * products
        covariance[np.diag_indices_from(covariance)] += noise
        lower = linalg.cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
        solved = linalg.cho_solve((lower, True), signal, check_finite=False)
        value = (solved * signal).sum() / 2 + outputs * np.log(lower.diagonal()).sum()
        half = linalg.lapack.dpotri(lower, lower=1, overwrite_c=1)[0]
        half[np.diag_indices_from(half)] /= 2
        pull = outputs * (half + half.T) - solved @ solved.T
        sizes = [curved * np.vdot(pull, closeness), straight * np.vdot(pull, products), noise * np.trace(pull)]
        pull *= decay
        by_column = curved / 2 * ((scaled * (pull @ scaled)).sum(axis=0) - pull.sum(axis=1) @ scaled**2)
        apart = (logs[3:] - logs[3:].mean()) / SCALE_DOUBT
        slope = np.append(np.divide(sizes, 2), np.bincount(block_of, by_column) + apart / SCALE_DOUBT)
        return value + apart @ apart / 2, slope

    blocks, first = block_of.max() + 1, np.log(1 / total)
    start = np.append(np.log([0.7, 0.2, 0.3]), np.full(blocks, first))
    bounds = [(-4, 4), (-7, 3), (-8, 1), *[(first - 7, first + 6)] * blocks]
    options = {"maxfun": TUNING_STEPS, "maxiter": TUNING_STEPS, "ftol": 1e-4}
    logs = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return np.asarray(np.exp(logs[3:] / 2)[block_of])
