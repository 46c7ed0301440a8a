"""Small pieces of a card's Markdown. Every string that comes in is text, and is escaped."""

import re
from collections.abc import Iterable, Sequence

from harbench.reports.document import Cell, Table
from harbench.reports.markdown import escape, markdown_blocks
from harbench.text import is_web_link, printable

Value = str | int | float | Cell | None


def paragraph(text: str) -> str:
    """A line that begins like a list or a rule would become one."""
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))", r"\1\\", escape(printable(text).strip()))


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {paragraph(item)}" for item in items)


def code(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([fence + language, *map(printable, text.splitlines()), fence])


def link(url: str) -> Cell:
    shown = re.sub(r"^https?://([^/]+)/.+/([^/]+)$", r"\1/.../\2", url)
    return Cell(shown, link=url) if is_web_link(url) else Cell(url)


def table(header: Sequence[str], rows: Iterable[Sequence[Value]]) -> str:
    """Leaves out empty columns, and is empty without rows."""
    whole = Table(header, [[_cell(value) for value in row] for row in rows])
    return markdown_blocks([whole.without_empty_columns()]) if whole.rows else ""


def _cell(value: Value) -> Cell:
    match value:
        case Cell():
            return value
        case int():
            return Cell(f"{value:,}", value)
        case float():
            return Cell(f"{value:,.1f}", value)
    return Cell(value or "")
