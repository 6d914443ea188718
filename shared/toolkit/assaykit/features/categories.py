"""Categories as codes, counts and means of the outcome."""

import numpy as np
import pandas as pd

from assaykit.problem import Array, magnitude

INNER_FOLDS = 5
MOST_CLASSES = 6


def signals(outcome: Array) -> Array:
    """What features are fitted to: a standardised column for a number, or for each of the commonest classes."""
    if outcome.dtype.kind == "f":
        columns = outcome[:, None] / magnitude(outcome)
    else:
        classes, counts = np.unique(outcome, return_counts=True)
        shown = classes[1:] if len(classes) == 2 else classes[np.argsort(-counts, kind="stable")[:MOST_CLASSES]]
        columns = (outcome[:, None] == shown).astype(float)
    spread = columns.std(axis=0)
    return np.asarray((columns - columns.mean(axis=0)) / np.where(spread > 0, spread, 1))


class Levels:
    """The repeated values of one column, commonest first. A gap is a value. Any other has the last code."""

    def __init__(self, column: pd.Series) -> None:
        codes, names = pd.factorize(_spelt(column), sort=True)
        counts = np.bincount(codes)
        order = np.argsort(-counts, kind="stable")[: (counts > 1).sum()]
        self.names, self.counts = list(names[order]), counts[order]
        self.distinct, self.repeated = len(counts), len(order)
        self.means: Array | None = None

    def codes(self, column: pd.Series) -> Array:
        codes, names = pd.factorize(_spelt(column))
        return np.asarray(pd.Index(self.names, dtype="str").get_indexer(names)[codes] % (self.repeated + 1))

    def frequency(self, codes: Array) -> Array:
        return np.asarray(np.log(np.append(self.counts, 1)[codes]))

    def learn_means(self, codes: Array, signal: Array, folds: Array) -> Array:
        """Returns each row's mean from the other folds, since one that held its own outcome would be trusted."""
        self.means, apart = self._shrunk_means(codes, signal), np.zeros_like(signal)
        for fold in np.unique(folds):
            inside = folds == fold
            apart[inside] = self._shrunk_means(codes[~inside], signal[~inside])[codes[inside]]
        return apart

    def _shrunk_means(self, codes: Array, signal: Array) -> Array:
        """A random-effects estimate for each code."""
        counts = np.bincount(codes, minlength=len(self.names) + 1)[:, None]
        sums = np.column_stack([np.bincount(codes, column, len(counts)) for column in signal.T])
        between = ((sums**2 / np.maximum(counts, 1)).sum(axis=0) - (counts > 0).sum()) / max(len(codes), 1)
        between = between.clip(0.01, 0.7)
        return np.asarray(sums / (counts + (1 - between) / between))


def _spelt(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("")
