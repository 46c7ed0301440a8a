"""The paired differences between two results."""

from dataclasses import dataclass
from pathlib import Path

from harbench.errors import Failure, HarbenchError, Refused
from harbench.reports.document import Cell, Table, number, span
from harbench.reports.tables.boards import label
from harbench.results.paired import Difference, differences
from harbench.results.reading import read_records
from harbench.results.recompute import recompute_problem
from harbench.results.record import BoardKey, Record


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    board: str
    groups: int
    differences: list[Difference]

    @property
    def title(self) -> str:
        return f"{self.first} minus {self.second}: {self.board}, paired over {self.groups} groups"

    @property
    def table(self) -> Table:
        rows = [
            [
                *(Cell(label(one.metric)), number(one.first), number(one.second)),
                *(
                    Cell(f"{one.difference:+.3f}", one.difference),
                    span(one.interval),
                    Cell(f"{one.p:.2g}", one.p),
                ),
            ]
            for one in self.differences
        ]
        names = [self.first, self.second] if self.first != self.second else ["first", "second"]
        return Table(["Metric", *names, "Difference", "95% interval", "p"], rows)


def compare(first: Path, second: Path) -> list[Comparison]:
    """Two records, or the records of two folders board by board."""
    ones, others = _read(first), _read(second)
    if len(ones) == len(others) == 1:
        return [_pair(*ones.values(), *others.values())]
    if not ones.keys() & others.keys():
        raise HarbenchError(f"{first} and {second} have no board and seed in common.")
    return [_pair(ones[key], others[key]) for key in ones if key in others]


def _read(path: Path) -> dict[tuple[BoardKey, int], Record]:
    records, problems = read_records([path])
    problems += [
        Failure(name, f"{why}.") for name, record in records.items() if (why := recompute_problem(record))
    ]
    if problems:
        raise Refused(problems, "Nothing was compared:")
    by_board = {(BoardKey.of(record), record.seed): record for record in records.values()}
    if len(by_board) < len(records):
        raise HarbenchError(f"{path} holds several models' records for one board. Name one record's file.")
    return by_board


def _pair(first: Record, second: Record) -> Comparison:
    boards = dict.fromkeys(f"{BoardKey.of(r)}" + f", seed {r.seed}" * bool(r.seed) for r in (first, second))
    return Comparison(
        first.model, second.model, " against ".join(boards), len(first.groups), differences(first, second)
    )
