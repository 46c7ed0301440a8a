"""What `predict` writes: a row for each window, each bout, or each activity of a day."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from harbench.deploy.labelling import Labelled
from harbench.schema import SECOND
from harbench.schema.dates import MINUTE
from harbench.text import csv_text

Row = dict[str, Any]


def window_rows(labelled: Iterable[Labelled], classes: Sequence[str], *, every_class: bool) -> Iterator[Row]:
    for one in labelled:
        times = zip(one.span.clock.shown(one.span.start), one.span.clock.shown(one.span.end), strict=True)
        for at, (start, end) in enumerate(times):
            yield _span(one, slice(at, at + 1), start, end, classes, every_class)


def bout_rows(labelled: Iterable[Labelled], classes: Sequence[str], *, every_class: bool) -> Iterator[Row]:
    """Neighbouring windows of one class. No bout crosses a gap."""
    for one in labelled:
        edges = one.span.clock.shown(one.edges)
        for rows in one.stretches():
            seconds = round(int(one.edges[rows.stop] - one.edges[rows.start]) / SECOND, 6)
            span = _span(one, rows, edges[rows.start], edges[rows.stop], classes, every_class)
            yield span | {"seconds": seconds}


def day_rows(labelled: Iterable[Labelled], classes: Sequence[str]) -> Iterator[Row]:
    """A subject's files count together where they have dates."""
    totals: dict[tuple[tuple[str, str], ...], Counter[int]] = {}
    for one in labelled:
        days = one.span.clock.days(one.edges[:-1])
        for rows in one.stretches(days):
            key = tuple(whose_day(one, int(days[rows.start])).items())
            length = int(one.edges[rows.stop] - one.edges[rows.start])
            totals.setdefault(key, Counter())[int(one.y[rows.start])] += length
    for key, own in totals.items():
        for label in sorted(own):
            yield dict(key) | {"class": classes[label], "minutes": round(own[label] / MINUTE, 2)}


def whose_day(one: Labelled, day: int) -> dict[str, str]:
    who = _who(one)
    if one.span.subject and one.span.clock.has_dates:
        del who["file"]
    return who | {"day": one.span.clock.day_name(day)}


def as_json(rows: Iterable[Row]) -> bytes:
    return msgspec.json.format(msgspec.json.encode(list(rows))) + b"\n"


def as_csv(rows: Iterable[Row]) -> bytes:
    """Text is quoted and numbers are not."""
    rows, out = list(rows), io.StringIO()
    columns = dict.fromkeys(name for row in rows for name in row)
    writer = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for values in (columns, *([row.get(name, "") for name in columns] for row in rows)):
        writer.writerow(csv_text(value) if isinstance(value, str) else value for value in values)
    return out.getvalue().encode()


def _who(one: Labelled) -> dict[str, str]:
    return {"file": one.span.file} | ({"subject": one.span.subject} if one.span.subject else {})


def _span(
    one: Labelled, rows: slice, start: object, end: object, classes: Sequence[str], every_class: bool
) -> Row:
    label = int(one.y[rows.start])
    row: Row = _who(one) | {"start": start, "end": end, "class": classes[label]}
    if one.probabilities is not None:
        means = one.probabilities[rows].mean(axis=0, dtype=np.float64).round(4).tolist()
        row["probability"] = means[label]
        if every_class:
            row |= {f"p_{name}": mean for name, mean in zip(classes, means, strict=True)}
    return row
