"""One job, inside the worker: build, fit, adapt and question a model."""

import inspect
import pickle
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import cloudpickle
from msgspec import structs

from harbench.errors import ModelError
from harbench.evaluation import environment, introspection
from harbench.evaluation.embedding import embed
from harbench.evaluation.job import Answer, Job, Outcome, TrainingSet
from harbench.evaluation.machine import check_device
from harbench.evaluation.probing import answer
from harbench.hub import temporary
from harbench.models.block_reading import as_wanted, takes_blocks
from harbench.models.contract import Task
from harbench.models.groups import group_arguments
from harbench.models.loading import build_model, builder, load_module, seed_everything
from harbench.models.placements import told
from harbench.models.probe import pretrain


def execute(job: Job) -> Outcome:
    device = job.share.device
    if job.training is None:
        builder(job.code, 0)
        check_device(device)
        return Outcome(
            libraries=environment.library_versions(job.code), hardware=environment.hardware(device)
        )
    task = replace(job.training.task, device=device, folder=job.folder)
    model, declared = build_model(job.code, task, frozen=job.frozen, sampled=job.sampled)
    if job.frozen:
        outcome = _embed(model, job, job.training)
    else:
        outcome = _fit_and_answer(model, job, job.training, task)
    return structs.replace(outcome, declared=declared)


def _embed(model: Any, job: Job, pool: TrainingSet) -> Outcome:
    started, cpu_started = time.perf_counter(), time.process_time()
    pretrain(model, pool.X, pool.groups)
    seconds = time.perf_counter() - started, time.process_time() - cpu_started
    fitted = _pickled(model)
    embedded = [embed(told(model, query.placement), query.X) for query in job.queries]
    return _outcome(model, job, seconds, fitted, [], embedded)


def _fit_and_answer(model: Any, job: Job, training: TrainingSet, task: Task) -> Outcome:
    adapts = any(query.adapt for query in job.queries)
    if adapts and not hasattr(model, "adapt"):
        raise ModelError("This protocol needs adapt(X, y, task), which the model lacks.")
    groups = group_arguments(model, training.groups)
    _check_room(model, training, job)
    fit = _prepared_call(model, "fit", training, **groups)
    started, cpu_started = time.perf_counter(), time.process_time()
    fit()
    fit_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    del fit  # and with it the training array
    fitted = cloudpickle.dumps(model) if adapts else _pickled(model)
    answers = []
    for query in job.queries:
        if query.adapt is None or fitted is None:
            answers.append(answer(model, fitted, query, task, training.y))
            continue
        # One fold adapts on another's test subjects, so not even a module's globals may carry over.
        if job.code.kind == "file":
            load_module(job.code)
        copy = pickle.loads(fitted)
        new_task = replace(query.adapt.task, device=task.device, folder=job.folder)
        seed_everything(new_task.seed)
        started = time.perf_counter()
        _prepared_call(copy, "adapt", query.adapt, new_task)()
        seconds = time.perf_counter() - started
        answers.append(answer(copy, _pickled(copy), query, new_task, query.adapt.y, seconds))
    return _outcome(model, job, fit_seconds, fitted, answers, job.then(model, task) if job.then else None)


def _outcome(
    model: Any,
    job: Job,
    seconds: tuple[float, float],
    fitted: bytes | None,
    answers: list[Answer],
    extra: Any,
) -> Outcome:
    """`seconds` are the fit's, by the clock and of the CPU."""
    return Outcome(
        answers=answers,
        fit_seconds=seconds[0],
        fit_cpu_seconds=seconds[1],
        size_bytes=None if fitted is None else len(fitted),
        figures=introspection.figures(model),
        history=introspection.history(model),
        chosen=introspection.search_choices(model),
        extra=extra,
        libraries=environment.library_versions(job.code),
        hardware=environment.hardware(job.share.device),
    )


def _check_room(model: Any, training: TrainingSet, job: Job) -> None:
    """For all that the trial will need, so that no fit is wasted."""
    if not takes_blocks(model):
        offered = "unlabelled" in inspect.signature(model.fit).parameters and training.unlabelled
        training.X.check_fits(max(len(training.X), job.most_windows) + (len(offered) if offered else 0))
    for query in job.queries:
        if query.adapt and not takes_blocks(model, "adapt"):
            query.adapt.X.check_fits(len(query.adapt.X))
        if query.sequences and hasattr(model, "predict_sequence"):
            query.X.check_fits(max(map(len, query.sequences)))
        if query.corruption:
            temporary.check_disk(2 * query.X.nbytes)


def _prepared_call(
    model: Any, name: str, training: TrainingSet, *more: Any, **optional: Any
) -> Callable[[], Any]:
    """The call of that method, with its windows ready and the optional arguments that it names."""
    method = getattr(model, name)
    named = inspect.signature(method).parameters
    if "groups" in named:
        optional["groups"] = training.groups
    if "placements" in named:
        optional["placements"] = training.placements
    if "unlabelled" in named and training.unlabelled is not None:
        optional["unlabelled"] = as_wanted(training.unlabelled, model, name)
    elif "unlabelled" in named and named["unlabelled"].default is inspect.Parameter.empty:
        optional["unlabelled"] = training.X[:0]
    return partial(method, as_wanted(training.X, model, name), training.y, *more, **optional)


def _pickled(model: Any) -> bytes | None:
    try:
        return bytes(cloudpickle.dumps(model))
    except Exception:  # a model need not pickle, and any error can come from trying
        return None
