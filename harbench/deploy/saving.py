"""Fits a model on all of a task's windows and keeps it, for `evaluate --save-model`."""

import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from msgspec import structs

from harbench.deploy import onnx_export
from harbench.deploy.kept_files import KeptFiles
from harbench.deploy.pickling import pickled, restoring_job
from harbench.deploy.saved_model import (
    CODE,
    DESCRIPTION,
    ONNX,
    PICKLE,
    DeviceCost,
    Input,
    SavedModel,
    encode_saved,
    read_saved,
)
from harbench.errors import Failure, HarbenchError
from harbench.evaluation.evaluate import Plan
from harbench.evaluation.job import Query, Workers
from harbench.evaluation.model_files import identify, path_digest
from harbench.evaluation.packing import channel_means, pack
from harbench.evaluation.tuning import best, candidates
from harbench.evaluation.workers.local import LocalWorkers
from harbench.hub.atomic import write_atomically
from harbench.models.code import ModelCode
from harbench.notices import log
from harbench.protocols.trials import Rows, Study, Test, Trial, View
from harbench.results.record import Record
from harbench.results.run import Run, canonical, configuration
from harbench.schema.arrays import Floats
from harbench.tasks.lazy import LazyWindows
from harbench.tasks.timelines import Timeline
from harbench.tasks.windows import Windows

MODELS = "models"
_CHECKED_WINDOWS = 2048


@dataclass(frozen=True)
class _AllData:
    """The windows from which a protocol draws its training rows, whole."""

    name: tuple[str, ...]
    views: tuple[View, ...]
    rows: Rows
    like: Test  # how the protocol questions a model


def save_models(
    plan: Plan, records: Sequence[Record], out: Path, timeout: float | None, device: str | None
) -> tuple[list[Path], list[Failure]]:
    """A folder for each model and each set of data that it was trained on for a score, at the first seed."""
    folders, failures = [], []
    with closing(LocalWorkers(1, timeout, device=device)) as workers:
        for data, code in ((data, code) for data in _all_data(plan) for code in plan.codes):
            if (run := next((record for record in records if _trained(record, code, data)), None)) is None:
                continue
            folder = out / MODELS / run.stem(run.model, run.protocol, *data.name)
            log.info(f"{run.label} on {'.'.join(data.name)}: fitting on all {len(data.rows):,} windows")
            try:
                saved, X = _fit_and_write(_settled(code, run, data, workers), run, data, workers, folder)
                _check_and_export(folder, saved, X, workers)
            except HarbenchError as error:
                log.error(f"failed: saving {folder.name}: {error}")
                failures.append(Failure(folder.name, str(error)))
            else:
                folders.append(folder)
    return folders, failures


def _all_data(plan: Plan) -> Iterator[_AllData]:
    done = set()
    for study in plan.studies():
        if not isinstance(study, Study):
            continue
        drawn = {id(trial.train.windows): trial for trial in study.trials}
        for trial in drawn.values():
            views, windows = trial.tests[0].cell.train, trial.train.windows
            name: tuple[str, ...] = ("+".join(view.name for view in views), views[0].task.name)
            if len(drawn) > 1:
                name += (str(windows.channels[0].placement),)  # one task at several placements
            if (key := (name, canonical(views[0].overrides))) not in done:
                done.add(key)
                yield _AllData(name, views, Rows.all(trial.train.dataset, windows), trial.tests[0])


def _trained(run: Run, code: ModelCode, data: _AllData) -> bool:
    first = data.views[0]
    return (
        run.configuration == configuration(code.name, code.params, code.grid)
        and run.train == [view.name for view in data.views]
        and (run.task, run.overrides) == (first.task.name, first.overrides)
    )


def _settled(code: ModelCode, run: Run, data: _AllData, workers: Workers) -> ModelCode:
    """A grid is tuned once more, on all of the data."""
    if not code.grid:
        return code
    return code.at(best(candidates(Trial(data.rows, (data.like,)), code, run.seed, workers.run)))


