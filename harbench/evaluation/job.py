"""What goes to a worker and what comes back. A job holds no test label and no test group."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from msgspec import Struct

from harbench.errors import HarbenchError
from harbench.evaluation.machine import Share
from harbench.hub import temporary
from harbench.hub.provenance import Provenance
from harbench.models.code import ModelCode
from harbench.models.contract import History, Task
from harbench.models.declared import Declared
from harbench.results.record import Hardware
from harbench.schema.arrays import Floats, Ints, Names
from harbench.tasks.lazy import LazyWindows


@dataclass(frozen=True)
class TrainingSet:
    task: Task
    X: LazyWindows
    y: Ints
    groups: Names
    unlabelled: LazyWindows | None = None
    placements: Names = field(default_factory=lambda: np.empty(0, str))


@dataclass(frozen=True)
class Corruption:
    alter: Callable[[Floats], None]  # in place, on the windows in the order that every seed and model shares
    order: Ints  # the shuffle


@dataclass(frozen=True)
class Query:
    X: LazyWindows  # shuffled. The model is only ever given copies of some
    adapt: TrainingSet | None = None
    ask: Callable[[Any, Floats], Any] | None = None
    sequences: Sequence[Ints] | None = None  # each recording's rows in time order, where the protocol allows
    corruption: Corruption | None = None
    placement: str | None = None

    def windows(self) -> LazyWindows | Floats:
        if self.corruption is None:
            return self.X
        order = self.corruption.order
        X = self.X.take(np.argsort(order)).read_into(temporary.zeros(self.X.shape))
        self.corruption.alter(X)
        # Without `mode`, numpy would buffer the whole result.
        return np.take(X, order, axis=0, out=temporary.zeros(X.shape), mode="clip")


@dataclass(frozen=True)
class Place:
    """Where a model's files are, when it runs from a saved folder or on another machine."""

    working: Path | None = None  # the folder to run in
    copies: Mapping[str, Path] = field(default_factory=dict)  # by the `path_digest` of the original
    stand_ins: frozenset[Path] = frozenset()  # empty files, whose content has not been sent


@dataclass(frozen=True)
class Job:
    code: ModelCode
    training: TrainingSet | None  # None only checks that the model takes its parameters
    queries: tuple[Query, ...] = ()
    then: Callable[[Any, Task], Any] | None = None  # runs on the fitted model; its result is `Outcome.extra`
    place: Place = Place()
    # In any training set of its study, so that a lack of memory shows before the first fit.
    most_windows: int = 0
    folder: Path | None = None  # for what the model wants to keep. None gives it a temporary one
    setting: int = 0  # its number in the grid, if this fit is part of tuning
    frozen: bool = False  # pretrain and embed. `Outcome.extra` then has each query's embeddings
    sampled: bool = True  # the steps are samples at the task's rate, so a model may ask for another
    share: Share = field(default_factory=Share)  # set by the workers


class Reads(Struct, frozen=True):
    """What a trial took in besides its job. Paths are absolute."""

    files: dict[str, str] = {}  # each one's digest
    written: list[str] = []
    from_working_folder: bool = False  # some file was found by a relative path
    datasets: list[Provenance] = []
    # The files that it opened before any writing of its own, with when each last changed, and when it began.
    found: dict[str, int] = {}
    started: int = 0


class Answer(Struct, frozen=True):
    predicted: list[int] = []
    probabilities: bytes | None = None  # float32 (windows, classes)
    no_probabilities: str | None = None  # what was wrong with them
    transductive: bool = False
    random: bool = False
    latency_ms: float = 0.0
    adapt_seconds: float = 0.0
    not_applicable: str | None = None


class Outcome(Struct, frozen=True, kw_only=True):
    answers: list[Answer] = []
    fit_seconds: float = 0.0
    fit_cpu_seconds: float = 0.0
    size_bytes: int | None = None
    figures: dict[str, float] = {}
    history: History = []
    chosen: dict[str, Any] = {}
    validation: list[float] = []
    libraries: dict[str, str]
    hardware: Hardware
    declared: Declared = Declared()
    reads: Reads = Reads()
    tuning_reads: list[Reads] = []
    extra: Any = None

    @property
    def all_reads(self) -> list[Reads]:
        return [*self.tuning_reads, self.reads]


class FilesWanted(BaseException):
    """The model opened stand-ins, whose paths are the arguments. No model's `except Exception` stops it."""


class WorkersLost(HarbenchError):
    """No further job can run, whatever the model. The run stops, and can be resumed."""


class Workers(Protocol):
    """Somewhere to run jobs. `run` is called from up to `slots` threads, and raises ModelError on failure."""

    @property
    def slots(self) -> int:
        """It may change during a run."""

    def software(self) -> dict[str, str]:
        """The versions that jobs run with, if that is another installation than this one."""

    def run(self, job: Job) -> Outcome: ...

    def close(self) -> None:
        """Stops whatever is still running."""
