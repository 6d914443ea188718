"""Free text as TF-IDF, reduced to a few columns."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import lsqr
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from assaykit.problem import Array

LONGEST_CELL = 1000
MOST_CELLS = 5000
MOST_TERMS = 8000
COMMON_TERMS = 30
TOPICS = 12
# Cells with fewer words, such as names, codes and scripts without spaces, are cut into runs of characters.
FEWEST_WORDS = 3
# Personal values are numbered as they appear, so the digits of `[name 12]` would tell a model the order of the file.
TOKEN_NUMBER = r"(\[[a-z][a-z -]*) \d+\]"


class Terms:
    def fit(self, column: pd.Series) -> Any:
        """Returns the column's `matrix`, or None if no term is in two different cells."""
        codes, distinct = pd.factorize(_cells(column))
        cells = pd.Series(distinct[:: -(-len(distinct) // MOST_CELLS)])
        self.by_word = bool(cells[cells != ""].str.count(r"\s+").add(1).mean() >= FEWEST_WORDS)
        self.slopes: Array | None = None
        counter = self._counter(min_df=2, max_features=MOST_TERMS)
        try:
            found = counter.fit_transform(cells)
        except ValueError:
            return None
        self.terms = counter.get_feature_names_out().tolist()
        counts = np.asarray(found.sum(axis=0)).ravel()
        self.rarity = 1 + np.log(len(cells) / counts)
        self.common = np.argsort(-counts, kind="stable")[:COMMON_TERMS]
        weighted = self._weighted(found)
        topics = randomized_svd(weighted, min(TOPICS, *found.shape), n_iter=2, random_state=0)[2]
        self.topics = topics.T.astype(np.float32)
        return weighted[codes] if len(cells) == len(distinct) else self.matrix(column)

    def matrix(self, column: pd.Series) -> Any:
        codes, cells = pd.factorize(_cells(column))
        return self._weighted(self._counter(vocabulary=self.terms).transform(cells))[codes]

    def summary(self, matrix: Any) -> Array:
        return np.column_stack([3 * (matrix @ self.topics), matrix[:, self.common].toarray() > 0])

    def learn_slopes(self, matrix: Any, signal: Array, folds: Array) -> Array:
        """A ridge regression on every term. Returns each row's score from the other folds."""

        def ridge(rows: Array | slice) -> Array:
            known = matrix[rows]
            return np.column_stack([lsqr(known, column[rows], damp=1.5, iter_lim=8)[0] for column in signal.T])

        self.slopes, apart = ridge(slice(None)), np.zeros_like(signal)
        for fold in np.unique(folds):
            apart[folds == fold] = matrix[folds == fold] @ ridge(folds != fold)
        return apart

    def _counter(self, **settings: Any) -> Any:
        analyzer, lengths = ("word", (1, 2)) if self.by_word else ("char_wb", (2, 3))
        return CountVectorizer(analyzer=analyzer, ngram_range=lengths, binary=True, **settings)

    def _weighted(self, found: Any) -> Any:
        return normalize(found @ sparse.diags(self.rarity)).tocsr()


def _cells(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").str.slice(0, LONGEST_CELL).str.replace(TOKEN_NUMBER, r"\1]", regex=True)
