"""One number, made fit for a learner that cannot take gaps, wild values or skew."""

import numpy as np

from assaykit.problem import Array, magnitude

# A number with this few values, such as an hour or a rating, also gets an effect for each.
FEW_VALUES = 24
KNOTS = (0.05, 0.15, 0.3, 0.45, 0.6, 0.75, 0.87, 0.95)
# A value is wild this many times the central range beyond that range.
WILD = 3


def skew(values: Array) -> float:
    centred = values / magnitude(values)
    centred = centred - centred.mean()
    return float(((centred / (centred.std() or 1.0)) ** 3).mean())


class Scale:
    def __init__(self, values: Array) -> None:
        present = values[~np.isnan(values)]
        self.has_gaps = 0 < len(present) < len(values)
        present = np.sort(present) if len(present) else np.zeros(1)
        low, self.middle, high, *knots = present[(np.array([0.01, 0.5, 0.99, *KNOTS]) * len(present)).astype(int)]
        reach = WILD * (high - low) or np.ptp(present)
        self.seen = max(low - reach, present[0]), min(high + reach, present[-1])
        room = (self.seen[1] - self.seen[0]) / 5
        self.bounds = self.seen[0] - room, self.seen[1] + room
        present = present.clip(*self.seen)
        self.centre, self.spread = present.mean(), present.std() or 1.0
        distinct = np.unique(present)
        self.knots = np.intersect1d(knots, distinct[1:-1])
        self.values = distinct if 3 < len(distinct) <= FEW_VALUES else np.zeros(0)
        self.is_flag = len(distinct) <= 2
        self.is_skewed = len(distinct) > 5 and skew(present) > 1
        if self.is_skewed:
            above = present[present > present[0]] - present[0]
            self.knee = np.median(above) / 2
            logs = np.log1p((present - present[0]) / self.knee)
            self.log_centre, self.log_spread = logs.mean(), logs.std() or 1.0

    def line(self, values: Array) -> Array:
        """Standardised. A flag keeps its step of one, so that a rare flag does not become a huge number."""
        spread = (self.seen[1] - self.seen[0] or 1.0) if self.is_flag else self.spread
        return np.asarray((self._filled(values, self.bounds) - self.centre) / spread)

    def even(self, values: Array) -> Array:
        """As `line`, after a logarithm if the number has a long upper tail."""
        if not self.is_skewed:
            return self.line(values).clip(-6, 6)
        above = self._filled(values, (self.seen[0], self.bounds[1])) - self.seen[0]
        return np.asarray((np.log1p(above / self.knee) - self.log_centre) / self.log_spread).clip(-6, 6)

    def bends(self, values: Array) -> Array:
        """Each points away from the middle, so a penalty shrinks the curve towards a straight line."""
        distances = (self._filled(values, self.seen)[:, None] - self.knots) / self.spread
        return np.asarray(np.maximum(distances * np.where(self.knots < self.middle, -1, 1), 0))

    def steps(self, values: Array) -> Array:
        return np.asarray(values[:, None] == self.values)

    def _filled(self, values: Array, bounds: tuple[float, float]) -> Array:
        return np.asarray(np.where(np.isnan(values), self.middle, values).clip(*bounds))
