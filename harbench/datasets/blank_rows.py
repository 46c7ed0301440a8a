"""Blank lines, which a CSV reader gives as rows of nulls."""

from typing import TYPE_CHECKING

from harbench.datasets.converter import Repairs

if TYPE_CHECKING:
    import polars as pl


def without_blank_rows(frame: "pl.DataFrame", repairs: Repairs) -> "pl.DataFrame":
    import polars as pl

    filled = frame.filter(pl.any_horizontal(pl.all().is_not_null()))
    repairs["blank line"] += len(frame) - len(filled)
    return filled
