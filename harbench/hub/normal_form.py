"""One spelling of equal content, so that it has one fingerprint."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from harbench.errors import DataError
from harbench.hub.temporary import spooled
from harbench.schema import Label, Recording, Signal
from harbench.schema.arrays import Floats
from harbench.schema.blocks import BLOCK_VALUES, blocks


def normal_form(recording: Recording, scratch: Path) -> Recording:
    """Each signal's times, and each of its channels, come out contiguous. Long ones are mapped."""
    source, events = recording.source, recording.events
    labels = [
        Label(int(start), int(end), str(activity), track) for start, end, activity, track in recording.labels
    ]
    return replace(
        recording,
        signals={key: _normal_signal(signal, source, scratch) for key, signal in recording.signals.items()},
        events=events and replace(events, value=_narrow(events.value, source)),
        labels=sorted(labels, key=lambda label: (label.track, label.start)),
    )


def _normal_signal(signal: Signal, source: str, scratch: Path) -> Signal:
    t, values = np.asarray(signal.t), np.asarray(signal.values)
    if t.dtype != np.int64 or not t.flags.c_contiguous:
        t = spooled((t[rows] for rows in blocks(len(t))), np.int64, scratch)
    if values.size <= BLOCK_VALUES:
        return Signal(t, _narrow(values, source))
    pieces = (_narrow(channel[rows], source) for channel in values.T for rows in blocks(len(t)))
    return Signal(t, spooled(pieces, np.float32, scratch).reshape(values.shape, order="F"))


def _narrow(values: Floats, source: str) -> Floats:
    with np.errstate(over="ignore"):
        result = np.array(values, np.float32, order="F")
    result += np.float32(0)  # -0.0 becomes 0.0
    odd = ~np.isfinite(result)
    if odd.any():
        if np.isinf(result[odd]).any():
            raise DataError(f"{source} holds a value that is infinite or beyond float32.")
        result[odd] = np.nan  # NaN has many bit patterns
    return result
