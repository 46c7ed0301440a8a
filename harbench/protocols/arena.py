"""The protocol of WHAR Arena (arXiv:2606.13194), so that scores can stand beside its published ones."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec import structs

from harbench.errors import Failure, HarbenchError
from harbench.protocols.folds import frozen_order, view_rows
from harbench.protocols.protocol import Choice, Protocol, Request, each_view
from harbench.protocols.scorers import Scorer, Totals, pooled_metrics, ratio
from harbench.protocols.trials import Study, Trial, View
from harbench.protocols.within import fold_trials
from harbench.schema import SlidingTask

_FOLDS = 10
_SET_ASIDE = 0.2
_ALL_CHANNELS = "all_channels"


def _plan(request: Request) -> Iterator[Study | Failure]:
    def widest(choice: Choice) -> Choice:
        offered = any(task.name == _ALL_CHANNELS for task in choice.dataset.description.tasks)
        return replace(choice, task=_ALL_CHANNELS) if offered and choice.task is None else choice

    return each_view(_trials)(Request(tuple(map(widest, request.targets))))


def _trials(view: View) -> list[Trial]:
    if view.dataset.description.modality != "wearable":
        raise HarbenchError(f"arena is a protocol for wearables, which {view.dataset.id} is not.")
    if isinstance(view.task, SlidingTask):
        view = View(view.dataset, structs.replace(view.task, seconds=3.0, hop=1.5, label_at_end=False))
    trials = []
    for fold, trial in enumerate(fold_trials(view, view_rows(view), _FOLDS)):
        # The peer validates on these windows. They overlap the training ones, so no model is given them.
        kept = frozen_order(len(trial.train), fold)[round(_SET_ASIDE * len(trial.train)) :]
        trials.append(replace(trial, train=trial.train.take(np.sort(kept))))
    return trials


def _mean_over_folds(totals: Totals) -> dict[str, float]:
    f1 = ratio(2 * totals.hits, totals.actual + totals.predicted)
    return pooled_metrics(totals) | {"macro_f1": float(f1[totals.actual.any(axis=1)].mean())}


ARENA = Protocol(
    name="arena",
    summary="WHAR Arena's ten subject folds, trained on 80% of the other subjects' windows.",
    plan=_plan,
    scorer=Scorer(_mean_over_folds),
    waives=("Macro-F1 is a mean over folds, and a class that a fold lacks scores 0 there.",),
    fits=lambda description: description.modality == "wearable",
)
