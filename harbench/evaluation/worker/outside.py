"""An absolute path is the one way out of a trial's room. This notes what a model reads by one."""

import hashlib
import os
import site
import sys
import sysconfig
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from harbench.errors import ModelError
from harbench.evaluation.worker.room import Room, kept_folders
from harbench.hub import folders
from harbench.models import feature_cache

_SYSTEM = (
    "/proc", "/sys", "/etc", "/run/systemd", "/lib", "/usr/bin", "/usr/include", "/usr/lib", "/usr/share",
    "/usr/local/lib", "/usr/local/share", "/usr/local/cuda", "/var/cache", "/System", "/Library",
)  # fmt: skip
_LIBRARY_SETTINGS = (
    "HF_HUB_CACHE",
    "HF_DATASETS_CACHE",
    "HF_XET_CACHE",
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
)
_WEIGHT_CACHES = ("HF_HOME", "TORCH_HOME", "KERAS_HOME")
_DOWNLOADERS = ("huggingface_hub.", "datasets.", "torch.hub.", "keras.src.utils.", "keras.src.backend.")
_ORIGINS = "cache-origins"  # in the store
_CODE = (".py", ".pyc", ".so", ".pyd")
_METADATA = (".dist-info", ".egg-info")
_SAVED_BY_TORCH = (".pt", ".pth", ".ckpt")  # which writes from C++, unseen, and reads from Python
_CLOCK_TICK_NS = 20_000_000  # files are stamped by a coarser clock than Python's


class Outside:
    """It lasts as long as the process, since Python cannot remove an audit hook."""

    def __init__(self, room: Room, named: Sequence[Path]) -> None:
        """`named` are the absolute paths in the model's code, which a native library could read unseen."""
        self._room, self._started_ns = room, time.time_ns() - _CLOCK_TICK_NS
        self._allowed = tuple(os.path.join(os.path.realpath(path), "") for path in _allowed(room))
        self._caches = tuple(os.path.join(os.path.realpath(os.environ[name]), "") for name in _WEIGHT_CACHES)
        self._origins = folders.home() / _ORIGINS
        (room.shared / "writers").mkdir(exist_ok=True)
        self._written: set[str] = set()
        self._created: set[str] = set()
        self._named = [path for path in map(os.path.realpath, named) if self._holds_data(path)]
        sys.addaudithook(self._audit)

    def files(self) -> list[str]:
        """Their names. Raises if the model read another trial's, even if it went on without."""
        if leaked := self._notes("leaked"):
            raise _leak(leaked[0])
        unseen = [path for path in self._named if not self._is_output(path)]
        return sorted({os.path.basename(path) for path in (*self._notes("read"), *unseen)})

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._opened(arguments[0], arguments[2])
        elif event == "sqlite3.connect":
            self._opened(arguments[0], os.O_RDWR)
        elif event in ("os.mkdir", "os.rename"):
            self._opened(arguments[1] if event == "os.rename" else arguments[0], os.O_WRONLY)

    def _opened(self, given: object, flags: int) -> None:
        if not isinstance(given, str | bytes | os.PathLike) or _is_code(name := os.fsdecode(given)):
            return
        path = os.path.realpath(name)
        if not (self._is_outside(path) or self._is_checkpoint_in_a_cache(path, flags)):
            return
        if not flags & (os.O_WRONLY | os.O_TRUNC) and os.path.isfile(path) and os.path.getsize(path):
            self._read(path)
        if flags & (os.O_WRONLY | os.O_RDWR):
            self._written.add(path)
            if not os.path.exists(path):
                self._created.add(path)
            with suppress(OSError):
                self._last_writer(path).write_text(self._room.root.name)

    def _read(self, path: str) -> None:
        try:
            is_anothers = self._last_writer(path).read_text() != self._room.root.name
        except FileNotFoundError:  # a native library wrote it, if anything did
            is_anothers = self._room.opened_ns < os.stat(path).st_ctime_ns < self._started_ns
        if is_anothers:
            self._note("leaked", path)
            raise _leak(path)
        if path not in self._created:
            self._note("read", path)

    def _is_outside(self, path: str) -> bool:
        return not os.path.join(path, "").startswith(self._allowed) and not _is_device(path)

    def _is_checkpoint_in_a_cache(self, path: str, flags: int) -> bool:
        """Among downloaded weights, it would look like one to a later command. So the store remembers it."""
        if not path.startswith(self._caches):
            return False
        origin, is_torchs = self._origins / _digest(path), path.endswith(_SAVED_BY_TORCH)
        known = origin.read_text() if origin.exists() else None
        if flags & (os.O_WRONLY | os.O_RDWR):
            found = "download" if _is_downloading() else "model"
        elif not known and is_torchs and os.path.isfile(path):
            found = "model" if os.stat(path).st_ctime_ns > self._room.opened_ns else ""
        else:
            return known == "model"
        if found == "model" or (found and (known or is_torchs)):
            with suppress(OSError):
                self._origins.mkdir(parents=True, exist_ok=True)
                origin.write_text(found)
        return found == "model"

    def _holds_data(self, path: str) -> bool:
        """A folder such as /tmp holds the room itself, and says nothing."""
        with suppress(OSError):
            if self._is_outside(path) and not _is_code(path) and not self._room.root.is_relative_to(path):
                return bool(os.listdir(path) if os.path.isdir(path) else os.path.getsize(path))
        return False

    def _is_output(self, path: str) -> bool:
        if any(Path(written).is_relative_to(path) for written in self._written) or not os.path.exists(path):
            return True
        return path.endswith(_SAVED_BY_TORCH) and os.stat(path).st_ctime_ns >= self._started_ns

    def _last_writer(self, path: str) -> Path:
        return self._room.shared / "writers" / _digest(path)

    def _note(self, kind: str, path: str) -> None:
        """In a file, which the processes that the model forks write to as well."""
        with (self._room.root / kind).open("ab") as notes:
            notes.write(os.fsencode(path) + b"\0")

    def _notes(self, kind: str) -> list[str]:
        notes = self._room.root / kind
        return notes.read_bytes().decode(errors="replace").split("\0")[:-1] if notes.exists() else []


