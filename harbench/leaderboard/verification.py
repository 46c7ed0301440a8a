"""Verifies a leaderboards folder with its tables, or records that have not been filed."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from harbench.errors import Failure, HarbenchError, Refused
from harbench.hub import store
from harbench.leaderboard import folder
from harbench.leaderboard.boards import make_boards
from harbench.leaderboard.checks import (
    Verdicts,
    check_all,
    check_alone,
    failures,
    folder_failures,
    split_problems,
)
from harbench.leaderboard.identity import mistakable
from harbench.leaderboard.publish import Tables, mark_rerun
from harbench.leaderboard.rerun import rerun
from harbench.leaderboard.rescore import Stored, stored_datasets
from harbench.leaderboard.submission import Level
from harbench.results.reading import read_records
from harbench.results.record import Record

_FAILED = "Verification failed:"


def verify(
    path: Path, tables: Tables, model: str | None = None, datasets: Sequence[str] = ()
) -> dict[str, str]:
    """The level that each record passed just now, or `superseded`.

    Only a rerun of `model`, on `datasets` or all, writes.
    """
    stored = stored_datasets()
    if not (path.is_dir() and folder.is_leaderboards(path)):
        records, verdicts = _verify_loose(path, stored)
        return _levels(verdicts, _rerun(model, datasets, records, stored))
    if folder.staging(path).is_unfinished():
        raise HarbenchError(
            f"A submit to {path} has not finished. `harbench leaderboard {path}` finishes it."
        )
    contents = folder.read_contents(path)
    verdicts = check_all(contents.records, stored, contents.pins)
    if problems := folder_failures(path, contents, verdicts) or mistakable(contents.entries.values()):
        raise Refused(problems, _FAILED)
    if stale := tables(path, make_boards(contents.entries.values())).paths(path):
        raise Refused(
            [Failure(str(file), f"{file} is stale. Run `harbench leaderboard {path}`.") for file in stale],
            _FAILED,
        )
    if reproduced := _rerun(model, datasets, contents.records, stored):
        mark_rerun(path, {name: contents.entries[name].sha256 for name in reproduced}, tables)
    return _levels(verdicts, reproduced)


def _levels(verdicts: Verdicts, reproduced: Mapping[str, Level]) -> dict[str, str]:
    return {**verdicts.passed, **dict.fromkeys(verdicts.superseded, "superseded"), **reproduced}


def _verify_loose(path: Path, stored: Stored) -> tuple[dict[str, Record], Verdicts]:
    records, problems = read_records([path])
    verdicts = check_alone(records, stored, to_rank=False)
    unsure = {
        name: records[name]
        for name, level in verdicts.passed.items()
        if level == "recomputed" and records[name].ranked
    }
    home = next((up for up in path.resolve().parents[:3] if folder.is_leaderboards(up)), Path("leaderboards"))
    verdicts.refused |= split_problems(unsure, folder.read_pins(home))
    if problems or verdicts.refused:
        raise Refused([*problems, *failures(verdicts.refused)], _FAILED)
    return records, verdicts


def _rerun(
    model: str | None, datasets: Sequence[str], records: Mapping[str, Record], stored: Stored
) -> dict[str, Level]:
    if model is None:
        return {}
    targets = {name for text in datasets for name in store.expand(text)}
    outcomes = rerun(
        model, {n: r for n, r in records.items() if not targets or r.test_dataset in targets}, stored
    )
    if refused := {name: problem for name, problem in outcomes.items() if problem}:
        raise Refused(failures(refused), _FAILED)
    return dict.fromkeys(outcomes, "rerun")
