"""Each group's share or mean, with intervals that widen for rows that are not independent."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from assaykit.dependence import Dependence, likeness
from assaykit.problem import Array, magnitude

# A step between two ranges counts when it is this many standard errors, and this share of the whole gap.
CLEAR_STEP = 2.0
VISIBLE_STEP = 0.1
# A step this large spoils a shape even when it may be chance.
LARGE_STEP = 0.3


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

    def errors(self) -> Array:
        """Standard errors. A share gets one more row of each kind, so that none is ever certain (Agresti-Caffo)."""
        if self.deviations is not None:
            return np.asarray(self.deviations / np.sqrt(self.effective_rows))
        shares = (self.values * self.effective_rows + 1) / (self.effective_rows + 2)
        return np.asarray(np.sqrt(shares * (1 - shares) / (self.effective_rows + 2)))

    def shape(self, ranges: int) -> str | None:
        """How the values run across the first `ranges` groups: rises, falls, peaks, dips, or none of these."""
        values, errors = self.values[:ranges], self.errors()[:ranges]
        if ranges < 3 or np.ptp(values) < np.ptp(self.values) or not np.ptp(values):
            return None
        for sign, steady, turning in ((1, "rises", "peaks"), (-1, "falls", "dips")):
            above = sign * (values[:, None] - values) / np.ptp(values)
            clear = (above > CLEAR_STEP * np.hypot(errors[:, None], errors) / np.ptp(values)) & (above > VISIBLE_STEP)
            drops, top = clear | (above > LARGE_STEP), int((sign * values).argmax())
            if clear[-1, 0] and not np.triu(drops).any():
                return steady
            wavers = np.triu(drops)[: top + 1, : top + 1].any() or np.tril(drops)[top:, top:].any()
            if clear[top, 0] and clear[top, -1] and not wavers:
                return turning
        return None


def estimate(codes: Array, values: Array, dependence: Dependence) -> Estimates:
    """`values` is boolean for shares. Every group from zero to the largest code has rows."""
    scale = magnitude(values.astype(float))
    rows = np.bincount(codes)
    means = np.bincount(codes, weights=values / scale) / rows
    residuals = values / scale - means[codes]
    inflation = np.ones(len(rows))
    for units in dependence.units().values():
        numbered, cells = pd.factorize(units * len(rows) + codes)
        sizes = np.bincount(numbered)
        pairs = np.bincount(cells % len(rows), weights=sizes * (sizes - 1.0))
        alike = min(1.0, likeness(numbered, residuals[:, None])[0]) if residuals.any() else 1.0
        inflation = np.maximum(inflation, 1 + alike * pairs / rows)
    deviations = np.sqrt(np.bincount(codes, weights=residuals**2) / np.maximum(rows - 1, 1)) * scale
    return Estimates(rows, rows / inflation, means * scale, None if values.dtype == bool else deviations)
