"""One p-value for "the target does not differ between these groups". See docs/methods/findings.md."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from assaykit.dependence import Dependence, likeness, sums_by
from assaykit.groups import Groups
from assaykit.problem import Array

MOST_CLASSES = 10
SMALLEST_CLASS = 20
# Expected counts below which the tail of the chi-square distribution, or of the trend's, is not to be trusted.
SMALL_CELL = 10
SMALL_TREND_CELL = 3
VETO_ROWS = 200_000


@dataclass(frozen=True)
class Significance:
    method: str
    p_value: float
    p_if_independent: float


@dataclass(frozen=True)
class Response:
    """The target as the tests see it."""

    scores: Array
    """One column of ranks, or an indicator for each class (one in all for two classes)."""
    classes: Array
    """For a numeric target, whether it differs from its commonest value: that decides if cells are small."""
    numeric: bool

    def take(self, rows: Array) -> "Response":
        return Response(self.scores[rows], self.classes[rows], self.numeric)


def response_of(outcome: Array, numeric: bool) -> Response:
    _, codes, sizes = np.unique(outcome, return_inverse=True, return_counts=True)
    if numeric:
        return Response(stats.rankdata(outcome)[:, None], (codes != sizes.argmax()).astype(int), True)
    kept = int(np.clip((sizes >= SMALLEST_CLASS).sum(), 2, MOST_CLASSES))
    pooled = np.minimum(np.argsort(np.argsort(-sizes, kind="stable")), kept - 1)[codes]
    return Response(np.eye(kept)[pooled][:, 1 if kept == 2 else 0 :], pooled, False)


def significance(groups: Groups, response: Response, dependence: Dependence) -> Significance:
    """The largest p-value of the tests that apply, so that each kind of dependence has a veto."""
    rows = np.flatnonzero(groups.codes >= 0)
    method, independent = _independent(groups.codes[rows], groups.ranges, response.take(rows))
    p_value = independent
    if dependence.copies is not None:
        rows = rows[np.unique(dependence.copies[rows], return_index=True)[1]]
        method, once = _independent(groups.codes[rows], groups.ranges, response.take(rows))
        method += ", copies counted once"
        p_value = independent = max(independent, once)
    if dependence.entities is None and dependence.periods is None:
        return Significance(method, p_value, independent)

    # These tests can only raise the p-value, so a sample costs power and never validity.
    if len(rows) > VETO_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(rows, VETO_ROWS, replace=False))
    contrasts, scores = _contrasts(groups.codes[rows], groups.ranges), _centre(response.scores[rows])
    allowance, veto = dependent_test(contrasts, scores, dependence.take(rows))
    return Significance(method + allowance, max(p_value, veto), independent)


def dependent_test(contrasts: Array, scores: Array, dependence: Dependence) -> tuple[str, float]:
    """Whether any centred contrast goes with any centred score, across entities and within periods. Zero if neither."""
    method, each = "", np.zeros((contrasts.shape[1], scores.shape[1]))
    if dependence.entities is not None:
        method += ", clustered by entity"
        each = np.maximum(each, _across_entities(contrasts, scores, _renumber(dependence.entities)))
    if dependence.periods is not None and dependence.moments is not None:
        method += ", within periods"
        each = np.maximum(each, _within_periods(contrasts, scores, _renumber(dependence.periods), dependence.moments))
    return method, _bonferroni(each)


def joint_significance(first: Groups, second: Groups, response: Response, dependence: Dependence) -> Significance:
    """Each column must matter within some group of the other, so that neither passes on the other's merit."""
    directions = []
    for tested, fixed in ((first, second), (second, first)):
        strata = [tested.among(fixed.codes == code) for code in range(len(fixed.labels))]
        tests = [significance(groups, response, dependence) for groups in strata if len(groups.labels) > 1]
        if not tests:
            return Significance("no variation to test", 1.0, 1.0)
        directions.append(
            Significance(
                f"{min(tests, key=lambda test: test.p_value).method}, each column within the other's groups",
                _bonferroni(np.array([test.p_value for test in tests])),
                _bonferroni(np.array([test.p_if_independent for test in tests])),
            )
        )
    weaker = max(directions, key=lambda test: test.p_value)
    return Significance(weaker.method, weaker.p_value, max(test.p_if_independent for test in directions))


