"""The files that come with a model.

A file beside a model may be an input, or a checkpoint that was fitted on the test people. Nothing tells
which, so only a file that is declared reaches a trial, and one that the code merely names is asked about.
"""

import glob
import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from pathlib import Path

import numpy as np

from harbench.errors import ModelError
from harbench.hub.shared_arrays import SharedArrays
from harbench.models.bundle import Bundle, BundledFile, text_digest
from harbench.text import listed

MOST_FILES = 10_000

_SMALL_BYTES = 2**20
_LONGEST_PATH = 1000
_PATH_IN_MESSAGE = re.compile(r"""'([^'\n]+)'|"([^"\n]+)"|([^\s'"=(),]+)""")

Originals = dict[str, Path]  # by their paths in the bundle


def with_files(settings: Sequence[Bundle], given: Sequence[str | os.PathLike[str]] | None) -> list[Bundle]:
    """One model under each setting of its parameters. `given` adds to the `files` in its own file."""
    model = settings[0]
    if model.kind == "baseline":
        return list(settings)
    declared: Originals = {}
    for entry in (*(model.listed or ()), *(_as_seen_from_python(entry, model) for entry in given or ())):
        declared |= _matches(entry, model)
    by_parameters = [_parameter_files(setting, declared) for setting in settings]
    originals = [declared | files for files, _ in by_parameters]
    contents = read_files({path for files in originals for path in files.values()})
    if model.listed is None and given is None:
        _refuse_named_files(settings, contents)
    return [
        replace(setting, files={name: contents[path] for name, path in files.items()}, moved=moved)
        for setting, files, (_, moved) in zip(settings, originals, by_parameters, strict=True)
    ]


def read_files(paths: Iterable[Path]) -> dict[Path, BundledFile]:
    """Copies, so that an edit during the run changes nothing."""
    copies, paths = SharedArrays(np.uint8), sorted(paths)
    for path in paths:
        try:
            copies.add(np.memmap(path, mode="r") if path.stat().st_size else np.empty(0, np.uint8))
        except OSError as error:
            raise ModelError(f"The model's file {path} cannot be read: {error.strerror}.") from error
    return {
        path: BundledFile(copy, _digest(copy.values.data), os.access(path, os.X_OK))
        for path, copy in zip(paths, copies.finish(), strict=True)
    }


def files_under(path: Path) -> Iterator[Path]:
    """A file, or those in a folder. Hidden ones, such as `.env`, stay behind."""
    if path.is_file():
        yield path
    elif path.is_dir():
        for member in sorted(path.iterdir()):
            if not member.name.startswith(".") and member.name != "__pycache__":
                yield from files_under(member)


def absolute_paths(bundle: Bundle) -> list[Path]:
    """Those that the code names, or a parameter, or an environment variable that the code names."""
    texts = _possible_paths({*bundle.strings, *_texts(bundle.params)} - bundle.moved.keys())
    texts |= _possible_paths(os.environ[name] for name in texts.intersection(os.environ))
    paths = [Path(text) for text in texts if Path(text).is_absolute()]
    return sorted({*paths, *_within(paths, texts)})


def advice_on_missing_file(bundle: Bundle, error: str) -> str:
    """For an error whose last line names something that exists beside the original. Otherwise empty."""
    last_line = error.rstrip().rpartition("\n")[2]
    texts = [text.rstrip(".:") for groups in _PATH_IN_MESSAGE.findall(last_line) for text in groups]
    if module := re.search(r"No module named '([\w.]+)'", last_line):
        stem = module[1].replace(".", "/")
        places = ("", "../", *(f"{text}/" for text in sorted(_possible_paths(bundle.strings))))
        texts = [f"{place}{stem}{suffix}" for place in places for suffix in (".py", "")]
    elif not re.search(
        r"(?i)not ?found|no such|not exist|n't exist|(unable to|not|failed to) (open|find)", last_line
    ):
        return ""
    possible = _possible_paths(texts)
    names = [_beside(text, bundle.folder) for text in texts if text in possible]
    undeclared = [name for name in names if name not in bundle.code and name not in bundle.files]
    for base, name in product((bundle.folder, Path.cwd()), undeclared):
        if os.path.exists(base / name):
            advice = _how_to_declare(bundle, [name])
            return f"\n{name} exists, but a trial gets only what is declared. {advice}."
    return ""


def _beside(text: str, folder: Path) -> str:
    if text.startswith("..."):  # a library has cut off its start
        return text.partition(f"/{folder.name}/")[2] or text
    return _relative(Path(text), folder) if Path(text).is_absolute() else text


