"""A recording as evenly sampled stretches: short holes interpolated, long ones NaN, and cut at gaps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harbench.errors import HarbenchError
from harbench.hub.stored import StoredDataset
from harbench.schema import SECOND, Channel, Signal, ticks
from harbench.schema.arrays import Floats, Ints, Mask
from harbench.schema.gaps import LONGEST_HOLE, between_gaps, is_gap
from harbench.tasks.resample import resample


class Stretch(NamedTuple):
    t: Ints
    values: Floats  # (channels, samples)


def native_rate(dataset: StoredDataset, channels: Sequence[Channel]) -> float:
    rates = [channel.rate for channel in channels if channel.rate]
    if not rates:
        raise HarbenchError(
            f"Those channels of {dataset.id} have no regular rate. Give one to resample them to."
        )
    return max(rates)


def stretches(
    dataset: StoredDataset, recording: int, channels: Sequence[Channel], rate: float | None
) -> list[Stretch]:
    """With no `rate`, one stream keeps its own samples. Otherwise streams are resampled by time."""
    streams: dict[str, list[int]] = {}
    for position, channel in enumerate(channels):
        streams.setdefault(channel.stream, []).append(position)
    found = [
        (rows, signal)
        for stream, rows in streams.items()
        if (signal := dataset.signal(recording, stream, [channels[row].name for row in rows]))
    ]
    if not found:
        return []
    if rate is None and len(streams) == 1:
        return _native(found[0][1], native_rate(dataset, channels))
    return _on_one_clock(found, len(channels), rate or native_rate(dataset, channels))


def _native(signal: Signal, rate: float) -> list[Stretch]:
    period = SECOND / rate
    longest_step = (signal.t[1:] - signal.t[:-1]).max(initial=0)
    if longest_step <= period + min(period / 2, LONGEST_HOLE) and not np.isnan(signal.values.min()):
        return [Stretch(signal.t, signal.values.T)]  # nothing to mend, as is usual
    result = []
    for t, values in _between_gaps(signal, period):
        # One early and one late sample are jitter, not a lost sample: the clock must really have run ahead.
        if (np.diff(t) > 1.5 * period).any() and t[-1] - t[0] > (len(t) - 0.5) * period:
            t, values = _with_lost_rows(t, values, period)
        result.append(Stretch(t, _fill_short_holes(t, values, period)))
    return result


def _with_lost_rows(t: Ints, values: Floats, period: float) -> Stretch:
    slots = np.r_[0, np.cumsum(np.maximum(1, np.rint(np.diff(t) / period)))].astype(np.int64)
    spaced = np.full((len(values), slots[-1] + 1), np.nan, np.float32)
    spaced[:, slots] = values
    return Stretch(
        t[0] + np.rint(np.interp(np.arange(slots[-1] + 1), slots, t - t[0])).astype(np.int64), spaced
    )


def _on_one_clock(found: list[tuple[list[int], Signal]], width: int, rate: float) -> list[Stretch]:
    parts = []
    for rows, signal in found:
        period = _usual_step(signal.t) or SECOND / rate
        parts += [(rows, part) for part in _between_gaps(signal, period) if part.t[-1] > part.t[0]]
    # Streams whose stretches overlap share one grid, which starts with the earliest.
    spans: list[list[tuple[list[int], Stretch]]] = []
    reach = -1
    for rows, part in sorted(parts, key=lambda entry: int(entry[1].t[0])):
        if not spans or part.t[0] > reach:
            spans.append([])
        spans[-1].append((rows, part))
        reach = max(reach, int(part.t[-1]))
    return [_merge(span, width, rate) for span in spans]


def _merge(span: list[tuple[list[int], Stretch]], width: int, rate: float) -> Stretch:
    first, last = int(span[0][1].t[0]), max(int(part.t[-1]) for _, part in span)
    grid = first + ticks(int((last - first + 1) * rate / SECOND) + 1, rate)
    values = np.full((width, len(grid)), np.nan, np.float32)
    for rows, part in span:
        inside = slice(
            np.searchsorted(grid, part.t[0] - 1), np.searchsorted(grid, part.t[-1] + 1, side="right")
        )
        values[rows, inside] = read_at(part, grid[inside], rate)
    return Stretch(grid, _fill_short_holes(grid, values, SECOND / rate))


def read_at(stretch: Stretch, instants: Ints, rate: float) -> Floats:
    """The stretch's values at `instants`, without the frequencies that `rate` cannot hold."""
    t = stretch.t - stretch.t[0]
    wanted = instants - stretch.t[0]
    if len(t) == 1 or not len(instants):
        return np.repeat(stretch.values[:, :1], len(instants), axis=1)
    # The fastest part of an uneven clock sets the grid, or it would alias on the way there.
    steps = np.diff(t)
    step = max(float(np.quantile(steps[steps > 0], 0.1)), t[-1] / len(steps) / 8) if t[-1] else 1.0
    even = np.linspace(0, t[-1], max(2, round(t[-1] / step) + 1))
    step = even[1] or 1.0
    values = _fill_short_holes(stretch.t, stretch.values, step)
    known = ~np.isnan(values)
    bridged = np.array(
        [
            np.interp(even, t[has], row[has]) if has.any() else np.zeros(len(even))
            for row, has in zip(values, known, strict=True)
        ]
    )
    result = resample(bridged, wanted / step, rate * step / SECOND)
    for channel in np.flatnonzero(~known.all(axis=1)):
        result[channel, np.interp(wanted, t, known[channel]) < 1] = np.nan
    return result


def _usual_step(t: Ints) -> float:
    """Capped, so that a stream with only a few distant samples still has gaps."""
    return min(float(np.median(np.diff(t))), SECOND) if len(t) > 1 else 0.0


def _between_gaps(signal: Signal, period: float) -> list[Stretch]:
    t, values = signal.t, signal.values.T
    if np.isnan(values[0]).any():
        some_data = ~np.isnan(values).all(axis=0)
        t, values = t[some_data], values[:, some_data]
    return [Stretch(t[rows], values[:, rows]) for rows in between_gaps(t, period)]


def _fill_short_holes(t: Ints, values: Floats, period: float) -> Floats:
    missing = np.isnan(values)
    if not missing.any():
        return values
    values = values.copy()
    for channel in np.flatnonzero(missing.any(axis=1) & ~missing.all(axis=1)):
        holes = np.flatnonzero(missing[channel])
        known = ~missing[channel]
        short = holes[_in_short_hole(t[holes], t[known], t[0] - period, t[-1] + period, period)]
        values[channel, short] = np.interp(t[short] - t[0], t[known] - t[0], values[channel, known])
    return values


def _in_short_hole(holes: Ints, known: Ints, before: float, after: float, period: float) -> Mask:
    steps = np.diff(np.r_[before, known, after])
    return ~is_gap(steps[np.searchsorted(known, holes)], period)
