"""Captures from a table whose columns the user names."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from harbench.datasets.clock import Run
from harbench.datasets.converter import Repairs
from harbench.errors import DataError
from harbench.importing import plausibility, sampling
from harbench.importing.capture import Capture
from harbench.importing.cells import Coded, as_id, as_label, coded, numbers
from harbench.importing.options import ACC_UNITS, GYRO_UNITS, Labelling, SignalOptions
from harbench.importing.table import Frame, Table, read_table
from harbench.importing.times import Clock, time_columns, with_date
from harbench.schema import SECOND, Signal, SlidingTask, ticks
from harbench.schema.arrays import Ints, Mask
from harbench.schema.gaps import is_gap

STREAM = "imu"
_USUAL_TIME_COLUMNS = ("time", "timestamp", "datetime", "t", "time (s)", "time_s", "time_ms", "timestamp_ms")


def table_captures(
    origin: Path | Frame, options: SignalOptions, labelling: Labelling, repairs: Repairs
) -> Iterator[Capture]:
    axes = {f"axis_{index}": (name,) for index, name in enumerate((*options.acc, *options.gyro))}
    named = {role: (name,) for role in ("subject", "label") if (name := getattr(labelling, role))}
    clock_columns = time_columns(options.time) if options.time else {"time": _USUAL_TIME_COLUMNS}
    table = read_table(
        origin,
        axes | named | clock_columns,
        repairs,
        optional=() if options.time else ("time",),
        encoding=options.encoding,
    )
    if not len(table.lines):
        raise DataError(f"{table.name} has a header and no rows. Was the export cut off?")
    used = [column.name for role, column in table.columns.items() if options.time or role != "time"]
    if twice := [name for name in used if used.count(name) > 1]:
        raise DataError(f"{table.name}: the column {twice[0]!r} is named twice in the options. Check them.")
    table = with_date(table)
    factors = np.repeat([ACC_UNITS[options.acc_unit or ""], GYRO_UNITS[options.gyro_unit or "rad/s"]], 3)
    values = numbers(table, list(axes), repairs) * factors[: len(axes)]
    for role, empty in zip(axes, np.isnan(values).all(axis=0), strict=True):
        if empty:
            raise DataError(f"{table.name}: the column {table.columns[role].name!r} has no values.")
    labels = coded(table, "label", as_label) if labelling.label else None
    subjects = _rows_by_subject(table)
    if options.time:
        t, clock = sampling.sample_times(table, list(subjects.values()), options)
    else:
        clock = Clock("own", options.time_unit or "s")
        breaks = _breaks_in_unused_clock(table, list(subjects.values()), options)
        repairs["gap or reset in the time column, split"] += int(breaks.sum())
    for subject, rows in subjects.items():
        where = table.where(rows[0]) + " onwards"
        if options.time or options.rate is None:
            told_apart = np.column_stack([values[rows], labels.codes[rows]]) if labels else values[rows]
            runs = sampling.repaired_runs(t[rows], told_apart, where, repairs)
            overall = sampling.measured_rate([run.t for run in runs])
            sampling.check_rate(where, overall, clock, options.rate)
        else:
            runs, overall = _turns(rows, breaks[rows], options.rate, repairs), options.rate
        in_order = values[rows[np.concatenate([run.rows for run in runs])]]
        plausibility.check_acceleration(
            where, in_order[:, :3], overall or 1, options.acc_unit or "", gravity=options.gravity
        )
        if options.gyro_unit:
            plausibility.check_rotation(where, in_order, overall or 1, options.gyro_unit)
        for run in runs:
            own = rows[run.rows]
            yield Capture(
                path=origin if isinstance(origin, Path) else None,
                where=table.where(own[0]),
                subject=subject,
                clock=clock,
                signals={STREAM: Signal(run.t, values[own].astype(np.float32))},
                rates={STREAM: sampling.measured_rate([run.t]) if options.time else overall},
                labels=labels and Coded(labels.codes[own], labels.names),
            )


def _rows_by_subject(table: Table) -> dict[str | None, Ints]:
    if "subject" not in table.columns:
        return {None: np.arange(len(table.lines))}
    codes, names = coded(table, "subject", as_id)
    table.refuse("subject", codes < 0, "names no subject. Fill it in, or delete the row.")
    order = np.argsort(codes, kind="stable")
    return dict(zip(names, np.split(order, np.flatnonzero(np.diff(codes[order])) + 1), strict=True))


def _turns(rows: Ints, breaks: Mask, rate: float, repairs: Repairs) -> list[Run]:
    """With no clock, a subject who comes back starts a new recording, unless subjects are interleaved."""
    returns = np.flatnonzero(np.diff(rows) > 1) + 1
    lengths = np.diff(returns, prepend=0, append=len(rows))
    if len(lengths) > 2 and np.median(lengths) < SlidingTask().seconds * rate:
        repairs["subject's rows interleaved with others, joined"] += 1
        returns = returns[:0]
    t = ticks(len(rows), rate)
    turns = np.split(np.arange(len(rows)), np.union1d(returns, np.flatnonzero(breaks)))
    return [Run(turn, t[turn]) for turn in turns]


def _breaks_in_unused_clock(table: Table, subjects: list[Ints], options: SignalOptions) -> Mask:
    """The rows after a gap or a reset. A steady clock must agree with --rate, and any other is ignored."""
    breaks = np.zeros(len(table.lines), bool)
    if "time" not in table.columns:
        return breaks
    try:
        t, clock = sampling.sample_times(table, subjects, SignalOptions())
    except DataError:
        return breaks
    if np.mean(np.concatenate([[True], *(np.diff(t[rows]) > 0 for rows in subjects)])) < 0.95:
        return breaks
    if rate := sampling.measured_rate([t[rows] for rows in subjects]):
        sampling.check_rate(f"{table.name}, column {table.columns['time'].name!r}", rate, clock, options.rate)
        for rows in subjects:
            breaks[rows[1:]] = is_gap(np.abs(np.diff(t[rows])), SECOND / rate)
    return breaks
