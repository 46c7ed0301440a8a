"""Train on some datasets and test on another."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from harbench.errors import Failure, HarbenchError
from harbench.hub.stored import StoredDataset
from harbench.protocols.folds import chosen_groups, split
from harbench.protocols.pairing import Domains, by_sources, crossings, shared_view
from harbench.protocols.protocol import Protocol
from harbench.protocols.trials import Cell, Pairing, Study, Test, Trial, View, attempt
from harbench.protocols.within import fold_trials
from harbench.schema import TaskSpec
from harbench.tasks.cross_view import cross_task, fits_cross_view
from harbench.tasks.cut import cut
from harbench.tasks.windows import Windows

POOL = frozenset({"hapt", "motionsense", "usc_had", "dsads"})
# Seven studies at all of their placements.
WIDE_POOL = POOL | {
    "dsads@torso", "dsads@right_arm", "dsads@left_arm", "dsads@left_leg",
    "pdiot@pocket", "pdiot@chest", "selfback@wrist", "selfback@thigh", "wharf",
}  # fmt: skip


def matrix(sources: Sequence[View], targets: Sequence[View]) -> Iterator[Pairing | Failure]:
    yield from (Pairing((target,), target) for target in targets if target in sources)
    yield from crossings(sources, targets)


def matrix_studies(
    pairings: Sequence[Pairing], cutter: Callable[[StoredDataset, TaskSpec], Windows] = cut
) -> Iterator[Study | Failure]:
    """The diagonal, then one fit per source and per leave-one-out pool."""
    domains = Domains(cutter)
    pairings, failures = domains.usable(pairings)
    yield from failures
    for one in pairings:
        if one.is_within:
            yield attempt(one.label, fold_trials, one.target, domains.rows(one.target))
    for label, sources, targets in by_sources(pairings):
        yield attempt(label, _one_fit, domains, sources, targets)


def _one_fit(domains: Domains, sources: tuple[View, ...], targets: Sequence[View]) -> list[Trial]:
    train, tests = domains.training(sources), []
    for target in targets:
        rows = domains.scored(target, train)
        if chosen := chosen_groups(target, np.unique(rows.groups).tolist()):
            rows = rows.take(np.isin(rows.groups, chosen))
        tests.append(Test(Cell(sources, target), rows))
    return [Trial(train, tuple(tests))]


def _unlabelled_studies(pairings: Sequence[Pairing]) -> Iterator[Study | Failure]:
    domains = Domains()
    pairings, failures = domains.usable(pairings)
    yield from failures
    yield from (attempt(one.label, _unlabelled_trials, domains, one) for one in pairings if not one.is_within)


def _unlabelled_trials(domains: Domains, pairing: Pairing) -> list[Trial]:
    train, cell = domains.training(pairing.sources), Cell(pairing.sources, pairing.target)
    scored, trials = domains.scored(pairing.target, train), []
    # The unlabelled windows keep classes that the source lacks: choosing among them would take labels.
    for fold, (others, held_out) in enumerate(split(pairing.target, domains.rows(pairing.target))):
        if len(test := scored.take(np.isin(scored.groups, held_out.groups))):
            trials.append(Trial(train, (Test(cell, test, fold),), unlabelled=others))
    if not trials:
        raise HarbenchError("They have no class in common.")
    return trials


CROSS = Protocol(
    name="cross",
    summary="Train on one dataset, or on all the others, and test on another, with shared classes.",
    tasks=shared_view(cross_task),
    pair=matrix,
    split=matrix_studies,
    pools=(POOL,),
    fits=partial(fits_cross_view, gyro=True),
)

CROSS_ACC = Protocol(
    name="cross-acc",
    summary="Train on other datasets, as in cross, with the accelerometer alone.",
    tasks=shared_view(partial(cross_task, gyro=False)),
    pair=matrix,
    split=matrix_studies,
    pools=(POOL, WIDE_POOL),
    fits=partial(fits_cross_view, gyro=False),
)

CROSS_UNLABELLED = Protocol(
    name="cross-unlabelled",
    summary="Train on other datasets, and on unlabelled windows of the target's other subjects.",
    tasks=shared_view(cross_task),
    pair=crossings,
    split=_unlabelled_studies,
    pools=(POOL,),
    fits=partial(fits_cross_view, gyro=True),
)
