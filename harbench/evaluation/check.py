"""Tries a model against the contract on a few real windows."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from harbench.errors import ModelError, NotApplicable
from harbench.evaluation.job import Job, Query, Workers
from harbench.evaluation.packing import pack
from harbench.evaluation.workers.local import LocalWorkers
from harbench.models.code import ModelCode
from harbench.protocols.folds import share_of, split
from harbench.protocols.trials import Cell, Test, Trial, View
from harbench.schema.arrays import Floats

_WINDOWS = 120
_RUN = 12  # neighbouring test windows, so that a model which rebuilds their order has some to find


@dataclass(frozen=True)
class Finding:
    verdict: Literal["ok", "note", "failed"]
    text: str


def check(code: ModelCode, view: View, timeout: float | None = None) -> Iterator[Finding]:
    train, held_out = split(view, view.rows())[0]
    train = share_of(train, min(1, _WINDOWS / len(train)), 0)
    stride = max(1, len(held_out) // _WINDOWS)
    test = held_out.take(np.arange(len(held_out)) // _RUN % stride == 0)
    job = pack(Trial(train, (Test(Cell((view,), view), test, in_order=True),)), code, 0)
    with closing(LocalWorkers(timeout=timeout)) as workers:
        try:
            yield from _findings(job, workers)
        except ModelError as error:
            yield Finding("failed", str(error))


def _findings(job: Job, workers: Workers) -> Iterator[Finding]:
    assert job.training
    (ordered,) = job.queries
    X, rows = ordered.X, np.arange(len(ordered.X))
    # Calm windows alone, and lively ones alone, move any statistic of the batch.
    by_energy = np.argsort(X[:].std(axis=2).sum(axis=1))
    batches = [rows, rows, rows[::-1], *map(np.sort, np.array_split(by_energy, min(3, len(X))))]
    in_time_order = np.concatenate(ordered.sequences or [rows])  # joined, so that its class changes
    query = partial(Query, placement=ordered.placement)
    as_sequence = query(X, ask=_no_sequence, sequences=[in_time_order])
    outcome = workers.run(
        replace(job, queries=(*(query(X.take(batch)) for batch in batches), as_sequence), then=_adapts)
    )
    whole, again, reverse, *parts, sequence = outcome.answers
    yield Finding("ok", f"It fits {job.training.X.shape} windows, and predicts one known class for each.")

    answers = (whole, again, reverse, *parts)
    transductive = any(answer.transductive for answer in answers)
    if not transductive and (again.predicted != whole.predicted or any(one.random for one in answers)):
        yield Finding("note", "Predictions vary by chance, though not with the other windows in the batch.")
    else:
        predicted = np.array(whole.predicted)
        yield _verdict(
            reverse.predicted == predicted[::-1].tolist(),
            "Predictions do not depend on the order of the test batch.",
            "Predictions change with the order of the batch, so it would be marked transductive.",
        )
        alike = (
            part.predicted == predicted[at].tolist() for part, at in zip(parts, batches[3:], strict=True)
        )
        yield _verdict(
            not transductive and all(alike),
            "Predictions do not depend on the other windows in the batch.",
            "Predictions change with the make-up of the test batch, so it would be marked transductive. "
            "Is something normalised or smoothed across test windows?",
        )
    if whole.no_probabilities:
        yield Finding("failed", whole.no_probabilities)
    elif whole.probabilities:
        yield Finding("ok", "predict_proba gives a distribution over the classes.")
    if not sequence.not_applicable:
        yield _verdict(
            not sequence.transductive,
            "predict_sequence uses no later window.",
            "predict_sequence changes earlier answers when it sees later windows.",
        )
    yield from _second_fit(job, workers, whole.predicted, adapts=outcome.extra)


def _second_fit(job: Job, workers: Workers, first: list[int], *, adapts: bool) -> Iterator[Finding]:
    assert job.training
    plain, training = replace(job.queries[0], sequences=None), job.training
    renamed = replace(training, task=replace(training.task, classes=("new_a", "new_b")), y=training.y % 2)
    again = workers.run(replace(job, queries=(plain, replace(plain, adapt=renamed)) if adapts else (plain,)))
    if again.answers[0].predicted == first:
        yield Finding("ok", "A second fit with the same seed gives the same predictions.")
    else:
        yield Finding("note", "A second fit gives other predictions. Seed the model from task.seed.")
    if adapts:
        yield Finding("ok", "adapt takes new classes.")


def _verdict(holds: bool, good: str, bad: str) -> Finding:
    return Finding("ok", good) if holds else Finding("failed", bad)


def _no_sequence(model: Any, X: Floats) -> Any:
    """Reached only by a model without `predict_sequence`."""
    raise NotApplicable("no predict_sequence")


def _adapts(model: Any, task: Any) -> bool:
    return hasattr(model, "adapt")
