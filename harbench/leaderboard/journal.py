"""Changes many files of a folder, all or none.

New files are written under `.staged/`. Renaming that to `.pending/` commits them, and they are then moved
into place, or removed if empty. Whoever next takes the lock discards a `.staged/` and finishes a
`.pending/`.
"""

import errno
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from harbench.errors import HarbenchError
from harbench.hub.atomic import rename, write_atomically

LOCK, STAGED, PENDING = ".lock", ".staged", ".pending"
REMOVED = b""  # as a file's new content


def is_unfinished(root: Path) -> bool:
    return (root / PENDING).exists()


@contextmanager
def locked(root: Path) -> Iterator[None]:
    root.mkdir(parents=True, exist_ok=True)
    for name in (LOCK, STAGED, PENDING):
        _refuse_links(root, name)
    with FileLock(root / LOCK):
        shutil.rmtree(root / STAGED, ignore_errors=True)
        _finish(root)
        yield


def commit(root: Path, files: Mapping[str, bytes], beside: Mapping[Path, bytes]) -> None:
    """Needs the lock. Files `beside` the folder are a user's own, so a later process never replaces them."""
    if not (root / ".gitignore").exists():
        files = {**files, ".gitignore": f"/{LOCK}\n/{STAGED}/\n/{PENDING}/\n".encode()}
    drafts = {path: path.with_name(f".{path.name}.part") for path in beside}
    try:
        for name, content in files.items():
            _refuse_links(root, name)
            write_atomically(root / STAGED / name, content)
        for path, draft in drafts.items():
            write_atomically(draft, beside[path])
        if files:
            rename(root / STAGED, root / PENDING)
        _finish(root)
        for path, draft in drafts.items():
            rename(draft, path)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        state = "is half updated" if is_unfinished(root) else "is unchanged"
        raise HarbenchError(f"The disk is full, and {root} {state}. Free some space and repeat.") from error
    finally:
        shutil.rmtree(root / STAGED, ignore_errors=True)
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _finish(root: Path) -> None:
    pending = root / PENDING
    if pending.exists():
        for path in sorted(path for path in pending.rglob("*") if path.is_file()):
            name = path.relative_to(pending).as_posix()
            _refuse_links(root, name)
            if path.stat().st_size:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                rename(path, root / name)
            else:
                (root / name).unlink(missing_ok=True)
        shutil.rmtree(pending)


def _refuse_links(root: Path, name: str) -> None:
    """A pull request can add a link, through which we would write elsewhere."""
    if (root / name).resolve() != root.resolve() / name:
        raise HarbenchError(f"{root / name} is, or lies behind, a link. Remove the link.")
