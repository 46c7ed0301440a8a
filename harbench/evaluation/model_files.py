"""The files that a model reads besides its code. They are part of its identity."""

import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from harbench.errors import ModelError
from harbench.evaluation.job import Reads
from harbench.hub import store
from harbench.models.code import ModelCode, code_digest, listing_digest
from harbench.results.run import Code

MOST_LISTED = 1000  # in a record. Its hash covers them all

_SMALL_BYTES = 2**20
# Libraries open these from C or Rust, which Python does not see.
_NATIVE = (".safetensors", ".onnx", ".h5", ".hdf5", ".keras", ".gguf", ".tflite", ".pb", ".ubj", ".cbm")
_BOOKKEEPING = ("__pycache__", ".git", "site-packages", "dist-packages")
_KERNEL = ("/proc", "/sys")
_SYSTEM = (*_KERNEL, "/dev", "/etc", "/usr", "/lib", "/run", "/var/cache", "/System", "/Library")


def file_digest(path: Path) -> str:
    """Git may change the line endings of small text files, which are still the same settings."""
    with path.open("rb") as file:
        start = file.read(_SMALL_BYTES)
        if len(start) < _SMALL_BYTES and b"\0" not in start:
            return code_digest(start)
        file.seek(0)
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_unchanged(path: Path, digest: str) -> bool:
    return path.is_file() and file_digest(path) == digest


def path_digest(path: str | os.PathLike[str]) -> str:
    return hashlib.sha256(os.fsencode(os.path.normpath(path))).hexdigest()


def absolute(path: str | os.PathLike[str]) -> Path:
    """Without `..`, but with links left as the model sees them."""
    return Path(os.path.normpath(Path(path).absolute()))


def is_models_own(path: Path, code: ModelCode, *, named: bool = False) -> bool:
    """Not what belongs to libraries or harbench, nor, unless the code names it, to the system."""
    if any(part in _BOOKKEEPING or part.endswith((".dist-info", ".egg-info")) for part in path.parts):
        return False
    if path.is_relative_to(code.folder) and path.relative_to(code.folder).as_posix() in code.files:
        return False
    if any(map(path.is_relative_to, (*_installed(), absolute(store.home() / "datasets")))):
        return False
    ambient = [Path(folder) for folder in (_KERNEL if named else (*_SYSTEM, sys.prefix, sys.base_prefix))]
    home = Path("~").expanduser()
    if not named and home in path.parents:  # libraries keep their caches and settings here
        top = path.relative_to(home).parts[0]
        ambient += [home / top] if top.startswith(".") or top in ("Library", "AppData") else []
    return not any(path.is_relative_to(one) and not code.folder.is_relative_to(one) for one in ambient)


def named_files(code: ModelCode, working: Path) -> dict[Path, bool]:
    """The files that a string in the code or parameters names, and whether from the working folder."""
    texts = {
        text for text in (*code.strings, *_texts(code.params)) if text.strip("./\\~ ") and "\n" not in text
    }
    # A string may also name the environment variable that holds a path.
    texts |= {value for name, value in os.environ.items() if name in texts and Path(value).suffix}
    bases = {code.folder: False, code.folder.parent: False, working: True}
    folders = {path: relative for path, relative in _existing(bases, texts) if path.is_dir()}
    found = dict(_existing(bases | folders, [text for text in texts if Path(text).suffix]))
    for folder, relative in folders.items():
        found |= {path: relative for path in folder.glob("*") if path.suffix in _NATIVE}
    return {
        path: relative
        for path, relative in found.items()
        if path.is_file() and path.stat().st_size and is_models_own(path, code, named=True)
    }


def files_read(trials: Iterable[Reads]) -> dict[str, str]:
    """Those of all the trials of one score. What any of them wrote is output, such as a log."""
    trials = list(trials)
    written, files = {path for trial in trials for path in trial.written}, dict[str, str]()
    for trial in trials:
        for path, digest in trial.files.items():
            if path not in written and files.setdefault(path, digest) != digest:
                raise ModelError(
                    f"{path} changed during the run, so its trials are of different models. Run it again."
                )
    return files


def carried_over(trials: Sequence[Reads]) -> list[str]:
    """The names of files that one trial left and another read, such as a checkpoint of another fold."""
    first = min(trials, key=lambda trial: trial.started)
    written = {path for trial in trials for path in trial.written}
    carried = {
        Path(path).name
        for trial in trials
        for path, changed in trial.found.items()
        # The second kind was written unseen, as torch.save does it.
        if path in written or (path not in first.found and first.started <= changed < trial.started)
    }
    return sorted(carried)


def identify(code: ModelCode, files: Mapping[str, str]) -> Code:
    """`files` gives digests by absolute path. The folders above the model's stay private."""
    listing: dict[str, str] = {}
    for path, digest in sorted(files.items(), key=lambda entry: (Path(entry[0]).name, entry[1])):
        inside = Path(path).is_relative_to(code.folder)
        name = Path(path).relative_to(code.folder).as_posix() if inside else f".../{Path(path).name}"
        while listing.setdefault(name, digest) != digest:
            name = f".../{name}"
    whole = listing_digest({"": code.sha256} | listing) if listing else code.sha256
    return Code(
        kind=code.kind,
        entry=code.entry,
        sha256=None if code.kind == "memory" else whole,
        base_sha256=code.sha256,
        files=dict(sorted(listing.items())[:MOST_LISTED]),
    )


@cache
def _installed() -> list[Path]:
    folders = (*site.getsitepackages(), sysconfig.get_path("stdlib"), str(Path(__file__).parents[1]))
    return [Path(folder) for folder in folders if Path(folder) != Path(sys.prefix)]


def _existing(bases: Mapping[Path, bool], texts: Iterable[str]) -> Iterator[tuple[Path, bool]]:
    for text in texts:
        with suppress(OSError, ValueError, RuntimeError):  # most strings are no paths at all
            name = Path(text).expanduser()
            for base, relative in bases.items():
                if (base / name).exists():
                    yield absolute(base / name), relative and not name.is_absolute()


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
