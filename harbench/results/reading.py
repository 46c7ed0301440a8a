"""Finds and reads the records that a user names."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from harbench.errors import Failure, HarbenchError
from harbench.results.record import Record, read_record

MODEL_FILE = "model.json"  # beside a model's filed records, and no record itself


def visible(folder: Path) -> list[Path]:
    names = sorted(path.name for path in folder.iterdir()) if folder.is_dir() else []
    return [folder / name for name in names if not name.startswith(".")]


def record_files(path: Path) -> list[Path]:
    """A file, or the records at the top of a folder."""
    if path.is_dir():
        found = [file for file in visible(path) if file.suffix == ".json" and file.name != MODEL_FILE]
    else:
        found = [path] if path.exists() else []
    if not found:
        raise HarbenchError(f"There is no result record at {path}. `harbench evaluate` writes them.")
    return found


def read_records(paths: Iterable[Path]) -> tuple[dict[str, Record], list[Failure]]:
    """The records in these files and folders by path, and the files that are not records."""
    records, failures = {}, []
    for file in [file for path in paths for file in record_files(path)]:
        try:
            records[str(file)] = read_record(file)
        except HarbenchError as error:
            failures.append(Failure(str(file), str(error)))
    return records, failures


def mixed_code(records: Mapping[str, Record]) -> list[Failure]:
    """The records that share a name and parameters with an earlier one, but are of other code or files."""
    firsts: dict[str, str] = {}
    return [
        Failure(name, f"it is of other code than {first}, under the same name. Run both with one version.")
        for name, record in records.items()
        if records[first := firsts.setdefault(record.label, name)].identity != record.identity
    ]
