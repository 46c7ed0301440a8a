"""Runs jobs on a Dask cluster."""

import pickle
import threading
import uuid
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import dask
from distributed import Client, KilledWorker

from harbench.errors import ModelError
from harbench.evaluation.job import FilesWanted, Job, Outcome, WorkersLost
from harbench.evaluation.workers.cluster_task import Mismatch, essentials, run_job
from harbench.evaluation.workers.parcel import Sender, stale_files
from harbench.models.code import ModelCode
from harbench.notices import log

CONNECT_SECONDS = 10.0

_POLL_SECONDS = 0.1


class ClusterWorkers:
    def __init__(
        self, address: str, codes: Sequence[ModelCode], least_slots: int = 1, timeout: float | None = None
    ) -> None:
        # Baselines run from the workers' own harbench.
        names = {code.name for code in codes if code.kind != "baseline"}
        self._senders = {name: Sender([code for code in codes if code.name == name]) for name in names}
        self._address = address
        self._least_slots = least_slots
        self._timeout = timeout
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._software: dict[str, str] = {}
        try:
            self._client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise WorkersLost(
                f"Cannot reach a Dask scheduler at {address!r} ({error}). "
                "Give the address that `dask scheduler` prints, such as tcp://10.0.0.1:8786."
            ) from error
        self._cleanup = ExitStack()
        self._cleanup.callback(self._client.close)
        # The windows go inside the task on purpose: the scheduler then still has them if a worker dies.
        self._cleanup.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"})
        )

    @property
    def slots(self) -> int:
        """One more than the cluster's threads now, so that a job is ready for the next that is free."""
        return max(self._least_slots, self._threads() + 1)

    def software(self) -> dict[str, str]:
        """The first worker's, which the others must then match. Waits until there is one."""
        with self._lock:
            if not self._software:
                if not self._threads():
                    log.info(f"Waiting for a worker to join {self._address}.")
                self._software = self._call(None, essentials())
            return self._software

    def run(self, job: Job) -> Outcome:
        expected, sender = self.software(), self._senders.get(job.code.name)
        while True:
            parcel = sender.parcel if sender else None
            reply = self._call(pickle.dumps((job, parcel), protocol=5), expected)
            if sender and isinstance(reply, FilesWanted):
                sender.add(map(Path, reply.args))
            elif not isinstance(reply, Outcome):
                raise ModelError(reply)
            elif sender and parcel and (stale := stale_files(parcel, reply.reads)):
                sender.add(stale)
            else:
                return reply

    def close(self) -> None:
        """The scheduler cancels the tasks of a client that leaves."""
        self._closed.set()
        with suppress(OSError):
            self._cleanup.close()

    def _threads(self) -> int:
        try:
            return sum(self._client.nthreads().values())
        except Exception as error:  # which one depends on how far the client has got with closing itself
            raise self._lost() from error

    def _call(self, job: bytes | None, expected: dict[str, str]) -> Any:
        try:
            future = self._client.submit(
                run_job, job, self._timeout, expected, key=f"harbench-{uuid.uuid4().hex}"
            )
            while not future.done():
                if self._closed.wait(_POLL_SECONDS):
                    raise CancelledError
            reply = future.result()
        except KilledWorker as error:
            raise ModelError(
                f"{error.allowed_failures + 1} Dask workers in turn died during one trial. "
                "Give them more memory or time."
            ) from error
        except Exception as error:
            if isinstance(error, CancelledError) or self._client.status != "running":
                raise self._lost() from error
            raise WorkersLost(
                f"The cluster could not run a trial ({type(error).__name__}: {error}). "
                "Its scheduler and workers need the same Python, harbench and Dask as this machine."
            ) from error
        if isinstance(reply, Mismatch):
            raise WorkersLost(
                f"The worker at {reply.worker} has {reply.name} {reply.found}, and this run uses "
                f"{reply.expected}. Install the same version everywhere, and restart the workers."
            )
        return reply

    def _lost(self) -> WorkersLost:
        return WorkersLost(
            f"Lost the Dask scheduler at {self._address}. Start it again, and run the same command to resume."
        )
