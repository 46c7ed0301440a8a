"""Puts one query to a fitted model: for its predictions, or under `probe` for its embeddings."""

import pickle
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from harbench.errors import ModelError, NotApplicable
from harbench.evaluation.environment import accelerator
from harbench.evaluation.worker.answers import Predictor, checked_labels
from harbench.evaluation.worker.batch_dependence import (
    ALONE,
    dependence,
    embeddings_differ,
    prefixes,
    small_batches,
)
from harbench.evaluation.worker.job import Answer, Query
from harbench.evaluation.worker.loading import seed_everything
from harbench.models import feature_cache
from harbench.models.contract import Task
from harbench.models.placements import with_placement
from harbench.models.probe import check_widths, embeddings
from harbench.schema.arrays import Floats, Ints
from harbench.schema.blocks import window_blocks
from harbench.tasks.lazy import LazyWindows

_SMALL_BATCH = 128
_SMALL_EMBEDDED_BATCH = 32


class Embedded(NamedTuple):
    values: Floats
    transductive: bool
    latency_ms: float


def answer(model: Any, pickled: bytes | None, query: Query, task: Task, trained_on: Ints) -> Answer:
    """`pickled` is the model from before it saw any test window, if it can be pickled."""
    seed_everything(task.seed)  # so that no answer depends on which other queries share the trial
    X, classes = query.windows(), len(task.classes)
    sequences = query.sequences if hasattr(model, "predict_sequence") else None
    parts = sequences or [np.arange(block.start, block.stop) for block in window_blocks(X.shape)]
    whole = max(parts, key=len)

    def ask(asked: Any, windows: Floats) -> Ints:
        asked = with_placement(asked, query.placement)
        if sequences:
            returned = asked.predict_sequence(windows)
        else:
            returned = query.ask(asked, windows) if query.ask else asked.predict(windows)
        return checked_labels(returned, len(windows), classes)

    def replay(batches: Sequence[Ints], seed: int) -> Ints:
        copy = _copy(model, pickled)
        seed_everything(seed)
        return [ask(copy, X[rows]) for rows in batches][-1]

    batches = prefixes(whole) if sequences else small_batches(whole, _SMALL_BATCH)
    predicted = np.zeros(len(X), np.int64)
    predictor = Predictor(with_placement(model, query.placement), len(X), classes, trained_on)
    try:
        answers, latency_ms = _timed(partial(ask, model), X, batches)
        for rows in parts:
            predicted[rows] = (
                ask(model, X[rows]) if sequences or query.ask else predictor.predict(X[rows], rows)
            )
    except NotApplicable as error:
        return Answer(not_applicable=str(error))
    depends_on, random = dependence(
        replay, [*batches, whole], [*answers, predicted[whole]], predicted, in_order=bool(sequences)
    )
    if accelerator(task.device):  # latency is a CPU figure, and the trainer's copies predict there
        _, latency_ms = _timed(partial(ask, _copy(model, pickled)), X, batches[:ALONE])
    return Answer(
        predicted=predicted.tolist(),
        probabilities=predictor.packed(),
        no_probabilities=predictor.problem,
        depends_on=depends_on,
        random=random,
        latency_ms=latency_ms,
    )


def embed(model: Any, query: Query) -> Embedded:
    X, ask = query.X, partial(embeddings, with_placement(model, query.placement))
    batches = small_batches(np.arange(len(X)), _SMALL_EMBEDDED_BATCH)
    (*singles, together), latency_ms = _timed(ask, X, batches)
    values = ask(X)
    check_widths([values, *singles, together])
    alone, differ = np.concatenate(singles), partial(embeddings_differ, every=values)
    changed = differ(alone, values[: len(alone)]) or differ(together, values[batches[-1]])
    if changed and differ(ask(X[batches[-1]]), together):
        raise ModelError(
            "embed gave the same batch other values the second time, so it is not frozen. It must neither "
            "learn nor draw random numbers. For a torch module, call .eval() first."
        )
    return Embedded(values, changed, latency_ms)


def _timed(
    ask: Callable[[Floats], Any], X: Floats | LazyWindows, batches: Sequence[Ints]
) -> tuple[list[Any], float]:
    """The answers, and the least milliseconds for one window alone."""
    answers, seconds = [], []
    for rows in batches:
        windows = X[rows]
        with feature_cache.switched_off():
            started = time.perf_counter()
            answers.append(ask(windows))
            seconds.append(time.perf_counter() - started)
    return answers, 1000 * min(took for took, rows in zip(seconds, batches, strict=True) if len(rows) == 1)


def _copy(model: Any, pickled: bytes | None) -> Any:
    with suppress(Exception):  # some models pickle, but do not load
        return pickle.loads(pickled) if pickled else model
    return model
