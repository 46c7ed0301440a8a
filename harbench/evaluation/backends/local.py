"""Runs jobs on this machine, each in a process and a room of its own."""

import itertools
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil

from harbench import memory
from harbench.errors import ModelError
from harbench.evaluation.backends.processes import Forked, ForkServer, Spawned, preloads
from harbench.evaluation.environment import cores, software, thread_limit
from harbench.evaluation.worker.job import Job, Outcome, Result
from harbench.evaluation.worker.room import JOB, REPLY, Room, collect, unpack
from harbench.hub.shared_arrays import SharedArray
from harbench.models.bundle import Bundle
from harbench.models.declared_files import advice_on_missing_file

FORKS = sys.platform == "linux"

_POLL_SECONDS = 0.2
# A guess at what a trial needs: its libraries, and a few copies of its training windows.
_BASE_BYTES, _COPIES = 2**29, 4
_MEMORY_SHARE = 0.85  # of what was free, above which the newest trial gives way


@dataclass(eq=False)
class _Slot:
    turn: int
    at_once: int  # how many jobs may run while this one does
    pid: int | None = None


class _OutOfMemory(Exception):
    """The job was stopped to make room for the others."""


class LocalWorkers:
    def __init__(
        self, jobs: int | None = None, timeout: float | None = None, device: str | None = None
    ) -> None:
        """Without `jobs`, as many run at once as there are cores and memory for."""
        self.slots = jobs or cores() // (thread_limit() or 1)
        self._jobs, self._timeout, self._device = jobs, timeout, device
        self._memory = memory.available()
        self._opened_ns = time.time_ns()
        self._shared = Path(tempfile.mkdtemp(prefix="harbench-")).resolve()
        self._numbers = itertools.count()
        self._servers: dict[tuple[bool, bool], ForkServer] = {}
        self._running: list[_Slot] = []  # oldest first
        self._change = threading.Condition()
        self._closed = False

    def software(self) -> dict[str, str]:
        return software() | {"device": self._device or ""}

    def warm(self, bundles: Iterable[Bundle]) -> None:
        for bundle in bundles if FORKS else ():
            self._server(bundle)

    def run(self, job: Job[Result], is_unwanted: Callable[[], bool] = lambda: False) -> Outcome[Result]:
        while True:
            with suppress(_OutOfMemory), self._slot(job) as slot:
                return self._run_in_room(job, slot, is_unwanted)
            if job.folder:
                shutil.rmtree(job.folder, ignore_errors=True)

    def close(self) -> None:
        with self._change:
            self._closed = True
            self._change.notify_all()
            self._change.wait_for(lambda: not self._running)
        while self._servers:
            self._servers.popitem()[1].close()
        shutil.rmtree(self._shared, ignore_errors=True)

    @contextmanager
    def _slot(self, job: Job[Any]) -> Iterator[_Slot]:
        with self._change:
            if not self._running:  # now that the windows are cut, and before any trial takes its part
                self._memory = memory.available()
            self._change.wait_for(lambda: self._closed or self._has_space_for(job))
            if self._closed:
                raise ModelError("The run was stopped.")
            turns = set(range(len(self._running) + 1)) - {slot.turn for slot in self._running}
            self._running.append(slot := _Slot(min(turns), self._at_once(job)))
        try:
            yield slot
        finally:
            with self._change:
                self._running.remove(slot)
                self._change.notify_all()

    def _has_space_for(self, job: Job[Any]) -> bool:
        limits = [self._at_once(job), *(slot.at_once for slot in self._running)]
        return bool(self._jobs) or len(self._running) < min(limits)

    def _at_once(self, job: Job[Any]) -> int:
        if self._jobs:
            return self._jobs
        if self._device != "cpu" and _may_use_a_gpu(job.bundle):
            return 1
        fitting = self._memory // (_BASE_BYTES + _COPIES * job.array_bytes)
        return max(1, min(self.slots, job.trials, fitting))

    def _run_in_room(self, job: Job[Result], slot: _Slot, is_unwanted: Callable[[], bool]) -> Outcome[Result]:
        root, most = self._shared / str(next(self._numbers)), thread_limit() or cores()
        threads = min(job.threads or max(1, cores() // slot.at_once), most)
        room = Room(
            root=root,
            shared=self._shared,
            original=job.bundle.folder,
            task_folder=job.folder or root / "task",
            opened_ns=self._opened_ns,
            memory=max(1, self._memory // (self._jobs or 1)),
            threads=threads,
            cores=most if job.is_last else threads,
            device=self._device,
            turn=slot.turn if slot.at_once > 1 else None,
        )
        try:
            unpack(job.bundle, room)
            with (root / JOB).open("wb") as file:
                light = replace(job, bundle=replace(job.bundle, code={}, files={}))
                _JobPickler(file, protocol=5).dump((light, room))
            status = self._supervise(job.bundle, root, slot, is_unwanted)
            is_answered = status == 0 and (root / REPLY).exists()
            reply = pickle.loads((root / REPLY).read_bytes()) if is_answered else _how_it_ended(status)
        finally:
            if job.folder:
                collect(room)
            shutil.rmtree(root, ignore_errors=True)
        if isinstance(reply, Outcome):
            return reply
        message = room.with_original_paths(reply)
        raise ModelError(message + advice_on_missing_file(job.bundle, message))

    def _supervise(self, bundle: Bundle, root: Path, slot: _Slot, is_unwanted: Callable[[], bool]) -> int:
        """The exit status of the job's process."""
        modules = preloads(bundle)
        process = Forked(self._server(bundle), root, modules) if FORKS else Spawned(root, modules)
        slot.pid, started = process.pid, time.monotonic()
        try:
            while (status := process.wait(min(_POLL_SECONDS, self._timeout or _POLL_SECONDS))) is None:
                if self._closed or is_unwanted():
                    raise ModelError("The run was stopped.")
                if self._timeout and time.monotonic() - started > self._timeout:
                    raise ModelError(
                        f"A trial took longer than the timeout of {self._timeout:g} s, and was stopped."
                    )
                if self._must_give_way(slot):
                    self.slots = max(1, len(self._running) - 1)
                    raise _OutOfMemory
            return status
        finally:
            process.end()

    def _must_give_way(self, slot: _Slot) -> bool:
        running = list(self._running)
        if self._jobs or len(running) < 2 or slot is not running[-1]:
            return False
        return sum(_memory_of(other.pid) for other in running if other.pid) > _MEMORY_SHARE * self._memory

    def _server(self, bundle: Bundle) -> ForkServer:
        """Models that need the same large libraries share one."""
        key = bundle.imports("torch"), "harbench.models.features" in preloads(bundle)
        with self._change:
            if key not in self._servers or self._servers[key].process.poll() is not None:
                self._servers[key] = ForkServer(self._shared, preloads(bundle))
            return self._servers[key]


class _JobPickler(pickle.Pickler):
    def reducer_override(self, item: object) -> Any:
        return item.by_reference() if isinstance(item, SharedArray) else NotImplemented


def _may_use_a_gpu(bundle: Bundle) -> bool:
    """Its memory is unknown, so nothing is put beside such a trial unasked."""
    has_gpu = sys.platform == "darwin" or any(map(shutil.which, ("nvidia-smi", "rocm-smi")))
    return has_gpu and bundle.imports("torch", "lightning", "tensorflow", "keras", "jax")


def _memory_of(pid: int) -> int:
    """With its children's, and without the files that they map."""
    with suppress(psutil.Error, ValueError):
        process = psutil.Process(pid)
        usage = [member.memory_info() for member in (process, *process.children(recursive=True))]
        return sum(used.rss - getattr(used, "shared", 0) for used in usage)
    return 0


def _how_it_ended(status: int) -> str:
    if status >= 0:
        return f"The model exited with status {status} instead of finishing."
    if -status == getattr(signal, "SIGKILL", None):
        return "The model's process was killed, most likely for using too much memory. Try a lower --jobs."
    return f"The model's process crashed: {signal.strsignal(-status)}."
