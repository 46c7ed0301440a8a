"""A table as the site shows it: some columns become the second line of others, so that it is narrow."""

from dataclasses import dataclass, replace
from itertools import groupby

from harbench.reports.document import Cell, Column, Table


@dataclass(frozen=True)
class Heading:
    name: str
    column: Column
    small: str
    is_numeric: bool


@dataclass(frozen=True)
class Layout:
    headings: list[Heading]
    rows: list[list[Cell]]

    @property
    def groups(self) -> list[tuple[str, int]]:
        """The titles above the headings, and how many each spans."""
        titles = [heading.column.group for heading in self.headings]
        first = self.names_at + 1
        spans = [(title, len(list(same))) for title, same in groupby(titles[first:])]
        return [("", 1)] * first + spans if any(titles) else []

    @property
    def names_at(self) -> int:
        """The column that stays in view."""
        return int(bool(self.headings) and self.headings[0].name == "Rank")


def laid_out(table: Table) -> Layout:
    columns = [table.columns.get(name, Column()) for name in table.header]
    above = {at: table.header.index(one.under) for at, one in enumerate(columns) if one.under in table.header}
    rows = [list(row) for row in table.rows]
    small = {}
    for at, host in above.items():
        small[host] = (columns[at].title or table.header[at]) * table.is_numeric(at)
        for row in rows:
            row[host] = replace(row[host], small=row[at].text or row[host].small)
    headings = [
        Heading(name, column, small.get(at, ""), table.is_numeric(at))
        for at, (name, column) in enumerate(zip(table.header, columns, strict=True))
        if at not in above
    ]
    return Layout(headings, [[cell for at, cell in enumerate(row) if at not in above] for row in rows])
