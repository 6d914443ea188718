"""Ridge and logistic regression with a penalty for each block of columns, set by the marginal likelihood.

These are MacKay's updates, so no row is set aside. A block's penalty is drawn towards that of all the blocks of its
kind, because a few coefficients say little about their own size.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, optimize

from assaykit.features.categories import signals
from assaykit.learners.model import Target, class_columns, is_skewed, log_losses, probabilities, shares
from assaykit.problem import Array
from assaykit.training import Training

UPDATES = 6
FIRST_PENALTIES = {"line": 10.0, "curve": 100.0, "steps": 100.0, "levels": 20.0, "text": 50.0, "kernel": 1.0}
# How many coefficients' worth of evidence a block borrows from its kind.
BORROWED = 1.0
LEAST_PENALTY = 0.02
CHECKED_ROWS = 2000
MOST_COLUMNS = 1000


@dataclass(frozen=True)
class Linear:
    slopes: Array
    intercepts: Array
    target: Target | None = None
    classes: Array | None = None

    def margins(self, matrix: Array) -> Array:
        return np.asarray(matrix @ self.slopes + self.intercepts)

    def __call__(self, matrix: Array) -> Array:
        margins = self.margins(matrix)
        return self.target.back(margins[:, 0]) if self.target else probabilities(margins)


class _Design:
    def __init__(self, matrix: Array, weights: Array, block_of: Array, kinds: list[str]) -> None:
        self.weights, self.block_of = weights, block_of
        self.centres = weights @ matrix / weights.sum()
        self.matrix = matrix - self.centres
        rooted = self.matrix * np.sqrt(weights)[:, None]
        self.gram = rooted.T @ rooted
        self.kind_of = np.unique(kinds, return_inverse=True)[1]
        self.first = np.array([FIRST_PENALTIES[kind] for kind in kinds])
        self.penalties = self.first

    def whitener(self, curvature: float) -> Array:
        """W, such that W'W is the coefficients' covariance when each row's loss has this second derivative."""
        hessian = curvature * self.gram
        hessian[np.diag_indices_from(hessian)] += self.penalties[self.block_of] + 1e-11 * hessian.diagonal().max()
        lower = linalg.cholesky(hessian, lower=True, overwrite_a=True, check_finite=False)
        return np.asarray(linalg.lapack.dtrtri(lower, lower=1, overwrite_c=1)[0])

    def update(self, whitener: Array, slopes: Array) -> float:
        """Sets the penalties from the slopes that they gave. Returns the degrees of freedom that were used."""
        used = (1 - self.penalties[self.block_of] * np.einsum("ij,ij->j", whitener, whitener)).clip(0)
        freedom = np.bincount(self.block_of, used, len(self.first)) * max(slopes.shape[1] - 1, 1)
        sizes = np.bincount(self.block_of, (slopes**2).sum(axis=1), len(self.first))
        of_kind = [np.bincount(self.kind_of, values)[self.kind_of] for values in (freedom, sizes)]
        shared = (of_kind[0] + 0.01) / (of_kind[1] + 0.01 / self.first)
        self.penalties = ((freedom + BORROWED) / (sizes + BORROWED / shared)).clip(LEAST_PENALTY, 1e8)
        return float(used.sum())


def penalised(matrix: Array, data: Training, block_of: Array, kinds: list[str]) -> Linear:
    kept = _screen(matrix, data.outcome, np.array(kinds)[block_of] == "kernel")
    design = _Design(matrix[:, kept], data.weights(), block_of[kept], kinds)
    fitted = _logistic(design, data.outcome) if data.problem.classes else _ridge(design, data.outcome)
    slopes = np.zeros((matrix.shape[1], fitted.slopes.shape[1]))
    slopes[kept] = fitted.slopes
    return replace(fitted, slopes=slopes)


def _screen(matrix: Array, outcome: Array, exempt: Array) -> Array | slice:
    """The work grows with the cube of the columns, so a very wide table keeps those most like the outcome."""
    if (~exempt).sum() <= MOST_COLUMNS:
        return slice(None)
    likeness = np.abs(signals(outcome).T @ matrix).max(axis=0) / (matrix.std(axis=0) + 1e-6)
    return np.sort(np.argsort(-np.where(exempt, np.inf, likeness), kind="stable")[: MOST_COLUMNS + exempt.sum()])


