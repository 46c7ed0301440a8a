"""One example per event in a home, which looks back over the events before it."""

from collections.abc import Sequence

import numpy as np

from harbench.errors import HarbenchError
from harbench.hub.stored import StoredDataset
from harbench.schema import SECOND, Channel, EventTask
from harbench.schema.arrays import Floats
from harbench.tasks.home_logs import (
    CLOCK,
    HomeLog,
    classes_at,
    derived_channel,
    home_logs,
    labelled_pieces,
    task_sensors,
)
from harbench.tasks.selection import null_index, task_classes, task_intervals
from harbench.tasks.windows import Piece, Windows, assemble, slide


def event_windows(dataset: StoredDataset, task: EventTask) -> Windows:
    """A step is an event: 1 for its sensor, whether it says "on", the time since the last, and the clock."""
    if task.events < 1 or task.hop < 1:
        raise HarbenchError("A window of events needs a length and a hop of at least one event.")
    sensors, classes = task_sensors(dataset, task), task_classes(dataset, task)
    channels = _channels(sensors)
    intervals, null = task_intervals(dataset, task, classes), null_index(task, classes)
    pieces: list[Piece] = []
    for log in home_logs(dataset, task, sensors):
        # The first examples have fewer events behind them, and begin with steps of zeros.
        X = slide(_steps(log, sensors, task.events - 1), task.events)[:: task.hop]
        last = np.arange(0, len(log.t), task.hop)
        y = classes_at(log.t[last], intervals[log.recording], null, within_labels=task.within_labels)
        # The first step's `elapsed` gives away the time of one more event, so the span includes it.
        start = log.t[np.maximum(0, last - task.events)]
        pieces += labelled_pieces(log, X, y, start, log.t[last] + 1)
    # Steps have no fixed spacing, so the rate is one per event.
    return assemble(f"{dataset.id}:{task.name}", pieces, classes, channels, 1.0, keep_view=True)


def clocked_event_windows(dataset: StoredDataset, task: EventTask, seconds: float) -> Windows:
    """The last events before each tick of a clock, labelled at the tick, so that time counts evenly."""
    sensors, classes = task_sensors(dataset, task), task_classes(dataset, task)
    intervals, null = task_intervals(dataset, task, classes), null_index(task, classes)
    width = round(seconds * SECOND)
    pieces: list[Piece] = []
    for log in home_logs(dataset, task, sensors):
        end = np.arange(1, log.end // width + 1) * width
        y = classes_at(end - 1, intervals[log.recording], null, within_labels=task.within_labels)
        seen = log.t.searchsorted(end)
        X = slide(_steps(log, sensors, task.events), task.events)[seen]
        start = np.r_[0, log.t][np.maximum(0, seen - task.events)]
        pieces += labelled_pieces(log, X, y, start, end)
    return assemble(f"{dataset.id}:{task.name}", pieces, classes, _channels(sensors), 1.0, hop=seconds)


def _channels(sensors: Sequence[Channel]) -> list[Channel]:
    return [
        *(derived_channel(f"{one.name}_events", "event_count", one.placement) for one in sensors),
        derived_channel("on", "on_share"),
        derived_channel("elapsed", "elapsed", unit="s"),
        *CLOCK,
    ]


def _steps(log: HomeLog, sensors: Sequence[Channel], padding: int) -> Floats:
    binary = np.array([one.unit == "binary" for one in sensors])
    padded = np.zeros((len(sensors) + 2 + len(CLOCK), padding + len(log.t)), np.float32)
    values = padded[:, padding:]
    values[log.sensor, np.arange(len(log.t))] = 1
    values[len(sensors)] = binary[log.sensor] & (log.value > 0)
    values[len(sensors) + 1, 1:] = np.diff(log.t) / SECOND
    values[-len(CLOCK) :] = log.clock(log.t)
    return padded
