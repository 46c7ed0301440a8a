"""The wanted columns of a text file, a Parquet file or a data frame, with the line of each row."""

import csv
import io
import re
import unicodedata
from array import array
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from charset_normalizer import from_bytes

from harbench.datasets.converter import Repairs
from harbench.errors import DataError
from harbench.importing.paths import check_size, shown
from harbench.schema.arrays import Ints
from harbench.schema.ids import suggestion

MAX_ROWS = 30_000_000
MAX_TITLE_LINES = 200
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = ",;\t|"
_LONGEST_HEADER = 100_000
_CELLS_AT_ONCE = 200_000

# The names that each column may have, by its role. The first that a file has is used.
Wanted = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Frame:
    """A pandas, polars or Arrow table in place of a file."""

    data: Any


@dataclass(frozen=True)
class Table:
    """Columns by their role. Each holds floats, or else text without outer spaces and null where empty."""

    name: str
    columns: Mapping[str, pl.Series]  # a series is named as in the header
    lines: Ints
    counted_in: str = "line"

    def where(self, row: int) -> str:
        return f"{self.name}, {self.counted_in} {self.lines[row]}"

    def refuse(self, role: str, bad: Any, cause: str) -> None:
        """Raises for the first cell, if any, at which the mask `bad` holds."""
        if (bad := pl.Series(bad).fill_null(False)).any():
            column, row = self.columns[role], int(bad.arg_true()[0])
            value = "an empty cell" if column[row] is None else repr(str(column[row])[:60])
            raise DataError(f"{self.where(row)}: {value} in the column {column.name!r} {cause}")


def read_table(
    origin: Path | Frame,
    wanted: Wanted,
    repairs: Repairs,
    *,
    optional: Collection[str] = (),
    encoding: str | None = None,
) -> Table:
    """Roles in `optional` may be absent. A table may have no rows."""
    if isinstance(origin, Frame):
        return _from_frame(origin.data, wanted, optional, repairs)
    name = shown(origin)
    if not origin.is_file():
        raise DataError(f"{name} is not a file. Check the path.")
    check_size([origin])
    with origin.open("rb") as file:
        start = file.read(4)
    if start == b"PAR1":
        return _from_parquet(origin, wanted, optional, repairs)
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0") or start[:2] == b"\x1f\x8b":
        raise DataError(f"{name} is a workbook or an archive. Save it as CSV, or unpack it.")
    try:
        return _from_text(name, _text(origin.read_bytes(), encoding), wanted, optional, repairs)
    except UnicodeError as error:
        raise DataError(f"{name} is not text in the encoding tried ({error}). Name its --encoding.") from None


def check_rows(name: str, count: int) -> None:
    if count > MAX_ROWS:
        raise DataError(f"{name} passes the limit of {MAX_ROWS:,} rows for one import. Import a part.")


def _text(content: bytes, encoding: str | None) -> io.TextIOWrapper:
    if encoding is None:
        # No threshold of likelihood: of the encodings that fit every byte, the first is taken.
        fitting = from_bytes(content, steps=1, chunk_size=16, threshold=np.inf, cp_isolation=_ENCODINGS)
        encoding = min((match.encoding for match in fitting), key=_ENCODINGS.index, default="utf_8")
    return io.TextIOWrapper(io.BytesIO(content), encoding, newline="")


def _from_text(
    name: str, text: Iterator[str], wanted: Wanted, optional: Collection[str], repairs: Repairs
) -> Table:
    above, separator, header = _find_header(name, text, wanted, optional)
    positions = _positions(f"{name}, line {above}", header, wanted, optional)
    repairs["line above the header, skipped"] += above - 1
    width = len(header)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    batches: dict[str, list[pl.Series]] = {role: [] for role in positions}
    lines = array("q")
    cells: list[str] = []

    def keep() -> None:
        check_rows(name, len(lines))
        for role, position in positions.items():
            batches[role].append(pl.Series(header[position].strip(), cells[position::width], pl.String))
        cells.clear()

    done, blank, ragged = 0, 0, ""
    try:
        for row in reader:
            line, done = above + done + 1, reader.line_num
            if not (row and row[0].strip()) and not "".join(row).strip():
                blank += 1
                continue
            if ragged:
                raise DataError(ragged)
            if len(row) != width:
                if len(row) < width or "".join(row[width:]).strip():
                    ragged = _ragged(f"{name}, line {line}", len(row), width, separator)
                    if len(row) > width or not lines:
                        raise DataError(ragged)
                    continue  # a logger that was stopped leaves half of its last line
                del row[width:]
            cells += row
            lines.append(line)
            if len(cells) >= _CELLS_AT_ONCE:
                keep()
    except csv.Error as error:
        raise DataError(
            f"{name}, line {above + done + 1} is not valid CSV ({error}). Is a quotation mark out of place?"
        ) from None
    keep()
    repairs["blank row, skipped"] += blank
    repairs["incomplete last line, dropped"] += bool(ragged)
    return Table(name, {role: _plain(pl.concat(parts)) for role, parts in batches.items()}, np.array(lines))


