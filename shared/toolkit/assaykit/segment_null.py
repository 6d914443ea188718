"""Tables like the user's, but with no groups; and which columns could hold groups at all."""

from itertools import combinations

import numpy as np
from scipy import stats
from scipy.optimize import isotonic_regression

from assaykit.segment_space import Axis, Codes, Floats, crosstab, place

# A number with no more values than this is a rating or a count, whose steps are not gaps between groups.
FEW_VALUES = 12
INTERVALS = 40
REFERENCE_ROWS = 6000
SCREEN_LEVEL = 0.01
# The least chi-squared per row, and the least share of rows out of place, that count as structure.
LEAST_DEPENDENCE = 0.02
LEAST_DIP = 0.03


class Null:
    """A Gaussian copula with the table's correlations and margins.

    Two peaks in one column are themselves groups, so with `one_peak` the valleys of each margin are filled.
    """

    def __init__(self, axes: list[Axis], values: Floats, rng: np.random.Generator, *, one_peak: bool) -> None:
        self.rng = rng
        self.gaps = np.isnan(values)
        leading = _leading_component(place(axes, values))
        self.orders = [_level_order(axis, values[:, at], leading) for at, axis in enumerate(axes)]
        ordered = values.copy()
        for at, order in enumerate(self.orders):
            if order is not None:
                ordered[:, at] = np.argsort(order)[values[:, at].astype(int)]
        self.margins = [np.sort(column[~np.isnan(column)]) for column in ordered.T]
        self.smooth = [
            _one_peak(margin, rng)[1] if one_peak and _is_continuous(margin) else None for margin in self.margins
        ]
        # Steps and skew weaken a correlation, so the hidden one is adjusted until the visible one matches.
        wanted = hidden = _correlations(ordered)
        for _ in range(4):
            self.root = _root(hidden)
            hidden = np.clip(hidden + wanted - _correlations(self._ordered(REFERENCE_ROWS)), -1, 1)
        self.root = _root(hidden)

    def draw(self, rows: int) -> Floats:
        values = self._ordered(rows)
        for at, order in enumerate(self.orders):
            if order is not None:
                values[:, at] = order[values[:, at].astype(int)]
        return values

    def _ordered(self, rows: int) -> Floats:
        shares = stats.norm.cdf(self.rng.standard_normal((rows, len(self.margins))) @ self.root.T)
        columns = [
            margin[np.minimum((share * len(margin)).astype(int), len(margin) - 1)]
            if smooth is None
            else np.interp(share, np.linspace(0, 1, len(smooth)), smooth)
            for share, margin, smooth in zip(shares.T, self.margins, self.smooth, strict=True)
        ]
        return np.where(self.gaps[self.rng.integers(len(self.gaps), size=rows)], np.nan, np.column_stack(columns))


def column_sets(axes: list[Axis], values: Floats, rng: np.random.Generator) -> list[list[int]]:
    """The sets of columns worth searching, widest first.

    A column with one peak that is unrelated to every other can only blur groups. So can columns that are merely
    correlated, which the second set leaves out too.
    """
    peaked = {at for at, column in enumerate(values.T) if _has_peaks(column[~np.isnan(column)], rng)}
    related, lumpy = set(peaked), set(peaked)
    reference = Null(axes, values, rng, one_peak=False).draw(REFERENCE_ROWS)
    bins = [_binned(axis, values[:, at], reference[:, at]) for at, axis in enumerate(axes)]
    pairs = list(combinations(range(len(axes)), 2))
    for one, other in pairs:
        seen, copula = (_both_known(bins[one][side], bins[other][side]) for side in (0, 1))
        if not seen.any() or not copula.any():
            continue
        if _departs(seen, np.outer(seen.sum(axis=1), seen.sum(axis=0)), len(pairs), noise=0):
            related |= {one, other}
            if _departs(seen, copula, len(pairs), noise=len(values) / REFERENCE_ROWS):
                lumpy |= {one, other}
    widest = sorted(related) or list(range(len(axes)))
    return [widest, sorted(lumpy)] if lumpy and lumpy != related else [widest]


