"""Labelled examples, and where each came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from harbench.errors import HarbenchError
from harbench.schema import Channel
from harbench.schema.arrays import Floats, Ints, Mask, Names


@dataclass(frozen=True, repr=False)
class Windows:
    """Examples in order of recording, then time. `X` has NaN where a channel has a long hole."""

    X: Floats  # float32 (n, channels, time)
    y: Ints
    groups: Names
    recordings: Ints
    start: Ints  # the example uses the data in [start, end), in nanoseconds of its recording
    end: Ints
    classes: tuple[str, ...]
    channels: tuple[Channel, ...]
    rate: float
    hop: float | None = field(default=None, kw_only=True)  # seconds between examples, where a clock sets them

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        return f"Windows(X={self.X.shape}, {len(self.classes)} classes, {len(set(self.groups))} groups)"

    def take(self, rows: Ints | Mask) -> "Windows":
        per_window = ("X", "y", "groups", "recordings", "start", "end")
        return replace(self, **{name: getattr(self, name)[rows] for name in per_window})

    def with_classes(self, classes: Sequence[str]) -> "Windows":
        """The windows of these classes alone, with `y` indexing them."""
        y = np.array([classes.index(name) if name in classes else -1 for name in self.classes])[self.y]
        relabelled = replace(self, y=y, classes=tuple(classes))
        return relabelled if (y >= 0).all() else relabelled.take(y >= 0)


class Piece(NamedTuple):
    """Consecutive examples of one recording. `X` may be a view; `assemble` makes the only copy."""

    X: Floats
    y: Ints
    start: Ints
    end: Ints
    recording: int
    group: str | Names


def slide(values: Floats, length: int) -> Floats:
    """The window that starts at each step of (channels, steps), as a read-only view (n, channels, length)."""
    shape, (across, along) = (max(0, values.shape[1] - length + 1), len(values), length), values.strides
    # sliding_window_view gives the same, but its checks are slow for a dataset of many short recordings.
    return as_strided(values, shape, (along, across, along), writeable=False)


def assemble(
    name: str,
    pieces: Sequence[Piece],
    classes: Sequence[str],
    channels: Sequence[Channel],
    rate: float,
    *,
    hop: float | None = None,
    keep_view: bool = False,
) -> Windows:
    """With `keep_view`, a lone piece is not copied, so `X` is read-only and holds each step once."""
    sizes = [len(piece.y) for piece in pieces]
    if not sum(sizes):
        raise HarbenchError(
            f"{name} gives no examples: this copy has no labelled stretch long enough for one."
        )
    X = pieces[0].X
    if len(pieces) > 1 or not keep_view:
        X = np.empty((sum(sizes), *X.shape[1:]), np.float32)
        np.concatenate([piece.X for piece in pieces], out=X, casting="same_kind")
    groups = [piece.group for piece in pieces]
    return Windows(
        X=X,
        y=np.concatenate([piece.y for piece in pieces]).astype(np.int64),
        groups=np.repeat(np.array(groups), sizes) if isinstance(groups[0], str) else np.concatenate(groups),
        recordings=np.repeat([piece.recording for piece in pieces], sizes),
        start=np.concatenate([piece.start for piece in pieces]),
        end=np.concatenate([piece.end for piece in pieces]),
        classes=tuple(classes),
        channels=tuple(channels),
        rate=rate,
        hop=hop,
    )
