"""Models that add up one effect for each input."""

import numpy as np
from sklearn.covariance import ledoit_wolf

from assaykit.learners.model import Model, encode
from assaykit.learners.penalised import Linear, penalised
from assaykit.training import Training


def additive(data: Training, trend: bool = False) -> Model:
    """Ridge or logistic regression on splines. With `trend`, time is a straight line that goes on past the data."""
    encoder, matrix = encode(data, "splines", trend)
    fitted = penalised(matrix, data, encoder.block_of, encoder.kinds)
    return Model((encoder,), fitted, fitted.classes)


def linear(data: Training) -> Model:
    """Ridge or logistic regression on the inputs, with a logarithm for the skewed ones."""
    encoder, matrix = encode(data, "scaled", trend=True)
    fitted = penalised(matrix, data, encoder.block_of, encoder.kinds)
    return Model((encoder,), fitted, fitted.classes)


def discriminant(data: Training) -> Model:
    """Linear discriminant analysis with a shrunk covariance. It needs few rows when the classes lie well apart."""
    encoder, matrix = encode(data, "scaled")
    classes, labels, counts = np.unique(data.outcome, return_inverse=True, return_counts=True)
    means = np.array([matrix[labels == label].mean(axis=0, dtype=float) for label in range(len(classes))])
    covariance = ledoit_wolf(matrix - means[labels], assume_centered=True)[0] + 1e-3 * np.eye(matrix.shape[1])
    slopes = np.linalg.solve(covariance, means.T)
    return Model((encoder,), Linear(slopes, np.log(counts) - (means.T * slopes).sum(axis=0) / 2), classes)
