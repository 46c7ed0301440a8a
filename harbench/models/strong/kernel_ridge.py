"""Kernel ridge classification, in float32 and in place: a quarter of the memory of scikit-learn's."""

from typing import Self

import numpy as np
from scipy.linalg import blas
from scipy.special import softmax

from harbench.models.classical.ridge import solved
from harbench.schema.arrays import Floats, Ints

WIDTH = 0.25  # the Gaussian kernel's gamma, for features whose variances add up to 1
PENALTY = 0.1
SHARPNESS = 8  # turns regression scores into probabilities


def gaussian(products: Floats, rows: Floats, columns: Floats) -> Floats:
    """Overwrites inner products with the kernel, given the squared norms of both sides."""
    products *= 2 * WIDTH
    products -= WIDTH * rows[:, None]
    products -= WIDTH * columns
    np.exp(products, out=products)
    return products


def squared_norms(features: Floats) -> Floats:
    result: Floats = np.einsum("ij,ij->i", features, features)
    return result


class KernelRidge:
    def fit(self, features: Floats, y: Ints, weights: Floats) -> Self:
        self.features_, self.norms_ = features, squared_norms(features)
        kernel = gaussian(blas.ssyrk(1, features.T, trans=True), self.norms_, self.norms_)
        # The floor keeps the system well enough conditioned for float32 when windows repeat.
        kernel[np.diag_indices_from(kernel)] += np.maximum(PENALTY / weights, PENALTY / 10)
        self.duals_ = solved(kernel, np.eye(y.max() + 1)[y]).astype(np.float64)
        return self

    def predict_proba(self, features: Floats) -> Floats:
        kernel = gaussian(features @ self.features_.T, squared_norms(features), self.norms_)
        result: Floats = softmax(SHARPNESS * (kernel @ self.duals_), axis=1)
        return result
