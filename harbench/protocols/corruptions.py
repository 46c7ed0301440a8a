"""Corruptions of a worn sensor's signal. Each changes `X` in place. `mean` is the training mean."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from harbench.protocols.trials import Rows
from harbench.schema import SECOND, Channel
from harbench.schema.arrays import Floats, Mask
from harbench.schema.blocks import CACHE_BYTES, window_blocks
from harbench.schema.sensors import vector_sensors

# A severity is given in m/s2, and a gyroscope gets a tenth of that number in rad/s.
_SCALES = {"m/s2": 1.0, "rad/s": 0.1}


class Shape(NamedTuple):
    """All that a corruption knows of the windows. It runs in the worker, where no label or group may go."""

    channels: Sequence[Channel]
    seconds: Floats  # each window's span. Clips are stretched, so this says more than the rate

    @classmethod
    def of(cls, rows: Rows) -> "Shape":
        windows = rows.windows
        return cls(windows.channels, (windows.end[rows.index] - windows.start[rows.index]) / SECOND)

    def times(self, rows: slice, length: int) -> Floats:
        """Each step's time in its window."""
        return np.outer(self.seconds[rows], np.linspace(0, 1, length))


def severities(channels: Sequence[Channel], severity: float) -> Floats:
    """Shaped (channels, 1), and 0 for channels in any other unit."""
    return np.array([[severity * _SCALES.get(channel.unit, 0)] for channel in channels], np.float32)


def rotate(degrees: float, shape: Shape, random: RandomState, X: Floats, mean: Floats) -> None:
    """All sensors at a placement turn together, about an axis drawn for each window."""
    from scipy.spatial.transform import Rotation

    turns: dict[str | None, Floats] = {}
    for sensor in vector_sensors(shape.channels):
        if sensor.x.placement not in turns:
            axes = _directions(len(X), random)
            turns[sensor.x.placement] = Rotation.from_rotvec(np.radians(degrees) * axes).as_matrix()
        for rows in _blocks(X):
            X[rows, sensor.rows] = turns[sensor.x.placement][rows] @ X[rows, sensor.rows]


def add_noise(deviation: float, shape: Shape, random: RandomState, X: Floats, mean: Floats) -> None:
    sizes = severities(shape.channels, deviation)
    for rows in _blocks(X):
        X[rows] += sizes * random.standard_normal(X[rows].shape)


def add_bias(size: float, shape: Shape, random: RandomState, X: Floats, mean: Floats) -> None:
    sizes = severities(shape.channels, size)
    for sensor in vector_sensors(shape.channels):
        X[:, sensor.rows] += sizes[sensor.rows] * _directions(len(X), random)[:, :, None]


def lower_rate(rate: float, shape: Shape, random: RandomState, X: Floats, mean: Floats) -> None:
    """The sensor is read less often, with no filter before it."""
    for rows in _blocks(X):
        readings = np.floor(shape.times(rows, X.shape[2]) * rate + 1e-6)
        X[rows] = _bridged(X[rows], np.diff(readings, prepend=-1) > 0)


def lose_share(share: float, shape: Shape, random: RandomState, X: Floats, mean: Floats) -> None:
    for rows in _blocks(X):
        X[rows] = _bridged(X[rows], random.random_sample((len(X[rows]), X.shape[2])) >= share)


def lose_run(seconds: float, shape: Shape, random: RandomState, X: Floats, mean: Floats) -> None:
    for rows in _blocks(X):
        t = shape.times(rows, X.shape[2])
        start = random.random_sample((len(t), 1)) * np.maximum(0, t[:, -1:] - seconds)
        X[rows] = _bridged(X[rows], (t <= start) | (t > start + seconds))


def kill_sensor(shape: Shape, random: RandomState, X: Floats, mean: Floats) -> None:
    """One sensor of each window is missing, and so takes the training mean like any long hole."""
    sensors = vector_sensors(shape.channels)
    dead = random.randint(len(sensors), size=len(X), dtype=np.int32)
    for number, sensor in enumerate(sensors):
        X[dead == number, sensor.rows] = mean[sensor.rows]


def _blocks(X: Floats) -> Iterator[slice]:
    return window_blocks(X.shape, CACHE_BYTES)


def _directions(count: int, random: RandomState) -> Floats:
    vectors = random.standard_normal((count, 3))
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def _bridged(X: Floats, kept: Mask) -> Floats:
    """Straight lines between the steps that are kept, which always include the first."""
    steps = np.arange(X.shape[2])
    kept[:, 0] = True
    before = np.maximum.accumulate(np.where(kept, steps, 0), axis=1)
    after = np.minimum.accumulate(np.where(kept, steps, len(steps))[:, ::-1], axis=1)[:, ::-1]
    after = np.where(after < len(steps), after, before)
    along = ((steps - before) / np.maximum(after - before, 1)).astype(np.float32)
    left, right = (np.take_along_axis(X, ends[:, None], axis=2) for ends in (before, after))
    return np.asarray(left + along[:, None] * (right - left))
