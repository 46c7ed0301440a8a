"""Pretrain on sources and adapt on a share of the target's labels, beside training on those alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from msgspec import structs

from harbench.errors import Failure
from harbench.protocols.cross import POOL
from harbench.protocols.folds import LABEL_SHARES, share_of, split
from harbench.protocols.pairing import (
    check_alike,
    crossings,
    pooled,
    present_classes,
    shared_view,
    training_pool,
)
from harbench.protocols.protocol import NO_TUNING, Pairs, Protocol
from harbench.protocols.trials import DataSpec, Rows, Sources, Test, Trial, is_within
from harbench.schema import Description, SlidingTask
from harbench.tasks.cross_view import cross_task, fits_cross_view

FROM_SCRATCH = "scratch"


def _own_classes(description: Description) -> SlidingTask:
    """The cross view's signals, with the classes of the dataset's first task."""
    own = description.task()
    labels = {field: getattr(own, field) for field in ("track", "classes", "rename", "without_subjects")}
    return structs.replace(cross_task(description), name="transfer", **labels)


def _pair(sources: Sequence[DataSpec], targets: Sequence[DataSpec]) -> Pairs:
    """A target that is its own source is trained from scratch."""
    found = list(crossings(sources, targets))
    reached = dict.fromkeys(pair[1] for pair in found if not isinstance(pair, Failure))
    yield from (*found, *(((target,), target) for target in reached))


def _variants(sources: Sources, target: DataSpec) -> list[str]:
    return [f"{FROM_SCRATCH} {name}" if is_within(sources, target) else name for name in LABEL_SHARES]


def _shares(target: DataSpec, rows: Rows) -> Iterator[tuple[str, int, Rows, Rows]]:
    """Each share's name, with each fold's number, labelled windows and test windows."""
    folds = split(target, present_classes(rows))
    for name, share in LABEL_SHARES.items():
        for fold, (train, test) in enumerate(folds):
            yield name, fold, share_of(train, share, fold), test


def _training(sources: Sources) -> Rows:
    """A pool has every source's classes. Those with one name in the shared vocabulary are one class."""
    if len(sources) == 1:
        return training_pool(sources)
    members = []
    for source in sources:
        rows, shared = present_classes(source.rows()), source.dataset.description.canonical
        classes = tuple(shared.get(name, name) for name in rows.windows.classes)
        members.append(replace(rows, windows=replace(rows.windows, classes=classes)))
    check_alike(members)
    return pooled(members, list(dict.fromkeys(name for rows in members for name in rows.windows.classes)))


def _adapted(sources: Sources, targets: Sequence[DataSpec]) -> list[Trial]:
    train, tests = _training(sources), []
    for target in targets:
        check_alike([train, target.rows()])
        for name, fold, few, test in _shares(target, target.rows()):
            tests.append(Test(target, test, fold, name, adapt=few))
    return [Trial(sources, train, tuple(tests))]


def _from_scratch(target: DataSpec, rows: Rows) -> list[Trial]:
    return [
        Trial((target,), few, (Test(target, test, fold, f"{FROM_SCRATCH} {name}"),))
        for name, fold, few, test in _shares(target, rows)
    ]


TRANSFER = Protocol(
    name="transfer",
    summary="Pretrain on sources, then adapt on 1%, 10% and 100% of the target's training windows.",
    tasks=shared_view(_own_classes),
    pair=_pair,
    variants=_variants,
    within=_from_scratch,
    across=_adapted,
    pools=(POOL,),
    refuses=NO_TUNING,
    fits=partial(fits_cross_view, gyro=True),
)
