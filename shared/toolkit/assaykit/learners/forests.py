"""Averages of deep trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor

from assaykit.learners.model import Model, Target, encode
from assaykit.problem import Array
from assaykit.training import Training

MOST_LEAVES = 1500


@dataclass(frozen=True)
class Forest:
    trees: Any
    target: Target | None

    def __call__(self, matrix: Array) -> Array:
        return self.target.back(self.trees.predict(matrix)) if self.target else self.trees.predict_proba(matrix)


def extra_trees(data: Training, trees: int) -> Model:
    if data.problem.classes:
        return _grow(ExtraTreesClassifier(trees, criterion="entropy"), data, share=0.5)
    return _grow(ExtraTreesRegressor(trees), data, share=0.7)


def random_forest(data: Training, trees: int) -> Model:
    if data.problem.classes:
        return _grow(RandomForestClassifier(trees, criterion="entropy"), data, share=0.25)
    return _grow(RandomForestRegressor(trees), data, share=0.35)


def _grow(forest: Any, data: Training, share: float) -> Model:
    encoder, matrix = encode(data, "indicators")
    rows, columns = matrix.shape
    # Leaves grow with the table, which bounds the saved model's size; class shares need larger ones than means.
    leaf = max(rows // MOST_LEAVES, round(np.sqrt(rows) / 12) if data.problem.classes else 2, 1)
    share = max(share * min(1, 60 / columns), columns**-0.5)
    forest.set_params(min_samples_leaf=leaf, max_features=share, random_state=data.problem.seed)
    target = None if data.problem.classes else Target.of(data.outcome)
    # Trees read a column at a time.
    forest.fit(np.asfortranarray(matrix), target.forward(data.outcome) if target else data.outcome, data.weights())
    return Model((encoder,), Forest(forest, target), None if target else forest.classes_)
