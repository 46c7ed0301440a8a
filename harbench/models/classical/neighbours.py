"""k nearest neighbours, with ties that fall the same way in any batch.

A home has many equal windows with different labels. scikit-learn's choice among them depends on the
batch, which would mark the model as transductive.
"""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import gen_batches

from harbench.schema.arrays import Floats, Ints

BLOCK_DISTANCES = 2**22


def on_grid(standardised: Floats) -> Floats:
    """Small whole numbers, whose products add up exactly in any order."""
    return np.rint(np.clip(standardised, -1024, 1024).astype(np.float64) * 128)


class Neighbours(ClassifierMixin, BaseEstimator):
    """Takes standardised features. The `k` nearest vote with the inverse of their Euclidean distance."""

    def __init__(self, k: int = 5) -> None:
        self.k = k

    def fit(self, X: Floats, y: Ints) -> Self:
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)
        self.points_ = on_grid(X)
        self.squares_ = np.einsum("ij,ij->i", self.points_, self.points_)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        k = min(self.k, len(self.points_))
        votes = np.zeros((len(X), len(self.classes_)))
        for rows in gen_batches(len(X), max(1, BLOCK_DISTANCES // len(self.points_))):
            queries = on_grid(X[rows])
            partial = (-2 * queries) @ self.points_.T + self.squares_
            nearest = np.argpartition(partial, k - 1)[:, :k]
            squares = np.take_along_axis(partial, nearest, 1) + (queries * queries).sum(1, keepdims=True)
            voters = np.arange(len(queries))[:, None], self.labels_[nearest]
            np.add.at(votes[rows], voters, 1 / np.sqrt(squares + 1))
        shares: Floats = votes / votes.sum(1, keepdims=True)
        return shares

    def predict(self, X: Floats) -> Ints:
        labels: Ints = self.classes_[self.predict_proba(X).argmax(1)]
        return labels