def _as_seen_from_python(entry: str | os.PathLike[str], model: Bundle) -> str:
    """A caller writes `code/w.pt` for the file that `code/model.py` knows as `w.pt`."""
    path = Path(entry).resolve()
    return str(path) if path.is_relative_to(model.folder) and glob.glob(str(path)) else os.fspath(entry)


def _matches(entry: str, model: Bundle) -> Originals:
    """A relative entry keeps its path. It is looked for beside the model, and then in the working folder."""
    pattern = Path(entry).expanduser()
    for base in (model.folder, Path.cwd()):
        literal = [pattern] if os.path.lexists(base / pattern) else []
        found = literal or map(Path, glob.iglob(str(pattern), root_dir=base, recursive=True))
        pairs = ((match, file) for match in found for file in files_under(base / match))
        files = {
            _normal(_place(match, model) / file.relative_to(base / match)): file
            for match, file in islice(pairs, MOST_FILES + 1)
        }
        if len(files) > MOST_FILES:
            raise ModelError(
                f"{entry!r} in `files` matches over {MOST_FILES:,} files. Declare fewer, or an archive."
            )
        if files:
            return {name: file for name, file in files.items() if name not in model.code}
    raise ModelError(f"{model.name} declares {entry!r} in `files`, and {model.folder} has no such file.")


def _place(path: Path, model: Bundle) -> Path:
    """Where a file or folder goes in the bundle."""
    if not path.is_absolute():
        return path
    path = path.parent.resolve() / path.name
    return path.relative_to(model.folder) if path.is_relative_to(model.folder) else Path(path.name)


def _parameter_files(setting: Bundle, declared: Originals) -> tuple[Originals, dict[str, str]]:
    """Also the new path of each that cannot be reached by the parameter's own text."""
    files, moved = Originals(), {}
    for text in sorted(_possible_paths(_texts([setting.params, setting.grid]))):
        given = Path(os.path.expanduser(text))  # the method raises for a text such as ~5
        if original := next(
            (base / given for base in (Path.cwd(), setting.folder) if os.path.isfile(base / given)), None
        ):
            name = _normal(_place(given, setting))
            while not (declared | files).get(name, original).samefile(original):
                name = f"given/{name.replace('../', '')}"
            files[name] = original
            if name != text:
                moved[text] = name
    return {name: file for name, file in files.items() if name not in setting.code}, moved


def _refuse_named_files(settings: Sequence[Bundle], declared: Iterable[Path]) -> None:
    model, known = settings[0], {path.resolve() for path in declared}
    texts = {text for text in _possible_paths(model.strings) if not Path(text).is_absolute()}
    named = {
        _relative(path, base)
        for base in (model.folder, Path.cwd())
        for path in _within([base, *(base / text for text in texts)], texts)
        if os.path.isfile(path) and path.suffix != ".py" and path.resolve() not in known
    }
    # A parameter may name a folder by chance, so that is asked about too.
    given = _possible_paths(text for setting in settings for text in _texts([setting.params, setting.grid]))
    relative = {text: _existing(text, model) for text in given if not Path(text).is_absolute()}
    named |= {text for text, path in relative.items() if path and path.is_dir() and any(files_under(path))}
    if named:
        names = sorted(named)
        raise ModelError(
            f"{model.name} names {listed(names)}, which exists beside it. That may be an input, or a "
            f"checkpoint that has seen the test people, so say which.\n"
            f"  If an earlier training wrote it, no trial may get it. {_how_to_declare(model, [])}.\n"
            f"  If the model needs it as an input: {_how_to_declare(model, names)}."
        )


def _how_to_declare(model: Bundle, names: Sequence[str]) -> str:
    entries = json.dumps([*(model.listed or ()), *names], ensure_ascii=False)
    return f"Write files = {entries} in {model.entry}" if model.kind == "file" else f"Pass files={entries}"


def _within(folders: Iterable[Path], texts: Iterable[str]) -> Iterator[Path]:
    """As in `folder / "weights.h5"`."""
    names = [text for text in texts if not Path(text).is_absolute()]
    return (folder / name for folder in folders if os.path.isdir(folder) for name in names)


def _existing(text: str, model: Bundle) -> Path | None:
    paths = (base / text for base in (model.folder, Path.cwd()))
    return next((path for path in paths if os.path.exists(path)), None)


def _possible_paths(texts: Iterable[str]) -> set[str]:
    return {
        text for text in texts if text.strip("./\\~ ") and text.isprintable() and len(text) < _LONGEST_PATH
    }


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _normal(path: Path) -> str:
    return Path(os.path.normpath(path)).as_posix()


def _relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()


def _digest(content: memoryview) -> str:
    if len(content) < _SMALL_BYTES and b"\0" not in (text := bytes(content)):
        return text_digest(text)
    return hashlib.sha256(content).hexdigest()