def _ridge(design: _Design, outcome: Array) -> Linear:
    """A skewed target is also tried as a root and a logarithm; the leave-one-out error in its own units decides."""
    targets = [Target.of(outcome, power) for power in ((0.5, 1.0, 0.0) if is_skewed(outcome) else (1.0,))]
    columns = np.column_stack([target.forward(outcome) for target in targets])
    means = design.weights @ columns / len(outcome)
    moments = design.matrix.T @ ((columns - means) * design.weights[:, None])
    precision, best = 3.0, 0
    for update in range(UPDATES + 1):
        whitener = design.whitener(precision)
        slopes = precision * whitener.T @ (whitener @ moments)
        misses = columns - means - design.matrix @ slopes
        if len(targets) > 1 and update in (2, UPDATES):
            rows = slice(None, None, -(-len(outcome) // CHECKED_ROWS))
            leverage = precision * design.weights[rows] * ((design.matrix[rows] @ whitener.T) ** 2).sum(axis=1)
            apart = columns[rows] - misses[rows] / (1 - leverage.clip(max=0.999))[:, None]
            fair = [target.unbiased(apart[:, at], outcome[rows]) for at, target in enumerate(targets)]
            errors = [(target.back(apart[:, at]) - outcome[rows]) / target.unit for at, target in enumerate(fair)]
            best = int(np.argmin(np.square(errors) @ design.weights[rows]))
        if update < UPDATES:
            freedom = design.update(whitener, slopes[:, [best]])
            precision = max(len(outcome) - 1 - freedom, 1) / (design.weights @ misses[:, best] ** 2 + 1e-6)
    target = fair[best] if len(targets) > 1 else targets[0]
    return Linear(slopes[:, [best]], means[[best]] - design.centres @ slopes[:, [best]], target)


def _logistic(design: _Design, outcome: Array) -> Linear:
    classes, columns = class_columns(outcome)
    usual = columns.mean(axis=0)
    fitted = np.zeros((len(design.centres) + 1, len(usual)))
    fitted[-1] = np.log(usual / (1 - usual) if len(usual) == 1 else usual)
    design.penalties = design.first / 3
    for update in range(UPDATES + 1):
        found = shares(design.matrix @ fitted[:-1] + fitted[-1])
        curvature = max(float((found * (1 - found)).sum(axis=1).mean()) / max(len(usual) - 1, 1), 1e-4)
        whitener = design.whitener(curvature)
        fitted = _descend(design, columns, fitted, whitener, curvature, steps=40 if update == UPDATES else 8)
        if update < UPDATES:
            design.update(whitener, fitted[:-1])
    return Linear(fitted[:-1], fitted[-1] - design.centres @ fitted[:-1], classes=classes)


def _descend(design: _Design, columns: Array, start: Array, whitener: Array, curvature: float, steps: int) -> Array:
    """L-BFGS, in coordinates where the loss is nearly round. The last row holds the intercepts."""
    penalties, stride = design.penalties[design.block_of, None], (curvature * len(columns)) ** -0.5

    def moved(step: Array) -> Array:
        step = step.reshape(start.shape)
        return np.asarray(start + np.vstack([whitener.T @ step[:-1], stride * step[-1]]))

    def loss(step: Array) -> tuple[float, Array]:
        fitted = moved(step)
        margins = design.matrix @ fitted[:-1] + fitted[-1]
        misses = (shares(margins) - columns) * design.weights[:, None]
        slope = whitener @ (design.matrix.T @ misses + penalties * fitted[:-1])
        value = design.weights @ log_losses(margins, columns) + (penalties * fitted[:-1] ** 2).sum() / 2
        return value, np.vstack([slope, stride * misses.sum(axis=0)]).ravel()

    options = {"maxiter": steps, "gtol": 0.02}
    return moved(optimize.minimize(loss, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options).x)
