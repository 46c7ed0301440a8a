"""MiniRocket: how often each of many fixed convolutions exceeds a bias taken from the training data."""

from itertools import combinations
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from numba import njit
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import gen_batches

from harbench.errors import ModelError
from harbench.schema.arrays import Floats, Ints

TAPS = 9
KERNELS = np.array(
    [[2 if tap in high else -1 for tap in range(TAPS)] for high in combinations(range(TAPS), 3)], np.float32
)
MOST_DILATIONS = 32
MOST_CHANNELS = 9
GOLDEN = (3 - 5**0.5) / 2  # its multiples spread evenly over [0, 1)

# Columns of the plan, which has one row a convolution. The last ones list its channels, padded with -1.
KERNEL, DILATION, TRIM, BIASES, CHANNELS = range(5)


def dilations(length: int, per_kernel: int) -> list[tuple[int, int]]:
    """Each dilation, spaced exponentially up to the window's length, and its number of biases."""
    widest = max(1, (length - 1) / (TAPS - 1))
    spaced = np.geomspace(1, widest, min(per_kernel, MOST_DILATIONS)).astype(int)
    values, counts = np.unique(spaced, return_counts=True)
    counts = counts * per_kernel // len(spaced)
    counts[: per_kernel - counts.sum()] += 1
    return list(zip(values.tolist(), counts.tolist(), strict=True))


def padded(X: Floats, margin: int) -> Floats:
    return np.pad(np.ascontiguousarray(X, np.float32), ((0, 0), (0, 0), (margin, margin)))


@njit(cache=True, nogil=True, inline="always")
def convolve(X: Floats, window: int, step: Ints, out: Floats) -> None:
    """One row of the plan on one padded window. Unsigned indexes spare the checks that stop vectorising."""
    gap = np.uint64(step[DILATION])
    first = np.uint64((X.shape[2] - len(out)) // 2 - TAPS // 2 * step[DILATION])
    weights = KERNELS[step[KERNEL]]
    out[:] = 0
    for channel in step[CHANNELS:]:
        if channel < 0:
            break
        for t in range(len(out)):
            total = np.float32(0)
            for tap in range(TAPS):
                total += weights[tap] * X[window, channel, first + np.uint64(t) + np.uint64(tap) * gap]
            out[t] += total


@njit(cache=True, nogil=True)
def positive_shares(X: Floats, length: int, plan: Ints, biases: Floats, features: Floats) -> None:
    out = np.empty(length, np.float32)
    for window in range(len(X)):
        column = 0
        for step in plan:
            convolve(X, window, step, out)
            kept = out[step[TRIM] : length - step[TRIM]]
            for _ in range(step[BIASES]):
                bias, count = biases[column], np.int32(0)
                for t in range(len(kept)):
                    count = np.int32(count + (kept[t] > bias))
                features[window, column] = count / len(kept)
                column += 1


class MiniRocket(TransformerMixin, BaseEstimator):
    """Windows to `features` shares, rounded down to a multiple of the 84 kernels."""

    def __init__(self, features: int = 10_000, seed: int = 0) -> None:
        self.features = features
        self.seed = seed

    def fit(self, X: Floats, y: Any = None) -> Self:
        rng = np.random.default_rng(self.seed)
        n, channels, length = X.shape
        spacing = dilations(length, max(1, self.features // len(KERNELS)))
        self.margin_ = TAPS // 2 * spacing[-1][0]
        plan, out = [], np.empty(length, np.float32)
        biases: list[float] = []
        for index, (dilation, count) in enumerate(spacing):
            for kernel in range(len(KERNELS)):
                # Every other convolution leaves out the steps that see the padding.
                trim = TAPS // 2 * dilation if (index + kernel) % 2 and length >= TAPS else 0
                used = int((min(channels, MOST_CHANNELS) + 1) ** rng.uniform())
                chosen = [*rng.choice(channels, used, replace=False), *[-1] * (MOST_CHANNELS - used)]
                plan.append(np.array([kernel, dilation, trim, count, *chosen], np.int64))
                convolve(padded(X[rng.integers(n, size=1)], self.margin_), 0, plan[-1], out)
                biases.extend(np.quantile(out, (len(biases) + 1 + np.arange(count)) * GOLDEN % 1))
        self.plan_, self.biases_ = np.array(plan), np.array(biases, np.float32)
        self.shape_ = (channels, length)
        return self

    def transform(self, X: Floats) -> Floats:
        if X.shape[1:] != self.shape_:  # the compiled code checks no bounds
            raise ModelError(f"MiniRocket was fitted on windows of shape {self.shape_}, not {X.shape[1:]}.")
        features = np.empty((len(X), len(self.biases_)), np.float32)
        Parallel(n_jobs=-1, require="sharedmem")(
            delayed(positive_shares)(
                padded(X[rows], self.margin_), X.shape[2], self.plan_, self.biases_, features[rows]
            )
            for rows in gen_batches(len(X), 64)
        )
        return features
