"""Finds where a device lay off the body, by the rule of van Hees and others (2013) with GGIR's thresholds."""

from collections.abc import Sequence

import numpy as np

from harbench.schema import SECOND, G, Signal
from harbench.schema.arrays import Floats, Ints, Mask
from harbench.schema.dates import HOUR, MINUTE

STEP = 15 * MINUTE
DEVIATION, RANGE = 0.013 * G, 0.05 * G
AXES = 2
RECORDED = 0.9  # the least share of an hour's samples that it is judged on


def still_hours(acceleration: Signal, rate: float) -> list[int]:
    """When each begins. The samples are in m/s2 and as recorded, and are read an hour at a time."""
    t, values = acceleration.t, acceleration.values
    first, last = int(t[0]), int(t[-1]) + round(SECOND / rate) - HOUR
    return [
        start
        for start in (*range(first, last, STEP), last)
        if start >= first and _is_still(values[slice(*t.searchsorted([start, start + HOUR]))], rate)
    ]


def within(hours: Sequence[int], instants: Ints) -> Mask:
    begun, ended = (np.array(hours, np.int64).searchsorted(instants - ago, "right") for ago in (0, HOUR))
    return np.asarray(begun > ended)


def _is_still(hour: Floats, rate: float) -> bool:
    axes, fewest = (axis[~np.isnan(axis)] for axis in hour.T), RECORDED * rate * HOUR / SECOND
    still = (
        len(axis) >= fewest and np.ptp(axis) < RANGE and axis.std(dtype=float) < DEVIATION for axis in axes
    )
    return sum(map(bool, still)) >= AXES
