"""Fits segments and hands back assignments. The choice among them, and every agreement, is computed outside."""

import warnings
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import euclidean_distances
from sklearn.mixture import GaussianMixture

from assaykit.segment_null import Null, column_sets
from assaykit.segment_space import Axis, Codes, Floats, learn_axes, place, read

METHODS = ("k_means", "mixture")
NULL_TABLES = 19
SEARCH_RESAMPLES = 5
FINAL_RESAMPLES = 20
RESAMPLED_ROWS = 3000
ROWS_A_SEGMENT = 5
BATCH_ROWS = 100_000
# Added to each variance, so that a mixture cannot collapse onto a category or a repeated value.
VARIANCE_FLOOR = 0.05


@dataclass
class Partition:
    """A point belongs where its weighted squared distance to the centre, plus the offset, is least."""

    centres: Floats
    weights: Floats
    offsets: Floats

    def assign(self, points: Floats) -> Codes:
        costs = [(points - centre) ** 2 @ weights for centre, weights in zip(self.centres, self.weights, strict=True)]
        labels: Codes = (np.column_stack(costs) + self.offsets).argmin(axis=1)
        return labels

    def only(self, order: Codes) -> "Partition":
        return Partition(self.centres[order], self.weights[order], self.offsets[order])


def fit(points: Floats, method: str, count: int, seed: int, starts: int = 3, near: Floats | None = None) -> Partition:
    """`near` are centres to start from, whose order is kept."""
    with warnings.catch_warnings():
        # A resample may hold fewer distinct rows than groups. It then agrees badly, which is the right outcome.
        warnings.simplefilter("ignore", ConvergenceWarning)
        if method == "k_means" or near is None:
            start, tries = ("k-means++", starts) if near is None else (near, 1)
            near = KMeans(count, init=start, n_init=tries, random_state=seed).fit(points).cluster_centers_
        assert near is not None
        if method == "k_means":
            return Partition(near, np.ones_like(near), np.zeros(count))
        mixture = GaussianMixture(
            count,
            covariance_type="diag",
            reg_covar=VARIANCE_FLOOR,
            init_params="random_from_data",
            means_init=near,
            random_state=seed,
        ).fit(points)
    offsets = np.log(mixture.covariances_).sum(axis=1) - 2 * np.log(mixture.weights_)
    return Partition(mixture.means_, mixture.precisions_, offsets)


def silhouette(distances: Floats, labels: Codes) -> float:
    """As scikit-learn's, but one product of matrices: a search needs hundreds."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return 0.0
    rows = np.arange(len(labels))
    totals = distances @ np.eye(len(sizes))[labels]
    own = totals[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    totals[rows, labels] = np.inf
    nearest = (totals / sizes).min(axis=1)
    widths = (nearest - own) / np.maximum(np.maximum(own, nearest), 1e-12)
    return float(np.where(sizes[labels] > 1, widths, 0).mean())


def search(table: pd.DataFrame, inputs: list[dict[str, Any]], counts: list[int], seed: int) -> dict[str, Any]:
    """Every method at every count, on each set of columns that is worth trying."""
    axes, unused = learn_axes(table, inputs)
    candidates = []
    if axes:
        rng, values = np.random.default_rng(seed), read(axes, table)
        for columns in column_sets(axes, values, rng):
            candidates += _candidates([axes[at] for at in columns], values[:, columns], counts, rng, seed)
    reasons = [{"column": column, "reason": reason} for column, reason in unused.items()]
    return {"axes": [asdict(axis) for axis in axes], "unused": reasons, "candidates": candidates}


def _candidates(
    axes: list[Axis], values: Floats, counts: list[int], rng: np.random.Generator, seed: int
) -> list[dict[str, Any]]:
    points = place(axes, values)
    counts = [count for count in counts if count <= len(np.unique(points, axis=0))]
    null = Null(axes, values, rng, one_peak=True)
    by_chance: dict[int, list[float]] = {count: [] for count in counts}
    for _ in range(NULL_TABLES):
        drawn = place(axes, null.draw(len(points)))
        distances = euclidean_distances(drawn)
        for count in counts:
            by_chance[count].append(silhouette(distances, fit(drawn, "k_means", count, seed).assign(drawn)))
    distances, candidates = euclidean_distances(points), []
    for count in counts:
        for method in METHODS:
            partition = fit(points, method, count, seed, starts=10)
            labels = partition.assign(points)
            candidates.append(
                {
                    "method": method,
                    "count": count,
                    "columns": [axis.name for axis in axes],
                    "centres": partition.centres.tolist(),
                    "separation": silhouette(distances, labels),
                    "by_chance": by_chance[count],
                    "labels": labels,
                    "refits": _refits(points, method, count, rng, SEARCH_RESAMPLES),
                }
            )
    return candidates


def _refits(points: Floats, method: str, count: int, rng: np.random.Generator, times: int) -> list[Codes]:
    resamples = (points[rng.integers(len(points), size=len(points))] for _ in range(times))
    return [fit(resample, method, count, int(rng.integers(2**31))).assign(points) for resample in resamples]


def settle(
    train: pd.DataFrame, held_back: pd.DataFrame, everyone: pd.DataFrame, choice: dict[str, Any], seed: int
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The model to save, fitted on `everyone` with the largest segment first, and the assignments that test it."""
    axes = [Axis(**axis) for axis in choice["axes"] if axis["name"] in choice["columns"]]
    known, unseen, points = (place(axes, read(axes, table)) for table in (train, held_back, everyone))
    method, count = choice["method"], len(choice["centres"])
    trained = fit(known, method, count, seed, near=np.array(choice["centres"]))
    final = fit(points, method, count, seed, near=trained.centres)
    sizes = np.bincount(final.assign(points), minlength=count)
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    trained, final = trained.only(order), final.only(order)

    rng = np.random.default_rng(seed)
    some = points[rng.permutation(len(points))[:RESAMPLED_ROWS]]
    replica = None
    if len(unseen) >= ROWS_A_SEGMENT * count:
        replica = [trained.assign(unseen), fit(unseen, method, count, seed, starts=10).assign(unseen)]
    assignments = {
        "count": len(order),
        "everyone": final.assign(points),
        "labels": final.assign(some),
        "refits": _refits(some, method, count, rng, FINAL_RESAMPLES),
        "replica": replica,
    }
    return {"axes": [asdict(axis) for axis in axes], "partition": asdict(final)}, assignments


def assign(model: dict[str, Any], table: pd.DataFrame) -> Codes:
    axes = [Axis(**axis) for axis in model["axes"]]
    partition = Partition(**{name: np.array(part) for name, part in model["partition"].items()})
    batches = (table.iloc[start : start + BATCH_ROWS] for start in range(0, len(table), BATCH_ROWS))
    return np.concatenate([np.zeros(0, dtype=int), *(partition.assign(place(axes, read(axes, b))) for b in batches)])
