"""Arrays that wait on the store's disk, since the system's temporary folder may be in memory.

Those of `hub.temporary` each hold a file open. An import may have thousands at once, so these have names.
"""

import itertools
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import DTypeLike, NDArray

from harbench.errors import StoreError
from harbench.hub import folders
from harbench.text import readable_size

_SMALL = 1 << 20  # bytes. A smaller array is not mapped, since that keeps a file open and there may be many.
_MOST_HELD = 1 << 26  # bytes of small arrays that never reach the disk


@dataclass
class _Content:
    scratch: "Scratch"
    held: bytearray = field(default_factory=bytearray)
    path: Path | None = None

    def extend(self, new: memoryview) -> None:
        if not self.path and len(self.held) + len(new) < _SMALL and self.scratch.held < _MOST_HELD:
            self.held += new
            self.scratch.held += len(new)
            return
        self.path = self.path or self.scratch.path()
        with self.path.open("ab") as file:
            file.writelines([self.held, new])
        self.scratch.held -= len(self.held)
        self.held.clear()


@dataclass
class DiskArray:
    """Grows at its end. It keeps no file open, so there may be one for each subject of each file."""

    content: _Content
    row: np.dtype[Any]
    rows: int = 0
    first: int = 0

    def __len__(self) -> int:
        return self.rows

    def append(self, rows: NDArray[Any]) -> None:
        self.content.extend(np.ascontiguousarray(rows, self.row.base).ravel().view(np.uint8).data)
        self.rows += len(rows)

    def part(self, first: int, stop: int) -> "DiskArray":
        return replace(self, rows=stop - first, first=self.first + first)

    def read(self) -> NDArray[Any]:
        path, offset, size = self.content.path, self.first * self.row.itemsize, self.rows * self.row.itemsize
        if path is None:
            return np.frombuffer(self.content.held[offset : offset + size], self.row)
        if size < _SMALL:
            return np.fromfile(path, self.row, self.rows, offset=offset)
        return np.asarray(np.memmap(path, self.row, "r", offset, self.rows))

    def delete(self) -> None:
        if self.content.path:
            with suppress(PermissionError):  # Windows keeps a file that is mapped
                self.content.path.unlink()


class Scratch:
    def __init__(self, folder: Path) -> None:
        self._folder, self._numbers = folder, itertools.count()
        self.held = 0

    def path(self) -> Path:
        return self._folder / str(next(self._numbers))

    def array(self, row: DTypeLike, of: Iterable[NDArray[Any]] = ()) -> DiskArray:
        array = DiskArray(_Content(self), np.dtype(row))
        for rows in of:
            array.append(rows)
        return array

    def require(self, size: float) -> None:
        if size > (free := shutil.disk_usage(self._folder).free):
            raise StoreError(
                f"These files need about {readable_size(int(size))} at {self._folder.parent}, temporary "
                f"files included, and {readable_size(free)} is free. Free some space, or set HARBENCH_HOME "
                "to another folder."
            )


@contextmanager
def scratch_space() -> Iterator[Scratch]:
    """Its lock shows that it is in use, so the next one can clear what a killed process left."""
    parent, name = folders.home(), f"harbench-scratch-{uuid.uuid4().hex[:12]}"
    try:
        parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=parent).close()
    except OSError:  # predict works with a read-only store
        parent = Path(tempfile.gettempdir())
    for left in parent.glob("harbench-scratch-*.lock"):
        with suppress(Timeout, OSError), _owning(left.with_suffix(""), timeout=0):
            pass
    with _owning(parent / name, timeout=-1):
        (parent / name).mkdir(mode=0o700)
        yield Scratch(parent / name)


@contextmanager
def _owning(folder: Path, timeout: float) -> Iterator[None]:
    lock = FileLock(folder.with_suffix(".lock"))
    lock.acquire(timeout)
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()
        if not folder.exists():
            with suppress(OSError):
                Path(lock.lock_file).unlink()
