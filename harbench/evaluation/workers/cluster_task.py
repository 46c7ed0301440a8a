"""What runs inside a Dask worker. The model itself gets a process of its own, as on one machine."""

import dataclasses
import os
import platform
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from distributed import Reschedule, Status, get_worker
from msgspec.structs import replace

from harbench.errors import ModelError
from harbench.evaluation.environment import available_threads, installed_versions
from harbench.evaluation.job import FilesWanted, Job, Outcome, Place
from harbench.evaluation.workers.local import LocalWorkers
from harbench.evaluation.workers.parcel import OUTPUTS, Parcel, unpacked
from harbench.evaluation.workers.shelf import lacking, shelf
from harbench.hub.atomic import unused_path
from harbench.models.code import code_digest
from harbench.version import __version__

_TRIAL_CODE = ("schema", "tasks", "protocols", "models", "baselines", "results", "evaluation")
_POLL_SECONDS = 0.1
_GRACE_SECONDS = 0.5


class Mismatch(NamedTuple):
    """A worker's refusal to run with other software than the rest of the run."""

    worker: str
    name: str
    found: str
    expected: str


class Order(NamedTuple):
    """One trial, as it travels."""

    job: bytes  # with its parcel, and without its tapes
    run: str
    tapes: list[int]
    timeout: float | None
    device: str | None


class TapesWanted(NamedTuple):
    worker: str


def essentials() -> dict[str, str]:
    """What a worker must share with the client. Baselines and the trainer run from the worker's copy."""
    package = Path(__file__).parents[2]
    files = sorted(
        (path for name in _TRIAL_CODE for path in (package / name).rglob("*.py")), key=Path.as_posix
    )
    digest = code_digest(b"".join(path.read_bytes() for path in files))
    python = ".".join(platform.python_version_tuple()[:2])
    return {"Python": python, "harbench": f"{__version__} (code {digest[:16]})"}


def run_job(order: Order | None, expected: dict[str, str]) -> Any:
    """An Outcome, a Mismatch, what is wanted or a failed model's message. With none, the software here."""
    worker, here = get_worker(), installed_versions() | essentials()
    for name in sorted(expected.keys() & here.keys()):
        if here[name] != expected[name]:
            return Mismatch(worker.address, name, here[name], expected[name])
    if order is None:
        return here
    if lacking(order.run, order.tapes):
        return TapesWanted(worker.address)
    return _with_files(*shelf(order.run).loads(order.job), order=order, worker=worker)


def _with_files(job: Job, parcel: Parcel | None, *, order: Order, worker: Any) -> Outcome | FilesWanted | str:
    if parcel is None:
        return _supervise(job, order, worker)
    if parcel.contents is None:
        if not parcel.is_here(job.code):
            return FilesWanted()
        return _supervise(dataclasses.replace(job, place=Place(parcel.working)), order, worker)
    with unpacked(job, parcel) as (moved, here):
        try:
            reply = _supervise(moved, order, worker)
        except FilesWanted as wanted:
            return FilesWanted(*map(here.original, wanted.args))
    return replace(reply, reads=here.at_home(reply.reads)) if isinstance(reply, Outcome) else reply


def _supervise(job: Job, order: Order, worker: Any) -> Outcome | str:
    task = worker.state.tasks[worker.get_current_task()]
    if job.folder and not job.folder.parents[2].is_dir():  # the client's results folder is on another disk
        job = dataclasses.replace(job, folder=unused_path(Path(OUTPUTS, *job.folder.parts[-3:]).absolute()))
    # Dask counts a thread as one core, and other workers may share this machine.
    threads = available_threads() if "OMP_NUM_THREADS" in os.environ else 1

    def give_up_if_unwanted() -> None:
        # Dask cannot stop a thread: when the client leaves, it only marks the task.
        if task.state == "cancelled" or worker.status in (Status.closing, Status.closed):
            raise Reschedule

    processes = LocalWorkers(1, order.timeout, threads, order.device)
    with ThreadPoolExecutor(1) as thread, closing(processes):
        running = thread.submit(processes.run, job)
        while not wait([running], _POLL_SECONDS).done:
            give_up_if_unwanted()
        try:
            return running.result()
        except ModelError as error:
            # A batch system ends a job by signalling all of its processes, which is not the model's fault.
            time.sleep(_GRACE_SECONDS)
            give_up_if_unwanted()
            return str(error)
