"""The built-in candidates. Each takes a `Training` and returns a fitted model."""

from assaykit.learners.boosting import boosted_trees
from assaykit.learners.engineered import on_logs, with_features
from assaykit.learners.extended import with_history, with_pairs
from assaykit.learners.forests import extra_trees, random_forest
from assaykit.learners.kernel import gaussian_process
from assaykit.learners.linear import additive, discriminant, linear
from assaykit.learners.model import Model
from assaykit.learners.network import neural_network

__all__ = [
    "Model",
    "additive",
    "boosted_trees",
    "discriminant",
    "extra_trees",
    "gaussian_process",
    "linear",
    "neural_network",
    "on_logs",
    "random_forest",
    "with_features",
    "with_history",
    "with_pairs",
]
