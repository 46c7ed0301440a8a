"""Ranks filed records."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from harbench.datasets import registry
from harbench.leaderboard.eligibility import same_recordings
from harbench.leaderboard.submission import Entry, Submission
from harbench.leaderboard.suites import OVERALL
from harbench.protocols.registry import PROTOCOLS
from harbench.protocols.within import SELF
from harbench.results.paired import holm_rejects, jackknives, p_value
from harbench.results.run import BoardKey
from harbench.schema.ids import natural_key


@dataclass(frozen=True)
class Standing:
    entry: Entry
    rank: int | None = None
    with_leader: bool = False  # the leader, or not told apart from it


@dataclass(frozen=True)
class Board:
    key: BoardKey
    ranked: list[Standing]
    transductive: list[Standing]  # ranked among themselves
    saw_target: list[Standing]  # pretrained on the test data, so not ranked
    superseded: list[Standing]  # of an old version of the task or protocol, and then there are no others

    @property
    def standings(self) -> list[Standing]:
        return [*self.ranked, *self.transductive, *self.saw_target, *self.superseded]


@dataclass(frozen=True)
class Overall:
    model: Submission
    mean_rank: float
    mean_score: float


def make_boards(entries: Iterable[Entry]) -> list[Board]:
    by_key = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: (-_points(entry), entry.model.slug)):
        by_key[entry.key].append(entry)
    return [_board(key, by_key[key]) for key in sorted(by_key, key=board_order)]


def board_order(key: BoardKey) -> tuple[object, ...]:
    sources = (key.train != (key.test,), len(key.train), key.train)
    variant = (key.variant != PROTOCOLS[key.protocol].baseline_variant, natural_key(key.variant))
    protocol = list(PROTOCOLS).index(key.protocol)
    return protocol, bool(key.superseded), natural_key(key.test), key.task, sources, key.superseded, variant


def self_keys(datasets: Iterable[str]) -> list[BoardKey]:
    """The `self` boards of the datasets' default tasks."""
    known = registry.converters()
    return [
        BoardKey(SELF.name, name, task.name, (name,), "")
        for name in datasets
        for task in known[name].description.tasks
        if task.default
    ]


def overall(boards: Sequence[Board]) -> list[Overall]:
    """Among the models that are ranked on every board of the suite. Each dataset counts once."""
    points = {b.key: {s.entry.model: _points(s.entry) for s in b.ranked} for b in boards}
    suite = {key: points.get(key, {}) for key in self_keys(OVERALL)}
    complete = set.intersection(*map(set, suite.values()))
    ordered = {key: sorted(-scores[model] for model in complete) for key, scores in suite.items()}

    def shared_rank(key: BoardKey, model: Submission) -> float:
        own = -suite[key][model]
        return (bisect_left(ordered[key], own) + 1 + bisect_right(ordered[key], own)) / 2

    by_dataset = [[key for key in suite if key.test == name] for name in OVERALL]
    found = [
        Overall(
            model,
            fmean(fmean(shared_rank(key, model) for key in keys) for keys in by_dataset),
            fmean(fmean(suite[key][model] for key in keys) for keys in by_dataset),
        )
        for model in complete
    ]
    return sorted(found, key=lambda one: (one.mean_rank, -one.mean_score, one.model.slug))


def _board(key: BoardKey, entries: list[Entry]) -> Board:
    if key.superseded:
        return Board(key, [], [], [], [Standing(entry) for entry in entries])
    target = same_recordings(key.test)
    fair = [entry for entry in entries if target.isdisjoint(entry.model.pretrained_on)]
    return Board(
        key,
        _ranked([entry for entry in fair if not entry.record.transductive]),
        _ranked([entry for entry in fair if entry.record.transductive]),
        [Standing(entry) for entry in entries if not target.isdisjoint(entry.model.pretrained_on)],
        [],
    )


def _ranked(entries: list[Entry]) -> list[Standing]:
    if len(entries) < 2:
        return [Standing(entry, 1, True) for entry in entries]
    leader, *others = (jackknives(entry.record)["macro_f1"] for entry in entries)
    beaten = [False, *holm_rejects([p_value(leader - other) for other in others])]
    ordered = [-_points(entry) for entry in entries]
    return [
        Standing(entry, bisect_left(ordered, -_points(entry)) + 1, not behind)
        for entry, behind in zip(entries, beaten, strict=True)
    ]


def _points(entry: Entry) -> float:
    """Rounded, so that equal results from two machines tie."""
    return round(entry.score, 8)
