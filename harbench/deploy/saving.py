"""Fits a model on all of a task's windows and keeps it, for `evaluate --save-model`."""

import re
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from msgspec import structs

from harbench.deploy import onnx_export
from harbench.deploy.pickling import pickled, restoring_job
from harbench.deploy.saved_model import (
    DESCRIPTION,
    ONNX,
    PICKLE,
    SOURCE,
    DeviceCost,
    Input,
    SavedModel,
    encode_saved,
    read_saved,
)
from harbench.errors import Failure, HarbenchError
from harbench.evaluation.job import Query, Workers
from harbench.evaluation.packing import channel_means, pack
from harbench.evaluation.runner import Results
from harbench.hub.atomic import write_atomically
from harbench.models.code import ModelCode, code_digest
from harbench.notices import log
from harbench.protocols.protocol import Protocol, Request
from harbench.protocols.trials import Rows, Study, Trial, View
from harbench.results.record import Code
from harbench.schema import SlidingTask
from harbench.schema.arrays import Floats
from harbench.tasks.timelines import Timeline
from harbench.tasks.windows import Windows

MODELS = "models"
_CHECKED_WINDOWS = 2048


@dataclass(frozen=True)
class _TrainingSet:
    name: str
    views: tuple[View, ...]
    rows: Rows


def save_models(
    sources: Sequence[ModelCode],
    protocol: Protocol,
    request: Request,
    results: Results,
    workers: Workers,
    seed: int,
    out: Path,
) -> None:
    """Adds to `results` a folder for each model and each set of data that it was trained on for a score."""
    trained = {(record.model, frozenset(record.train)) for record in results.records}
    for data in _training_sets(protocol, request):
        for source in sources:
            if (source.name, frozenset(view.dataset.id for view in data.views)) not in trained:
                continue
            folder = out / MODELS / _folder_name(source.name, protocol.name, data.name, f"seed{seed}")
            log.info(f"{source.name} on {data.name}: fitting on all {len(data.rows):,} windows")
            try:
                saved, X = _fit_and_write(source, protocol, data, workers, seed, folder)
                _check_and_export(folder, saved, X, workers)
            except HarbenchError as error:
                log.info(f"failed: saving {folder.name}: {error}")
                results.unsaved.append(Failure(folder.name, str(error)))
            else:
                results.saved.append(folder)


def _training_sets(protocol: Protocol, request: Request) -> Iterator[_TrainingSet]:
    """The windows from which the protocol draws its training rows, whole."""
    done: set[str] = set()
    for study in protocol.plan(request):
        if not isinstance(study, Study):
            continue
        drawn = {id(trial.train.windows): trial for trial in study.trials if trial.tests}
        for trial in drawn.values():
            views, windows = trial.tests[0].cell.train, trial.train.windows
            name = f"{trial.train.dataset}.{views[0].task.name}"
            if len(drawn) > 1:  # one task at several placements
                name += f".{windows.channels[0].placement}"
            if name not in done:
                done.add(name)
                yield _TrainingSet(name, views, Rows.all(trial.train.dataset, windows))


def _folder_name(*parts: str) -> str:
    name = re.sub(r"[^\w.+-]+", "-", ".".join(parts)).encode()
    if len(name) > 200:  # a large pool would pass the file system's limit
        return f"{name[:180].decode(errors='ignore')}.{code_digest(name)[:12]}"
    return name.decode()


