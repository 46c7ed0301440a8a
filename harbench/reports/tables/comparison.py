"""The paired differences between two results."""

from dataclasses import dataclass
from pathlib import Path

from harbench.errors import Failure, HarbenchError, Refused
from harbench.reports.document import Cell, Table, number, span
from harbench.reports.tables.boards import label
from harbench.results.paired import Difference, differences
from harbench.results.reading import mixed_code, read_records
from harbench.results.recompute import recompute_problem
from harbench.results.record import Record
from harbench.text import listed


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    board: str
    groups: int
    classes: list[str]
    differences: list[Difference]

    @property
    def title(self) -> str:
        return (
            f"{self.first} minus {self.second}: {self.board}, paired over {self.groups} groups. "
            f"Classes scored: {listed(self.classes, 30)}"
        )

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


def _read(path: Path) -> dict[tuple[object, ...], Record]:
    """One model's records, by what was asked of it."""
    records, problems = read_records([path])
    problems += [Failure(name, f"{why}.") for name, one in records.items() if (why := recompute_problem(one))]
    models = list(dict.fromkeys(record.label for record in records.values()))
    if not problems and len(models) > 1:
        raise HarbenchError(
            f"{path} holds records of several models: {listed(models)}. Name one record's file, or give each "
            "model its own --out."
        )
    if problems := problems or mixed_code(records):
        raise Refused(problems, "Nothing was compared:")
    by_question = {(record.question, record.versions, record.seed): record for record in records.values()}
    if len(by_question) < len(records):
        raise HarbenchError(f"{path} holds one run twice. Name one record's file.")
    return dict(by_question.items())


def _pair(first: Record, second: Record) -> Comparison:
    names = [first.label, second.label]
    if first.label == second.label and first.identity != second.identity:
        names = [f"{record.label} {record.code.digest[:8]}" for record in (first, second)]
    boards = " against ".join(dict.fromkeys((first.title, second.title)))
    found = differences(first, second)
    return Comparison(names[0], names[1], boards, len(first.groups), first.scored_classes, found)
