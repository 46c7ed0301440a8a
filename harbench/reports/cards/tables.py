"""The tables of a card, from plain values."""

import re
from collections.abc import Iterable, Iterator, Sequence

from harbench.reports.document import Cell, Table
from harbench.text import is_web_link

Value = str | int | float | Cell | None


def link(url: str) -> Cell:
    shown = re.sub(r"^https?://([^/]+)/.+/([^/]+)$", r"\1/.../\2", url)
    return Cell(shown, link=url) if is_web_link(url) else Cell(url)


def table(header: Sequence[str], rows: Iterable[Sequence[Value]]) -> Iterator[Table]:
    """Leaves out empty columns, and gives nothing without rows."""
    if cells := [[_cell(value) for value in row] for row in rows]:
        yield Table(header, cells).without_empty_columns()


def _cell(value: Value) -> Cell:
    match value:
        case Cell():
            return value
        case int():
            return Cell(f"{value:,}", value)
        case float():
            return Cell(f"{value:,.1f}", value)
    return Cell(value or "")
