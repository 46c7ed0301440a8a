"""Which datasets are trained on for which targets, in every protocol that crosses datasets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from harbench.errors import Failure, HarbenchError
from harbench.hub.stored import StoredDataset
from harbench.protocols.folds import view_rows
from harbench.protocols.protocol import Request
from harbench.protocols.trials import Cell, Rows, View
from harbench.schema import TaskSpec
from harbench.tasks.windows import Windows

RANKED_POOL = frozenset({"hapt", "motionsense", "usc_had", "dsads"})


@dataclass(frozen=True, eq=False)
class Domain:
    """A dataset's windows in a shared view, with only the classes that it has."""

    view: View
    rows: Rows

    @property
    def id(self) -> str:
        return self.view.dataset.id


@dataclass(frozen=True)
class Domains:
    sources: list[Domain]
    targets: list[Domain]
    failures: list[Failure]


def domain(view: View, windows: Windows | None = None) -> Domain:
    windows = view_rows(view).windows if windows is None else windows
    present = [windows.classes[label] for label in np.unique(windows.y)]
    return Domain(view, Rows.all(view.dataset.id, windows.with_classes(present)))


def open_domains(request: Request, into_view: Callable[[StoredDataset], Domain]) -> Domains:
    """Cuts each dataset once. One that does not fit the view fails alone."""
    opened, failures = {}, []
    for name, dataset in {c.dataset.id: c.dataset for c in (*request.sources, *request.targets)}.items():
        try:
            opened[name] = into_view(dataset)
        except HarbenchError as error:
            failures.append(Failure(name, str(error)))
    sources, targets = (
        [opened[choice.dataset.id] for choice in side if choice.dataset.id in opened]
        for side in (request.sources, request.targets)
    )
    return Domains(sources, targets, failures)


def by_task(task_of: Callable[[StoredDataset], TaskSpec]) -> Callable[[StoredDataset], Domain]:
    return lambda dataset: domain(View(dataset, task_of(dataset)))


def pairings(
    domains: Domains, *, pooled: bool = True, same_classes: bool = True
) -> Iterator[tuple[tuple[Domain, ...], list[Domain]] | Failure]:
    """Each single source, then each target's pool of all other sources, with the targets that it serves."""
    served: dict[tuple[Domain, ...], list[Domain]] = {}
    for target in domains.targets:
        usable = []
        for source in sorted(domains.sources, key=lambda source: source.id):
            if source is target:
                continue
            if _share_recordings(source.view.dataset, target.view.dataset):
                yield Failure(
                    label([source], target), "They hold the same recordings, so the score would leak."
                )
            elif same_classes and set(source.rows.windows.classes).isdisjoint(target.rows.windows.classes):
                yield Failure(label([source], target), "They have no class in common.")
            else:
                usable.append(source)
                served.setdefault((source,), []).append(target)
        if pooled and len(usable) > 1:
            served.setdefault(tuple(usable), []).append(target)
    yield from sorted(served.items(), key=lambda entry: len(entry[0]))


def label(sources: Sequence[Domain], *targets: Domain) -> str:
    return f"{'+'.join(source.id for source in sources)} -> {', '.join(target.id for target in targets)}"


def cross_cell(sources: Sequence[Domain], target: Domain, pool: frozenset[str] = RANKED_POOL) -> Cell:
    ranked = len(sources) == 1 or {member.id for member in (*sources, target)} == pool
    reason = None if ranked else f"the ranked leave-one-out pool is {', '.join(sorted(pool))}"
    return Cell(tuple(source.view for source in sources), target.view, unranked=reason)


def training_rows(sources: Sequence[Domain]) -> Rows:
    if len(sources) == 1:
        return sources[0].rows
    classes = list(dict.fromkeys(name for source in sources for name in source.view.task.classes))
    classes = [name for name in classes if any(name in source.rows.windows.classes for source in sources)]
    parts = [source.rows.windows.with_classes(classes) for source in sources]
    joined = {
        field: np.concatenate([getattr(part, field) for part in parts])
        for field in ("X", "y", "recordings", "start", "end")
    }
    groups = np.concatenate(
        [np.char.add(f"{s.id}/", part.groups) for s, part in zip(sources, parts, strict=True)]
    )
    channels = tuple(
        same[0]
        if len({channel.placement for channel in same}) == 1
        else structs.replace(same[0], placement=None)
        for same in zip(*(part.channels for part in parts), strict=True)
    )
    pool = replace(parts[0], groups=groups, channels=channels, **joined)
    return Rows.all("+".join(source.id for source in sources), pool)


def scored_rows(target: Domain, train: Rows) -> Rows:
    """The target's windows of the classes that were trained on."""
    return Rows.all(target.id, target.rows.windows.with_classes(train.windows.classes))


def _share_recordings(one: StoredDataset, other: StoredDataset) -> bool:
    return (
        one.fingerprint == other.fingerprint
        or one.id in other.description.shares_recordings_with
        or other.id in one.description.shares_recordings_with
    )
