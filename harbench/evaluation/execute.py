"""One job, inside the worker: build, fit, adapt and question a model."""

import inspect
import math
import pickle
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import cloudpickle
import numpy as np

from harbench.errors import ModelError, NotApplicable
from harbench.evaluation import environment
from harbench.evaluation.job import Answer, Job, Outcome, Query, TrainingSet
from harbench.models.loading import build_model, load_module, seed_everything
from harbench.schema.arrays import Floats, Ints

_ALONE = 5
_SUBSET = 128
_PREFIXES = 4


def execute(job: Job) -> Outcome:
    model = build_model(job.source, job.lesson.task)
    adapts = any(query.adapt for query in job.queries)
    if adapts and not hasattr(model, "adapt"):
        raise ModelError("This protocol needs adapt(X, y, task), which the model lacks.")
    started, cpu_started = time.perf_counter(), time.process_time()
    _teach(model.fit, job.lesson, groups_wanted=hasattr(model, "cv") and hasattr(model, "refit"))
    fit_seconds, fit_cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    fitted = cloudpickle.dumps(model) if adapts else b""
    answers = []
    for query in job.queries:
        if query.adapt is None:
            answers.append(_answer(model, query, len(job.lesson.task.classes)))
            continue
        # One fold adapts on another's test subjects, so not even a module's globals may carry over.
        if job.source.kind == "file":
            load_module(job.source)
        copy = pickle.loads(fitted)
        seed_everything(query.adapt.task.seed)
        started = time.perf_counter()
        _teach(copy.adapt, query.adapt, query.adapt.task)
        answers.append(_answer(copy, query, len(query.adapt.task.classes), time.perf_counter() - started))
    figures = model.figures() if hasattr(model, "figures") else {}
    return Outcome(
        answers=answers,
        fit_seconds=fit_seconds,
        fit_cpu_seconds=fit_cpu_seconds,
        size_bytes=_pickled_size(model),
        figures={str(name): float(value) for name, value in figures.items() if math.isfinite(value)},
        extra=job.then(model, job.lesson.task) if job.then else None,
        libraries=environment.library_versions(job.source),
        hardware=environment.hardware(),
        other_code=environment.other_code(job.source),
    )


def checked_labels(returned: Any, count: int, classes: int) -> Ints:
    if hasattr(returned, "detach"):
        returned = returned.detach().cpu()
    labels = np.asarray(returned)
    if labels.shape not in ((count,), (count, 1)):
        found = "None" if returned is None else f"shape {labels.shape}"
        hint = (
            " For scores or probabilities, take argmax(axis=1)." if labels.shape == (count, classes) else ""
        )
        raise ModelError(
            f"predict returned {found} for {count} windows, and must return shape ({count},).{hint}"
        )
    labels = labels.reshape(count)
    known = np.isin(labels, np.arange(classes)) if labels.dtype.kind in "biufO" else np.zeros(count, bool)
    if not known.all():
        raise ModelError(
            f"predict returned the unknown label {labels[~known].tolist()[0]!r}. "
            f"Labels are indexes of task.classes, from 0 to {classes - 1}."
        )
    return labels.astype(np.int64)


def _teach(method: Callable[..., Any], lesson: TrainingSet, *more: Any, groups_wanted: bool = False) -> None:
    """Passes the optional arguments that the method names. A scikit-learn search takes groups unnamed."""
    named = inspect.signature(method).parameters
    optional: dict[str, Any] = {}
    if "groups" in named or groups_wanted:
        optional["groups"] = lesson.groups
    if "unlabelled" in named and lesson.unlabelled is not None:
        optional["unlabelled"] = lesson.unlabelled
    elif "unlabelled" in named and named["unlabelled"].default is inspect.Parameter.empty:
        optional["unlabelled"] = lesson.X[:0]
    method(lesson.X, lesson.y, *more, **optional)


def _answer(model: Any, query: Query, classes: int, adapt_seconds: float = 0.0) -> Answer:
    sequences = query.sequences if hasattr(model, "predict_sequence") else None
    method = (
        model.predict_sequence if sequences else partial(query.ask, model) if query.ask else model.predict
    )
    X = query.X

    def ask(windows: Floats) -> Ints:
        return checked_labels(method(windows), len(windows), classes)

    # The probes come first, or a model could remember its answers to the whole batch.
    if sequences:
        longest = max(sequences, key=len)
        probes = [longest[:1]] * _ALONE
        probes += [
            longest[: max(1, len(longest) * part // (2 * _PREFIXES))] for part in range(1, _PREFIXES + 1)
        ]
    else:
        probes = [np.array([row]) for row in range(min(_ALONE, len(X)))]
        probes.append(np.arange(len(X))[::-4][:_SUBSET])
    try:
        seconds, probed = [], []
        for rows in probes:
            windows, started = X[rows], time.perf_counter()
            probed.append(ask(windows))
            seconds.append(time.perf_counter() - started)
        predicted = np.zeros(len(X), np.int64) if sequences else ask(X)
        for rows in sequences or ():
            predicted[rows] = ask(X[rows])
    except NotApplicable as error:
        return Answer(not_applicable=str(error))
    return Answer(
        predicted=predicted.tolist(),
        transductive=any(
            (predicted[rows] != alone).any() for rows, alone in zip(probes, probed, strict=True)
        ),
        latency_ms=1000 * min(seconds[: min(_ALONE, len(X))]),
        adapt_seconds=adapt_seconds,
    )


class _ByteCounter:
    size = 0

    def write(self, data: bytes) -> None:
        self.size += memoryview(data).nbytes


def _pickled_size(model: Any) -> int | None:
    counter = _ByteCounter()
    try:
        cloudpickle.dump(model, counter)
    except Exception:  # a model need not pickle, and any error can come from trying
        return None
    return counter.size
