"""Where datasets live: `datasets/<id>/manifest.json` names the folder beside it that holds the tables.

A new copy is written to a new folder and takes effect when the manifest is replaced, which is atomic.
A kill or a full disk therefore leaves the old copy whole. Windows cannot delete a file that is open or
mapped, so old tables that a program still reads stay until a later sweep.
"""

import errno
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from harbench.datasets import registry
from harbench.errors import StoreError
from harbench.hub.atomic import write_atomically
from harbench.hub.folders import home
from harbench.hub.manifest import Manifest, read_manifest
from harbench.notices import log
from harbench.schema import Description
from harbench.schema.ids import ID_PATTERN, natural_key, normal_id

if TYPE_CHECKING:
    from harbench.hub.stored import StoredDataset

_SHARING_VIOLATION = 32


def dataset_folder(name: str) -> Path:
    return home() / "datasets" / normal_id(name)


def stored_ids() -> list[str]:
    names = (path.parent.name for path in home().glob("datasets/*/manifest.json"))
    return sorted((name for name in names if re.fullmatch(ID_PATTERN, name)), key=natural_key)


def expand(name: str) -> list[str]:
    """The registered or imported ids that a name stands for. Tables left behind count, to be removable."""
    left = [normal_id(name)] if any(dataset_folder(name).glob("tables-*")) else []
    return registry.expand(name, [*stored_ids(), *left])


def manifest(name: str) -> Manifest | None:
    try:
        return read_manifest(dataset_folder(name) / "manifest.json")
    except FileNotFoundError:
        return None


def describe(name: str) -> Description:
    stored = manifest(name)
    if stored and stored.imported:
        return stored.imported
    expand(name)
    return registry.converter(name).description


def load(name: str) -> "StoredDataset":
    from harbench.hub.stored import StoredDataset

    description, stored = describe(name), manifest(name)
    if stored is None:
        raise StoreError(f"{description.id} has not been fetched. Run `harbench fetch {description.id}`.")
    try:
        return StoredDataset(description, stored, dataset_folder(name) / stored.folder)
    except (StoreError, FileNotFoundError):
        if manifest(name) != stored:  # another process replaced it just now
            return load(name)
        raise


def folder_size(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # another process may be replacing it
                size += Path(parent, name).stat().st_size
    return size


@contextmanager
def locked(name: str, called: str | None = None) -> Iterator[None]:
    """Held by whoever changes a dataset. Readers need no lock, so a read-only store works."""
    from filelock import FileLock, Timeout

    path = home() / "locks" / f"{normal_id(name)}.lock"
    with _explaining_disk_errors():
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path)
        try:
            lock.acquire(timeout=1)
        except Timeout:
            log.info(f"Waiting for another process that is working on {called or name}.")
            lock.acquire()
        try:
            _sweep(name)
            yield
        finally:
            lock.release()


@contextmanager
def staging(name: str) -> Iterator[Path]:
    """An empty folder for a new copy, which is removed unless `commit` adopts it. Needs the lock."""
    folder = dataset_folder(name) / f"tables-{uuid.uuid4().hex[:12]}"
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        current = None
        with suppress(StoreError):
            current = manifest(name)
        if current is None or current.folder != folder.name:
            shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            folder.parent.rmdir()


@contextmanager
def scratch(name: str) -> Iterator[Path]:
    """An empty folder on the store's disk, since the system's may be in memory. Needs the lock."""
    folder = dataset_folder(name) / f"scratch-{uuid.uuid4().hex[:4]}"  # an earlier one may be in use still
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def commit(new: Manifest) -> None:
    """Makes a staged copy the current one, and frees the others. Needs the lock."""
    root = dataset_folder(new.id)
    write_atomically(root / "manifest.json", msgspec.json.format(msgspec.json.encode(new)))
    _free_tables(root, new.folder)


def delete(name: str) -> None:
    """Needs the lock. The manifest goes first, so a kill leaves no half of a dataset."""
    root = dataset_folder(name)
    (root / "manifest.json").unlink(missing_ok=True)
    _free_tables(root, None)
    shutil.rmtree(root, ignore_errors=True)  # which leaves a link alone
    if any(root.glob("tables-*")):
        log.warning(
            f"{name} is removed, but its tables could not be deleted, probably because a program has them "
            f"open. Close it, and run `harbench remove {name}` again to free the disk."
        )
    elif root.is_symlink():  # a dataset that was moved to another disk
        root.unlink()


def tidy(name: str) -> None:
    """Clears what a killed process left beside a whole copy. With nothing to clear, it writes nothing."""
    root = dataset_folder(name)
    if len(list(root.glob("tables-*"))) > 1 or any(root.glob(".*.part")) or any(root.glob("scratch*")):
        with locked(name):
            pass  # taking the lock sweeps


def _sweep(name: str) -> None:
    """Clears what a killed process left. Tables stay if no readable manifest says which are current."""
    root = dataset_folder(name)
    for folder in root.glob("scratch*"):
        shutil.rmtree(folder, ignore_errors=True)
    for partial in root.glob(".*.part"):
        with suppress(PermissionError):
            partial.unlink()
    with suppress(StoreError):
        current = manifest(name)
        if current is None or (root / current.folder).is_dir():
            _free_tables(root, current.folder if current else None)


def _free_tables(root: Path, keep: str | None) -> None:
    for folder in root.glob("tables-*"):
        if folder.name != keep:
            shutil.rmtree(folder, ignore_errors=True)


def _is_in_use(error: OSError) -> bool:
    """Windows has a code for that, but says only "access denied" if a rename would replace an open file."""
    code = getattr(error, "winerror", None)
    return code == _SHARING_VIOLATION or bool(code and error.filename2)


@contextmanager
def _explaining_disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        refused = isinstance(error, PermissionError) and Path(error.filename or "").is_relative_to(home())
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            cause, remedy = "has no room left", "Free some space"
        elif refused and _is_in_use(error):
            cause, remedy = f"has a file in use, {error.filename2 or error.filename}", "Close what uses it"
        elif refused or error.errno == errno.EROFS:
            cause, remedy = "is read-only for you", "Ask its owner to do this"
        else:
            raise
        raise StoreError(
            f"The store at {home()} {cause}. What it held is unchanged. {remedy}, or set HARBENCH_HOME to "
            "another folder."
        ) from error
