"""Each group's share or mean, with intervals that widen for rows that are not independent."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from assaykit.dependence import Dependence, likeness
from assaykit.problem import Array, magnitude


@dataclass(frozen=True)
class Estimates:
    rows: Array
    effective_rows: Array
    values: Array
    deviations: Array | None
    """Standard deviations; None when the values are shares."""

    def intervals(self, comparisons: int = 1) -> tuple[Array, Array]:
        """Wilson's for shares and Student's for means; together they hold 95% over that many comparisons."""
        tail, rows = 0.025 / comparisons, self.effective_rows
        if self.deviations is not None:
            half = stats.t.isf(tail, np.maximum(rows - 1, 1)) * self.deviations / np.sqrt(rows)
            return self.values - half, self.values + half
        pull = stats.norm.isf(tail) ** 2 / rows
        centre = (self.values + pull / 2) / (1 + pull)
        half = np.sqrt(pull * self.values * (1 - self.values) + pull**2 / 4) / (1 + pull)
        return np.clip(centre - half, 0, self.values), np.clip(centre + half, self.values, 1)

    def describe(self, labels: list[str]) -> list[dict[str, Any]]:
        lower, upper = self.intervals()
        return [
            {
                "label": label,
                "rows": self.rows[group],
                "events": round(self.values[group] * self.rows[group]) if self.deviations is None else None,
                "value": self.values[group],
                "interval": [lower[group], upper[group]],
            }
            for group, label in enumerate(labels)
        ]

    def contrast(self) -> dict[str, Any]:
        """Highest less lowest. They were picked by looking, so the interval allows for every pair."""
        order, count = np.argsort(self.values, kind="stable"), len(self.values)
        low, high = order[0], order[-1]
        lower, upper = self.intervals(count * (count - 1) // 2)
        down, up = self.values - lower, upper - self.values
        effect = self.values[high] - self.values[low]
        interval = [effect - np.hypot(down[high], up[low]), effect + np.hypot(up[high], down[low])]
        return {"highest": high, "lowest": low, "effect": effect, "interval": interval}


def estimate(codes: Array, values: Array, dependence: Dependence) -> Estimates:
    """`values` is boolean for shares. Every group from zero to the largest code has rows."""
    scale = magnitude(values.astype(float))
    rows = np.bincount(codes)
    means = np.bincount(codes, weights=values / scale) / rows
    residuals = values / scale - means[codes]
    inflation = np.ones(len(rows))
    for units in dependence.units().values():
        cells, numbered, sizes = np.unique(units * len(rows) + codes, return_inverse=True, return_counts=True)
        pairs = np.bincount(cells % len(rows), weights=sizes * (sizes - 1.0))
        alike = min(1.0, likeness(numbered, residuals[:, None])[0]) if residuals.any() else 1.0
        inflation = np.maximum(inflation, 1 + alike * pairs / rows)
    deviations = np.sqrt(np.bincount(codes, weights=residuals**2) / np.maximum(rows - 1, 1)) * scale
    return Estimates(rows, rows / inflation, means * scale, None if values.dtype == bool else deviations)
