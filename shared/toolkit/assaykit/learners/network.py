"""A few small neural networks, averaged.

scikit-learn's has neither a learnt scale for each input nor averaged weights, and on tables it needs both.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from assaykit.learners.model import Model, Target, class_columns, encode, is_skewed, log_losses, probabilities, shares
from assaykit.problem import Array
from assaykit.training import Training

HIDDEN = (96, 64)
RATE = 0.004
DECAY = 0.1
# The input scales learn this much faster, so that useless inputs fade before they are memorised.
SCALE_HASTE = 4.0
STEPS_BETWEEN_CHECKS = 20


class Network:
    """All parameters are views of one array, so that a step of Adam is a few operations."""

    def __init__(self, sizes: tuple[int, ...], flat: Array | None = None) -> None:
        shapes = [(sizes[0], 1), *pairwise(sizes), *((1, size) for size in sizes[1:])]
        ends = np.cumsum([rows * columns for rows, columns in shapes])
        self.flat = np.zeros(ends[-1], dtype=np.float32) if flat is None else flat
        parts = [part.reshape(shape) for part, shape in zip(np.split(self.flat, ends[:-1]), shapes, strict=True)]
        self.scales, self.weights, self.biases = parts[0], parts[1 : len(sizes)], parts[len(sizes) :]

    def layers(self, matrix: Array) -> list[Array]:
        layers = [matrix, matrix @ (self.scales * self.weights[0]) + self.biases[0]]
        for weights, biases in zip(self.weights[1:], self.biases[1:], strict=True):
            layers.append(np.maximum(layers[-1], 0, out=layers[-1]) @ weights + biases)
        return layers

    def backward(self, layers: list[Array], misses: Array, slope: "Network") -> None:
        for at in reversed(range(len(self.weights))):
            np.matmul(layers[at].T, misses, out=slope.weights[at])
            slope.biases[at][:] = misses.sum(axis=0)
            if at:
                misses = misses @ self.weights[at].T * (layers[at] > 0)
        slope.scales[:, 0] = (slope.weights[0] * self.weights[0]).sum(axis=1)
        slope.weights[0] *= self.scales


@dataclass(frozen=True)
class Committee:
    sizes: tuple[int, ...]
    members: list[Array]
    centres: Array
    target: Target | None

    def __call__(self, matrix: Array) -> Array:
        # In double precision, so that a row's result does not depend on the rows beside it.
        matrix = matrix.astype(float) - self.centres
        margins = np.mean([Network(self.sizes, flat).layers(matrix)[-1] for flat in self.members], axis=0)
        return self.target.back(margins[:, 0]) if self.target else probabilities(margins)


def neural_network(data: Training, networks: int, steps: int) -> Model:
    """Each network stops early on another inner fold, so that between them they learn from every row."""
    encoder, matrix = encode(data, "scaled")
    centres, target, classes = matrix.mean(axis=0), None, None
    matrix -= centres
    if data.problem.classes:
        classes, columns = class_columns(data.outcome)
    else:
        target = Target.of(data.outcome, 0.5 if is_skewed(data.outcome) else 1.0)
        columns = target.forward(data.outcome)[:, None]
    sizes, random = (matrix.shape[1], *HIDDEN, columns.shape[1]), np.random.default_rng(data.problem.seed)
    folds = data.watched() or [np.ones(len(matrix), dtype=bool)]
    watched = [folds[at % len(folds)] for at in range(networks)]
    members = [_train(sizes, matrix, columns.astype(np.float32), data, rows, steps, random) for rows in watched]
    if target:
        apart = [Network(sizes, flat).layers(matrix[rows])[-1] for flat, rows in zip(members, watched, strict=True)]
        target = target.unbiased(np.vstack(apart)[:, 0], np.concatenate([data.outcome[rows] for rows in watched]))
    return Model((encoder,), Committee(sizes, members, centres, target), classes)


def _train(
    sizes: tuple[int, ...],
    matrix: Array,
    columns: Array,
    data: Training,
    watched: Array,
    steps: int,
    random: np.random.Generator,
) -> Array:
    """AdamW. What is checked and kept is a running average of the parameters."""
    network, slope, rates = Network(sizes), Network(sizes), Network(sizes)
    network.scales[:] = 1
    for weights in network.weights:
        weights[:] = random.normal(0, len(weights) ** -0.5, weights.shape) * (
            0.2 if weights is network.weights[-1] else 1
        )
    if data.problem.classes:
        usual = columns.mean(axis=0)
        network.biases[-1][:] = np.log(usual / (1 - usual) if len(usual) == 1 else usual)
    rates.flat[:] = RATE
    rates.scales *= SCALE_HASTE
    kept = 1 - DECAY * rates.flat
    known = np.flatnonzero(watched if watched.all() else ~watched)
    chances, batch = data.weights()[known], int(np.clip(len(known) // 8, 16, 128))
    batches = random.choice(known, (steps, batch), p=chances / chances.sum())
    checked, truth = matrix[watched][:2000], columns[watched][:2000]
    average, momentum, squares = Network(sizes, network.flat.copy()), slope.flat.copy(), slope.flat.copy()
    best, least, best_step = average.flat.copy(), np.inf, 0
    for step, rows in enumerate(batches, start=1):
        layers = network.layers(matrix[rows])
        network.backward(layers, (shares(layers[-1]) if data.problem.classes else layers[-1]) - columns[rows], slope)
        # The tiny term keeps an idle unit's sums out of the denormal range, where arithmetic is very slow.
        slope.flat += 1e-12
        momentum += max(0.1, 1 / step) * (slope.flat - momentum)
        squares += max(0.02, 1 / step) * (slope.flat**2 - squares)
        network.flat *= kept
        network.flat -= rates.flat * momentum / (np.sqrt(squares) + 1e-3)
        average.flat += max(0.005, 5 / (step + 4)) * (network.flat - average.flat)
        if step % (STEPS_BETWEEN_CHECKS * (1 + step // 400)) == 0 or step == steps:
            margins = average.layers(checked)[-1]
            loss = (log_losses(margins, truth) if data.problem.classes else (margins - truth) ** 2).mean()
            if loss < least:
                best, least, best_step = average.flat.copy(), loss, step
            elif step > 1.5 * best_step + 100:
                break
    return best
