"""The part of a dataset that one picture shows: a recording's signals, or a day of a home's events."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from harbench.errors import HarbenchError
from harbench.hub.stored import StoredDataset
from harbench.schema import SECOND, Channel, Label, MinuteTask, Signal
from harbench.schema.content import EVENT_STREAM
from harbench.schema.dates import DAY
from harbench.schema.ids import suggestion
from harbench.tasks.home_logs import HomeLog, home_logs


@dataclass(frozen=True)
class Excerpt:
    title: str
    start: int  # it shows [start, end), in nanoseconds of the recording
    end: int
    channels: Sequence[Channel]
    labels: Sequence[Label]
    content: Signal | HomeLog  # a log is whole, since a sensor may have been switched on before `start`
    is_day: bool = False


def choose_excerpt(
    dataset: StoredDataset,
    recording: str | int | None = None,
    stream: str | None = None,
    day: str | int | None = None,
    channels: Sequence[str] = (),
    start: float | None = None,
    seconds: float | None = None,
) -> Excerpt:
    """By default the recording with the most activities, or a home's first whole day."""
    chosen = _channels(dataset, stream, channels)
    row = None if recording is None else _recording(dataset, str(recording))
    if chosen[0].stream == EVENT_STREAM:
        if start is not None or seconds is not None:
            raise HarbenchError("Events are drawn by the day. Use --day instead of --start and --seconds.")
        return _events(dataset, chosen, row, day)
    if day is not None:
        raise HarbenchError(f"{dataset.id} is drawn by recording, not by day. Use --recording.")
    return _signals(dataset, chosen, row, start, seconds)


def _channels(dataset: StoredDataset, stream: str | None, names: Sequence[str]) -> list[Channel]:
    known = dataset.channel_by_name
    for name in names:
        if name not in known:
            raise HarbenchError(f"{dataset.id} has no channel {name!r}.{suggestion(name, known)}")
    streams = list(dict.fromkeys([*dataset.streams, *(channel.stream for channel in known.values())]))
    stream = stream or (known[names[0]].stream if names else streams[0])
    if stream not in streams:
        raise HarbenchError(f"{dataset.id} has no stream {stream!r}. Its streams: {', '.join(streams)}.")
    if stray := [name for name in names if known[name].stream != stream]:
        raise HarbenchError(f"{stray[0]} is not in the stream {stream}. Draw one stream at a time.")
    return [known[name] for name in dict.fromkeys(names or known) if known[name].stream == stream]


def _recording(dataset: StoredDataset, wanted: str) -> dict[str, Any]:
    rows: list[dict[str, Any]] = dataset.recordings.to_pylist()
    # Names win over numbers, since some publishers name their recordings 1, 2, 3.
    known = {str(row["id"]): row for row in rows} | {row["name"]: row for row in rows}
    if wanted not in known:
        names = [row["name"] for row in rows]
        raise HarbenchError(
            f"{dataset.id} has no recording {wanted!r}.{suggestion(wanted, names)} "
            f"Give a name, such as {names[0]}, or a number from 0 to {len(rows) - 1}."
        )
    return known[wanted]


def _signals(
    dataset: StoredDataset,
    channels: list[Channel],
    row: dict[str, Any] | None,
    start: float | None,
    seconds: float | None,
) -> Excerpt:
    stream, names = channels[0].stream, [channel.name for channel in channels]
    for candidate in [row] if row else _most_varied_first(dataset):
        if signal := dataset.signal(candidate["id"], stream, names):
            break
    else:
        within = f"{row['name']} of " if row else ""
        raise HarbenchError(f"{within}{dataset.id} has no samples of {stream}. Choose another --stream.")
    first, end = int(signal.t[0]), int(signal.t[-1]) + 1
    if not all(math.isfinite(value) for value in (start or 0, seconds or 0)):
        raise HarbenchError("--start and --seconds must be finite numbers.")
    begins = first if start is None else round(min(max(start * SECOND, 0), end))
    ends = end if seconds is None else begins + round(min(max(seconds * SECOND, 0), end - begins))
    rows = slice(*signal.t.searchsorted([begins, ends]))
    if rows.start >= rows.stop:
        raise HarbenchError(
            f"{candidate['name']} has no samples in that span. "
            f"It runs from {first / SECOND:g} s to {end / SECOND:g} s."
        )
    title = f"{dataset.id}: {candidate['name']}" + (f", {stream}" if len(dataset.streams) > 1 else "")
    labels = _labels(dataset, candidate["id"], begins, ends)
    return Excerpt(title, begins, ends, channels, labels, Signal(signal.t[rows], signal.values[rows]))


def _most_varied_first(dataset: StoredDataset) -> list[dict[str, Any]]:
    activities = defaultdict(set)
    for label in dataset.labels.select(["recording", "activity"]).to_pylist():
        activities[label["recording"]].add(label["activity"])
    return sorted(dataset.recordings.to_pylist(), key=lambda row: -len(activities[row["id"]]))


def _events(
    dataset: StoredDataset, sensors: list[Channel], row: dict[str, Any] | None, day: str | int | None
) -> Excerpt:
    logs = [
        log
        for log in home_logs(dataset, MinuteTask(), sensors)
        if log.end and (row is None or log.recording == row["id"])
    ]
    if not logs:
        raise HarbenchError(f"{row['name'] if row else dataset.id} has no events of its own to draw.")
    if logs[0].group is not None and day is None and logs[0].end <= DAY:  # a session, not a stay
        log = logs[0]
        title = f"{dataset.id}: {dataset.recordings['name'][log.recording].as_py()}"
        return Excerpt(title, 0, log.end, sensors, _labels(dataset, log.recording, 0, log.end), log)
    days = [(log, midnight) for log in logs for midnight in range(-log.since_midnight, log.end, DAY)]
    names = [log.day_name((midnight + log.since_midnight) // DAY) for log, midnight in days]
    numbers = [str(number) for number in range(1, len(days) + 1)]
    if day is None:
        index = next((n for n, (log, midnight) in enumerate(days) if 0 <= midnight <= log.end - DAY), 0)
    elif str(day) in names or str(day) in numbers:
        index = (names + numbers).index(str(day)) % len(days)
    else:
        raise HarbenchError(
            f"{dataset.id} has no day {day!r}. Give a number from 1 to {len(days)}, "
            f"or a name from {names[0]} to {names[-1]}."
        )
    log, midnight = days[index]
    labels = _labels(dataset, log.recording, midnight, midnight + DAY)
    return Excerpt(f"{dataset.id}: {names[index]}", midnight, midnight + DAY, sensors, labels, log, True)


def _labels(dataset: StoredDataset, recording: int, start: int, end: int) -> list[Label]:
    numbers, starts, ends = (dataset.labels[name].to_numpy() for name in ("recording", "start", "end"))
    shown = dataset.labels.take(np.flatnonzero((numbers == recording) & (starts < end) & (ends > start)))
    return [Label(**label) for label in shown.select(Label._fields).to_pylist()]
