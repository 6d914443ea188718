"""Segments on generated tables whose truth is known."""

import json
from typing import Any

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, euclidean_distances, silhouette_score

from assaykit.segment_space import learn_axes
from assaykit.segmenting import assign, search, settle, silhouette

ROWS = 300


def inputs(table: pd.DataFrame) -> list[dict[str, Any]]:
    return [{"name": name, "type": "float" if table[name].dtype.kind == "f" else "category"} for name in table]


def gain(candidate: dict[str, Any]) -> float:
    return float(candidate["separation"] - np.mean(candidate["by_chance"]))


def test_silhouette_matches_scikit_learn() -> None:
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(80, 3)), np.r_[rng.integers(3, size=79), 7]
    assert silhouette(euclidean_distances(points), labels) == pytest.approx(silhouette_score(points, labels))


def test_copies_codes_and_gaps_are_left_out() -> None:
    rng = np.random.default_rng(0)
    size, side = rng.lognormal(size=ROWS), rng.choice(["left", "right"], ROWS)
    table = pd.DataFrame({"size": size, "area": size**2, "side": side, "hand": np.char.upper(side)})
    table = table.assign(code=np.arange(ROWS).astype(str), rare=np.where(size > 3, size, np.nan))
    axes, unused = learn_axes(table, inputs(table))
    assert [axis.name for axis in axes] == ["size", "side"] and axes[0].log_scale > 0
    assert unused["area"] == "it nearly repeats size" and set(unused) == {"area", "hand", "code", "rare"}


def test_groups_are_found_through_noise_skew_and_outliers_and_survive_saving() -> None:
    rng = np.random.default_rng(1)
    truth = np.arange(ROWS) % 3
    table = pd.DataFrame(rng.normal(size=(ROWS, 8))).add_prefix("noise")
    table["spend"] = np.exp(rng.normal(np.array([0, 0, 3])[truth], 0.4))
    table["age"] = rng.normal(np.array([25, 60, 40])[truth], 4)
    table["colour"] = rng.choice(["red", "green", "blue"], ROWS)
    table.loc[0, "spend"], table.loc[1, "age"] = 1e9, np.nan
    found = search(table, inputs(table), [2, 3, 4], 0)
    best = max(found["candidates"], key=gain)
    assert (best["count"], best["columns"]) == (3, ["spend", "age"]) and gain(best) > 0.1

    model, assignments = settle(table[:240], table[240:], table, {**best, "axes": found["axes"]}, 0)
    reloaded = json.loads(json.dumps(model, default=np.ndarray.tolist))
    assert np.array_equal(assign(reloaded, table), assignments["everyone"])
    assert adjusted_rand_score(truth, assignments["everyone"]) > 0.9
    assert adjusted_rand_score(*assignments["replica"]) > 0.9
    assert len(assign(reloaded, table[:0])) == 0


def test_a_long_skewed_blob_is_no_better_separated_than_its_null() -> None:
    rng = np.random.default_rng(2)
    table = pd.DataFrame(np.exp(0.5 * (rng.normal(size=(ROWS, 1)) + 0.6 * rng.normal(size=(ROWS, 3))))).add_prefix("x")
    candidates = search(table, inputs(table), [2, 3], 0)["candidates"]
    assert max(candidate["separation"] for candidate in candidates) > 0.3
    assert max(map(gain, candidates)) < 0.04
