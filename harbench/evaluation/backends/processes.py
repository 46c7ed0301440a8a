"""Starts the process of one job, and ends it."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from harbench.evaluation.environment import THREAD_SETTINGS, thread_limit
from harbench.models.bundle import Bundle

# These start no thread and open no device when imported, so forking afterwards is safe.
_SAFE_TO_PRELOAD = (
    "numpy.",
    "scipy.",
    "sklearn.",
    "pandas.",
    "torch.",
    "harbench.models.",
    "harbench.baselines.",
)
# Otherwise glibc hands each of numpy's temporaries back to the system, and page faults take a tenth of a run.
_ALLOCATOR = "glibc.malloc.mmap_threshold=8388608:glibc.malloc.trim_threshold=33554432:glibc.malloc.hugetlb=1"
_KILLED = -9


def preloads(bundle: Bundle) -> list[str]:
    modules = sorted(name for name in bundle.libraries if f"{name}.".startswith(_SAFE_TO_PRELOAD))
    if bundle.imports("sklearn") or "harbench.Features" in bundle.libraries:
        modules.append("harbench.models.features")
    if bundle.imports("torch"):
        modules.append("harbench.evaluation.worker.warm_torch")
    return modules


class Spawned:
    """A new Python for one job."""

    def __init__(self, room: Path, modules: Sequence[str]) -> None:
        self._process = _start_worker("once", room, modules, subprocess.DEVNULL)
        self.pid = self._process.pid

    def wait(self, seconds: float) -> int | None:
        """Its exit status, or None if it is still running."""
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(seconds)
        return None

    def end(self) -> None:
        """With all that it started, except on Windows."""
        if hasattr(os, "killpg"):
            with suppress(ProcessLookupError, PermissionError):  # macOS gives the second for an ended group
                os.killpg(self.pid, signal.SIGTERM)
        self._process.kill()
        self._process.wait()


class ForkServer:
    """A Python that has imported the slow libraries, and forks for each job. Only Linux can."""

    def __init__(self, shared: Path, modules: Sequence[str]) -> None:
        self.requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self.process = _start_worker("fork", shared, modules, theirs)

    def close(self) -> None:
        self.requests.close()
        self.process.terminate()
        self.process.wait()


class Forked:
    """As `Spawned`."""

    def __init__(self, server: ForkServer, room: Path, modules: Sequence[str]) -> None:
        self._line, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs, suppress(OSError):  # a server that has died gives no answer below
            socket.send_fds(
                server.requests, [os.fsencode("\0".join([str(room), *modules]))], [theirs.fileno()]
            )
        self.pid = self._receive(None)

    def wait(self, seconds: float) -> int | None:
        with suppress(TimeoutError):
            return self._receive(seconds)
        return None

    def end(self) -> None:
        with self._line, suppress(OSError):
            self._line.shutdown(socket.SHUT_WR)
            self._receive(None)

    def _receive(self, seconds: float | None) -> int:
        self._line.settimeout(seconds)
        return int(self._line.recv(32) or _KILLED)


def _start_worker(
    mode: str, folder: Path, modules: Sequence[str], requests: Any
) -> "subprocess.Popen[bytes]":
    # What is preloaded keeps this number, so that no rounding in numpy or scikit-learn depends on --jobs.
    settings = dict.fromkeys(THREAD_SETTINGS, str(thread_limit() or 1))
    settings |= {
        "PYTHONHASHSEED": "0",  # gives sets one order
        "PYTHONPATH": os.pathsep.join(_import_path()),
        "JE_ARROW_MALLOC_CONF": "background_thread:false",  # a process with threads cannot safely fork
    }
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "harbench.evaluation.worker.main", mode, folder, *modules],
        stdin=requests,
        env={"GLIBC_TUNABLES": _ALLOCATOR} | os.environ | settings,
        start_new_session=True,  # Ctrl-C reaches harbench alone, which then stops its workers
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
    )


def _import_path() -> list[str]:
    """This process's path, less the working folder, where a user's `random.py` would shadow a library."""
    folders = (Path(folder).absolute() for folder in sys.path)
    return [*(str(folder) for folder in folders if folder != Path.cwd()), str(Path(__file__).parents[3])]
