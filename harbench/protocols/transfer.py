"""Pretrain on a source and adapt on a share of the target's labels, beside training on those alone."""

from collections.abc import Iterator
from functools import partial

from msgspec import structs

from harbench.errors import Failure
from harbench.hub.stored import StoredDataset
from harbench.protocols.folds import LABEL_SHARES, share_of, split
from harbench.protocols.pairing import Domain, by_task, label, open_domains, pairings
from harbench.protocols.protocol import Protocol, Request
from harbench.protocols.trials import Cell, Rows, Study, Test, Trial, attempt
from harbench.schema import SlidingTask
from harbench.tasks.cross_view import cross_task, fits_cross_view

FROM_SCRATCH = "scratch"


def _own_classes(dataset: StoredDataset) -> SlidingTask:
    """The cross view's signals, with the classes of the dataset's first task."""
    own = dataset.description.task()
    labels = {field: getattr(own, field) for field in ("track", "classes", "rename", "without_subjects")}
    return structs.replace(cross_task(dataset.description), name="transfer", **labels)


def _plan(request: Request) -> Iterator[Study | Failure]:
    domains = open_domains(request, by_task(_own_classes))
    yield from domains.failures
    reached: dict[Domain, None] = {}
    for pairing in pairings(domains, pooled=False, same_classes=False):
        if isinstance(pairing, Failure):
            yield pairing
            continue
        (source,), targets = pairing
        reached |= dict.fromkeys(targets)
        yield attempt(label([source], *targets), _adapted, source, targets)
    for target in reached:
        yield attempt(f"{target.id} from scratch", _from_scratch, target)


def _shares(target: Domain) -> Iterator[tuple[str, list[tuple[int, Rows, Rows]]]]:
    folds = split(target.view, target.rows)
    for name, share in LABEL_SHARES.items():
        yield name, [(fold, share_of(train, share, fold), test) for fold, (train, test) in enumerate(folds)]


def _adapted(source: Domain, targets: list[Domain]) -> list[Trial]:
    tests = []
    for target in targets:
        for name, folds in _shares(target):
            cell = Cell((source.view,), target.view, name)
            tests += [Test(cell, test, fold, adapt=few) for fold, few, test in folds]
    return [Trial(source.rows, tuple(tests))]


def _from_scratch(target: Domain) -> list[Trial]:
    trials = []
    for name, folds in _shares(target):
        cell = Cell((target.view,), target.view, f"{FROM_SCRATCH} {name}")
        trials += [Trial(few, (Test(cell, test, fold),)) for fold, few, test in folds]
    return trials


TRANSFER = Protocol(
    name="transfer",
    summary="Pretrain on a source, then adapt on 1%, 10% and 100% of the target's training windows.",
    plan=_plan,
    uses_sources=True,
    fits=partial(fits_cross_view, gyro=True),
)