def _independent(codes: Array, ranges: int, response: Response) -> tuple[str, float]:
    width = response.classes.max() + 1
    table = np.bincount(codes * width + response.classes, minlength=(codes.max() + 1) * width).reshape(-1, width)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return "no variation to test", 1.0
    expected = stats.contingency.expected_freq(table)
    if response.numeric:
        # Ranks are well behaved unless nearly all the rows share one value.
        sparse = table[:, 0].sum() > table[:, 1].sum()
        fewest = expected[:, 1] if sparse else np.full(len(table), np.inf)
    else:
        fewest = expected.min(axis=1)

    if fewest.min() < SMALL_CELL:
        method, p_value = "Fisher's exact test of each cell", _exact_cells(table)
    elif response.numeric:
        method, p_value = "Kruskal-Wallis", _kruskal(_renumber(codes), response.scores[:, 0])
    else:
        statistic = ((table - expected) ** 2 / expected).sum()
        method, p_value = "chi-square", stats.chi2.sf(statistic, (table.shape[0] - 1) * (table.shape[1] - 1))
    if ranges >= 3 and fewest[:ranges].min() >= SMALL_TREND_CELL:
        ordered = codes < ranges
        correlation = _correlations(_centre(codes[ordered, None]), _centre(response.scores[ordered]))
        trend = _bonferroni(stats.chi2.sf((ordered.sum() - 1) * correlation**2, 1))
        return f"{method} and trend", _bonferroni(np.array([p_value, trend]))
    return method, float(p_value)


def _kruskal(codes: Array, ranks: Array) -> float:
    centred, sizes = ranks - ranks.mean(), np.bincount(codes)
    between = (np.bincount(codes, weights=centred) ** 2 / sizes).sum()
    return float(stats.chi2.sf((len(ranks) - 1) * between / (centred**2).sum(), len(sizes) - 1))


def _exact_cells(table: Array) -> float:
    """Each group against the rest, for each class against the rest. Of two, one says it all."""
    groups, classes = (slice(1 if size == 2 else size) for size in table.shape)
    margins = table.sum(), table.sum(axis=0)[None, classes], table.sum(axis=1)[groups, None]
    cells = table[groups, classes]
    return _bonferroni(2 * np.minimum(stats.hypergeom.cdf(cells, *margins), stats.hypergeom.sf(cells - 1, *margins)))


def _contrasts(codes: Array, ranges: int) -> Array:
    """Each group against the rest, and the trend across ranges."""
    present = np.unique(codes)
    columns = [codes == code for code in (present[:1] if len(present) == 2 else present)]
    if ranges >= 3:
        columns.append(np.where(codes < ranges, codes, (ranges - 1) / 2))
    return _centre(np.column_stack(columns))


def _across_entities(contrasts: Array, scores: Array, entities: Array) -> Array:
    """A cluster-robust test fails on a small group with no events, and a design effect on unequal slopes: use both."""
    rows, sizes = len(entities), np.bincount(entities).astype(float)
    pairs = (sizes * (sizes - 1)).sum()
    effect = 1 + pairs / rows * np.outer(likeness(entities, contrasts), likeness(entities, scores))
    freedom, correlation = np.maximum(rows / effect - 2, 1e-3), _correlations(contrasts, scores)
    by_design = 2 * stats.t.sf(np.abs(correlation) * np.sqrt(freedom / np.maximum(1 - correlation**2, 1e-12)), freedom)
    return np.asarray(np.maximum(by_design, _consistency(contrasts, scores, entities, correlation)))


def _within_periods(contrasts: Array, scores: Array, periods: Array, moments: Array) -> Array:
    """With each period's level and slope removed, unrelated series agree in a period only by chance."""

    def level(values: Array) -> Array:
        return np.asarray(values - (sums_by(periods, values) / np.bincount(periods)[:, None])[periods])

    clock = level(moments[:, None].astype(float))

    def detrend(values: Array) -> Array:
        slopes = sums_by(periods, clock * values) / np.maximum(sums_by(periods, clock**2), 1e-12)
        rest = level(values) - slopes[periods] * clock
        # Each period gets the same say, except one that holds only arithmetic dust.
        lengths = np.sqrt(sums_by(periods, rest**2))[periods]
        return np.asarray(np.divide(rest, lengths, out=np.zeros_like(rest), where=lengths > 1e-6))

    return _consistency(detrend(contrasts), detrend(scores), periods, _correlations(contrasts, scores))


def _consistency(contrasts: Array, scores: Array, units: Array, overall: Array) -> Array:
    """A t-test of the units' covariances. One that points against the overall association confirms nothing."""
    count = units.max() + 1
    if count < 2:
        return np.ones_like(overall)
    totals = np.stack([sums_by(units, contrasts * score[:, None]) for score in scores.T], axis=2)
    mean, error = totals.mean(axis=0), totals.std(axis=0, ddof=1) / np.sqrt(count)
    p_values = 2 * stats.t.sf(np.abs(mean) / np.maximum(error, 1e-12), count - 1)
    return np.where(mean * overall > 0, p_values, 1.0)


def _correlations(left: Array, right: Array) -> Array:
    scale = np.outer(np.linalg.norm(left, axis=0), np.linalg.norm(right, axis=0))
    return np.asarray(np.divide(left.T @ right, scale, out=np.zeros_like(scale), where=scale > 0))


def _bonferroni(p_values: Array) -> float:
    return min(1.0, float(p_values.min()) * p_values.size)


def _centre(values: Array) -> Array:
    return np.asarray(values - values.mean(axis=0))


def _renumber(codes: Array) -> Array:
    return np.asarray((np.cumsum(np.bincount(codes) > 0) - 1)[codes])
