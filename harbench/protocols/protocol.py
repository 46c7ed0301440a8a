"""A protocol: a split, a scorer, and the rules that it waives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from harbench.errors import Failure
from harbench.hub.stored import StoredDataset
from harbench.protocols.scorers import POOLED, Scorer
from harbench.protocols.trials import Study, Trial, View, attempt
from harbench.schema import Description, TaskSpec


@dataclass(frozen=True, eq=False)
class Choice:
    """A dataset as the user named it: `hapt`, or `aras_a:resident_1`."""

    dataset: StoredDataset
    task: str | None = None

    def views(self) -> list[View]:
        description = self.dataset.description
        tasks: list[TaskSpec] = (
            [description.task(self.task)]
            if self.task
            else [task for task in description.tasks if task.default]
        )
        return [View(self.dataset, task) for task in tasks]


@dataclass(frozen=True)
class Request:
    targets: tuple[Choice, ...]
    sources: tuple[Choice, ...] = ()  # for protocols that train on other datasets


Plan = Callable[[Request], Iterator[Study | Failure]]


@dataclass(frozen=True, kw_only=True)
class Protocol:
    name: str
    version: int = 1
    summary: str
    plan: Plan  # a generator, so that windows are cut only when their turn comes
    scorer: Scorer = POOLED
    waives: tuple[str, ...] = ()
    uses_sources: bool = False  # then it has a view of its own, and datasets are named without a task
    fits: Callable[[Description], bool] = lambda description: True  # picks datasets when none are named


def each_view(split: Callable[[View], list[Trial]]) -> Plan:
    """The plan of a protocol that stays within one dataset."""

    def plan(request: Request) -> Iterator[Study | Failure]:
        for choice in request.targets:
            for view in choice.views():
                yield attempt(view.label, split, view)

    return plan


def is_wearable(description: Description) -> bool:
    return description.modality == "wearable"
