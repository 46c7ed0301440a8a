"""The recordings, channels and labels that a task asks for."""

from typing import Any, NamedTuple

import numpy as np

from harbench.errors import HarbenchError
from harbench.hub.stored import StoredDataset
from harbench.schema import Channel, EventTask, MinuteTask, TaskSpec
from harbench.schema.arrays import Ints
from harbench.schema.content import EVENT_STREAM
from harbench.schema.ids import natural_key, suggestion

UNLABELLED = -1
NO_CLASS = "(unlabelled)"  # as a task's null class, it lets unlabelled time be cut


class Intervals(NamedTuple):
    """One recording's labels in time order, as indexes of the task's classes."""

    start: Ints
    end: Ints
    y: Ints

    def at(self, t: Ints, otherwise: int = UNLABELLED) -> Ints:
        """The class at each instant."""
        index = np.searchsorted(self.end, t, side="right")
        inside = np.r_[self.start, np.iinfo(np.int64).max][index] <= t
        return np.where(inside, np.r_[self.y, otherwise][index], otherwise)


def task_recordings(dataset: StoredDataset, task: TaskSpec) -> list[dict[str, Any]]:
    """Rows of the `recordings` table. Duplicates count once, so no split divides them."""
    kept: dict[int, dict[str, Any]] = {}
    for row in dataset.recordings.to_pylist():
        if row["subject"] not in task.without_subjects and (
            not task.conditions or row["condition"] in task.conditions
        ):
            kept.setdefault(row["id"] if row["duplicate_of"] is None else row["duplicate_of"], row)
    return list(kept.values())


def task_channels(dataset: StoredDataset, task: TaskSpec) -> tuple[Channel, ...]:
    known = dataset.channel_by_name
    for name in task.channels:
        if name not in known:
            raise HarbenchError(f"{dataset.id} has no channel {name!r}.{suggestion(name, known)}")
    if task.channels:
        return tuple(known[name] for name in task.channels)
    stream = EVENT_STREAM if isinstance(task, MinuteTask | EventTask) else dataset.streams[0]
    return tuple(channel for channel in known.values() if channel.stream == stream)


def task_classes(dataset: StoredDataset, task: TaskSpec) -> tuple[str, ...]:
    on_track = dataset.manifest.audit.intervals.get(task.track, {})
    classes = task.classes or tuple(
        sorted({task.rename.get(name, name) for name in on_track}, key=natural_key)
    )
    return classes if task.null_class is None or task.null_class in classes else (*classes, task.null_class)


def null_index(task: TaskSpec, classes: tuple[str, ...]) -> int:
    return UNLABELLED if task.null_class is None else classes.index(task.null_class)


def task_intervals(dataset: StoredDataset, task: TaskSpec, classes: tuple[str, ...]) -> list[Intervals]:
    """Indexed by recording id."""
    index = {name: position for position, name in enumerate(classes)}
    labels = dataset.labels_by_recording(task.track)

    def of(recording: int) -> Intervals:
        rows = [
            (label.start, label.end, index[name])
            for label in labels.get(recording, ())
            if (name := task.rename.get(label.activity, label.activity)) in index
        ]
        return Intervals(*np.array(rows, np.int64).reshape(-1, 3).T)

    return [of(recording) for recording in range(dataset.manifest.recordings)]
