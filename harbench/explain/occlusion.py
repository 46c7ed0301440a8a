"""What any model relies on: hide a part of each window, and see how far its answer moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from harbench.evaluation.worker.answers import labels, probabilities
from harbench.models.contract import Task
from harbench.schema.arrays import Floats, Ints


@dataclass(frozen=True)
class Question:
    """What goes to the worker. It holds no test label."""

    X: Floats
    mean: Floats  # of the training windows, (channels, 1): what a hidden value becomes
    edges: Ints  # span k is the steps in [edges[k], edges[k + 1])
    sensors: Sequence[Sequence[int]]  # the channels of each
    seen: Sequence[int]  # the classes that had training windows


@dataclass(frozen=True)
class Reliance:
    """For each window, how much its predicted class depends on each part. All are at least 0."""

    measure: str
    predicted: Ints
    cells: Floats  # (windows, channels, spans)
    channels: Floats  # (windows, channels)
    spans: Floats  # (windows, spans)
    sensors: Floats  # (windows, sensors)


def occlusion(question: Question, model: Any, task: Task) -> Reliance:
    """Whole channels, spans and sensors are hidden too, since their cells can stand in for each other."""
    X, classes = question.X, len(task.classes)
    predicted = labels(model, X, classes)

    def belief(windows: Floats) -> Floats:
        given = probabilities(model, windows, classes, question.seen)
        if given is None:
            return np.asarray(labels(model, windows, classes) == predicted, np.float64)
        return np.asarray(given[np.arange(len(X)), predicted])

    whole = belief(X)

    def without(rows: Sequence[int], steps: slice = slice(None)) -> Floats:
        hidden = X.copy()
        hidden[:, rows, steps] = question.mean[rows]
        return np.abs(whole - belief(hidden))

    every, spans = list(range(X.shape[1])), [slice(*pair) for pair in pairwise(question.edges)]
    channels = np.stack([without([row]) for row in every], axis=1)
    return Reliance(
        measure=(
            "change in the predicted class's probability"
            if hasattr(model, "predict_proba")
            else "share of predictions that change"
        ),
        predicted=predicted,
        cells=np.array([[without([row], span) for span in spans] for row in every]).transpose(2, 0, 1),
        channels=channels,
        spans=np.stack([without(every, span) for span in spans], axis=1),
        sensors=np.stack(
            [channels[:, rows[0]] if len(rows) == 1 else without(rows) for rows in question.sensors], axis=1
        ),
    )
