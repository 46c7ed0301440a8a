"""Which files to read, and what their paths say."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from harbench.datasets.files import Files
from harbench.errors import DataError, HarbenchError
from harbench.schema.ids import natural_key

MAX_BYTES = 2 * 10**9
MAX_FILES = 100_000
TABLES = (".csv", ".tsv", ".parquet", ".pq")


def find_files(
    given: Sequence[Path], suffixes: Collection[str] = TABLES, skip: Iterable[Path | None] = ()
) -> list[Path]:
    """The named files, and those with these suffixes in the named folders. Each once, in natural order."""
    skipped = {path.resolve() for path in skip if path}
    found: dict[Path, Path] = {}
    for root in given:
        root = Path(os.path.normpath(root.expanduser().absolute()))
        if root.is_dir():
            paths = [path for path in Files([root]).paths if path.suffix.lower() in suffixes]
            if not paths:
                raise DataError(f"{root} holds no {', '.join(suffixes)} file. Name other files one by one.")
        else:
            paths = [root]
        for path in paths:
            if not path.is_file():
                raise DataError(f"{shown(path)} is not a file or a folder. Check the path.")
            found.setdefault(path.resolve(), path)
    paths = [path for real, path in found.items() if real not in skipped]
    if not paths:
        raise DataError("There is no file of recordings to read. Name a file or a folder.")
    check_size(paths)
    return sorted(paths, key=lambda path: natural_key(path.as_posix()))


def check_size(paths: Collection[Path]) -> None:
    if len(paths) > MAX_FILES or sum(path.stat().st_size for path in paths) > MAX_BYTES:
        raise DataError(
            f"These files pass the limit of {MAX_BYTES / 10**9:g} GB or {MAX_FILES:,} files for one import. "
            "Leave out the columns that are not needed, save them as Parquet, or import a part."
        )


def shown(path: Path) -> str:
    """For messages: as short as the user could type it."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def path_fields(path: Path, pattern: str | None) -> dict[str, str]:
    """The `{subject}` and `{label}` at the end of a path. The pattern may leave out the file's suffix."""
    if pattern is None:
        return {}
    expression = _expression(pattern)
    for text in (path.with_suffix("") if path.is_file() else path, path):
        if match := expression.search(text.as_posix()):
            return match.groupdict()
    raise DataError(
        f"{shown(path)} does not end like --path {pattern!r}. Mend the pattern, or leave that file out."
    )


def _expression(pattern: str) -> re.Pattern[str]:
    """Where a name can be split in several ways, the label takes the most and the subject the least."""
    pieces = re.split(r"(\{[^{}]*\}|\*)", pattern.replace("\\", "/").strip("/"))
    fields = [piece for piece in pieces[1::2] if piece != "*"]
    if not fields or len(set(fields)) < len(fields) or set(fields) - {"{subject}", "{label}"}:
        raise HarbenchError(
            f"--path {pattern!r} needs {{subject}}, {{label}} or both, once each, with * for any other part: "
            "for example '{subject}/{label}_*.csv'."
        )
    for index, piece in enumerate(pieces):
        anything = "[^/]*?" if pieces[index + 2 : index + 3] == ["{label}"] else "[^/]*"
        meanings = {"{subject}": "(?P<subject>[^/]+?)", "{label}": "(?P<label>[^/]+)", "*": anything}
        pieces[index] = meanings.get(piece, re.escape(piece))
    return re.compile(f"(?:^|/){''.join(pieces)}$", re.IGNORECASE)
