"""Large working arrays, kept on disk. Their files have no name, so even a killed process leaves none."""

import math
import os
import shutil
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
import psutil
from numpy.typing import DTypeLike, NDArray

from harbench import memory
from harbench.errors import HarbenchError
from harbench.hub import store
from harbench.text import readable_size

MOST_IN_MEMORY = 2**25  # bytes of one array


def zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size <= MOST_IN_MEMORY:
        return np.zeros(shape, dtype)
    check_disk(size)
    with new_file() as file:
        return np.asarray(np.memmap(file, dtype, "w+", shape=shape))


class Spool:
    """An array that is built in pieces, and moves from memory to a file in `folder` once it is large."""

    def __init__(self, dtype: DTypeLike, folder: Path) -> None:
        self._dtype = np.dtype(dtype)
        self._folder = folder
        self._held = bytearray()
        self._file: IO[bytes] | None = None

    def append(self, piece: NDArray[Any]) -> None:
        content = np.ascontiguousarray(piece, self._dtype).data
        if self._file is None and len(self._held) + content.nbytes > MOST_IN_MEMORY:
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            self._file.write(self._held)
            self._held.clear()
        if self._file is None:
            self._held += content
        else:
            self._file.write(content)  # on a full disk this raises, where writing to a map would crash

    def finish(self) -> NDArray[Any]:
        """All the pieces' values, flat and writable. Call it once."""
        if self._file is None:
            return np.frombuffer(self._held, self._dtype)
        with self._file:
            self._file.flush()
            return np.asarray(np.memmap(self._file, self._dtype, "r+"))


def spooled(pieces: Iterable[NDArray[Any]], dtype: DTypeLike, folder: Path) -> NDArray[Any]:
    spool = Spool(dtype, folder)
    for piece in pieces:
        spool.append(piece)
    return spool.finish()


def new_file() -> IO[bytes]:
    try:
        return tempfile.TemporaryFile(dir=folder())
    except OSError as error:
        raise HarbenchError(
            f"Cannot write temporary files to {folder()}: {error.strerror}. Set TMPDIR to another folder."
        ) from error


def check_disk(size: int) -> None:
    """Beforehand, since a mapped file that finds the disk full ends the process."""
    if not folder().is_dir():
        return  # `new_file` says so
    free = shutil.disk_usage(folder()).free
    if _is_held_in_memory(folder()):
        free = min(free, memory.room())
    if size > free:
        raise HarbenchError(
            f"These windows need {readable_size(size)} more of temporary files, and {folder()} has "
            f"{readable_size(free)} free. Make room, or set TMPDIR to a folder on another disk."
        )


@cache
def _is_held_in_memory(path: Path) -> bool:
    mounts = [
        one for one in psutil.disk_partitions(all=True) if path.resolve().is_relative_to(one.mountpoint)
    ]
    return bool(mounts) and max(mounts, key=lambda one: len(one.mountpoint)).fstype == "tmpfs"


def folder() -> Path:
    """The system's own folder is the last choice, since it is often held in memory."""
    home = store.home()
    return Path(os.environ.get("TMPDIR") or (home if os.access(home, os.W_OK) else tempfile.gettempdir()))
