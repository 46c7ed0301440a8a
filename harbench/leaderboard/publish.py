"""Changes a leaderboards folder. Its records, pins and tables change together."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harbench.errors import HarbenchError, Refused
from harbench.hub.atomic import rename, write_atomically
from harbench.hub.staging import REMOVED, write_files
from harbench.leaderboard.boards import Board, make_boards
from harbench.leaderboard.checks import check_all, folder_failures
from harbench.leaderboard.filing import (
    NOTHING_FILED,
    Change,
    CheckedRecords,
    add_records,
    model_files,
    raised,
)
from harbench.leaderboard.folder import Contents, is_leaderboards, read_contents, staging
from harbench.leaderboard.identity import mistakable


@dataclass(frozen=True)
class Stale:
    files: dict[str, bytes]  # by path within the folder, with what they should hold
    beside: dict[Path, bytes]
    obsolete: list[Path]

    def paths(self, root: Path) -> list[Path]:
        return [*(root / name for name in self.files), *self.beside, *self.obsolete]


# From a folder and its boards, the generated files that are out of date. `reports` draws them.
Tables = Callable[[Path, Sequence[Board]], Stale]


def submit(
    submitted: CheckedRecords,
    root: Path,
    details: Mapping[str, Any],
    tables: Tables,
    *,
    overwrite: bool = False,
) -> Change:
    with staging(root).locked():
        contents = read_contents(root)
        change = add_records(contents, submitted, details, overwrite=overwrite)
        boards = _sound_boards(root, contents, NOTHING_FILED)
        if problems := mistakable(contents.entries.values(), change.slugs):
            raise Refused(problems, NOTHING_FILED)
        kept = {new: (root / old).read_bytes() for old, new in change.moves.items()}
        files = dict.fromkeys(change.moves, REMOVED) | kept | change.files
        _write(root, tables(root, boards), files)
    return change


def rebuild(root: Path, tables: Tables) -> list[Board]:
    """Writes only if something is stale, so a read-only checkout can be read."""
    if not (root.is_dir() and is_leaderboards(root)):
        raise HarbenchError(f"{root} is not a leaderboards folder. `harbench submit results` makes one.")
    outcome = "The tables were not rebuilt:"
    if not staging(root).is_unfinished():
        boards = _sound_boards(root, read_contents(root), outcome)
        if not tables(root, boards).paths(root):
            return boards
    with staging(root).locked():
        boards = _sound_boards(root, read_contents(root), outcome)
        _write(root, tables(root, boards), {})
    return boards


def mark_rerun(root: Path, reproduced: Mapping[str, str], tables: Tables) -> None:
    """`reproduced` gives digests by path, since a record may have been replaced during a long rerun."""
    with staging(root).locked():
        contents = read_contents(root)
        same = {
            name: entry for name, entry in contents.entries.items() if reproduced.get(name) == entry.sha256
        }
        contents.entries |= {name: raised(entry, "rerun") for name, entry in same.items()}
        files = model_files(contents, {entry.model.slug for entry in same.values()})
        _write(root, tables(root, _sound_boards(root, contents, "The rerun was not saved:")), files)


def _sound_boards(root: Path, contents: Contents, otherwise: str) -> list[Board]:
    if problems := folder_failures(root, contents, check_all(contents.records, {}, contents.pins)):
        raise Refused(problems, otherwise)
    return make_boards(contents.entries.values())


def _write(root: Path, stale: Stale, files: Mapping[str, bytes]) -> None:
    """Files beside the folder are a user's own, so a later process never replaces them."""
    obsolete = {path.relative_to(root).as_posix(): REMOVED for path in stale.obsolete}
    if not (root / ".gitignore").exists():
        files = {**files, ".gitignore": "/{}\n/{}/\n/{}/\n".format(*staging(root).own_names).encode()}
    drafts = {path: path.with_name(f".{path.name}.part") for path in stale.beside}
    try:
        with staging(root).staged() as staged:
            write_files(staged, {**obsolete, **files, **stale.files})
            for path, draft in drafts.items():
                write_atomically(draft, stale.beside[path])
        for path, draft in drafts.items():
            rename(draft, path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
