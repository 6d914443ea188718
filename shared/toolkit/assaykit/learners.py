"""The built-in candidates. Each takes a `Training` and returns a fitted model."""

import warnings
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from assaykit.features import Encoder
from assaykit.problem import Array
from assaykit.training import Training

# Strongest first, so that each fit starts from the last.
PENALTIES = (1000.0, 100.0, 20.0, 4.0, 0.5)
DEFAULT_PENALTY = 4.0
FEWEST_VALIDATION_ROWS = 8
MOST_LEAVES = 1500


@dataclass(frozen=True)
class Target:
    """A numeric target as the learners see it: standardised, after a logarithm if asked."""

    logarithm: bool
    centre: float
    spread: float

    @classmethod
    def of(cls, outcome: Array, logarithm: bool = False) -> "Target":
        values = np.log(outcome) if logarithm else outcome
        return cls(logarithm, values.mean(), values.std() or 1.0)

    def forward(self, outcome: Array) -> Array:
        return np.asarray(((np.log(outcome) if self.logarithm else outcome) - self.centre) / self.spread)

    def back(self, values: Array) -> Array:
        values = values.astype(float) * self.spread + self.centre
        return np.asarray(np.exp(values.clip(max=self.centre + 6 * self.spread))) if self.logarithm else values


@dataclass(frozen=True)
class Model:
    encoder: Encoder
    learner: Any
    classes_: Array | None = None
    target: Target | None = None

    def predict(self, inputs: pd.DataFrame) -> Array:
        values = np.asarray(self.learner.predict(self.encoder.transform(inputs)))
        return self.target.back(values) if self.target else values

    def predict_proba(self, inputs: pd.DataFrame) -> Array:
        if not isinstance(self.learner, lightgbm.Booster):
            return np.asarray(self.learner.predict_proba(self.encoder.transform(inputs)))
        shares = self.predict(inputs)
        return np.column_stack([1 - shares, shares]) if shares.ndim == 1 else shares


def additive(data: Training) -> Model:
    """Ridge or logistic regression on splines, with the penalty that does best on the validation rows."""
    encoder = Encoder(data.problem.inputs, "splines")
    matrix = encoder.fit_transform(data.inputs).astype(float)
    if data.problem.classes:
        learner = _logistic(matrix, data)
        return Model(encoder, learner, learner.classes_)
    target, penalty = _tune_ridge(matrix, data)
    return Model(encoder, Ridge(penalty).fit(matrix, target.forward(data.outcome)), target=target)


def boosted_trees(data: Training, rounds: int, learning_rate: float, stop_early: bool = True) -> Model:
    """LightGBM. The validation rows choose the number of rounds; then it is trained again on all the rows."""
    encoder = Encoder(data.problem.inputs, "codes")
    matrix, rows = encoder.fit_transform(data.inputs), len(data.outcome)
    classes = target = None
    objective: dict[str, Any]
    if data.problem.classes:
        classes, labels = np.unique(data.outcome, return_inverse=True)
        objective = {"objective": "multiclass", "num_class": len(classes)}
        objective = {"objective": "binary"} if len(classes) == 2 else objective
    else:
        target = Target.of(data.outcome)
        labels, objective = target.forward(data.outcome), {"objective": "regression"}
    settings = objective | {
        "learning_rate": learning_rate,
        "num_leaves": int(np.clip(np.sqrt(rows) / (6 if data.problem.classes else 3), 4, 63)),
        "min_data_in_leaf": int(np.clip(rows // 60, 2, 20)),
        "min_data_per_group": int(np.clip(rows // 30, 2, 100)),
        "max_bin": int(np.clip(rows // 15, 31, 255)),
        "lambda_l2": 1.0,
        "feature_fraction": 0.6 if matrix.shape[1] > 5 else 1.0,
        "bagging_fraction": 0.8,
        "bagging_freq": int(rows >= 50),
        "seed": data.problem.seed % 2**31,
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }
    whole = lightgbm.Dataset(matrix, labels, categorical_feature=encoder.categorical, params=settings)
    if stop_early and _can_validate(data):
        known, watched = (whole.subset(np.flatnonzero(part).tolist()) for part in (~data.validation, data.validation))
        patience = lightgbm.early_stopping(max(10, round(1.5 / learning_rate)), verbose=False)
        rounds = lightgbm.train(settings, known, rounds, valid_sets=[watched], callbacks=[patience]).best_iteration
    return Model(encoder, lightgbm.train(settings, whole, rounds), classes, target)


def extra_trees(data: Training, trees: int) -> Model:
    encoder = Encoder(data.problem.inputs, "indicators")
    # Trees read a column at a time.
    matrix, rows = np.asfortranarray(encoder.fit_transform(data.inputs)), len(data.outcome)
    # Leaves grow with the table, which bounds the saved model's size; class shares need larger ones than means.
    leaf = max(rows // MOST_LEAVES, round(np.sqrt(rows) / 8) if data.problem.classes else 2, 1)
    share = max(min(0.4, 30 / matrix.shape[1]) * (1 if data.problem.classes else 2), matrix.shape[1] ** -0.5)
    settings = {"min_samples_leaf": leaf, "max_features": share, "random_state": data.problem.seed}
    if data.problem.classes:
        learner = ExtraTreesClassifier(trees, **settings).fit(matrix, data.outcome)
        return Model(encoder, learner, learner.classes_)
    target = Target.of(data.outcome)
    return Model(
        encoder, ExtraTreesRegressor(trees, **settings).fit(matrix, target.forward(data.outcome)), None, target
    )


def _can_validate(data: Training) -> bool:
    return bool(data.validation.sum() >= FEWEST_VALIDATION_ROWS and len(np.unique(data.outcome[~data.validation])) > 1)


def _logistic(matrix: Array, data: Training) -> Any:
    def fit(learner: Any, penalty: float, rows: Array | slice) -> Any:
        # A fit that stops short is still a model, and cross-validation judges it.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return learner.set_params(C=1 / penalty).fit(matrix[rows], data.outcome[rows])

    best, least = DEFAULT_PENALTY, np.inf
    if _can_validate(data):
        learner = LogisticRegression(warm_start=True)
        for penalty in PENALTIES:
            shares = fit(learner, penalty, ~data.validation).predict_proba(matrix[data.validation])
            right = (shares * (learner.classes_ == data.outcome[data.validation, None])).sum(axis=1)
            loss = -np.log(right.clip(1e-6)).mean()
            if loss > least:
                break
            best, least = penalty, loss
    return fit(LogisticRegression(max_iter=200), best, slice(None))


def _tune_ridge(matrix: Array, data: Training) -> tuple[Target, float]:
    targets = [Target.of(data.outcome)]
    if not _can_validate(data):
        return targets[0], DEFAULT_PENALTY
    if data.outcome.min() > 0 and stats.skew(data.outcome) > 1:
        targets.append(Target.of(data.outcome, logarithm=True))
    known, watched = ~data.validation, data.validation

    def error(choice: tuple[Target, float]) -> float:
        target, penalty = choice
        learner = Ridge(penalty).fit(matrix[known], target.forward(data.outcome[known]))
        return float(((target.back(learner.predict(matrix[watched])) - data.outcome[watched]) ** 2).mean())

    return min(((target, penalty) for target in targets for penalty in PENALTIES), key=error)
