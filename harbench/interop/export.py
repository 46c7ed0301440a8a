"""`harbench export`: Parquet tables, a dataset card and Croissant metadata."""

import glob
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec
import pyarrow.parquet as pq
import yaml
from filelock import FileLock, Timeout

from harbench.errors import HarbenchError
from harbench.hub.atomic import write_atomically
from harbench.hub.parquet import INDEX, write_parquet
from harbench.hub.pins import digest
from harbench.hub.stored import StoredDataset
from harbench.interop.croissant import ROWS, croissant
from harbench.reports.cards.card import card_markdown, card_sections
from harbench.reports.cards.text import code, table
from harbench.text import printable

CARD = "README.md"
CROISSANT = "croissant.json"

_STAGED, _MOVING = ".harbench-export", "moving.json"


def export(dataset: StoredDataset, folder: Path) -> list[Path]:
    """Returns the files written. It overwrites nothing, and no file has its name until all are whole."""
    if folder.exists() and not folder.is_dir():
        raise HarbenchError(f"{folder} is a file. Export to a new or empty folder.")
    with _staging(folder) as staged:
        _refuse_taken(folder, (CARD, CROISSANT, INDEX))
        tables = write_parquet(dataset, staged)
        # Readers fail on a table without rows, so neither description lists one.
        filled = {name: path for name, path in tables.items() if pq.read_metadata(path).num_rows}
        card = f"---\n{_front_matter(dataset, filled)}---\n\n{_body(dataset, filled)}"
        (staged / CARD).write_bytes(card.encode())
        metadata = msgspec.json.format(msgspec.json.encode(croissant(dataset, filled)))
        (staged / CROISSANT).write_bytes(metadata + b"\n")
        # The index is last, so that part of an export is not taken for one.
        names = [*(path.name for path in tables.values()), CARD, CROISSANT, INDEX]
        _refuse_taken(folder, names)
        write_atomically(staged / _MOVING, msgspec.json.encode({n: digest(staged / n) for n in names}))
        for name in names:
            (staged / name).rename(folder / name)
    return [folder / name for name in names]


def _refuse_taken(folder: Path, names: Iterable[str]) -> None:
    for path in (folder / name for name in names):
        if path.exists() or path.is_symlink():
            raise HarbenchError(f"{path} exists already. Export to a new or empty folder.")


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """A hidden folder within `folder`. What a killed export left is cleared first."""
    root = folder / _STAGED
    root.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(root / "lock").acquire(timeout=0)
    except Timeout:
        raise HarbenchError(f"Another export is writing to {folder}. Choose another folder.") from None
    try:
        with lock:
            _clear(root / "files", folder)
            try:
                yield root / "files"
            finally:
                _clear(root / "files", folder)
    finally:
        shutil.rmtree(root, ignore_errors=True)


def _clear(staged: Path, folder: Path) -> None:
    """Also takes back the files of an export that stopped while it was moving them into place."""
    if (staged / _MOVING).exists() and (staged / INDEX).exists():
        for name, own in msgspec.json.decode((staged / _MOVING).read_bytes(), type=dict[str, str]).items():
            if (path := folder / Path(name).name).is_file() and digest(path) == own:
                path.unlink()
    shutil.rmtree(staged, ignore_errors=True)


def _front_matter(dataset: StoredDataset, tables: Mapping[str, Path]) -> str:
    """What `datasets.load_dataset` reads: a configuration per table."""
    main = next((name for name in tables if name.startswith("samples.")), "events")
    configs = [
        {"config_name": _config_name(name), "data_files": glob.escape(path.name), "default": name == main}
        for name, path in tables.items()
    ]
    facts = {
        "pretty_name": printable(dataset.description.title),
        "license": "other",  # the terms are prose, often with doubts that no identifier can carry
        "tags": ["human-activity-recognition", "timeseries", dataset.description.modality],
        "configs": configs,
    }
    return str(yaml.safe_dump(facts, sort_keys=False, width=float("inf")))


def _config_name(name: str) -> str:
    return re.sub(r"[^\w.-]", lambda found: f"%{ord(found[0]):02X}", name)


def _body(dataset: StoredDataset, tables: Mapping[str, Path]) -> str:
    about = [
        f"Its fingerprint is `{dataset.fingerprint}`. Times are nanoseconds from the start of a recording.",
        table(
            ["Configuration", "One row is"], [[_config_name(n), ROWS[n.partition(".")[0]]] for n in tables]
        ),
        code(
            'datasets.load_dataset("path/to/this/folder")  # the first stream, or the events\n'
            'datasets.load_dataset("path/to/this/folder", "labels")',
            "python",
        ),
        "The split called `train` holds every row, and dividing those rows at random leaks. "
        "For the frozen folds, bring the export into harbench:",
        code(f"harbench fetch {dataset.id} --from path/to/this/folder"),
    ]
    sections = card_sections(dataset.description, dataset.manifest)
    opening = {"": sections.pop(""), "This export": "\n\n".join(about)}
    return card_markdown(dataset.description, opening | sections)
