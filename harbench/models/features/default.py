"""The default features, chosen by what the task's channels are."""

from collections.abc import Sequence

import numpy as np

from harbench.models import feature_cache
from harbench.models.block_reading import reads_in_blocks
from harbench.models.contract import Task
from harbench.models.features.base import WindowTransformer, side_by_side
from harbench.models.features.orientation import invariant_signals, motion_sensors
from harbench.models.features.recency import Recency
from harbench.models.features.rhythm import Autocorrelation, Autoregression, Spectrum, Wavelet
from harbench.models.features.statistics import Correlation, Outline, Statistics
from harbench.schema import Channel
from harbench.schema.arrays import Floats

HOME_QUANTITIES = ("on_share", "event_count", "clock", "elapsed")
SHAPE = (Statistics(), Outline(), Correlation())
RHYTHM = (Autocorrelation(), Spectrum(), Wavelet(), Autoregression())
MOST_RHYTHMS = 32


def is_home(channels: Sequence[Channel]) -> bool:
    return any(channel.quantity in HOME_QUANTITIES for channel in channels)


def pooled(feature: Floats) -> Floats:
    """At most `MOST_RHYTHMS` columns: beyond that, means of neighbours, in whole three-axis sensors."""
    signals = feature.shape[1]
    if signals <= MOST_RHYTHMS:
        return feature
    starts = np.arange(0, signals, 3 * -(-signals // (3 * MOST_RHYTHMS)))
    result: Floats = np.add.reduceat(feature, starts, axis=1) / np.diff(starts, append=signals)
    return result


class Features(WindowTransformer):
    """A scikit-learn transformer from windows `(n, channels, time)` to features `(n, features)`.

    Args:
        task: The task that `build` was given. Without it, each channel gets every family of features but
            `Recency`. With it, motion sensors also get their orientation-invariant signals, and a home gets
            `Recency` alone.

    Examples:
        >>> X = harbench.load("shoulder_watch").windows().X[:10]
        >>> harbench.Features().fit_transform(X).shape
        (10, 372)
    """

    def __init__(self, task: Task | None = None) -> None:
        self.task = task

    def expected_channels(self) -> Sequence[Channel]:
        return self.task.channels if self.task else ()

    @reads_in_blocks
    def transform(self, X: Floats) -> Floats:
        """Computes the features. Within an evaluation, those of a window are computed once for all trials.

        Args:
            X: Windows of shape `(n, channels, time)`, without NaN.

        Returns:
            A finite float32 array with a row for each window.
        """
        channels = self.expected_channels()
        # A subclass may have learnt something, and a home's features cost less than looking them up.
        is_worth_keeping = type(self) is Features and not is_home(channels)
        found = feature_cache.cached(super().transform, X, repr(channels)) if is_worth_keeping else None
        return super().transform(X) if found is None else found

    def transform_block(self, x: Floats) -> Floats:
        channels = self.expected_channels()
        if is_home(channels):
            return side_by_side(Recency().named(x))
        if found := motion_sensors(channels):
            x = np.concatenate([x, invariant_signals(x, found)], axis=1)
        shape = [feature for family in SHAPE for feature in family.named(x).values()]
        rhythm = [pooled(feature) for family in RHYTHM for feature in family.named(x).values()]
        return np.concatenate(shape + rhythm, axis=1)