def _ragged(where: str, found: int, width: int, separator: str) -> str:
    hint = " A decimal comma needs quotes or another separator." * (found > width and separator == ",")
    return f"{where} has {found} fields, and the header has {width}. Mend or delete that line.{hint}"


def _find_header(
    name: str, text: Iterator[str], wanted: Wanted, optional: Collection[str]
) -> tuple[int, str, list[str]]:
    """The first line that names the wanted columns, or else the likeliest, with its separator and names."""
    needed = [{_key(text) for text in names} for role, names in wanted.items() if role not in optional]
    candidates = []
    for number, line in enumerate(islice(text, MAX_TITLE_LINES + 1), 1):
        line = line[:_LONGEST_HEADER].lstrip("\ufeff#").rstrip("\r\n")
        for separator in _SEPARATORS:
            header = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            while header and not header[-1].strip():
                header.pop()
            keys = set(map(_key, header))
            hits = sum(not keys.isdisjoint(names) for names in needed)
            if hits == len(needed):
                return number, separator, header
            candidates.append(((hits, len(header)), (number, separator, header)))
    if not any(size for (_, size), _ in candidates):
        raise DataError(f"{name} is empty. Was the export cut off?")
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _key(header: str) -> str:
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", header).casefold())


def _positions(
    where: str, header: Sequence[str], wanted: Wanted, optional: Collection[str]
) -> dict[str, int]:
    keys, positions = [_key(text) for text in header], {}
    for role, names in wanted.items():
        name = next((name for name in names if _key(name) in keys), None)
        if name is None and role in optional:
            continue
        if name is None:
            listed = ", ".join(repr(text[:40]) for text in header[:20])
            advice = (
                "It looks like UTF-16: name its --encoding." if "\\x00" in listed else "Name one of them."
            )
            raise DataError(
                f"{where}: there is no column {' or '.join(map(repr, names))}.{suggestion(names[0], header)} "
                f"The columns are {listed}. {advice}"
            )
        alike = [index for index, key in enumerate(keys) if key == _key(name)]
        first, *others = [index for index in alike if header[index].strip() == name.strip()] or alike
        if others and role not in optional:
            raise DataError(
                f"{where}: columns {first + 1} and {others[0] + 1} are both {name!r}. Rename one."
            )
        positions[role] = first
    return positions


def _from_parquet(path: Path, wanted: Wanted, optional: Collection[str], repairs: Repairs) -> Table:
    name = shown(path)
    try:
        with pq.ParquetFile(path) as file:
            check_rows(name, file.metadata.num_rows)
            header = file.schema_arrow.names
            names = {role: header[at] for role, at in _positions(name, header, wanted, optional).items()}
            read = file.read(sorted(set(names.values())))
        return _typed(name, {role: pl.Series(text, read[text]) for role, text in names.items()}, repairs)
    except (pa.ArrowException, pl.exceptions.PolarsError, OSError) as error:
        raise DataError(f"{name} cannot be read as Parquet ({error}). Was it cut off?") from None


def _from_frame(frame: Any, wanted: Wanted, optional: Collection[str], repairs: Repairs) -> Table:
    name = "the data frame"
    if isinstance(frame, pa.Table):
        frame = pl.from_arrow(frame)
    elif isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if not hasattr(frame, "columns"):
        raise DataError(f"Expected a pandas, polars or Arrow table, not a {type(frame).__name__}.")
    check_rows(name, len(frame))
    if not isinstance(frame, pl.DataFrame):
        frame = frame.reset_index(
            [level for level in frame.index.names if level and level not in frame.columns]
        )
    labels = list(frame.columns)
    columns = {}
    for role, position in _positions(name, list(map(str, labels)), wanted, optional).items():
        column = frame[labels[position]]
        if not isinstance(column, pl.Series):
            column = pl.from_pandas(column.astype("string") if column.dtype == object else column)
        columns[role] = column.alias(str(labels[position]))
    return _typed(name, columns, repairs)


def _typed(name: str, columns: Mapping[str, pl.Series], repairs: Repairs) -> Table:
    for column in columns.values():
        if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
            raise DataError(f"{name}: the column {column.name!r} holds {column.dtype}. Give numbers or text.")
    plain = {role: _plain(column) for role, column in columns.items()}
    used = np.logical_or.reduce([column.is_not_null().to_numpy() for column in plain.values()])
    repairs["blank row, skipped"] += int((~used).sum())
    kept = {role: column.filter(used) for role, column in plain.items()}
    return Table(name, kept, np.flatnonzero(used) + 1, "row")


def _plain(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Duration):
        column = column.dt.total_microseconds() / 10**6
    if column.dtype.is_float():
        return column.fill_nan(None)
    text = column.cast(pl.String).str.strip_chars()
    return text.set(text == "", None)
