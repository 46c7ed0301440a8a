"""A trial's room: its own copy of the bundle, its own working, home and temporary folders, and its threads.

Whatever a model keeps under a relative path, beside its own file or in `~` so belongs to one trial, and no
fold can find another's checkpoint.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from harbench import memory
from harbench.evaluation.environment import THREAD_SETTINGS
from harbench.hub import folders
from harbench.hub.atomic import unused_path
from harbench.hub.provenance import TRIAL
from harbench.models import feature_cache
from harbench.models.bundle import Bundle

JOB, REPLY = "job", "reply"  # files in its root

_UNPACKED = 10**18  # the time in nanoseconds that marks a file of the bundle as unchanged
_VISIBLE = "CUDA_VISIBLE_DEVICES"


@dataclass(frozen=True, kw_only=True)
class Room:
    root: Path
    shared: Path  # holds the rooms of one command, and what harbench keeps between them
    original: Path  # the model's real folder
    task_folder: Path
    opened_ns: int = 0  # when the command began
    memory: int = 1  # in bytes
    threads: int = 1
    cores: int = 1  # those that it may use where their number cannot change a result
    device: str | None = None  # None leaves the choice to the model
    turn: int | None = None  # its number among the trials that run at once, if several may

    @property
    def model_folder(self) -> Path:
        """It is as deep as the original, so that `..` stays in the room too."""
        return self.copy_of(self.original)

    @property
    def copies(self) -> Path:
        return self.root / "files"

    @property
    def home(self) -> Path:
        return self.root / "home"

    @property
    def temporary(self) -> Path:
        return self.root / "tmp"

    def copy_of(self, original: Path) -> Path:
        return self.copies.joinpath(*Path(os.path.normpath(original)).parts[1:])

    def with_original_paths(self, message: str) -> str:
        return message.replace(str(self.copies), self.original.drive).replace(str(self.home), "~")


def unpack(bundle: Bundle, room: Room) -> None:
    for folder in (room.model_folder, room.home, room.temporary, room.task_folder):
        folder.mkdir(parents=True, exist_ok=True)
    for name, content in bundle.contents.items():
        path = room.copy_of(bundle.folder / name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if name in bundle.files and bundle.files[name].executable:
            path.chmod(0o755)
        os.utime(path, ns=(_UNPACKED, _UNPACKED))


def enter(room: Room) -> None:
    """In the trial's own process, before any of the model's code runs."""
    os.environ.update({name: str(folder) for name, folder in kept_folders().items()})
    for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
        os.environ.pop(name, None)  # each then lies in the new home
    os.environ.update(
        dict.fromkeys(("HOME", "USERPROFILE"), str(room.home))
        | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(room.temporary))
        | dict.fromkeys(THREAD_SETTINGS, str(room.threads))
        | {
            "PWD": str(room.model_folder),
            TRIAL: str(room.root / "loads"),
            memory.LIMIT: str(room.memory / 1e9),
        }
        | {feature_cache.SETTING: str(room.shared / feature_cache.FOLDER)}
    )
    tempfile.tempdir = None
    os.chdir(room.model_folder)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(room.threads)
    claim_device(room.device, room.turn)


def kept_folders() -> dict[str, Path]:
    """What stays where it is when the home moves, by the variable that pins each."""
    home = Path.home()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache")
    usual = {
        folders.HOME: folders.home(),
        folders.TEMPORARY: folders.for_large_arrays(),
        "PYTHONUSERBASE": Path(sys.modules["site"].getuserbase()),
        "HF_HOME": cache / "huggingface",
        "TORCH_HOME": cache / "torch",
        "TORCH_EXTENSIONS_DIR": cache / "torch_extensions",
        "TORCHINDUCTOR_CACHE_DIR": cache / "torchinductor",
        "TRITON_CACHE_DIR": home / ".triton" / "cache",
        "CUDA_CACHE_PATH": home / ".nv" / "ComputeCache",
        "KERAS_HOME": home / ".keras",
        "NUMBA_CACHE_DIR": platformdirs.user_cache_path("numba"),
        "MPLCONFIGDIR": cache / "matplotlib" if sys.platform == "linux" else home / ".matplotlib",
        "NETRC": home / ".netrc",  # where loggers keep their logins
    }
    return {
        name: Path(os.environ.get(name) or folder).expanduser().absolute() for name, folder in usual.items()
    }


def claim_device(device: str | None, turn: int | None) -> None:
    if device == "cpu":
        os.environ[_VISIBLE] = ""
        return
    torch = sys.modules.get("torch")
    # Counting the GPUs does not open one, so it is still possible to hide the others.
    if torch and turn is not None and (count := torch.cuda.device_count()) > 1:
        visible = os.environ[_VISIBLE].split(",") if _VISIBLE in os.environ else range(count)
        os.environ[_VISIBLE] = str(visible[turn % count])


def snapshot(room: Room) -> Callable[[str], None]:
    """Gives a function that puts every file back as it is now, and sets the new ones aside under a name."""
    kept = {}
    for number, (path, _) in enumerate(_own_files(room, with_task_folder=True)):
        kept[path] = Path(shutil.copy2(path, room.root / f"kept-{number}"))

    def restore(name: str) -> None:
        for path, place in list(_own_files(room, with_task_folder=True)):
            if path not in kept or _stamp(path) != _stamp(kept[path]):
                _move(path, room.root / "aside" / name / place)
                if path.parent not in (room.model_folder, room.home, room.temporary, room.task_folder):
                    with suppress(OSError):  # a folder that exists is often taken for a checkpoint
                        path.parent.rmdir()
        for path, copy in kept.items():
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(copy, path)

    return restore


def collect(room: Room) -> None:
    """Moves what the trial wrote to `task.folder`."""
    aside = ((path, path.relative_to(room.root / "aside")) for path in _files_in(room.root / "aside"))
    for path, place in [*_own_files(room), *aside]:
        if path.stat().st_mtime_ns != _UNPACKED:
            _move(path, room.task_folder / place)


def _own_files(room: Room, *, with_task_folder: bool = False) -> Iterator[tuple[Path, Path]]:
    """Each with its place in `task.folder`."""
    for path in _files_in(room.copies):
        steps = Path(os.path.relpath(path, room.model_folder)).parts
        yield path, Path(*(step for step in steps if step != ".."))
    for folder in (room.home, room.temporary):
        yield from ((path, path.relative_to(room.root)) for path in _files_in(folder))
    if with_task_folder:
        yield from ((path, path.relative_to(room.task_folder)) for path in _files_in(room.task_folder))


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, _, names in os.walk(folder):
        if "__pycache__" not in parent:
            yield from filter(Path.is_file, (Path(parent, name) for name in names))


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


def _move(path: Path, wanted: Path) -> None:
    wanted.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(path, unused_path(wanted))
