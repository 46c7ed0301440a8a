"""What goes to a worker and what comes back. A job holds no test label and no test group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from msgspec import Struct

from harbench.errors import HarbenchError
from harbench.models.code import ModelCode
from harbench.models.contract import Task
from harbench.results.record import Hardware
from harbench.schema.arrays import Floats, Ints, Names


@dataclass(frozen=True)
class TrainingSet:
    task: Task
    X: Floats
    y: Ints
    groups: Names
    unlabelled: Floats | None = None


@dataclass(frozen=True)
class Query:
    X: Floats  # shuffled
    adapt: TrainingSet | None = None
    ask: Callable[[Any, Floats], Any] | None = None
    sequences: Sequence[Ints] | None = None  # each recording's rows in time order, where the protocol allows


@dataclass(frozen=True)
class Job:
    source: ModelCode
    lesson: TrainingSet
    queries: tuple[Query, ...] = ()
    then: Callable[[Any, Task], Any] | None = None  # runs on the fitted model; its result is `Outcome.extra`


class Answer(Struct, frozen=True):
    predicted: list[int] = []
    transductive: bool = False
    latency_ms: float = 0.0
    adapt_seconds: float = 0.0
    not_applicable: str | None = None


class Outcome(Struct, frozen=True, kw_only=True):
    answers: list[Answer]
    fit_seconds: float
    fit_cpu_seconds: float
    size_bytes: int | None
    figures: dict[str, float]
    libraries: dict[str, str]
    hardware: Hardware
    other_code: dict[str, str]  # path -> digest of local modules that the import statements did not show
    extra: Any = None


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
