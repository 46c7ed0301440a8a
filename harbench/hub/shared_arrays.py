"""Arrays that a worker maps from their file, so that no trial is sent a copy."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from harbench.hub.temporary import Spool
from harbench.schema.blocks import blocks


class MappedFile:
    def __init__(self, path: Path, content: Any, keep_open: IO[bytes] | None = None) -> None:
        self.path = path
        self.bytes = np.frombuffer(content, np.uint8)
        self.bytes.flags.writeable = False
        self._open = keep_open
        self._address: int = self.bytes.ctypes.data
        self._identity = _identity(path)

    @classmethod
    def at(cls, path: Path) -> "MappedFile":
        return cls(path, np.memmap(path, mode="r"))

    @classmethod
    def nameless(cls, file: IO[bytes]) -> "MappedFile":
        """Only Linux gives other processes a path to it."""
        file.flush()
        return cls(Path(f"/proc/{os.getpid()}/fd/{file.fileno()}"), np.memmap(file, mode="r"), file)

    def __reduce__(self) -> tuple[Any, ...]:
        return MappedFile.at, (self.path,)

    def __del__(self) -> None:
        if self._open:
            self._open.close()

    def is_reachable(self) -> bool:
        """A dataset may be replaced or removed during a run."""
        return self._identity is not None and self._identity == _identity(self.path)

    def offset_of(self, view: NDArray[Any]) -> int | None:
        offset: int = view.ctypes.data - self._address
        return offset if 0 <= offset < len(self.bytes) else None


@dataclass(eq=False)
class SharedArray:
    values: NDArray[Any]
    files: Sequence[MappedFile] = ()  # one of which holds the values, unless they are in memory

    @cached_property
    def has_holes(self) -> bool:
        return bool(np.isnan(self.values.min()))

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedArray, (np.ascontiguousarray(self.values),)

    def by_reference(self) -> tuple[Any, ...]:
        """As `__reduce__`, for a process on this machine that reads it while this one holds it."""
        values = self.values
        for file in self.files:
            if (offset := file.offset_of(values)) is not None and file.is_reachable():
                return _in_file, (file, offset, values.shape, values.dtype, values.strides)
        return self.__reduce__()


class SharedArrays:
    """Copies arrays to one spool, as they come. What lies in one of the `stored` files stays there."""

    def __init__(self, dtype: DTypeLike = np.float32, stored: Sequence[MappedFile] = ()) -> None:
        self._dtype, self._stored, self._spool = np.dtype(dtype), stored, Spool(dtype)
        self._added: list[SharedArray | tuple[int, tuple[int, ...]]] = []  # or a copy's offset and shape

    def add(self, values: NDArray[Any]) -> None:
        if any(np.may_share_memory(values, file.bytes) for file in self._stored):
            self._added.append(SharedArray(values, self._stored))
            return
        self._added.append((self._spool.size, values.shape))
        self._spool.expect(values.size * self._dtype.itemsize)
        for row in np.atleast_2d(values):
            for span in blocks(len(row)):
                self._spool.append(row[span])

    def finish(self) -> list[SharedArray]:
        files = [MappedFile.nameless(self._spool.file)] if self._spool.file else []
        content = files[0].bytes if files else self._spool.finish()
        return [
            added
            if isinstance(added, SharedArray)
            else SharedArray(np.ndarray(added[1], self._dtype, content, added[0]), files)
            for added in self._added
        ]


def _in_file(
    file: MappedFile, offset: int, shape: tuple[int, ...], dtype: DTypeLike, strides: tuple[int, ...]
) -> SharedArray:
    return SharedArray(np.ndarray(shape, dtype, file.bytes, offset, strides), (file,))


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
