"""The default hand-made features as an embedding, which pretraining must beat under probe."""

from harbench.models.contract import Task
from harbench.models.features import Features

version = 1


class HandMade:
    def __init__(self, task: Task) -> None:
        self.embed = Features(task).transform


def build(task: Task) -> HandMade:
    return HandMade(task)
