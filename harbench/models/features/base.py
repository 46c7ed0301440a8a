"""What every window transformer shares: input checks, bounded memory and finite float32 output.

The arithmetic is float64 and runs along one window at a time. It avoids matrix products, whose rounding
depends on the batch, so a window gets the same bits whatever comes with it.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from harbench.errors import ModelError
from harbench.models.block_reading import reads_in_blocks
from harbench.schema import Channel
from harbench.schema.arrays import Floats
from harbench.schema.blocks import CACHE_BYTES, window_blocks
from harbench.tasks.lazy import LazyWindows

BLOCK_BYTES = CACHE_BYTES // 2  # as float32, since the arithmetic doubles it
LARGEST = float(np.finfo(np.float32).max)

Named = dict[str, Floats]  # feature name -> (n, channels)


def blocks(X: Floats | LazyWindows, channels: Sequence[Channel] = ()) -> Iterator[tuple[slice, Floats]]:
    """The rows of `X`, a few at a time, checked and widened to float64. An empty `X` gives one block."""
    X = X if isinstance(X, LazyWindows) else np.asarray(X)
    if X.ndim != 3 or 0 in X.shape[1:]:
        raise ModelError(f"Expected windows of shape (n, channels, time), but got {X.shape}.")
    if channels and len(channels) != X.shape[1]:
        raise ModelError(
            f"The task has {len(channels)} channels, but the windows have {X.shape[1]}. "
            "Pass the task that describes these windows."
        )
    for rows in window_blocks(X.shape, BLOCK_BYTES) if len(X) else [slice(0)]:
        if not np.isfinite(block := X[rows]).all():
            raise ModelError("The windows hold NaN or infinity. Fill those values first, as `evaluate` does.")
        yield rows, narrowed(block).astype(np.float64, order="C")


def narrowed(values: Floats) -> Floats:
    """As float32, without overflow. The float64 mean of equal float32 values is exact."""
    result: Floats = np.clip(values, -LARGEST, LARGEST).astype(np.float32, copy=False)
    return result


def ratio(top: Floats, bottom: Floats) -> Floats:
    """0 where `bottom` is 0, as it is for a constant channel."""
    result: Floats = top / np.where(bottom > 0, bottom, np.inf)
    return result


def centred(x: Floats) -> Floats:
    result: Floats = x - x.mean(-1, keepdims=True)
    return result


def side_by_side(named: Named) -> Floats:
    return np.concatenate(list(named.values()), axis=1)


class WindowTransformer(TransformerMixin, BaseEstimator):
    """Transforms each window alone. It learns nothing unless a subclass has its own `fit`."""

    @reads_in_blocks
    def fit(self, X: Floats, y: Any = None) -> Self:
        """Learns nothing, because each window is transformed alone.

        Args:
            X: Windows of shape `(n, channels, time)`.
            y: Ignored.

        Returns:
            Itself.
        """
        return self

    @reads_in_blocks
    def fit_transform(self, X: Floats, y: Any = None, **options: Any) -> Floats:
        """Calls `fit` and then `transform`.

        Args:
            X: Windows of shape `(n, channels, time)`.
            y: Ignored.
            **options: Passed on to `fit`.

        Returns:
            What `transform` returns.
        """
        return self.fit(X, y, **options).transform(X)

    @reads_in_blocks
    def transform(self, X: Floats) -> Floats:
        """Transforms the windows, a few at a time.

        Args:
            X: Windows of shape `(n, channels, time)`, without NaN.

        Returns:
            A finite float32 array with a row for each window.
        """
        result = None
        for rows, x in blocks(X, self.expected_channels()):
            block = self.transform_block(x)
            if result is None:
                result = np.empty((len(X), *block.shape[1:]), np.float32)
            result[rows] = narrowed(block)
        assert result is not None
        return result

    def transform_block(self, x: Floats) -> Floats:
        """Does the work of `transform` for a few windows. A subclass defines it.

        Args:
            x: Checked windows, as float64.

        Returns:
            A row for each window.
        """
        raise NotImplementedError

    def expected_channels(self) -> Sequence[Channel]:
        """Returns the channels that the windows must have, or nothing if any will do."""
        return ()

    def __sklearn_is_fitted__(self) -> bool:
        return True


class Family(WindowTransformer):
    """The same features of every channel. Columns are in order of feature, then channel."""

    def named(self, x: Floats) -> Named:
        """Computes the family's features. A subclass defines it.

        Args:
            x: Checked windows, as float64.

        Returns:
            An array `(n, channels)` for each feature, by name.
        """
        raise NotImplementedError

    def transform_block(self, x: Floats) -> Floats:
        return side_by_side(self.named(x))
