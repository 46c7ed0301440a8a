"""Always the commonest training class: the floor for every other score.

This is the ZeroR rule. The first class wins a tie.
"""

from typing import Self

import numpy as np

from harbench.models.block_reading import reads_in_blocks
from harbench.models.contract import Estimator, Task
from harbench.schema.arrays import Floats, Ints

version = 1


class Majority:
    """scikit-learn has the same, and takes longer to import than this whole evaluation."""

    @reads_in_blocks
    def fit(self, X: Floats, y: Ints) -> Self:
        self.classes_, counts = np.unique(y, return_counts=True)
        self.shares_ = counts / counts.sum()
        return self

    def predict(self, X: Floats) -> Ints:
        return np.full(len(X), self.classes_[self.shares_.argmax()])

    def predict_proba(self, X: Floats) -> Floats:
        return np.tile(self.shares_, (len(X), 1))


def build(task: Task) -> Estimator:
    return Majority()
