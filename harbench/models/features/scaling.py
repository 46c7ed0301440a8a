"""Puts channels of different units on one scale."""

from typing import Any, Self

import numpy as np

from harbench.models.features.base import WindowTransformer, blocks
from harbench.schema.arrays import Floats


class ChannelScaler(WindowTransformer):
    """Windows to windows, with each channel's training mean at 0 and its standard deviation at 1.

    Attributes:
        mean_: After `fit`, each channel's mean.
        scale_: After `fit`, each channel's standard deviation, or 1 if the channel is constant.
    """

    def fit(self, X: Floats, y: Any = None) -> Self:
        """Measures each channel's mean and standard deviation.

        Args:
            X: The training windows.
            y: Ignored.

        Returns:
            Itself.
        """
        self.mean_ = np.concatenate([x.mean(-1) for _, x in blocks(X)]).mean(0)[:, None]
        squares = np.concatenate([((x - self.mean_) ** 2).mean(-1) for _, x in blocks(X)])
        deviation = np.sqrt(squares.mean(0))[:, None]
        self.scale_ = np.where(deviation > 0, deviation, 1)
        return self

    def transform_block(self, x: Floats) -> Floats:
        result: Floats = (x - self.mean_) / self.scale_
        return result

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "scale_")
