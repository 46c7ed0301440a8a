"""Large working arrays, kept on disk. Their files have no name, so even a killed process leaves none."""

import math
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
from harbench.hub import folders
from harbench.text import readable_size

MOST_IN_MEMORY = 2**25  # bytes of one array


def zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size <= MOST_IN_MEMORY:
        return np.zeros(shape, dtype)
    check_disk(size)
    with _new_file(folders.for_large_arrays()) as file:
        return np.asarray(np.memmap(file, dtype, "w+", shape=shape))


class Spool:
    """An array that is built in pieces, and moves from memory to a file once it is large."""

    def __init__(self, dtype: DTypeLike, folder: Path | None = None) -> None:
        self.size = 0  # in bytes
        self.file: IO[bytes] | None = None
        self._dtype = np.dtype(dtype)
        self._folder = folder
        self._held = bytearray()

    def expect(self, size: int) -> None:
        """Refuses so many more bytes now, if the disk would not hold them."""
        if self.size + size > MOST_IN_MEMORY:
            check_disk(size)

    def append(self, piece: NDArray[Any]) -> None:
        content = np.ascontiguousarray(piece, self._dtype).data
        self.size += content.nbytes
        if self.file is None and self.size > MOST_IN_MEMORY:
            self.file = _new_file(self._folder or folders.for_large_arrays())
            self.file.write(self._held)
            self._held.clear()
        if self.file is None:
            self._held += content
        else:
            self.file.write(content)  # on a full disk this raises, where writing to a map would crash

    def finish(self) -> NDArray[Any]:
        """All the pieces' values, flat and writable. Call it once."""
        if self.file is None:
            return np.frombuffer(self._held, self._dtype)
        with self.file:
            self.file.flush()
            return np.asarray(np.memmap(self.file, self._dtype, "r+"))


def spooled(pieces: Iterable[NDArray[Any]], dtype: DTypeLike, folder: Path | None = None) -> NDArray[Any]:
    spool = Spool(dtype, folder)
    for piece in pieces:
        spool.append(piece)
    return spool.finish()


def check_disk(size: int) -> None:
    """Beforehand, since a mapped file that finds the disk full ends the process."""
    folder = folders.for_large_arrays()
    if not folder.is_dir():
        return  # making the file says so
    free = shutil.disk_usage(folder).free
    if _is_held_in_memory(folder):
        free = min(free, memory.available())
    if size > free:
        raise HarbenchError(
            f"These windows need {readable_size(size)} more of temporary files, and {folder} has "
            f"{readable_size(free)} free. Make room, or set TMPDIR to a folder on another disk."
        )


def _new_file(folder: Path) -> IO[bytes]:
    try:
        return tempfile.TemporaryFile(dir=folder)
    except OSError as error:
        raise HarbenchError(
            f"Cannot write temporary files to {folder}: {error.strerror}. Set TMPDIR to another folder."
        ) from error


@cache
def _is_held_in_memory(path: Path) -> bool:
    mounts = [
        one for one in psutil.disk_partitions(all=True) if path.resolve().is_relative_to(one.mountpoint)
    ]
    return bool(mounts) and max(mounts, key=lambda one: len(one.mountpoint)).fstype == "tmpfs"
