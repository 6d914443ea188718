"""LightGBM, in a few distinct settings."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import lightgbm
import numpy as np

from assaykit.learners.model import Model, Target, class_columns, encode, is_skewed, probabilities
from assaykit.learners.penalised import Linear, penalised
from assaykit.problem import Array, magnitude
from assaykit.training import Training

Shape = Literal["usual", "shallow", "deep", "randomised"]

# With this many rows, watching a twentieth of them costs less than training a second time.
PLENTY_OF_ROWS = 60_000


@dataclass(frozen=True)
class Boosted:
    booster: lightgbm.Booster
    target: Target | None
    start: Linear | None = None
    """Reads the columns after the booster's."""

    def __call__(self, matrix: Array) -> Array:
        width = self.booster.num_feature()
        margins = np.asarray(self.booster.predict(matrix[:, :width], raw_score=True, num_threads=1))
        margins = margins.reshape(len(matrix), -1) + (self.start.margins(matrix[:, width:]) if self.start else 0)
        return self.target.back(margins[:, 0]) if self.target else probabilities(margins)


def boosted_trees(
    data: Training,
    rounds: int,
    learning_rate: float,
    stop_early: bool = True,
    shape: Shape = "usual",
    checks: int = 1,
    multiplicative: bool = False,
    from_line: bool = False,
) -> Model:
    """`checks` inner folds choose the number of rounds, up to `rounds`; then it is trained again on all the rows.

    With `multiplicative`, a skewed target gets the Tweedie loss. With `from_line`, the trees correct a linear model,
    which can follow a trend beyond the values that it has seen.
    """
    encoder, matrix = encode(data, "codes")
    settings = _settings(data, shape, matrix.shape[1]) | {"learning_rate": learning_rate}
    line = start = margins = classes = target = None
    if from_line:
        line, scaled = encode(data, "scaled", trend=True)
        start = penalised(scaled, data, line.block_of, line.kinds)
        margins = start.margins(scaled)
    if data.problem.classes:
        classes = class_columns(data.outcome)[0]
        labels = np.searchsorted(classes, data.outcome)
        many = {"objective": "multiclass", "num_class": len(classes)}
        settings |= many if len(classes) > 2 else {"objective": "binary"}
    elif multiplicative and not start and is_skewed(data.outcome):
        unit = magnitude(data.outcome) * (data.outcome / magnitude(data.outcome)).mean()
        labels, target = data.outcome / unit, Target(0, unit, 0, highest=np.log(2 * (data.outcome / unit).max()))
        settings |= {"objective": "tweedie", "tweedie_variance_power": 1.2, "metric": "l2"}
    else:
        target = start.target if start and start.target else Target.of(data.outcome)
        labels = target.forward(data.outcome)
        settings |= {"objective": "regression"}

    whole = lightgbm.Dataset(
        matrix,
        labels,
        weight=data.weights() if data.problem.clock else None,
        init_score=margins if margins is None or margins.shape[1] > 1 else margins[:, 0],
        categorical_feature=encoder.categorical,
        params=settings,
    )
    booster = _train(whole, settings, rounds, data, checks if stop_early else 0)
    fitted = Boosted(booster, target, start)
    if line is None:
        return Model((encoder,), fitted, classes)
    if target:
        # The trees leave smaller errors than the line did, and so less bias to undo.
        fitted = replace(fitted, target=replace(target, correction=target.correction**0.5))
    return Model((encoder, line), fitted, classes)


def _train(whole: lightgbm.Dataset, settings: dict[str, Any], rounds: int, data: Training, checks: int) -> Any:
    watched = data.watched()[:checks]
    if not watched:
        return lightgbm.train(settings, whole, rounds if not checks else min(rounds, 50))
    patience = lightgbm.early_stopping(max(10, round(1.5 / settings["learning_rate"])), verbose=False)
    if len(data.outcome) >= PLENTY_OF_ROWS and not (data.problem.clock or data.problem.group):
        apart = watched[0] & (np.arange(len(data.outcome)) % 4 == 0)
        known, rest = (whole.subset(np.flatnonzero(rows).tolist()) for rows in (~apart, apart))
        return lightgbm.train(settings, known, rounds, valid_sets=[rest], callbacks=[patience])
    folds = [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in watched]
    curves = lightgbm.cv(settings, whole, rounds, folds=folds, callbacks=[patience])
    # A quarter more rows bear a few more rounds.
    return lightgbm.train(settings, whole, round(1.1 * len(next(iter(curves.values())))))  # type: ignore[arg-type]


def _settings(data: Training, shape: Shape, columns: int) -> dict[str, Any]:
    rows = len(data.outcome)
    leaves = np.sqrt(rows) / (6 if data.problem.classes else 3)
    leaf = int(np.clip(rows // 60, 2, 20))
    by_shape: dict[Shape, dict[str, Any]] = {
        "usual": {"num_leaves": int(np.clip(leaves, 4, 63))},
        "shallow": {"num_leaves": 4, "lambda_l2": 10.0, "feature_fraction": 0.4 if columns > 8 else 0.7},
        "deep": {"num_leaves": int(np.clip(4 * leaves, 12, 127)), "min_data_in_leaf": max(leaf // 4, 2)},
        "randomised": {
            "num_leaves": int(np.clip(1.5 * leaves, 6, 63)),
            "min_data_in_leaf": max(leaf // 3, 2),
            "extra_trees": True,
            "feature_fraction": 0.8 if columns < 30 else 0.4,
        },
    }
    return {
        "min_data_in_leaf": leaf,
        "min_data_per_group": int(np.clip(rows // 30, 2, 100)),
        "max_cat_to_onehot": 8,
        "max_bin": int(np.clip(rows // 15, 31, 255)),
        "lambda_l2": 1.0,
        "feature_fraction": 1.0 if columns <= 5 else 0.6 if columns < 40 else 0.3,
        "bagging_fraction": 0.8,
        "bagging_freq": int(50 <= rows < PLENTY_OF_ROWS),
        "feature_pre_filter": False,
        "seed": data.problem.seed % 2**31,
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    } | by_shape[shape]
