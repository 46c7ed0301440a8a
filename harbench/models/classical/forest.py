"""A random forest that trains on every core and still answers the same every time."""

from joblib import parallel_config
from sklearn.ensemble import RandomForestClassifier

from harbench.schema.arrays import Floats


class RepeatableForest(RandomForestClassifier):
    def predict_proba(self, X: Floats) -> Floats:
        # Threads would add the trees' votes in any order, and the rounding would then decide ties.
        with parallel_config(backend="sequential"):
            votes: Floats = super().predict_proba(X)
        return votes
