"""The clock of sampled signals: its unit, its repair and its rate."""

import numpy as np
import polars as pl

from harbench.datasets.clock import Run, repair_clock, spread_ties
from harbench.datasets.converter import Repairs
from harbench.errors import DataError
from harbench.importing import times
from harbench.importing.options import FASTEST_RATE, SLOWEST_RATE, TIME_UNITS, SignalOptions
from harbench.importing.table import Table
from harbench.schema import SECOND
from harbench.schema.arrays import Floats, Ints
from harbench.schema.gaps import is_gap

# Rates so usual that no other unit of time is worth asking about. A counter of rows gives none of them.
_USUAL_RATES = (5, 260)
_LONGEST_BURST_PAUSE = 2 * SECOND


def sample_times(table: Table, subjects: list[Ints], options: SignalOptions) -> tuple[Ints, times.Clock]:
    """`subjects` holds each one's rows, since steps from one to another say nothing of the unit."""
    values = times.as_numbers(table, "time", options)
    if values is None:
        return times.from_dates(table, "time", options, wall=False)
    unit = options.time_unit or _unit(table, values, subjects, options.rate)
    return times.from_numbers(table, "time", unit, options, wall=False)


def _unit(table: Table, values: pl.Series, subjects: list[Ints], rate: float | None) -> str:
    raw, evident = values.to_numpy(), times.evident_unit(values)
    # A step over many rows sees through shared timestamps and packets.
    lags = [(raw[rows], min(32, max(1, len(rows) // 4))) for rows in subjects]
    steps = np.abs(np.concatenate([(own[lag:] - own[:-lag]) / lag for own, lag in lags]))
    step = float(np.median(steps[steps > 0])) if steps.any() else np.inf
    rates = {unit: SECOND / (step * ns) for unit, ns in TIME_UNITS.items()}
    if evident and (not steps.any() or SLOWEST_RATE <= rates[evident] <= FASTEST_RATE):
        return evident
    low, high = (rate / 30, rate * 30) if rate else _USUAL_RATES
    # Milliseconds since a device was switched on can look like an epoch. Then the rate decides.
    for unit in TIME_UNITS:
        if low <= rates[unit] <= high:
            return unit
    raise DataError(
        f"{table.where(0)}: the unit of {table.columns['time'][0]!r} in the column {values.name!r} is not "
        f"evident. Give --time-unit {'|'.join(TIME_UNITS)}, or --rate in place of --time if it counts rows."
    )


def repaired_runs(t: Ints, values: Floats, where: str, repairs: Repairs) -> list[Run]:
    """`repair_clock`, for files that may also be newest first, coarse in time or stamped in packets."""
    steps, rows = np.diff(t), np.arange(len(t))
    if len(t) > 1 and not steps.any():
        raise DataError(f"{where}: every row has the same time. Check --time, or give --rate in its place.")
    if (steps < 0).sum() > max(2, 9 * (steps > 0).sum()):
        repairs["sample listed newest first, reversed"] += len(t)
        rows = rows[::-1]
        t, values, steps = t[rows], values[rows], -steps[::-1]
    if (steps == 0).sum() > len(t) / 3 and ((steps == 0) & (values[1:] != values[:-1]).any(axis=1)).sum() > (
        len(t) / 10
    ):
        # The clock is coarser than the samples, so equal rows are a sensor at rest and no repeats.
        values = np.arange(len(t), dtype=np.float64)[:, None]
    runs = repair_clock(t, values, repairs)
    if len(runs) > 10 + len(t) / 20:
        raise DataError(
            f"{where}: the time goes back {len(runs) - 1:,} times in {len(t):,} rows. Sort the rows by time "
            "if they are shuffled. If several people or devices take turns, name their column with --subject."
        )
    return [Run(rows[run.rows], _without_bursts(run.t, repairs)) for run in runs]


def _without_bursts(t: Ints, repairs: Repairs) -> Ints:
    """Samples that were stamped on arrival, a packet at a time, share that packet's time."""
    steps = np.diff(t)
    near = steps[steps <= _LONGEST_BURST_PAUSE]
    if len(near) < 20 or np.median(near) > near.mean() / 4:
        return t
    follows = np.r_[False, steps < near.mean() / 4]
    repairs["sample stamped in a burst, spread out"] += int(follows.sum())
    return spread_ties(np.maximum.accumulate(np.where(follows, t[0], t)), round(near.mean()))


def measured_rate(clocks: list[Ints]) -> float | None:
    """To three figures, or the whole number within 0.5%. Gaps and a few lost samples do not lower it."""
    steps = np.concatenate([np.diff(t) for t in clocks])
    steps = steps[steps > 0]
    if not len(steps):
        return None
    middle = float(np.median(steps))
    steps = steps[~is_gap(steps, middle)]
    usual = steps[np.abs(steps - middle) < 0.4 * middle]
    rate = SECOND / float((usual if len(usual) > 0.8 * len(steps) else steps).mean())
    return float(round(rate) if abs(round(rate) - rate) < 0.005 * rate else f"{rate:.3g}")


def check_rate(where: str, rate: float | None, clock: times.Clock, stated: float | None) -> None:
    if rate is None:
        return
    read = f", read in {clock.unit}," if clock.unit else ""
    if not SLOWEST_RATE <= rate <= FASTEST_RATE:
        raise DataError(
            f"{where}: the times{read} give {rate:g} samples a second, outside 1 to {FASTEST_RATE:g}. "
            "Check --time-unit, or give --rate in place of --time."
        )
    if stated and abs(rate / stated - 1) > 0.1:
        raise DataError(
            f"{where}: --rate is {stated:g}, but the times{read} give {rate:g} samples a second. "
            "Give --time alone, or delete that column if it is wrong."
        )


def is_even(t: Ints, rate: float) -> bool:
    """Whether the samples can be cut as they are, with no resampling."""
    steps, period = np.diff(t), SECOND / rate
    return bool((is_gap(steps, period) | (np.abs(steps - period) <= 0.01 * period)).all())
