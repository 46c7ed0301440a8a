"""A table's cells as numbers or as names."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from harbench.datasets.converter import Repairs
from harbench.errors import DataError
from harbench.importing.table import Table
from harbench.schema.arrays import Floats, Ints

MAX_NAMES = 10_000
_LONGEST_NAME = 250
MISSING = ("nan", "-nan", "na", "n/a", "#n/a", "null", "none")

# A comma that cannot be one between thousands.
_SURELY_DECIMAL = r"^[-+]?(?:(?:0|\d{4,})?,\d+|\d+,(?:\d{1,2}|\d{4,})|\d+,\d+[eE][-+]?\d+)$"


class Coded(NamedTuple):
    """Each row's index into `names`, or -1 for an empty cell."""

    codes: Ints
    names: Sequence[str]


def numbers(table: Table, roles: Sequence[str], repairs: Repairs) -> Floats:
    """(rows, roles) in float32, so that a value is the same from text and from either kind of float."""
    columns = []
    for role in roles:
        column = table.columns[role]
        values = number_text(table, role).cast(pl.Float64, strict=False)
        if values.null_count() > column.null_count():
            table.refuse(
                role,
                values.is_null() & ~column.str.to_lowercase().is_in(MISSING),
                "is not a number. Mend it, empty it if it is missing, or delete a row that is no sample.",
            )
        values = values.cast(pl.Float32).fill_nan(None)
        table.refuse(
            role, values.is_infinite(), "is infinite or too large. Empty it if the value is missing."
        )
        repairs["missing value, left missing"] += values.null_count()
        columns.append(values.to_numpy())
    return np.column_stack(columns)


def number_text(table: Table, role: str) -> pl.Series:
    """The column with a decimal point. A mark that might be one between thousands is refused."""
    column = table.columns[role]
    if column.dtype != pl.String:
        return column
    if column.str.contains("\N{MINUS SIGN}", literal=True).any():
        column = column.str.replace_all("\N{MINUS SIGN}", "-", literal=True)
    commas, points = (column.str.contains(mark, literal=True) for mark in ",.")
    advice = "Save the file with one decimal mark, and none between thousands."
    if commas.any():
        rarer = commas if commas.sum() <= points.sum() else points
        table.refuse(role, rarer, f"is ambiguous, since the column has both commas and points. {advice}")
    mark = "," if commas.any() else r"\."
    grouped = column.drop_nulls().str.contains(rf"^[-+]?[1-9]\d{{0,2}}(?:{mark}\d{{3}})+$")
    if grouped.any() and grouped.sum() == (commas | points).sum():
        texts = [other for other in table.columns.values() if other.dtype == pl.String]
        if any(other.str.contains(_SURELY_DECIMAL).any() for other in texts) != commas.any():
            table.refuse(role, commas | points, f"may have a decimal mark or one between thousands. {advice}")
    return column.str.replace(",", ".", literal=True) if commas.any() else column


def coded(table: Table, role: str, spell: Callable[[str], str]) -> Coded:
    """Text stays text: `007` and `NA` are names. Cells that `spell` alike are one name."""
    column = table.columns[role].cast(pl.String)
    written = column.drop_nulls().unique(maintain_order=True).to_list()
    if len(written) > MAX_NAMES:
        raise DataError(
            f"{table.name}: the column {column.name!r} has over {MAX_NAMES:,} different values. "
            "Is it the right one?"
        )
    if any(len(text) > _LONGEST_NAME for text in written):
        table.refuse(
            role, column.str.len_chars() > _LONGEST_NAME, f"is over {_LONGEST_NAME} characters long."
        )
    spelt = [spell(text) for text in written]
    index = {name: code for code, name in enumerate(dict.fromkeys(filter(None, spelt)))}
    codes = np.array([*(index.get(name, -1) for name in spelt), -1], np.int32)
    return Coded(codes[column.cast(pl.Enum(written)).to_physical().cast(pl.Int32).fill_null(-1)], list(index))


def as_id(text: str) -> str:
    """A subject or a sensor keeps its spelling, apart from invisible characters and the end of `2.0`."""
    printable = (c if c.isprintable() else " " for c in unicodedata.normalize("NFC", text))
    # pandas turns whole numbers into floats when one is missing.
    return re.sub(r"^(-?\d+)\.0$", r"\1", " ".join("".join(printable).split()))


def as_label(text: str) -> str:
    """`Walking Upstairs` and `WALKING_UPSTAIRS` are `walking_upstairs`, and `2.0` is `2`."""
    name = as_id(unicodedata.normalize("NFKC", text).casefold()).rstrip(". ")
    return re.sub("[ _]+", "_", name)
