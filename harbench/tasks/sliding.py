"""Sliding windows over sampled streams."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from harbench.errors import HarbenchError
from harbench.hub.stored import StoredDataset
from harbench.schema import SlidingTask
from harbench.schema.arrays import Ints
from harbench.tasks.selection import (
    UNLABELLED,
    Intervals,
    null_index,
    task_channels,
    task_classes,
    task_intervals,
    task_recordings,
)
from harbench.tasks.stretches import native_rate, stretches
from harbench.tasks.windows import Piece, Windows, assemble, slide

Run = tuple[int, int, int]  # windows may start in the rows [first, stop), and have this class


def sliding_windows(dataset: StoredDataset, task: SlidingTask) -> Windows:
    channels, classes = task_channels(dataset, task), task_classes(dataset, task)
    rate = native_rate(dataset, channels) if task.rate is None else task.rate
    if not all(0 < value < np.inf for value in (rate, task.seconds, task.hop)):
        raise HarbenchError("A window's seconds, hop and rate must be positive numbers.")
    length, hop = max(1, round(task.seconds * rate)), max(1, round(task.hop * rate))
    intervals, null = task_intervals(dataset, task, classes), null_index(task, classes)
    pieces = []
    for row in task_recordings(dataset, task):
        own = intervals[row["id"]]
        if null == UNLABELLED and not len(own.y):
            continue
        for t, values in stretches(dataset, row["id"], channels, task.rate):
            if len(t) < length:
                continue
            every, lasts = slide(values, length), t[length - 1 :]
            if task.label_at_end:
                runs = _runs_by_end(own.at(lasts[::hop], null), hop)
            else:
                runs = _runs_inside_labels(t, own, null, length)
            for first, stop, y in runs:
                if y != UNLABELLED and stop > first:
                    starts = slice(first, stop, hop)
                    ends = lasts[starts] + 1
                    pieces.append(
                        Piece(every[starts], np.full(len(ends), y), t[starts], ends, row["id"], row["group"])
                    )
    return assemble(f"{dataset.id}:{task.name}", pieces, classes, channels, rate, hop=hop / rate)


def _runs_inside_labels(t: Ints, intervals: Intervals, null: int, length: int) -> Iterator[Run]:
    """Each label interval, and the time between them."""
    done = 0
    firsts, stops = t.searchsorted(intervals.start).tolist(), t.searchsorted(intervals.end).tolist()
    for first, stop, y in zip(firsts, stops, intervals.y.tolist(), strict=True):
        yield done, first - length + 1, null
        yield first, stop - length + 1, y
        done = stop
    yield done, len(t) - length + 1, null


def _runs_by_end(y: Ints, hop: int) -> Iterator[Run]:
    """`y` labels a window every hop."""
    bounds = [0, *(np.flatnonzero(np.diff(y)) + 1).tolist(), len(y)]
    for first, stop in pairwise(bounds):
        yield first * hop, stop * hop, int(y[first])
