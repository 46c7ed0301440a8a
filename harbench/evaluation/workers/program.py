"""The worker program. It reads pickled jobs on stdin, and answers each with an Outcome or a message.

Every job gets a process of its own, since one fold's training labels are another's test labels. On Linux
that is a fork of this one, which has imported the slow libraries; elsewhere this process does one job.
"""

import importlib
import os
import pickle
import select
import signal
import sys
import warnings
from contextlib import suppress
from typing import BinaryIO

from harbench.evaluation.blame import explain
from harbench.evaluation.execute import execute
from harbench.evaluation.workers.local import FORKS, how_it_ended

_ANSWERED = 86  # an exit status that a model's own exit is unlikely to imitate


def main() -> None:
    libraries, sys.argv[1:] = sys.argv[1:], []
    jobs, replies = os.dup(0), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # whatever the model prints, from Python or C, goes to stderr
    sys.stdout = sys.stderr
    # scikit-learn suspects a regression problem on a small copy, and says so once for each tree.
    warnings.filterwarnings("ignore", "The number of unique classes is greater than 50%")
    if not FORKS:
        os.read(jobs, 1)
        _do_one_job(jobs, replies)
    _preload(libraries)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    while os.read(jobs, 1):
        child = os.fork()
        if child == 0:
            os.setpgid(0, 0)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            _do_one_job(jobs, replies)
        if (status := _watch(child, jobs)) != _ANSWERED:
            with suppress(BrokenPipeError):
                os.write(replies.fileno(), pickle.dumps(how_it_ended(status)))
            break
    os._exit(0)


def _preload(libraries: list[str]) -> None:
    for library in libraries:
        with suppress(Exception):  # the model's own import will report it
            importlib.import_module(library)
    # Optimisers import this, slowly. On a CUDA build it might open the device, which a fork cannot share.
    if (torch := sys.modules.get("torch")) and torch.version.cuda is None:
        importlib.import_module("torch._dynamo")


def _do_one_job(jobs: int, replies: BinaryIO) -> None:
    try:
        try:
            with os.fdopen(os.dup(jobs), "rb") as stream:
                job = pickle.load(stream)
            reply = pickle.dumps(execute(job))
        except BaseException as error:
            reply = pickle.dumps(explain(error))
        with suppress(Exception):
            sys.stderr.flush()
        replies.write(reply)
        replies.flush()
    finally:
        os._exit(_ANSWERED)


def _watch(child: int, jobs: int) -> int:
    """The child's exit status. It and all that it started are killed if harbench goes away."""
    hang_up = select.poll()
    hang_up.register(jobs, select.POLLHUP)
    try:
        while not (ended := os.waitpid(child, os.WNOHANG))[0]:
            if hang_up.poll(10):
                os.kill(child, signal.SIGKILL)
        return os.waitstatus_to_exitcode(ended[1])
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)


if __name__ == "__main__":
    main()
