"""The worker program. Every job gets a new process: one fold's training labels are another's test labels.

On Linux this program imports the slow libraries once, and forks for each job. It runs none of a model's code
itself, so it has nothing to pass on. Elsewhere it does one job. A job and its reply are files in its room.
"""

import ctypes
import gc
import importlib
import os
import pickle
import select
import shutil
import signal
import socket
import sys
import time
import traceback
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from harbench.evaluation import environment
from harbench.evaluation.worker import fitting  # noqa: F401  (once for all jobs)
from harbench.evaluation.worker.errors import explain
from harbench.evaluation.worker.job import Job, Outcome
from harbench.evaluation.worker.outside import Outside
from harbench.evaluation.worker.room import JOB, REPLY, Room, enter
from harbench.hub.provenance import noted_loads
from harbench.models.declared_files import absolute_paths

_DIE_WITH_PARENT, _ADOPT_ORPHANS = 1, 36  # PR_SET_PDEATHSIG and PR_SET_CHILD_SUBREAPER
_LONGEST_REQUEST = 2**17
_GRACE_SECONDS = 5.0


def main() -> NoReturn:
    (mode, folder, *modules), sys.argv[1:] = sys.argv[1:], []
    requests = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # whatever the model prints, from Python or C, goes to stderr
    sys.stdout = sys.stderr
    # scikit-learn suspects a regression problem on a small copy, and says so once for each tree.
    warnings.filterwarnings("ignore", "The number of unique classes is greater than 50%")
    # A resource tracker warns of what it frees for a trial, which is its job here.
    filters = (os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker")
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, filters))
    _preload(modules)
    if mode == "once":
        _do_job(Path(folder))
    try:
        with socket.socket(fileno=requests) as line:
            _serve(line)
    finally:
        shutil.rmtree(folder, ignore_errors=True)  # the command's, which may have been killed
    os._exit(0)


def _preload(modules: Iterable[str]) -> None:
    gc.disable()
    for module in modules:
        with suppress(Exception):  # the model's own import will report it
            importlib.import_module(module)
    gc.freeze()  # or a fork's collector would touch, and so copy, every page
    gc.enable()


def _serve(requests: socket.socket) -> None:
    """A request names a room and some modules, and brings a socket.

    That is sent the job's process id, and then its exit status. Closing it kills the job.
    """
    ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)  # so as to see the model's own processes end
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    running: dict[int, socket.socket] = {}
    alarm, bell = socket.socketpair()  # rings when a child ends
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.fileno(), warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    try:
        while True:
            ready, _, _ = select.select([requests, alarm, *running.values()], [], [])
            if alarm in ready:
                alarm.recv(_LONGEST_REQUEST)
            for child, line in list(running.items()):
                if line in ready or os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                    status = _end(child)
                    with running.pop(child), suppress(OSError):
                        line.send(b"%d" % status)
            if requests in ready:
                request, handles, _, _ = socket.recv_fds(requests, _LONGEST_REQUEST, 1)
                if not request:
                    return
                root, *modules = os.fsdecode(request).split("\0")
                _preload(modules)
                line = socket.socket(fileno=handles[0])
                child = _fork(Path(root), [requests, alarm, bell, line, *running.values()])
                running[child] = line
                with suppress(OSError):
                    line.send(b"%d" % child)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        signal.set_wakeup_fd(-1)
        for child in running:
            _end(child)
        for unused in (alarm, bell, *running.values()):
            unused.close()


def _fork(root: Path, sockets: Iterable[socket.socket]) -> int:
    if child := os.fork():
        return child
    os.setpgid(0, 0)
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGTERM, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)
    ctypes.CDLL(None).prctl(_DIE_WITH_PARENT, signal.SIGKILL, 0, 0, 0)
    for inherited in sockets:
        inherited.close()
    _do_job(root)


def _end(child: int) -> int:
    """Its exit status. All that it started ends too. Resource trackers outlive SIGTERM, to free /dev/shm."""
    os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with suppress(ProcessLookupError, ChildProcessError):
        os.killpg(child, signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_SECONDS
        while time.monotonic() < deadline:
            if not os.waitpid(-child, os.WNOHANG)[0]:
                time.sleep(0.005)
    with suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)
    return status


def _do_job(root: Path) -> NoReturn:
    """It ends the process, without waiting for any thread of the model's."""
    status = 1
    try:
        try:
            with (root / JOB).open("rb") as file:
                job, room = pickle.load(file)
            (root / JOB).unlink()
            reply = pickle.dumps(_outcome(job, room))
        except BaseException as error:
            reply = pickle.dumps(explain(error))
        (root / REPLY).write_bytes(reply)
        status = 0
        sys.stderr.flush()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def _outcome(job: Job[Any], room: Room) -> Outcome[Any]:
    enter(room)
    # A script often finds its own folder by these.
    sys.argv[0] = sys.modules["__main__"].__file__ = str(room.model_folder / (job.bundle.entry or "model.py"))
    outside = Outside(room, absolute_paths(job.bundle))
    return Outcome(
        result=job.work(job.bundle, room),
        libraries=environment.library_versions(job.bundle.libraries),
        hardware=environment.hardware(room.device),
        loaded=noted_loads(),
        outside_files=outside.files(),
    )


if __name__ == "__main__":
    main()
