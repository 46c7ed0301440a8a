import numpy as np


class Shifted:
    """The nearest class mean of each channel's spread, plus what `shift()` reads from a file."""

    def __init__(self, shift):
        self.shift = shift

    def fit(self, X, y):
        self.centres = np.array([X[y == label].std(axis=2).mean(axis=0) for label in np.unique(y)])

    def predict(self, X):
        nearest = ((X.std(axis=2)[:, None] - self.centres) ** 2).sum(axis=2).argmin(axis=1)
        return (nearest + self.shift()) % len(self.centres)
