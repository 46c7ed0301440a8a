"""Labels from a file of intervals `[start, end)` on the recordings' own clock."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from harbench.datasets.converter import Repairs
from harbench.errors import DataError
from harbench.importing import times
from harbench.importing.capture import Capture
from harbench.importing.cells import Coded, as_id, as_label, coded
from harbench.importing.options import SignalOptions
from harbench.importing.table import Table, read_table
from harbench.schema.arrays import Ints

_COLUMNS = {
    "start": ("start", "start_time", "begin", "from"),
    "end": ("end", "end_time", "stop", "to"),
    "label": ("label", "activity"),
    "subject": ("subject", "user", "participant"),
    "file": ("file", "filename", "recording"),
}
_CLOCKS = {"utc": "are UTC or have a zone", "local": "have no zone", "own": "are not dates"}


@dataclass(frozen=True)
class Intervals:
    table: Table
    start: Ints
    end: Ints
    labels: Coded


def read_intervals(
    path: Path,
    clocks: Collection[times.Clock],
    options: SignalOptions,
    repairs: Repairs,
    *,
    subject: str | None = None,
    wall: bool = False,
) -> Intervals:
    """`clocks` are those of the recordings. `subject` is what they call that column."""
    wanted = _COLUMNS | ({"subject": (subject, *_COLUMNS["subject"])} if subject else {})
    table = read_table(path, wanted, repairs, optional=("subject", "file"), encoding=options.encoding)
    if not len(table.lines):
        raise DataError(f"{table.name} has a header and no intervals.")
    start, end = (_times(table, role, clocks, options, wall=wall) for role in ("start", "end"))
    table.refuse("end", end <= start, "is not after the start. Mend it, or delete the row.")
    labels = coded(table, "label", as_label)
    table.refuse("label", labels.codes < 0, "names no activity. Fill it in, or delete the row.")
    return Intervals(table, start, end, labels)


def _times(
    table: Table, role: str, clocks: Collection[times.Clock], options: SignalOptions, *, wall: bool
) -> Ints:
    values = times.as_numbers(table, role, options)
    if values is None:
        t, clock = times.from_dates(table, role, options, wall=wall)
    else:
        dated = all(clock.kind != "own" for clock in clocks)
        unit, *others = {(dated and times.epoch_unit(values)) or clock.unit or "s" for clock in clocks}
        if others:
            raise DataError(
                f"{table.where(0)}: the recordings count time in several units, so these have none."
            )
        t, clock = times.from_numbers(table, role, unit, options, wall=wall)
    for theirs in clocks:
        if theirs.kind != clock.kind:
            advice = "Use the same clock" if "own" in (theirs.kind, clock.kind) else "Give --timezone"
            raise DataError(
                f"{table.where(0)}: these times {_CLOCKS[clock.kind]}, and the recordings' "
                f"{_CLOCKS[theirs.kind]}. {advice}."
            )
    return t


def with_labels(captures: Sequence[Capture], intervals: Intervals, repairs: Repairs) -> list[Capture]:
    table, start, end = intervals.table, intervals.start, intervals.end
    groups = _groups(intervals)
    # How far each interval has been used. To use a stretch twice is to label two things with it.
    used_until = np.full(len(start), np.iinfo(np.int64).min)
    used = np.zeros(len(start), bool)
    labelled = list(captures)
    for index in sorted(range(len(captures)), key=lambda index: int(captures[index].first.t[0])):
        capture = captures[index]
        t = capture.first.t
        codes = np.full(len(t), -1, np.int32)
        subject = capture.subject if "subject" in table.columns else None
        for file in _file_names(capture.path) if "file" in table.columns else [None]:
            if (subject, file) not in groups:
                continue
            rows, starts, reach = groups[subject, file]
            for row in rows[reach.searchsorted(t[0], "right") : starts.searchsorted(t[-1], "right")].tolist():
                inside = slice(*t.searchsorted([start[row], end[row]]))
                if inside.start == inside.stop:
                    continue
                if t[inside.start] <= used_until[row]:
                    raise DataError(
                        f"{table.where(row)}: this interval fits more than one recording, such as that from "
                        f"{capture.where}. Add a column `subject` or `file`, or split a file at a reset."
                    )
                if ((codes[inside] >= 0) & (codes[inside] != intervals.labels.codes[row])).any():
                    raise DataError(f"{table.where(row)}: this interval overlaps one of another activity.")
                codes[inside] = intervals.labels.codes[row]
                used_until[row], used[row] = t[inside.stop - 1], True
        labelled[index] = replace(capture, labels=Coded(codes, intervals.labels.names))
    if not used.any():
        raise DataError(
            f"No interval of {table.name} covers a sample. They need the recordings' clock and unit of time, "
            "and the same subjects and file names."
        )
    repairs["label interval that covers no sample, ignored"] += int((~used).sum())
    return labelled


def _groups(intervals: Intervals) -> dict[tuple[str | None, str | None], tuple[Ints, Ints, Ints]]:
    """For each subject and file: its rows in order of start, their starts, and the latest end so far."""
    table = intervals.table
    keys: list[list[str | None]] = []
    for role, spell in (("subject", as_id), ("file", _file_key)):
        if role in table.columns:
            codes, names = coded(table, role, spell)
            table.refuse(role, codes < 0, f"names no {role}. Fill it in.")
            keys.append([names[code] for code in codes.tolist()])
        else:
            keys.append([None] * len(table.lines))
    rows: dict[tuple[str | None, str | None], list[int]] = {}
    for row in np.argsort(intervals.start, kind="stable").tolist():
        rows.setdefault((keys[0][row], keys[1][row]), []).append(row)
    return {
        key: (np.array(own), intervals.start[own], np.maximum.accumulate(intervals.end[own]))
        for key, own in rows.items()
    }


def _file_key(text: str) -> str:
    return as_id(text).replace("\\", "/").removeprefix("./").casefold()


def _file_names(path: Path | None) -> Iterator[str | None]:
    """Every end of the path, with and without its suffix."""
    for whole in dict.fromkeys((path, path.with_suffix("")) if path else ()):
        yield from (_file_key(Path(*whole.parts[index:]).as_posix()) for index in range(len(whole.parts)))
