"""Corruptions of a worn sensor's signal. Each takes a generator, the test windows and the training mean."""

from collections.abc import Sequence

import numpy as np
from numpy.random import RandomState

from harbench.protocols.trials import Rows
from harbench.schema import SECOND, Channel
from harbench.schema.arrays import Floats, Mask
from harbench.schema.sensors import vector_sensors

# A severity is given in m/s2, and a gyroscope gets a tenth of that number in rad/s.
_SCALES = {"m/s2": 1.0, "rad/s": 0.1}


def severities(channels: Sequence[Channel], severity: float) -> Floats:
    """Shaped (channels, 1), and 0 for channels in any other unit."""
    return np.array([[severity * _SCALES.get(channel.unit, 0)] for channel in channels], np.float32)


def rotate(degrees: float, rows: Rows, random: RandomState, X: Floats, mean: Floats) -> Floats:
    """All sensors at a placement turn together, about an axis drawn for each window."""
    from scipy.spatial.transform import Rotation

    turns: dict[str | None, Floats] = {}
    for sensor in vector_sensors(rows.windows.channels):
        if sensor.x.placement not in turns:
            axes = _directions(len(X), random)
            turns[sensor.x.placement] = Rotation.from_rotvec(np.radians(degrees) * axes).as_matrix()
        X[:, sensor.rows] = turns[sensor.x.placement] @ X[:, sensor.rows]
    return X


def add_noise(deviation: float, rows: Rows, random: RandomState, X: Floats, mean: Floats) -> Floats:
    X += severities(rows.windows.channels, deviation) * random.standard_normal(X.shape)
    return X


def add_bias(size: float, rows: Rows, random: RandomState, X: Floats, mean: Floats) -> Floats:
    sizes = severities(rows.windows.channels, size)
    for sensor in vector_sensors(rows.windows.channels):
        X[:, sensor.rows] += sizes[sensor.rows] * _directions(len(X), random)[:, :, None]
    return X


def lower_rate(rate: float, rows: Rows, random: RandomState, X: Floats, mean: Floats) -> Floats:
    """The sensor is read less often, with no filter before it."""
    readings = np.floor(_seconds(rows) * rate + 1e-6)
    return _bridged(X, np.diff(readings, prepend=-1) > 0)


def lose_share(share: float, rows: Rows, random: RandomState, X: Floats, mean: Floats) -> Floats:
    return _bridged(X, random.random_sample((len(X), X.shape[2])) >= share)


def lose_run(seconds: float, rows: Rows, random: RandomState, X: Floats, mean: Floats) -> Floats:
    t = _seconds(rows)
    start = random.random_sample((len(X), 1)) * np.maximum(0, t[:, -1:] - seconds)
    return _bridged(X, (t <= start) | (t > start + seconds))


def kill_sensor(rows: Rows, random: RandomState, X: Floats, mean: Floats) -> Floats:
    """One sensor of each window is missing, and so takes the training mean like any long hole."""
    sensors = vector_sensors(rows.windows.channels)
    dead = random.randint(len(sensors), size=len(X), dtype=np.int32)
    for number, sensor in enumerate(sensors):
        X[dead == number, sensor.rows] = mean[sensor.rows]
    return X


def _directions(count: int, random: RandomState) -> Floats:
    vectors = random.standard_normal((count, 3))
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def _seconds(rows: Rows) -> Floats:
    """Each step's time in its window. Clips are stretched, so their spans say more than the rate."""
    windows = rows.windows
    spans = (windows.end[rows.index] - windows.start[rows.index]) / SECOND
    return np.outer(spans, np.linspace(0, 1, windows.X.shape[2]))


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
