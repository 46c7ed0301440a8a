"""The paired differences between two results."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from harbench.errors import HarbenchError, Refused
from harbench.leaderboard.published import published_entries
from harbench.leaderboard.suite_scores import SuiteResult, suite_results
from harbench.leaderboard.suites import SUITES
from harbench.reports.document import Cell, Table, number, span
from harbench.reports.published_results import published_model
from harbench.reports.tables.boards import label
from harbench.reports.tables.score_grid import grouped
from harbench.results.comparable import comparable
from harbench.results.eligibility import why_not_fair
from harbench.results.paired import Difference, difference, differences
from harbench.results.reading import gather, mixed_code
from harbench.results.record import Record
from harbench.results.seeds import over_seeds
from harbench.text import listed


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    board: str
    groups: int
    seeds: tuple[int, int]
    classes: list[str]
    differences: list[Difference]
    not_fair: tuple[list[str], list[str]]  # for each side, why its score does not compete

    @property
    def title(self) -> str:
        title = f"{self.first} minus {self.second}: {self.board}, paired over {self.groups} groups"
        if max(self.seeds) > 1:
            title += f", with {self.seeds[0]} and {self.seeds[1]} seeds pooled"
            if min(self.seeds) == 1:
                title += " (one seed shows no variance)"
        if self.classes:
            title += f". Classes scored: {listed(self.classes, 30)}"
        for name, reasons in zip((self.first, self.second), self.not_fair, strict=True):
            if reasons:
                title += f". † {name} is no fair score: {'; '.join(reasons)}"
        return title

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
        names = [f"{name} †" if reasons else name for name, reasons in zip(names, self.not_fair, strict=True)]
        return Table(["Metric", *names, "Difference", "95% interval", "p"], rows)


def compare(first: Path, second: Path) -> list[Comparison]:
    """Two runs, or two models board by board and then on each suite that both have run. Seeds are pooled."""
    sides = [_read(path) if path.exists() else _published(str(path)) for path in (first, second)]
    ones, others = (grouped(side, _asked) for side in sides)
    if len(ones) == len(others) == 1:
        return [_pair(*ones.values(), *others.values())]
    if not ones.keys() & others.keys():
        raise HarbenchError(f"{first} and {second} have no board in common.")
    found = [_pair(ones[key], others[key]) for key in ones if key in others]
    for suite in SUITES.values():
        own, other = ([one for one in suite_results(suite, side) if not one.problem] for side in sides)
        if own and other:
            found.append(_pair_on_suite(own, other))
    return found


def _published(name: str) -> list[Record]:
    lead = f"There is no result record at {name}, and no published model of that name."
    return [entry.record for entry in published_model(name, published_entries(), lead)]


def _read(path: Path) -> list[Record]:
    """One model's records."""
    records = gather([path])
    models = list(dict.fromkeys(record.label for record in records.values()))
    if len(models) > 1:
        raise HarbenchError(
            f"{path} holds records of several models: {listed(models)}. Name one record's file, give each "
            "model its own --out, or use `harbench table`."
        )
    if problems := mixed_code(records):
        raise Refused(problems, "Nothing was compared:")
    runs = grouped(records, lambda name: _asked(records[name])).values()
    return [record for names in runs for record in comparable({name: records[name] for name in names})]


def _asked(record: Record) -> object:
    return record.question, record.versions


def _pair(firsts: Sequence[Record], seconds: Sequence[Record]) -> Comparison:
    first, second = firsts[0], seconds[0]
    titles = (
        structs.replace(own[0], seed=0).title if len(own) > 1 else own[0].title for own in (firsts, seconds)
    )
    return Comparison(
        *_names(first, second),
        " against ".join(dict.fromkeys(titles)),
        len(first.groups),
        (len(firsts), len(seconds)),
        first.scored_classes,
        differences(firsts, seconds),
        (why_not_fair(firsts), why_not_fair(seconds)),
    )


def _pair_on_suite(firsts: Sequence[SuiteResult], seconds: Sequence[SuiteResult]) -> Comparison:
    """Their boards have been paired already, so they have the same groups."""
    one, other = (over_seeds([seed.score.terms for seed in side]) for side in (firsts, seconds))
    return Comparison(
        *_names(firsts[0].first, seconds[0].first),
        f"the suite {firsts[0].suite.title}",
        sum(len(term.left_out) for term in one.datasets),
        (len(firsts), len(seconds)),
        [],
        [difference("macro_f1", one, other)],
        (why_not_fair(_records(firsts)), why_not_fair(_records(seconds))),
    )


def _records(seeds: Sequence[SuiteResult]) -> list[Record]:
    return [record for seed in seeds for record in seed.records.values()]


def _names(first: Record, second: Record) -> tuple[str, str]:
    if first.label == second.label and first.identity != second.identity:
        return f"{first.label} {first.code.digest[:8]}", f"{second.label} {second.code.digest[:8]}"
    return first.label, second.label
