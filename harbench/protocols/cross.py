"""Train on some datasets and test on another."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from harbench.errors import Failure
from harbench.hub.stored import StoredDataset
from harbench.protocols.folds import split
from harbench.protocols.pairing import (
    RANKED_POOL,
    Domain,
    by_task,
    cross_cell,
    label,
    open_domains,
    pairings,
    scored_rows,
    training_rows,
)
from harbench.protocols.protocol import Protocol, Request
from harbench.protocols.trials import Study, Test, Trial, attempt
from harbench.protocols.within import fold_trials
from harbench.tasks.cross_view import cross_task, fits_cross_view


def matrix_plan(
    request: Request, into_view: Callable[[StoredDataset], Domain], pool: frozenset[str] = RANKED_POOL
) -> Iterator[Study | Failure]:
    """The diagonal, then one fit per source and per leave-one-out pool."""
    domains = open_domains(request, into_view)
    yield from domains.failures
    for target in domains.targets:
        if target in domains.sources:
            yield attempt(label([target], target), fold_trials, target.view, target.rows)
    for pairing in pairings(domains):
        if isinstance(pairing, Failure):
            yield pairing
            continue
        sources, targets = pairing
        train = training_rows(sources)
        tests = [Test(cross_cell(sources, target, pool), scored_rows(target, train)) for target in targets]
        yield Study(label(sources, *targets), (Trial(train, tuple(tests)),))


def _unlabelled_plan(request: Request) -> Iterator[Study | Failure]:
    domains = open_domains(request, _wearable_view(gyro=True))
    yield from domains.failures
    for pairing in pairings(domains):
        if isinstance(pairing, Failure):
            yield pairing
            continue
        sources, targets = pairing
        for target in targets:
            yield attempt(label(sources, target), _unlabelled_trials, sources, target)


def _unlabelled_trials(sources: Sequence[Domain], target: Domain) -> list[Trial]:
    train, cell = training_rows(sources), cross_cell(sources, target)
    scored, trials = scored_rows(target, train), []
    # The unlabelled windows keep classes that the source lacks: choosing among them would take labels.
    for fold, (others, held_out) in enumerate(split(target.view, target.rows)):
        if len(test := scored.take(np.isin(scored.groups, held_out.groups))):
            trials.append(Trial(train, (Test(cell, test, fold),), unlabelled=others))
    return trials


def _wearable_view(*, gyro: bool) -> Callable[[StoredDataset], Domain]:
    return by_task(lambda dataset: cross_task(dataset.description, gyro=gyro))


CROSS = Protocol(
    name="cross",
    summary="Each dataset, and the pool without it, as a source for the others. No target data.",
    plan=partial(matrix_plan, into_view=_wearable_view(gyro=True)),
    uses_sources=True,
    fits=partial(fits_cross_view, gyro=True),
)

CROSS_ACC = Protocol(
    name="cross-acc",
    summary="cross, with the accelerometer alone.",
    plan=partial(matrix_plan, into_view=_wearable_view(gyro=False)),
    uses_sources=True,
    fits=partial(fits_cross_view, gyro=False),
)

CROSS_UNLABELLED = Protocol(
    name="cross-unlabelled",
    summary="cross, with unlabelled windows of the target's other subjects.",
    plan=_unlabelled_plan,
    uses_sources=True,
    fits=partial(fits_cross_view, gyro=True),
)
