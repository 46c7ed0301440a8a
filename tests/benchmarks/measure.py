"""The cost of a call in this process, or of a whole child process."""

import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest

from harbench.evaluation.environment import THREAD_SETTINGS

PROGRAMS = Path(__file__).parent / "programs"

large = pytest.mark.skipif(not os.environ.get("HARBENCH_BENCH_LARGE"), reason="needs 20 GB of disk")


class Cost(NamedTuple):
    cpu: float
    wall: float
    peak: int = 0  # the resident bytes of the largest process, or else the `summed_peak`
    output: str = ""


def call(function, *arguments):
    cpu, wall = time.process_time(), time.perf_counter()
    function(*arguments)
    return Cost(time.process_time() - cpu, time.perf_counter() - wall)


def python(*arguments, home=None, summed=False, threads=1):
    """One thread a process, since idle threads spin. Bytecode is cached, as in an installed package."""
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    if threads:
        env |= dict.fromkeys(THREAD_SETTINGS, str(threads))
    if home:
        env["HARBENCH_HOME"] = str(home)
    command = [sys.executable, "-IS", PROGRAMS / "meter.py", sys.executable, "-P", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, env=env, **pipes) as process, ThreadPoolExecutor(1) as thread:
        watched = thread.submit(summed_peak, process) if summed else None
        stdout, stderr = process.communicate()
    assert process.returncode == 0, stdout + stderr
    *output, cpu, wall, peak = stdout.rsplit(maxsplit=3)
    return Cost(float(cpu), float(wall), watched.result() if watched else int(peak), "".join(output))


def summed_peak(process):
    """The anonymous and shared memory of all its descendants, sampled. Mapped files are left out."""
    peak = 0
    while process.returncode is None:
        with suppress(psutil.Error, OSError):
            children = psutil.Process(process.pid).children(recursive=True)
            status = "".join(Path(f"/proc/{child.pid}/status").read_text() for child in children)
            peak = max(peak, 1024 * sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", status))))
        time.sleep(0.02)
    return peak


def program(name, *arguments, **options):
    return python(PROGRAMS / f"{name}.py", *arguments, **options)


def command(*arguments, **options):
    return python("-m", "harbench", *arguments, **options)
