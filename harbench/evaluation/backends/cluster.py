"""Runs jobs on a Dask cluster."""

import io
import pickle
import threading
import uuid
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

import dask
from distributed import Client, KilledWorker

from harbench.errors import HarbenchError, ModelError
from harbench.evaluation.backends import WorkersLost, cluster_task
from harbench.evaluation.backends.cluster_task import ArraysWanted, Mismatch, Order, run_job
from harbench.evaluation.environment import software
from harbench.evaluation.worker.job import Job, Outcome, Result
from harbench.hub.shared_arrays import SharedArray
from harbench.models.bundle import Bundle
from harbench.models.declared_files import advice_on_missing_file
from harbench.notices import log

CONNECT_SECONDS = 10.0

_POLL_SECONDS = 0.1
_MESSAGE_BYTES = 2**27


class ClusterWorkers:
    """A job names its recordings and files by number, and a worker asks once for those that it lacks."""

    def __init__(
        self, address: str, least_slots: int = 1, timeout: float | None = None, device: str | None = None
    ) -> None:
        self._address = address
        self._least_slots = least_slots
        self._timeout = timeout
        self._device = device
        self._command = uuid.uuid4().hex
        self._numbers: WeakKeyDictionary[SharedArray, int] = WeakKeyDictionary()
        self._unused_numbers = count()
        self._sending = threading.Lock()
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
        # A job goes inside its task on purpose: the scheduler then still has it if a worker dies.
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
                self._software = self._call(None, _essentials())
            return self._software | {"device": self._device or ""}

    def warm(self, bundles: Iterable[Bundle]) -> None:
        """Each worker warms with its first job."""

    def run(self, job: Job[Result]) -> Outcome[Result]:
        expected, (content, arrays) = self.software(), self._without_arrays(job)
        order = Order(content, self._command, list(arrays), self._timeout, self._device)
        reply = self._call(order, expected)
        while isinstance(reply, ArraysWanted):
            self._supply(reply.worker, arrays)
            reply = self._call(order, expected, reply.worker)
        if isinstance(reply, Outcome):
            return reply
        raise ModelError(reply + advice_on_missing_file(job.bundle, reply))

    def close(self) -> None:
        """The scheduler cancels the tasks of a client that leaves."""
        self._closed.set()
        if self._software and self._client.status == "running":
            with suppress(Exception):  # a worker that cannot be told forgets later
                self._client.run(cluster_task.forget, self._command, callback_timeout=CONNECT_SECONDS)
        with suppress(OSError):
            self._cleanup.close()

    def _without_arrays(self, job: Job[Any]) -> tuple[bytes, dict[int, SharedArray]]:
        """Its pickle, and the arrays by their numbers there."""
        stream, arrays = io.BytesIO(), {}

        class Pickler(pickle.Pickler):
            def persistent_id(_, item: object) -> int | None:
                if not isinstance(item, SharedArray):
                    return None
                with self._lock:
                    number = self._numbers.setdefault(item, next(self._unused_numbers))
                arrays[number] = item
                return number

        Pickler(stream, protocol=5).dump(job)
        return stream.getvalue(), arrays

    def _supply(self, worker: str, arrays: dict[int, SharedArray]) -> None:
        with self._sending:  # another trial may be sending the same ones
            try:
                lacking = self._client.run(
                    cluster_task.lacking, self._command, list(arrays), workers=[worker]
                )
                for message in messages({number: arrays[number] for number in lacking[worker]}):
                    self._client.run(cluster_task.receive, self._command, message, workers=[worker])
            except HarbenchError as error:
                raise WorkersLost(f"The worker at {worker} cannot keep the recordings. {error}") from error
            except Exception as error:
                if self._client.status != "running":
                    raise self._lost() from error
                if worker in self._client.nthreads():  # else it died, and the trial goes elsewhere
                    raise WorkersLost(
                        f"Could not send recordings to the worker at {worker}: {error}"
                    ) from error

    def _threads(self) -> int:
        try:
            return sum(self._client.nthreads().values())
        except Exception as error:  # which one depends on how far the client has got with closing itself
            raise self._lost() from error

    def _call(self, order: Order | None, expected: dict[str, str], preferred: str | None = None) -> Any:
        try:
            future = self._client.submit(
                run_job,
                order,
                expected,
                key=f"harbench-{uuid.uuid4().hex}",
                workers=preferred,
                allow_other_workers=bool(preferred),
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


def messages(arrays: dict[int, SharedArray]) -> Iterator[bytes]:
    part, size = {}, 0
    for number, array in arrays.items():
        part[number], size = array, size + array.values.nbytes
        if size >= _MESSAGE_BYTES:
            yield pickle.dumps(part, protocol=5)
            part, size = {}, 0
    if part:
        yield pickle.dumps(part, protocol=5)


def _essentials() -> dict[str, str]:
    """What a worker must share with the client. Baselines and the trainer run from the worker's copy."""
    return {name: version for name, version in software().items() if name in ("Python", "harbench")}
