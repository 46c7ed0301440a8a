"""The learning curve: a share of the training labels, with the other training windows unlabelled."""

import numpy as np

from harbench.protocols.folds import LABEL_SHARES, share_of, split
from harbench.protocols.leaks import apart_from
from harbench.protocols.protocol import Protocol
from harbench.protocols.trials import DataSpec, Rows, Test, Trial
from harbench.schema import SlidingTask


def _unlabelled(spec: DataSpec, train: Rows, few: Rows) -> Rows | None:
    rest = train.take(~np.isin(train.index, few.index))
    # Windows lie inside one label interval, so a label would pass along a chain of shared samples.
    if isinstance(spec.task, SlidingTask) and not spec.task.label_at_end:
        rest = apart_from(rest, few)
    return rest if len(rest) else None


def _trials(spec: DataSpec, rows: Rows) -> list[Trial]:
    folds, trials = split(spec, rows), []
    for name, share in LABEL_SHARES.items():
        for fold, (train, test) in enumerate(folds):
            few = share_of(train, share, fold)
            trials.append(Trial((spec,), few, (Test(spec, test, fold, name),), _unlabelled(spec, train, few)))
    return trials


FEW_LABEL = Protocol(
    name="few-label",
    summary="Test on unseen subjects, after training with 1%, 10% and 100% of the labels.",
    variants=lambda sources, target: list(LABEL_SHARES),
    within=_trials,
)
