import numpy as np


class Centres:
    def __init__(self, features):
        self.features = features

    def fit(self, X, y):
        table = self.features.transform(X)
        self.centres = np.array([table[y == label].mean(axis=0) for label in np.unique(y)])

    def predict(self, X):
        return ((self.features.transform(X)[:, None] - self.centres) ** 2).sum(axis=2).argmin(axis=1)
