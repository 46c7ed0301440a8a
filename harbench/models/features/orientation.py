"""Signals that stay the same however a device is turned."""

from collections.abc import Sequence

import numpy as np

from harbench.errors import ModelError
from harbench.models.contract import Task
from harbench.models.features.base import WindowTransformer, narrowed, ratio
from harbench.schema import Channel
from harbench.schema.arrays import Floats
from harbench.schema.sensors import vector_sensors

MOTION = ("acceleration", "angular_velocity")


def motion_sensors(channels: Sequence[Channel]) -> list[tuple[int, int | None]]:
    """Each accelerometer and gyroscope, with the nearest sensor at its placement that feels gravity."""
    feeling = [
        sensor.first
        for sensor in vector_sensors(channels, ("acceleration", "gravity"))
        if sensor.x.gravity or sensor.x.quantity == "gravity"
    ]

    def plumb_line(first: int) -> int | None:
        here = [other for other in feeling if channels[other].placement == channels[first].placement]
        return min(here, key=lambda other: abs(other - first), default=None)

    return [(sensor.first, plumb_line(sensor.first)) for sensor in vector_sensors(channels, MOTION)]


def norm(vectors: Floats) -> Floats:
    result: Floats = np.sqrt((vectors * vectors).sum(1, keepdims=True))
    return result


def invariant_signals(x: Floats, found: Sequence[tuple[int, int | None]]) -> Floats:
    signals = []
    for first, plumb_line in found:
        vectors = x[:, first : first + 3]
        signals.append(norm(vectors))
        if plumb_line is not None:
            gravity = x[:, plumb_line : plumb_line + 3].mean(-1, keepdims=True)
            up = ratio(gravity, norm(gravity))
            along = (vectors * up).sum(1, keepdims=True)
            signals += [along, norm(vectors - along * up)]
    return narrowed(np.concatenate(signals, axis=1))


class OrientationInvariant(WindowTransformer):
    """Windows to windows: each motion sensor's magnitude, part along gravity, and magnitude across it.

    Gravity is the window's mean acceleration. Where no sensor feels it, only the magnitude is given.

    Args:
        task: The task that describes the windows' channels.
    """

    def __init__(self, task: Task) -> None:
        self.task = task

    def expected_channels(self) -> Sequence[Channel]:
        return self.task.channels

    def transform_block(self, x: Floats) -> Floats:
        found = motion_sensors(self.task.channels)
        if not found:
            raise ModelError(
                "OrientationInvariant needs a three-axis accelerometer or gyroscope, and this task has "
                "none. Use Features, which suits any task."
            )
        return invariant_signals(x, found)
