"""A ridge classifier on very many features, in memory that does not grow with the number of windows."""

from typing import Any, Self

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import gen_batches

from harbench.schema.arrays import Floats, Ints

BLOCK = 512
MOST_HELD = 6000  # up to here, the features and their n x n products take less memory than p x p
LEAST_VARIANCE = 1e-6


def solved(upper: Floats, right: Floats) -> Floats:
    factor = cho_factor(upper, overwrite_a=True, check_finite=False)
    solution: Floats = cho_solve(factor, right.astype(np.float32), check_finite=False)
    return solution


class StreamedRidge(ClassifierMixin, BaseEstimator):
    """Ridge regression from the standardised output of `transformer` to one-hot classes.

    `penalty` is per window. That bounds the system's condition number, so float32 is enough.
    """

    def __init__(self, transformer: Any, penalty: float = 0.1) -> None:
        self.transformer = transformer
        self.penalty = penalty

    def fit(self, X: Floats, y: Ints) -> Self:
        self.transformer_ = clone(self.transformer).fit(X)
        self.classes_ = np.unique(y)
        targets = (np.asarray(y)[:, None] == self.classes_).astype(np.float32)
        shares = targets.mean(0)
        solve = self._solve_held if len(X) <= MOST_HELD else self._solve_streamed
        self.weights_, mean = solve(X, targets - shares)
        self.intercept_ = shares - mean @ self.weights_
        return self

    def _solve_held(self, X: Floats, targets: Floats) -> tuple[Floats, Floats]:
        features = self.transformer_.transform(X)
        mean = features.mean(0, dtype=np.float64).astype(np.float32)
        features -= mean
        scale = np.sqrt(np.einsum("ij,ij->j", features, features) / len(X) + LEAST_VARIANCE)
        features /= scale
        products = blas.ssyrk(1, features.T, trans=True)
        products[np.diag_indices_from(products)] += self.penalty * len(X)
        return features.T @ solved(products, targets) / scale[:, None], mean

    def _solve_streamed(self, X: Floats, targets: Floats) -> tuple[Floats, Floats]:
        n, count = len(X), -(-len(X) // BLOCK)
        origin = self.transformer_.transform(X[::count]).mean(0)  # near the mean, so that little cancels
        width = len(origin)
        products = np.zeros((width, width), np.float32, order="F")
        offset, right = np.zeros(width), np.zeros((width, targets.shape[1]))
        for rows in gen_batches(n, BLOCK):
            features = self.transformer_.transform(X[rows]) - origin
            products = blas.ssyrk(1, features.T, beta=1, c=products, overwrite_c=True)
            offset += features.sum(0) / n
            right += features.T @ targets[rows]
        products = blas.ssyr(-n, offset, a=products, overwrite_a=True)
        # A penalty in proportion to each feature's variance is the same as standardising it.
        variance = products.diagonal() / n + LEAST_VARIANCE
        products[np.diag_indices(width)] += self.penalty * n * variance
        return solved(products, right), origin + offset

    def scores(self, X: Floats) -> Floats:
        parts = [self.transformer_.transform(X[rows]) @ self.weights_ for rows in gen_batches(len(X), BLOCK)]
        result: Floats = np.concatenate(parts) + self.intercept_
        return result

    def predict(self, X: Floats) -> Ints:
        labels: Ints = self.classes_[self.scores(X).argmax(1)]
        return labels
