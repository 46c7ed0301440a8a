"""From the event log of one smart home to recordings and their sensors."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from harbench.datasets.clock import FEW
from harbench.datasets.converter import Repairs
from harbench.datasets.home.episodes import Marker, event_runs, pair_markers
from harbench.datasets.home.event_log import LONGEST_SILENCE, MINUTE, home_recordings
from harbench.errors import DataError, HarbenchError
from harbench.importing import times
from harbench.importing.activities import shared_names
from harbench.importing.cells import Coded, as_id, as_label, coded
from harbench.importing.home_sensors import is_word, sensor_channel, sensor_facts, state_value
from harbench.importing.intervals import read_intervals
from harbench.importing.options import HomeOptions, Labelling, SignalOptions
from harbench.importing.paths import find_files
from harbench.importing.table import Frame, Table, check_rows, read_table
from harbench.schema import Channel, Events, Label, Recording
from harbench.schema.arrays import Ints
from harbench.schema.ids import natural_key

MAX_SENSORS = 1000
_MOST_OUTAGES = 200
_MARKER = r"^(.+?)[_=:-]+\"?(begin|start|end|stop)\"?$"
# Daylight saving steps a wall clock back by an hour. A longer step that lasts is a reset.
_LONGEST_STEP_BACK = 65 * MINUTE


@dataclass(frozen=True)
class Home:
    channels: tuple[Channel, ...]
    recordings: list[Recording]
    repairs: Repairs
    in_utc: bool  # the times did not say what the home's own clock showed


def read_home(
    sources: Sequence[Path] | Frame, options: SignalOptions, home: HomeOptions, labelling: Labelling
) -> Home:
    if any((options.acc, options.gyro, options.rate, options.preset, options.placement, labelling.path)):
        raise HarbenchError("An event log takes no --acc, --gyro, --rate, --preset, --placement or --path.")
    if labelling.subject:
        raise HarbenchError("A home is split by day, so it takes no --subject. Import each home by itself.")
    if not options.time:
        raise HarbenchError("An event log needs --time COL, or --time DATE,TIME for two columns.")
    repairs = Repairs()
    named = {role: getattr(home, role) for role in ("sensor", "state", "room", "kind")}
    wanted = {role: (name,) for role, name in (named | {"label": labelling.label}).items() if name}
    skip = [labelling.labels, home.sensors]
    tables, rows = [], 0
    for origin in [sources] if isinstance(sources, Frame) else find_files(sources, skip=skip):
        table = read_table(
            origin, times.time_columns(options.time) | wanted, repairs, encoding=options.encoding
        )
        if not len(table.lines):
            raise DataError(f"{table.name} has a header and no rows. Was the export cut off?")
        tables.append(times.with_date(table))
        rows += len(table.lines)
        check_rows(table.name, rows)
    clocks, frames = zip(*(_events(table, options, repairs) for table in tables), strict=True)
    if len({clock.kind for clock in clocks}) > 1:
        raise DataError("These files' times are not all in one zone, or not all dates. Give --timezone.")
    log = _joined(frames, repairs)
    if (np.diff(np.sort(log["t"].to_numpy())) > LONGEST_SILENCE).sum() > _MOST_OUTAGES:
        raise DataError(f"{tables[0].name} has over {_MOST_OUTAGES} silences of a day. Check --time-unit.")
    if home.sensors:
        columns = {"sensor": ("sensor", home.sensor or ""), "room": ("room",), "kind": ("kind", "type")}
        tables.append(
            read_table(home.sensors, columns, repairs, optional=["kind"], encoding=options.encoding)
        )
    channels = _channels(log, tables, repairs)
    stated = None
    if labelling.labels:
        read = read_intervals(labelling.labels, set(clocks), options, repairs, wall=True)
        if log["run"].max():
            raise DataError(
                f"The log's clock resets, so the times in {read.table.name} are ambiguous. Split it."
            )
        spans = zip(read.start.tolist(), read.end.tolist(), _names(read.labels), strict=True)
        stated = [Label(*span) for span in spans]
    source_name = "a data frame" if isinstance(sources, Frame) else as_id(Path(tables[0].name).name)
    recordings = [
        recording
        for run in log.sort("run", maintain_order=True).partition_by("run")
        for recording in _recordings(run, channels, stated, labelling, source_name, repairs)
    ]
    return Home(
        tuple(channels.values()),
        [replace(recording, name=f"part_{number}") for number, recording in enumerate(recordings, 1)],
        +repairs,
        clocks[0].kind == "utc",
    )


def _events(table: Table, options: SignalOptions, repairs: Repairs) -> tuple[times.Clock, pl.DataFrame]:
    values = times.as_numbers(table, "time", options)
    if values is None:
        t, clock = times.from_dates(table, "time", options, wall=True)
    else:
        unit = options.time_unit or times.evident_unit(values)
        if unit is None:
            raise DataError(
                f"{table.where(0)}: the unit of the column {values.name!r} is not evident. Give --time-unit."
            )
        t, clock = times.from_numbers(table, "time", unit, options, wall=True)
        if clock.kind == "own" and (epoch := times.epoch_unit(values)):
            raise DataError(
                f"{table.where(0)}: these times are dates in {epoch}, not in {unit}. Check --time-unit."
            )
    sensors = coded(table, "sensor", as_id)
    table.refuse("sensor", sensors.codes < 0, "names no sensor. Fill it in, or delete the row.")
    state = table.columns["state"].cast(pl.String).str.to_uppercase().fill_null("")
    meanings = {text: state_value(text) for text in state.unique()}
    value = state.replace_strict(meanings, return_dtype=pl.Float64)
    table.refuse(
        "state", value.is_null(), "is no number, nor a state like ON, OFF, OPEN or CLOSED. Replace it."
    )
    repairs["missing value, left missing"] += int(value.is_nan().sum())
    labels = (
        _names(coded(table, "label", as_label)) if "label" in table.columns else pl.Series([None] * len(t))
    )
    columns = {
        "t": t,
        "sensor": _names(sensors),
        "state": state,
        "value": value,
        "label": labels.cast(pl.String),
    }
    frame = pl.DataFrame(columns)
    if (np.diff(t) < 0).sum() > max(2, 9 * (np.diff(t) > 0).sum()):
        repairs["event listed newest first, reversed"] += len(t)
        frame = frame.reverse()
    return clock, frame.with_columns(run=_runs(frame))


def _names(column: Coded) -> pl.Series:
    return pl.Series([*column.names, None], dtype=pl.String).gather(column.codes)


def _runs(frame: pl.DataFrame) -> Ints:
    """How many resets precede each event. A log that lists one sensor after another has none."""
    t = frame["t"].to_numpy()
    after = np.flatnonzero(np.diff(t) < -_LONGEST_STEP_BACK) + 1
    before = after - 1
    lasting = (t.take(after + FEW, mode="clip") < t[before]) & (t.take(before - FEW, mode="clip") > t[after])
    resets = np.zeros(len(t), np.int64)
    if frame.select((pl.col("t").diff().over("sensor") < -_LONGEST_STEP_BACK).any()).item():
        resets[after[lasting & (before >= FEW) & (after + FEW < len(t))]] = 1
    return np.cumsum(resets)


def _joined(frames: Sequence[pl.DataFrame], repairs: Repairs) -> pl.DataFrame:
    """Files are one log, apart from what follows a reset in each. What two files both hold counts once."""
    parts, resets = [], 0
    for number, frame in enumerate(sorted(frames, key=lambda frame: frame["t"][0])):
        parts.append(
            frame.with_columns(
                run=pl.when(pl.col("run") > 0).then(pl.col("run") + resets).otherwise(0), file=number
            )
        )
        resets += frame["run"][-1]
    repairs["clock reset"] += resets
    log = pl.concat(parts)
    # A sensor keeps the first of its spellings.
    spellings: dict[str, str] = {}
    names = {
        name: spellings.setdefault(as_label(name), name) for name in log["sensor"].unique(maintain_order=True)
    }
    log = log.with_columns(pl.col("sensor").replace_strict(names))
    if len(parts) > 1:
        once = log.filter(pl.col("file") == pl.col("file").min().over("run", "t", "sensor", "state"))
        repairs["event repeated in another file, dropped"] += len(log) - len(once)
        log = once
    return log


def _channels(log: pl.DataFrame, tables: Sequence[Table], repairs: Repairs) -> dict[str, Channel]:
    states = dict(log.group_by("sensor").agg(pl.col("state").unique()).iter_rows())
    if len(states) > MAX_SENSORS:
        raise DataError(f"{tables[0].name} names over {MAX_SENSORS:,} sensors. Is --sensor the right column?")
    rooms, kinds = sensor_facts(tables, "room", repairs), sensor_facts(tables, "kind", repairs)
    return {
        name: sensor_channel(name, states[name], rooms, kinds, repairs)
        for name in sorted(states, key=natural_key)
    }


def _recordings(
    log: pl.DataFrame,
    channels: dict[str, Channel],
    stated: list[Label] | None,
    labelling: Labelling,
    origin: str,
    repairs: Repairs,
) -> Iterator[Recording]:
    episodes = _episodes(log.sort("t", maintain_order=True), repairs) if stated is None else stated
    activities = {episode.activity for episode in episodes}
    shared = shared_names(
        activities, {k: v for k, v in labelling.map.items() if as_label(str(k)) in activities}
    )
    events = Events(
        log["t"].to_numpy(),
        [channels[name].name for name in log["sensor"]],
        [state if is_word(state) else None for state in log["state"]],
        log["value"].to_numpy(),
    )
    absences = [label for label, name in shared.items() if name in ("away", "leave_home")]
    return home_recordings(events, episodes, repairs, source=origin, absences=absences)


def _episodes(log: pl.DataFrame, repairs: Repairs) -> list[Label]:
    """From markers such as `Sleep begin` and `Sleep end` if most labels are such, or else from runs."""
    notes = log.select("t", "label").drop_nulls()
    if notes["label"].str.contains(_MARKER).sum() * 2 <= len(notes):
        return event_runs(log.select("t", "label").iter_rows())
    matches = [(t, match) for t, label in notes.iter_rows() if (match := re.match(_MARKER, label))]
    repairs["label that is no begin or end marker, dropped"] += len(notes) - len(matches)
    return pair_markers(
        (Marker(t, match[1], match[2] in ("begin", "start")) for t, match in matches), repairs
    )
