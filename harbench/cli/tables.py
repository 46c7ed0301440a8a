"""Printing titled tables, for a terminal or in the format that `--format` names."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated

from typer import Option

from harbench.cli.printing import print_table
from harbench.reports.document import Table


class Format(StrEnum):
    LATEX = "latex"
    CSV = "csv"
    MARKDOWN = "markdown"


FormatOption = Annotated[Format | None, Option("--format", help="Print tables for a paper.")]


def print_tables(tables: Mapping[str, Table], form: Format | None) -> None:
    from harbench.reports.tables.formats import formatted
    from harbench.text import printable

    if form:
        print(formatted(tables, form.value), end="")
        return
    for title, table in tables.items():
        print(f"\n{printable(title)}")
        rows = ([printable(cell.text) + ("*" if cell.strong else "") for cell in row] for row in table.rows)
        print_table([printable(name) for name in table.header], rows)
    if any(cell.strong for table in tables.values() for row in table.rows for cell in row):
        print("\n* The leader, or not significantly worse than the leader in a paired test.")