def _both_known(ones: Codes, others: Codes) -> Floats:
    known = (ones >= 0) & (others >= 0)
    return crosstab(ones[known], others[known])


def _departs(seen: Floats, shape: Floats, tests: int, noise: float) -> bool:
    rows = seen.sum()
    expected = shape / shape.sum() * rows
    # The floor keeps a stray row in a nearly empty cell from deciding.
    statistic = ((seen - expected) ** 2 / np.maximum(expected, 2)).sum() / (1 + noise)
    freedom = max((np.count_nonzero(seen.sum(axis=0)) - 1) * (np.count_nonzero(seen.sum(axis=1)) - 1), 1)
    return bool(stats.chi2.sf(statistic, freedom) < SCREEN_LEVEL / tests and statistic / rows > LEAST_DEPENDENCE)


def _binned(axis: Axis, values: Floats, reference: Floats) -> list[Codes]:
    """Codes for the table and for the reference, with -1 for a gap."""
    if axis.levels:
        return [values.astype(int), reference.astype(int)]
    edges = np.unique(np.nanquantile(values, [0.2, 0.4, 0.6, 0.8]))
    return [np.where(np.isnan(column), -1, np.searchsorted(edges, column)) for column in (values, reference)]


def _is_continuous(values: Floats) -> bool:
    return len(np.unique(values)) > FEW_VALUES


def _has_peaks(values: Floats, rng: np.random.Generator) -> bool:
    if not _is_continuous(values):
        return False
    seen, smooth = _one_peak(values, rng)
    shares = np.linspace(0, 1, len(seen))
    dip = np.abs(np.interp(seen, smooth, shares) - shares).max()
    return bool(dip > max(LEAST_DIP, 1.3 / np.sqrt(len(values))))


def _one_peak(values: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Evenly spaced quantiles, and those of the likeliest density with one peak (Grenander's estimator)."""
    distinct, which = np.unique(values, return_inverse=True)
    steps = np.diff(distinct)
    widths = np.minimum(np.r_[steps[0], steps], np.r_[steps, steps[-1]])
    untied = values + widths[which] * rng.uniform(-0.5, 0.5, len(values))
    quantiles = np.quantile(untied, np.linspace(0, 1, INTERVALS + 1))
    spacings = np.maximum(np.diff(quantiles), 1e-12)
    fits = [
        np.r_[isotonic_regression(spacings[:peak], increasing=False).x, isotonic_regression(spacings[peak:]).x]
        for peak in range(1, INTERVALS)
    ]
    best = min(fits, key=lambda fit: float(np.log(fit).sum()))
    return quantiles, quantiles[0] + np.r_[0, np.cumsum(best)]


def _leading_component(points: Floats) -> Floats:
    centred = points - points.mean(axis=0)
    scores: Floats = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    return scores


def _level_order(axis: Axis, codes: Floats, leading: Floats) -> Codes | None:
    """A copula needs categories in some order. This one keeps most of their link with the other columns."""
    if not axis.levels:
        return None
    size, whole = len(axis.levels) + 1, codes.astype(int)
    means = np.bincount(whole, leading, size) / np.maximum(np.bincount(whole, minlength=size), 1)
    return np.argsort(means, kind="stable")


def _correlations(values: Floats) -> Floats:
    centred = np.nan_to_num(values - np.nanmean(values, axis=0))
    scaled = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
    products: Floats = scaled.T @ scaled
    np.fill_diagonal(products, 1)
    return products


def _root(correlations: Floats) -> Floats:
    """A square root of the nearest valid correlation matrix."""
    sizes, directions = np.linalg.eigh(correlations)
    root: Floats = directions * np.sqrt(np.maximum(sizes, 1e-6))
    unit: Floats = root / np.linalg.norm(root, axis=1, keepdims=True)
    return unit