def _allowed(room: Room) -> Iterator[Path | str]:
    """The room, and what belongs to harbench, the libraries or the system."""
    yield from (room.root, room.task_folder, room.shared / "writers", room.shared / feature_cache.FOLDER)
    yield from (
        folders.home() / "datasets",
        folders.home() / _ORIGINS,
        Path(__file__).parents[2],
        sysconfig.get_path("stdlib"),
        *_SYSTEM,
    )
    yield from (
        path for name, path in kept_folders().items() if name not in (folders.HOME, folders.TEMPORARY)
    )
    yield from (path for path in site.getsitepackages() if path != sys.prefix)
    yield from (Path(sys.prefix, name) for name in ("bin", "lib", "share", "etc", "ssl", "pyvenv.cfg"))
    yield from filter(None, map(os.environ.get, _LIBRARY_SETTINGS))


def _is_downloading() -> bool:
    modules = (f"{frame.f_globals.get('__name__')}." for frame, _ in traceback.walk_stack(None))
    return any(module.startswith(_DOWNLOADERS) for module in modules)


def _is_code(name: str) -> bool:
    return name.endswith(_CODE) or "__pycache__" in name or os.path.dirname(name).endswith(_METADATA)


def _digest(path: str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()


def _is_device(path: str) -> bool:
    return path.startswith("/dev/") and not path.startswith("/dev/shm/")


def _leak(path: str) -> ModelError:
    return ModelError(
        f"The model read {path}, which another trial wrote, or which changed during the run. One fold could "
        "so learn from another's training data. Use task.folder or a relative path instead."
    )
