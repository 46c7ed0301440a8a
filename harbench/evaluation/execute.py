"""One job, inside the worker: build, fit, adapt and question a model."""

import inspect
import math
import pickle
import time
from collections.abc import Callable
from typing import Any

import cloudpickle

from harbench.errors import ModelError
from harbench.evaluation import environment
from harbench.evaluation.job import Job, Outcome, TrainingSet
from harbench.evaluation.probing import answer
from harbench.models.groups import group_arguments
from harbench.models.loading import build_model, builder, load_module, seed_everything


def execute(job: Job) -> Outcome:
    if job.training is None:
        builder(job.code, 0)
        return Outcome(libraries={}, hardware=environment.hardware())
    task = job.training.task
    model = build_model(job.code, task)
    adapts = any(query.adapt for query in job.queries)
    if adapts and not hasattr(model, "adapt"):
        raise ModelError("This protocol needs adapt(X, y, task), which the model lacks.")
    groups = group_arguments(model, job.training.groups)
    started, cpu_started = time.perf_counter(), time.process_time()
    _teach(model.fit, job.training, **groups)
    fit_seconds, fit_cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    fitted = cloudpickle.dumps(model) if adapts else _pickled(model)
    answers = []
    for query in job.queries:
        if query.adapt is None or fitted is None:
            answers.append(answer(model, fitted, query, task))
            continue
        # One fold adapts on another's test subjects, so not even a module's globals may carry over.
        if job.code.kind == "file":
            load_module(job.code)
        copy = pickle.loads(fitted)
        seed_everything(query.adapt.task.seed)
        started = time.perf_counter()
        _teach(copy.adapt, query.adapt, query.adapt.task)
        seconds = time.perf_counter() - started
        answers.append(answer(copy, _pickled(copy), query, query.adapt.task, seconds))
    figures = model.figures() if hasattr(model, "figures") else {}
    return Outcome(
        answers=answers,
        fit_seconds=fit_seconds,
        fit_cpu_seconds=fit_cpu_seconds,
        size_bytes=None if fitted is None else len(fitted),
        figures={str(name): float(value) for name, value in figures.items() if math.isfinite(value)},
        extra=job.then(model, task) if job.then else None,
        libraries=environment.library_versions(job.code),
        hardware=environment.hardware(),
    )


def _teach(method: Callable[..., Any], training: TrainingSet, *more: Any, **optional: Any) -> None:
    """Adds the optional arguments that the method names."""
    named = inspect.signature(method).parameters
    if "groups" in named:
        optional["groups"] = training.groups
    if "unlabelled" in named and training.unlabelled is not None:
        optional["unlabelled"] = training.unlabelled
    elif "unlabelled" in named and named["unlabelled"].default is inspect.Parameter.empty:
        optional["unlabelled"] = training.X[:0]
    method(training.X, training.y, *more, **optional)


def _pickled(model: Any) -> bytes | None:
    try:
        return bytes(cloudpickle.dumps(model))
    except Exception:  # a model need not pickle, and any error can come from trying
        return None
