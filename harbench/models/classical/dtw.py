"""The nearest neighbour under dynamic time warping. Pruning saves time and never changes the answer."""

from typing import Self

import numpy as np
from joblib import Parallel, delayed
from numba import njit
from scipy.ndimage import maximum_filter1d, minimum_filter1d
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import gen_batches

from harbench.errors import ModelError
from harbench.schema.arrays import Floats, Ints

# Sums may be reordered, which lets them vectorise; infinity keeps its meaning.
compiled = njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz"})


@compiled
def warped_distance(a: Floats, b: Floats, band: int, limit: float) -> float:
    """The least sum of squares along a path between two (time, channels) series; inf once past `limit`."""
    length = len(a)
    row = np.full(length + 1, np.inf)
    row[0] = 0
    for i in range(length):
        first = max(0, i - band)
        diagonal, left, least = row[first], np.inf, np.inf
        row[first] = np.inf
        for j in range(first, min(length, i + band + 1)):
            cost = np.float32(0)
            for channel in range(a.shape[1]):
                cost += (a[i, channel] - b[j, channel]) ** 2
            above = row[j + 1]
            left = row[j + 1] = float(cost) + min(left, min(above, diagonal))
            diagonal, least = above, min(least, left)
        if least > limit:
            return np.inf
    return float(row[length])


@compiled
def keogh_bounds(upper: Floats, lower: Floats, flat: Floats) -> Floats:
    """How far each flattened series strays outside an envelope: a lower bound on its warped distance."""
    bounds = np.empty(len(flat), np.float32)
    for row in range(len(flat)):
        total = np.float32(0)
        for k in range(len(upper)):
            value = flat[row, k]
            total += (value - min(max(value, lower[k]), upper[k])) ** 2
        bounds[row] = total
    return bounds


@compiled
def search(query: Floats, series: Floats, band: int, bounds: Floats, order: Ints) -> int:
    best, nearest = np.inf, 0
    for row in order:
        if bounds[row] >= best:
            break
        distance = warped_distance(query, series[row], band, best)
        if distance < best:
            best, nearest = distance, row
    return nearest


class NearestWarped(ClassifierMixin, BaseEstimator):
    """All channels warp together, by at most `band` of the window, averaged down to at most `steps`."""

    def __init__(self, band: float = 0.1, steps: int = 50) -> None:
        self.band = band
        self.steps = steps

    def fit(self, X: Floats, y: Ints) -> Self:
        self.series_, self.labels_ = self._series(X), np.asarray(y)
        self.classes_, self.shape_ = np.unique(y), X.shape[1:]
        return self

    def predict(self, X: Floats) -> Ints:
        if X.shape[1:] != self.shape_:  # the compiled code checks no bounds
            raise ModelError(f"DTW was fitted on windows of shape {self.shape_}, not {X.shape[1:]}.")
        jobs = (delayed(self._nearest)(X[rows]) for rows in gen_batches(len(X), 64))
        labels: Ints = self.labels_[np.concatenate(Parallel(n_jobs=-1, prefer="threads")(jobs))]
        return labels

    def _series(self, X: Floats) -> Floats:
        length = X.shape[2]
        starts = np.unique(np.arange(self.steps) * length // self.steps)
        means = np.add.reduceat(X, starts, axis=2) / np.diff(starts, append=length).astype(np.float32)
        return np.ascontiguousarray(means.transpose(0, 2, 1), np.float32)

    def _nearest(self, X: Floats) -> list[int]:
        band = round(self.band * self.series_.shape[1])
        flat, nearest = self.series_.reshape(len(self.series_), -1), []
        for query in self._series(X):
            upper = maximum_filter1d(query, 2 * band + 1, axis=0, mode="nearest")
            lower = minimum_filter1d(query, 2 * band + 1, axis=0, mode="nearest")
            bounds = keogh_bounds(upper.ravel(), lower.ravel(), flat)
            nearest.append(search(query, self.series_, band, bounds, np.argsort(bounds)))
        return nearest
