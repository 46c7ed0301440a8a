"""A model as it travels to workers: its code, captured once, so that every trial runs what was hashed."""

import ast
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from harbench.errors import ModelError

_PACKAGE = Path(__file__).parents[1]
_MODEL_CODE = ("harbench/models/", "harbench/baselines/")


@dataclass(frozen=True, kw_only=True)
class ModelCode:
    name: str
    kind: Literal["file", "baseline", "memory"]
    folder: Path = field(default_factory=Path.cwd)
    entry: str = ""  # the model file, as a key of `files`
    files: dict[str, bytes] = field(default_factory=dict)  # it and its local imports, by relative path
    libraries: frozenset[str] = frozenset()  # the other modules that they import
    pickled: bytes = b""  # an estimator that was passed in memory

    @property
    def sha256(self) -> str | None:
        if self.kind == "memory":
            return None
        digest = hashlib.sha256()
        for name, code in sorted(self.files.items()):
            digest.update(name.encode() + b"\0" + code_digest(code).encode())
        return digest.hexdigest()


def code_digest(code: bytes) -> str:
    return hashlib.sha256(code.replace(b"\r\n", b"\n")).hexdigest()


def from_file(path: Path) -> ModelCode:
    name, path = path.stem, path.resolve()
    files, libraries = _capture(path.parent, path.name, within=("",))
    return ModelCode(
        name=name, kind="file", folder=path.parent, entry=path.name, files=files, libraries=libraries
    )


def from_baseline(name: str, path: Path) -> ModelCode:
    entry = path.relative_to(_PACKAGE.parent).as_posix()
    files, libraries = _capture(_PACKAGE.parent, entry, within=_MODEL_CODE)
    return ModelCode(
        name=name, kind="baseline", folder=_PACKAGE.parent, entry=entry, files=files, libraries=libraries
    )


def from_memory(model: Any) -> ModelCode:
    import cloudpickle

    try:
        pickled = cloudpickle.dumps(model)
    except Exception as error:
        raise ModelError(
            f"The model cannot be sent to a worker ({error}). Put it in a file instead."
        ) from error
    name = getattr(model, "__name__", type(model).__name__)
    return ModelCode(name=name, kind="memory", pickled=pickled, libraries=frozenset({type(model).__module__}))


def _capture(folder: Path, entry: str, within: tuple[str, ...]) -> tuple[dict[str, bytes], frozenset[str]]:
    files: dict[str, bytes] = {}
    libraries: set[str] = set()
    waiting = [entry]
    while waiting:
        name = waiting.pop()
        if name in files:
            continue
        files[name] = (folder / name).read_bytes()
        for module in _imports(name, files[name]):
            parts = module.split(".")
            stems = ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]
            local = [
                file
                for stem in stems
                for file in (f"{stem}.py", f"{stem}/__init__.py")
                if (folder / file).is_file()
            ]
            waiting += [file for file in local if file.startswith(within)]
            if not local:
                libraries.add(module)
    return files, frozenset(libraries)


def _imports(name: str, code: bytes) -> Iterator[str]:
    """Every module that the code may import. `from a import b` may mean the module `a.b`."""
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError):
        return  # the worker reports it, with the line
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = PurePosixPath(name).parts[: -node.level] if node.level else ()
            base = [*package, *([node.module] if node.module else [])]
            if base:
                yield ".".join(base)
            yield from (".".join([*base, alias.name]) for alias in node.names if alias.name != "*")
