"""The forest behind a causal hidden Markov filter. It differs from the forest only under stream."""

from harbench.baselines import forest
from harbench.models.contract import Task
from harbench.models.smoothing import Smoothed

version = 1


def build(task: Task) -> Smoothed:
    return Smoothed(forest.build(task))
