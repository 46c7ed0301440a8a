"""A limit on training windows, for models whose cost grows with the square of the data."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from harbench.schema.arrays import Floats, Ints


def thinned_rows(y: Ints, most: int, seed: int) -> Ints:
    """At most `most` random rows, in order. The commonest classes give way first."""
    shuffled = np.random.default_rng(seed).permutation(len(y))
    turn = np.empty(len(y), np.int64)
    for label in np.unique(y):
        rows = shuffled[y[shuffled] == label]
        turn[rows] = np.arange(len(rows))
    return np.sort(np.argsort(turn, kind="stable")[:most])


class Thinned(ClassifierMixin, BaseEstimator):
    """Fits `estimator` on at most `most` windows."""

    def __init__(self, estimator: Any, most: int, seed: int = 0) -> None:
        self.estimator = estimator
        self.most = most
        self.seed = seed

    def fit(self, X: Floats, y: Ints) -> Self:
        rows = thinned_rows(y, self.most, self.seed)
        self.estimator_ = clone(self.estimator).fit(X[rows], y[rows])
        self.classes_ = np.unique(y[rows])
        return self

    def predict(self, X: Floats) -> Ints:
        labels: Ints = self.estimator_.predict(X)
        return labels
