"""Tables of numbers in text files."""

import warnings
from collections.abc import Collection
from pathlib import Path

import numpy as np

from harbench.datasets.converter import Repairs
from harbench.errors import DataError
from harbench.schema.arrays import Floats, Ints


def read_lines(path: Path) -> list[str]:
    # Publishers' prose comes in many encodings, but the fields that we read are ASCII.
    return path.read_text(encoding="utf-8-sig", errors="replace").splitlines()


def read_checksums(path: Path) -> dict[str, str]:
    """Lines of a checksum and a path, as from `sha256sum`, for a description's `file_checksums`."""
    return {name: checksum for checksum, name in (line.split(maxsplit=1) for line in read_lines(path))}


def read_numbers(
    path: Path, columns: int, repairs: Repairs, *, separator: str | None = " ", skip: int = 0
) -> Floats:
    """Reads a table of numbers from a text file. A bad line raises a `DataError` that names it.

    Args:
        path: The file.
        columns: The number of columns that each row must have.
        repairs: The parser's counter, in which blank lines are counted.
        separator: The character between fields. None means any run of white space, and is slower.
        skip: The number of lines above the table.

    Returns:
        A float64 array `(rows, columns)`.
    """
    table = None if separator is None else _read_regular(path, columns, separator, skip)
    if table is None:
        table = _read_by_line(path, columns, repairs, separator, skip)
    return storable(table, path)


def storable(table: Floats, path: Path) -> Floats:
    """Refuses numbers beyond float32 while their file is known: a recording may join several."""
    most = np.finfo(np.float32).max
    if (beyond := (table > most) | (table < -most)).any():  # np.abs would copy the whole table
        row, column = np.argwhere(beyond)[0]
        raise DataError(f"{path.name}, row {row + 1}: {table[row, column]:g} is too large.")
    return table


def known_codes(column: Floats, known: Collection[int], path: Path) -> Ints:
    """Checks a column of label codes. A code that the publisher does not document raises a `DataError`.

    Args:
        column: The codes.
        known: The documented codes.
        path: The file, for the message.

    Returns:
        The codes as integers.
    """
    strange = np.flatnonzero(~np.isin(column, list(known)))
    if len(strange):
        raise DataError(f"{path.name}, row {strange[0] + 1}: {column[strange[0]]:g} is not a known label.")
    return column.astype(np.int64)


def nanoseconds(column: Floats, unit: int, path: Path) -> Ints:
    """A column of times, in units of so many nanoseconds. A missing or impossible time is an error."""
    strange = np.flatnonzero(~(np.abs(column) < 2**62 / unit))
    if len(strange):
        raise DataError(f"{path.name}, row {strange[0] + 1}: {column[strange[0]]:g} is not a time.")
    return np.rint(column * unit).astype(np.int64)


def _read_regular(path: Path, columns: int, separator: str, skip: int) -> Floats | None:
    """The fast way, for a file with nothing to repair or report."""
    import polars as pl

    schema = {str(index): pl.Float64 for index in range(columns)}
    try:
        frame = pl.read_csv(
            path,
            has_header=False,
            separator=separator,
            skip_rows=skip,
            schema=schema,
            quote_char=None,
            glob=False,
        )
    except pl.exceptions.PolarsError:
        return None
    if frame.is_empty() or any(column.has_nulls() for column in frame.iter_columns()):
        return None
    return frame.to_numpy(writable=True)


def _read_by_line(path: Path, columns: int, repairs: Repairs, separator: str | None, skip: int) -> Floats:
    delimiter = separator if separator and separator.strip() else None
    lines = read_lines(path)[skip:]
    filled = [line for line in lines if line.strip()]
    if not filled:
        raise DataError(f"{path.name} holds no rows. Was it cut off?")
    repairs["blank line"] += len(lines) - len(filled)

    def parse(rows: list[str]) -> Floats | None:
        try:
            with warnings.catch_warnings(action="ignore"):
                table = np.loadtxt(rows, delimiter=delimiter, comments=None, ndmin=2)
        except ValueError:
            return None
        return table if table.shape[1] == columns else None

    if (table := parse(filled)) is not None:
        return table
    number, line = next(
        (n, text) for n, text in enumerate(lines, skip + 1) if text.strip() and parse([text]) is None
    )
    raise DataError(f"{path.name}, line {number}: expected {columns} numbers, found {line[:80]!r}.")
