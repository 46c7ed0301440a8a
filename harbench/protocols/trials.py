"""What a protocol hands to the runner: trials, whose tests fill cells. Each cell becomes one record."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from harbench.errors import Failure, HarbenchError
from harbench.hub.stored import StoredDataset
from harbench.schema import PersonTask, TaskSpec
from harbench.schema.arrays import Floats, Ints, Names
from harbench.tasks.windows import Windows

SAME_PEOPLE = "The same subjects are on both sides of the split, in different recordings."


@dataclass(frozen=True, eq=False)
class View:
    """A dataset under one task."""

    dataset: StoredDataset
    task: TaskSpec

    @property
    def label(self) -> str:
        return f"{self.dataset.id}:{self.task.name}"

    @property
    def identifies(self) -> bool:
        """Whether the classes are the subjects themselves, who must then be on both sides of a split."""
        return isinstance(self.task, PersonTask) and self.task.predicts == "identity"

    @property
    def grouped_by(self) -> str:
        return "recording" if self.identifies else self.dataset.description.grouped_by


@dataclass(frozen=True, eq=False)
class Rows:
    """Some of a dataset's windows, in their order. Nothing is copied until the trial runs."""

    dataset: str
    windows: Windows
    index: Ints

    @staticmethod
    def all(dataset: str, windows: Windows) -> "Rows":
        return Rows(dataset, windows, np.arange(len(windows)))

    def take(self, rows: Any) -> "Rows":
        return Rows(self.dataset, self.windows, self.index[rows])

    def __len__(self) -> int:
        return len(self.index)

    @property
    def y(self) -> Ints:
        return self.windows.y[self.index]

    @property
    def groups(self) -> Names:
        return self.windows.groups[self.index]


@dataclass(frozen=True, eq=False)
class Cell:
    """One score. A group is in at most one of its tests."""

    train: tuple[View, ...]
    test: View
    variant: str = ""  # tells apart the cells of one protocol, task and pair of datasets, such as "10%"
    waives: tuple[str, ...] = ()  # beyond what its protocol always waives
    unranked: str | None = None  # why this cell can never reach a board

    def __post_init__(self) -> None:
        if self.test.identifies:
            object.__setattr__(self, "waives", (*self.waives, SAME_PEOPLE))


@dataclass(frozen=True, eq=False)
class Test:
    __test__ = False  # not one of pytest's

    cell: Cell
    rows: Rows
    fold: int = 0
    adapt: Rows | None = None  # given to `adapt` on a fresh copy of the fitted model
    # Changes the test windows before the model sees them. Its second argument is the training mean.
    alter: Callable[[Floats, Floats], Floats] | None = None
    # Replaces `model.predict(X)` in the worker, so it must pickle. It may raise NotApplicable.
    ask: Callable[[Any, Floats], Any] | None = None
    in_order: bool = False  # a model with `predict_sequence` gets each recording in time order


@dataclass(frozen=True, eq=False)
class Trial:
    """One fit."""

    train: Rows
    tests: tuple[Test, ...]
    unlabelled: Rows | None = None


@dataclass(frozen=True, eq=False)
class Study:
    """Trials that stand or fall together: they fill their cells completely, or give no score."""

    label: str
    trials: tuple[Trial, ...]


def attempt(label: str, build: Callable[..., list[Trial]], *arguments: Any) -> Study | Failure:
    """A study that cannot be set up must not stop the others."""
    try:
        return Study(label, tuple(build(*arguments)))
    except HarbenchError as error:
        return Failure(label, str(error))
