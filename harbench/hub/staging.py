"""Changes many files of a folder, all or none.

New files are written to a staged folder. Renaming that to pending commits them, and they are then moved into
place. Whoever next takes the lock discards a staged folder and finishes a pending one.
"""

import errno
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from harbench.errors import HarbenchError
from harbench.hub.atomic import rename, write_atomically

REMOVED = b""  # as the new content of a file in a folder that exists


@dataclass(frozen=True)
class Staging:
    root: Path
    prefix: str = ".harbench-"  # of the lock and the two folders, which must be none of the user's names
    last: str = ""  # the file whose presence says that the others are there

    @property
    def own_names(self) -> tuple[str, str, str]:
        return f"{self.prefix}lock", f"{self.prefix}staged", f"{self.prefix}pending"

    def is_unfinished(self) -> bool:
        return (self.root / self.own_names[2]).exists()

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.root.mkdir(parents=True, exist_ok=True)
        lock, staged, _ = map(self._inside, self.own_names)
        with FileLock(lock):
            shutil.rmtree(staged, ignore_errors=True)
            self._finish()
            yield

    def remove_lock(self) -> None:
        """For a folder that is handed on, and seldom written twice at once."""
        with suppress(OSError):
            (self.root / self.own_names[0]).unlink()

    @contextmanager
    def staged(self) -> Iterator[Path]:
        """An empty folder, whose files take effect together. Needs the lock."""
        _, staged, pending = (self.root / name for name in self.own_names)
        try:
            staged.mkdir()
            yield staged
            for path in staged.rglob("*"):
                self._inside(path.relative_to(staged))
            rename(staged, pending)
            self._finish()
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            state = "is half updated" if self.is_unfinished() else "is unchanged"
            raise HarbenchError(
                f"The disk is full, and {self.root} {state}. Free some space and repeat."
            ) from error
        finally:
            shutil.rmtree(staged, ignore_errors=True)

    def _finish(self) -> None:
        if self.is_unfinished():
            pending = self.root / self.own_names[2]
            self._move_in(pending, Path())
            shutil.rmtree(pending)

    def _move_in(self, folder: Path, place: Path) -> None:
        for path in sorted(folder.iterdir(), key=lambda path: (path.name == self.last, path.name)):
            target = self._inside(place / path.name)
            if path.is_dir() and target.exists():
                self._move_in(path, place / path.name)
            elif path.is_dir() or path.stat().st_size:
                rename(path, target)
            else:
                target.unlink(missing_ok=True)

    def _inside(self, name: Path | str) -> Path:
        """A pull request can add a link, through which we would write elsewhere."""
        if (self.root / name).resolve() != self.root.resolve() / name:
            raise HarbenchError(f"{self.root / name} is, or lies behind, a link. Remove the link.")
        return self.root / name


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        write_atomically(folder / name, content)
