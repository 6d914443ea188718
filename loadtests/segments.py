"""How often the search for segments sees groups in tables with none, and finds those that were planted.

Run from the repository's root: PYTHONPATH=shared/toolkit OMP_NUM_THREADS=1 python loadtests/segments.py [TABLES]
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from assaykit.segmenting import search

ROWS = 300
COUNTS = [2, 3, 4, 5]
TRUTH = np.arange(ROWS) % 3
Rng = np.random.Generator


def numbers(values: Any) -> pd.DataFrame:
    return pd.DataFrame(values, dtype=float).add_prefix("x")


def correlated(rng: Rng, columns: int = 4) -> Any:
    return rng.normal(size=(ROWS, 1)) + 0.7 * rng.normal(size=(ROWS, columns))


def mixed(rng: Rng) -> pd.DataFrame:
    hidden = correlated(rng)
    table = numbers(np.c_[hidden[:, :2], np.clip(np.round(hidden[:, 2]), -2, 2)])
    return table.assign(flag=np.where(hidden[:, 3] > 0, "yes", "no"), colour=rng.choice(list("rgb"), ROWS))


def planted(rng: Rng, apart: float, noise: Any) -> pd.DataFrame:
    centres = apart * np.array([[0, 0], [1, 0], [0.5, 0.87]])
    return numbers(np.c_[centres[TRUTH] + rng.normal(size=(ROWS, 2)), noise])


KINDS: dict[str, Callable[[Rng], pd.DataFrame]] = {
    "none: uniform": lambda rng: numbers(rng.random((ROWS, 3))),
    "none: correlated": lambda rng: numbers(correlated(rng)),
    "none: skewed": lambda rng: numbers(np.exp(correlated(rng))),
    "none: mixed types": mixed,
    "three, 4 apart": lambda rng: planted(rng, 4, np.empty((ROWS, 0))),
    "three, 5 apart, 10 noise columns": lambda rng: planted(rng, 5, rng.normal(size=(ROWS, 10))),
    "three, 5 apart, 6 correlated columns": lambda rng: planted(rng, 5, correlated(rng, 6)),
}


def is_distinct(candidate: dict[str, Any]) -> bool:
    """The rule of `services/modeling/src/segments/choice.rs`."""
    null = np.array(candidate["by_chance"])
    return bool(candidate["separation"] > max(null.max(), null.mean() + max(0.04, 4 * null.std(ddof=1))))


def main(tables: int) -> None:
    for name, make in KINDS.items():
        distinct = recovered = 0
        for seed in range(tables):
            table = make(np.random.default_rng(seed))
            inputs = [{"name": c, "type": "float" if table[c].dtype.kind == "f" else "category"} for c in table]
            passed = list(filter(is_distinct, search(table, inputs, COUNTS, seed)["candidates"]))
            if passed:
                best = max(passed, key=lambda candidate: candidate["separation"] - np.mean(candidate["by_chance"]))
                distinct += 1
                recovered += adjusted_rand_score(TRUTH, best["labels"]) > 0.75
        print(f"{name}: distinct in {distinct} of {tables}, planted groups recovered in {recovered}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