def _fit_and_write(
    code: ModelCode, run: Run, data: _AllData, workers: Workers, folder: Path
) -> tuple[SavedModel, Floats]:
    """Also returns some of the training windows, to check the saved model on."""
    job, windows = pack(Trial(data.rows, ()), code, run.seed), data.rows.windows
    assert job.training
    X = job.training.X[:: -(-len(windows) // _CHECKED_WINDOWS)]
    mean, seen = channel_means(windows.lazy), tuple(np.unique(windows.y).tolist())
    keep = partial(pickled, code, mean, X.std(axis=(0, 2))[:, None], seen)
    timed = Query(LazyWindows.of(X[:16]), placement=data.rows.placement)
    outcome = workers.run(replace(job, queries=(timed,), then=keep))
    kept = KeptFiles.of(code, outcome.reads)
    parameters, multiply_adds = (outcome.figures.get(name) for name in ("parameters", "multiply_adds"))
    saved = SavedModel(
        model=run.model,
        params=code.params,
        protocol=run.protocol,
        task=run.task,
        overrides=run.overrides,
        seed=run.seed,
        classes=windows.classes,
        trained_classes=seen,
        input=_input(data.views[0], windows, mean),
        windows=len(windows),
        fingerprints={view.dataset.id: view.dataset.fingerprint for view in data.views},
        task_versions={view.name: view.task.version for view in data.views},
        code=identify(code, outcome.reads.files),
        folder=kept.name(code.folder),
        files=tuple(sorted(code.files)),
        other_files={kept.name(path): path_digest(path) for path in kept.contents},
        working_folder=kept.name(Path.cwd()) if outcome.reads.from_working_folder else None,
        imports=tuple(sorted(code.libraries)),
        cost=DeviceCost(
            parameters=None if parameters is None else round(parameters),
            multiply_adds=None if multiply_adds is None else round(multiply_adds),
            size_bytes=outcome.size_bytes or len(outcome.extra),
            latency_ms=round(outcome.answers[0].latency_ms, 4),
        ),
        libraries=outcome.libraries,
        hardware=outcome.hardware,
    )
    contents = kept.contents | {code.folder / name: text for name, text in code.files.items()}
    files = {f"{CODE}/{kept.name(path)}": content for path, content in contents.items()}
    _write(folder, saved, files | {PICKLE: outcome.extra, DESCRIPTION: encode_saved(saved)})
    return saved, X


def _input(view: View, windows: Windows, mean: Floats) -> Input:
    slides = view.dataset.description.modality != "home"
    return Input(
        kind=str(view.task.__struct_config__.tag),
        causal=isinstance(windows, Timeline),
        resampled=getattr(view.task, "rate", None) is not None,
        channels=windows.channels,
        rate=windows.rate,
        length=windows.lazy.shape[2],
        hop=round(windows.hop * windows.rate) if windows.hop and slides else None,
        means=tuple(mean.ravel().tolist()),
    )


def _write(folder: Path, saved: SavedModel, files: dict[str, bytes]) -> None:
    """Whole or not at all. A model of other code or data under the same name is kept in `earlier/`."""
    tag = uuid.uuid4().hex[:8]
    staged, earlier = folder.with_name(f".{tag}.part"), folder.parent / "earlier" / f"{folder.name}.{tag}"
    try:
        for name, content in files.items():
            write_atomically(staged / name, content)
        if saved.working_folder:
            (staged / CODE / saved.working_folder).mkdir(parents=True, exist_ok=True)
        if folder.exists():
            earlier.parent.mkdir(exist_ok=True)
            folder.rename(earlier)
        staged.rename(folder)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    with suppress(HarbenchError, OSError):
        old = read_saved(earlier)
        if (
            saved.code.sha256
            and old.code.sha256 == saved.code.sha256
            and old.fingerprints == saved.fingerprints
        ):
            shutil.rmtree(earlier)
            earlier.parent.rmdir()


def _check_and_export(folder: Path, saved: SavedModel, X: Floats, workers: Workers) -> None:
    """From the folder, in a new worker, which proves that it can be used."""
    try:
        export = workers.run(restoring_job(folder, saved, partial(onnx_export.export, X, saved.input))).extra
    except HarbenchError as error:
        raise HarbenchError(
            f"{folder} was written, but does not work from there. If the model needs further files, "
            f"copy them into {folder / CODE}.\n{error}"
        ) from error
    if export.content:
        write_atomically(folder / ONNX, export.content)
    saved = structs.replace(saved, onnx=export.check, no_onnx_because=export.failure)
    write_atomically(folder / DESCRIPTION, encode_saved(saved))