def _fit_and_write(
    source: ModelCode, protocol: Protocol, data: _TrainingSet, workers: Workers, seed: int, folder: Path
) -> tuple[SavedModel, Floats]:
    """Also returns some of the training windows, to check the saved model on."""
    job, windows = pack(Trial(data.rows, ()), source, seed), data.rows.windows
    X = job.lesson.X[:: -(-len(windows) // _CHECKED_WINDOWS)]
    mean, seen = channel_means(windows.X), tuple(np.unique(windows.y).tolist())
    keep = partial(pickled, source, mean, X.std(axis=(0, 2))[:, None], seen)
    outcome = workers.run(replace(job, queries=(Query(X[:16]),), then=keep))
    if outcome.other_code:
        log.info(
            f"The saved model lacks code that was imported from: {', '.join(sorted(outcome.other_code))}."
        )
    parameters, multiply_adds = (outcome.figures.get(name) for name in ("parameters", "multiply_adds"))
    saved = SavedModel(
        model=source.name,
        protocol=protocol.name,
        task=data.views[0].task.name,
        seed=seed,
        classes=windows.classes,
        trained_classes=seen,
        input=_input(data.views[0], windows, mean),
        windows=len(windows),
        fingerprints={view.dataset.id: view.dataset.fingerprint for view in data.views},
        task_versions={view.dataset.id: view.task.version for view in data.views},
        code=Code(kind=source.kind, sha256=source.sha256),
        entry=source.entry,
        files=tuple(sorted(source.files)),
        imports=tuple(sorted(source.libraries)),
        cost=DeviceCost(
            parameters=None if parameters is None else round(parameters),
            multiply_adds=None if multiply_adds is None else round(multiply_adds),
            size_bytes=outcome.size_bytes or len(outcome.extra),
            latency_ms=round(outcome.answers[0].latency_ms, 4),
        ),
        libraries=outcome.libraries,
        hardware=outcome.hardware,
    )
    files = {f"{SOURCE}/{name}": code for name, code in source.files.items()}
    _write(folder, saved, files | {PICKLE: outcome.extra, DESCRIPTION: encode_saved(saved)})
    return saved, X


def _input(view: View, windows: Windows, mean: Floats) -> Input:
    task, hop = view.task, None
    if isinstance(windows, Timeline) and view.dataset.description.modality != "home":
        hop = round((windows.hop or 0) * windows.rate)
    elif isinstance(task, SlidingTask):
        hop = max(1, round(task.hop * windows.rate))
    return Input(
        kind=str(task.__struct_config__.tag),
        causal=isinstance(windows, Timeline),
        resampled=getattr(task, "rate", None) is not None,
        channels=windows.channels,
        rate=windows.rate,
        length=windows.X.shape[2],
        hop=hop,
        means=tuple(mean.ravel().tolist()),
    )


def _write(folder: Path, saved: SavedModel, files: dict[str, bytes]) -> None:
    """Whole or not at all. A model of other code or data under the same name is kept in `earlier/`."""
    tag = uuid.uuid4().hex[:8]
    staged, earlier = folder.with_name(f".{tag}.part"), folder.parent / "earlier" / f"{folder.name}.{tag}"
    try:
        for name, content in files.items():
            write_atomically(staged / name, content)
        if folder.exists():
            earlier.parent.mkdir(exist_ok=True)
            folder.rename(earlier)
        staged.rename(folder)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    with suppress(HarbenchError, OSError):
        old = read_saved(earlier)
        if saved.code.sha256 and (old.code, old.fingerprints) == (saved.code, saved.fingerprints):
            shutil.rmtree(earlier)
            earlier.parent.rmdir()


def _check_and_export(folder: Path, saved: SavedModel, X: Floats, workers: Workers) -> None:
    """From the folder, in a new worker, which proves that it can be used."""
    try:
        export = workers.run(restoring_job(folder, saved, partial(onnx_export.export, X, saved.input))).extra
    except HarbenchError as error:
        raise HarbenchError(
            f"{folder} was written, but does not work from there. If the model reads files beside its own, "
            f"copy them into {folder / SOURCE}.\n{error}"
        ) from error
    if export.content:
        write_atomically(folder / ONNX, export.content)
    saved = structs.replace(saved, onnx=export.check, no_onnx_because=export.failure)
    write_atomically(folder / DESCRIPTION, encode_saved(saved))
