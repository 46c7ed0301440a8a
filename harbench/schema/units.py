"""Physical quantities, the units that they are stored in, and time."""

import math

import numpy as np

from harbench.schema.arrays import Ints

G = 9.80665
"""One g, in m/s2."""
DEGREE = math.pi / 180
"""One degree, in radians."""
SECOND = 1_000_000_000
"""One second, in nanoseconds."""

# Any quantity may instead have the unit "unknown", and then keeps the publisher's values.
UNITS: dict[str, tuple[str, ...]] = {
    "acceleration": ("m/s2",),
    "gravity": ("m/s2",),
    "angular_velocity": ("rad/s",),
    "magnetic_field": ("uT",),
    "orientation": ("rad", "1"),
    "position": ("m",),
    "velocity": ("m/s",),
    "point_count": ("1",),
    "confidence": ("1",),
    "heart_rate": ("bpm",),
    "ecg": ("mV",),
    "emg": ("mV",),
    "temperature": ("degC",),
    "signal_strength": ("dBm", "dB"),
    "csi": ("1",),
    "phase": ("rad",),
    "frequency": ("MHz",),
    "antenna": ("1",),
    "light_level": ("lx",),
    "battery": ("1",),
    # Sensors in a home. A "binary" one reads 1 while on, open, pressed or in use.
    "motion": ("binary",),
    "door": ("binary",),
    "item": ("binary",),
    "pressure": ("binary",),
    "proximity": ("binary",),
    "appliance": ("binary",),
    "water": ("binary",),
    "light": ("binary",),
    "heat": ("binary",),
    "other": ("binary", "1"),
    # Made by tasks, never stored.
    "on_share": ("1",),
    "event_count": ("1",),
    "clock": ("1",),
    "elapsed": ("s",),
}


def ticks(count: int, rate: float, first: int = 0) -> Ints:
    """Gives evenly spaced samples their times. Each time is rounded alone.

    Args:
        count: The number of samples.
        rate: Their rate, in hertz.
        first: Leave out the samples before this index.

    Returns:
        The times, in int64 nanoseconds.
    """
    # A running sum of rounded steps would drift.
    return np.asarray(np.rint(np.arange(first, count) * (SECOND / rate)), np.int64)
