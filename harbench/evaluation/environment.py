"""The libraries and hardware behind a result. Nothing that is recorded names a user or a path."""

import hashlib
import math
import os
import platform
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from harbench.results.record import Hardware
from harbench.version import __version__

THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
    "POLARS_MAX_THREADS",
)

_BENEATH_EVERY_MODEL = {"numpy", "scipy", "sklearn", "torch"}
_PACKAGE = Path(__file__).parents[1]


def cores() -> int:
    """Those that this process may use, within any quota of its container."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # no file, or "max"
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(count, math.ceil(quota / period))
    return count


def thread_limit() -> int | None:
    """For one process, if one is set."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores(), int(limit)) if limit.isdecimal() and int(limit) else None


def accelerator(device: str | None = None) -> str | None:
    torch = sys.modules.get("torch")
    if torch is None or device == "cpu":
        return None
    if torch.cuda.is_initialized():
        return str(torch.cuda.get_device_name())
    return "mps" if torch.backends.mps.is_available() else None


def hardware(device: str | None = None) -> Hardware:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return Hardware(
        system=f"{platform.system()} {platform.machine()}",
        cpu=named[1] if named else platform.processor(),
        threads=thread_limit() or cores(),
        accelerator=accelerator(device),
    )


def library_versions(imported: Iterable[str]) -> dict[str, str]:
    """Of the libraries that the model imports, and of those beneath every model."""
    names = {library.partition(".")[0] for library in imported} | _BENEATH_EVERY_MODEL
    loaded = {
        name: getattr(sys.modules.get(name), "__version__", None)
        for name in sorted(names - sys.stdlib_module_names)
    }
    versions = {name: str(version) for name, version in loaded.items() if version}
    return {"python": platform.python_version(), "harbench": __version__, **versions}


def software() -> dict[str, str]:
    """All that is installed, with harbench by its code, so that an edit to it shows too."""
    digest = hashlib.sha256()
    for path in sorted(_PACKAGE.rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    python = ".".join(platform.python_version_tuple()[:2])
    return _installed_versions() | {
        "Python": python,
        "harbench": f"{__version__} (code {digest.hexdigest()[:16]})",
    }


def _installed_versions() -> dict[str, str]:
    """By distribution. Reading the folders' names is much quicker than importlib.metadata."""
    folders = (path for folder in reversed(sys.path) if folder for path in Path(folder).glob("*.dist-info"))
    return dict(path.stem.partition("-")[::2] for path in folders)
