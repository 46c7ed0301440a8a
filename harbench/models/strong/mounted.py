"""The view that trusts the channels as they are: for new people wearing the devices in the same way."""

from typing import Self

import numpy as np
from scipy.spatial.transform import Rotation
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler

from harbench.models.classical.minirocket import MiniRocket
from harbench.models.classical.thinning import thinned_rows
from harbench.models.contract import Task
from harbench.models.features import ChannelScaler, Features
from harbench.models.features.base import blocks, narrowed
from harbench.models.strong.body_frame import Device, body_motion, readings, stacked
from harbench.models.strong.kernel_ridge import KernelRidge
from harbench.models.strong.training import (
    SHORTEST,
    balanced,
    consensus,
    gains,
    predicted,
    replayed,
    shortened,
    trained,
)
from harbench.schema.arrays import Floats, Ints
from harbench.schema.sensors import vector_sensors

MOST_WINDOWS = 20_000
MOST_IN_KERNEL = 8_000
MOST_BODY_FRAMES = 2
ROCKET_FEATURES = 2_520
ROCKET_LENGTH = 150
NETWORK_LENGTH = 60
NETWORK_STEPS = 900
TURNING = ("acceleration", "gravity", "angular_velocity", "magnetic_field")


class RawNetwork:
    """A `ConvNet` on each channel's mean and its swing about that mean."""

    def __init__(self, task: Task) -> None:
        self.sensors = [sensor.first for sensor in vector_sensors(task.channels, TURNING)]
        self.seed = task.seed

    def fit(self, X: Floats, y: Ints) -> Self:
        X = shortened(X, NETWORK_LENGTH)
        swing, spread = X.std(2, dtype=float).mean(0), X.std((0, 2), dtype=float)
        for first in self.sensors:
            for scale in (swing, spread):
                scale[first : first + 3] = scale[first : first + 3].mean()
        self.centre_ = narrowed(X.mean((0, 2), dtype=float))
        self.spread_ = narrowed(np.where(spread > 0, spread, 1))
        self.swing_ = narrowed(np.maximum(swing, self.spread_ / 1000))
        rng = np.random.default_rng(self.seed)
        self.net_ = trained(X.transpose(0, 2, 1).copy(), y, balanced(y), self.varied, NETWORK_STEPS, rng)
        return self

    def inputs(self, x: Floats, gain: Floats | float = 1) -> Floats:
        mean = x.mean(1, keepdims=True)
        level = np.broadcast_to(np.arcsinh((mean - self.centre_) / self.spread_), x.shape)
        return np.concatenate([np.arcsinh((x - mean) * (gain / self.swing_)), level], axis=2)

    def varied(self, x: Floats, rng: np.random.Generator) -> Floats:
        x = replayed(x, 0.15, rng)
        askew = Rotation.from_rotvec(rng.normal(0, 0.2, (len(x), 3))).as_matrix().astype(np.float32)
        for first in self.sensors:
            x[..., first : first + 3] = x[..., first : first + 3] @ askew
        return self.inputs(x, gains(len(x), 0.15, rng))

    def predict_proba(self, X: Floats) -> Floats:
        return predicted(self.net_, self.inputs(shortened(X, NETWORK_LENGTH).transpose(0, 2, 1)))


class Mounted:
    """Extra trees on features, kernel ridge on those and MiniRocket's, and a network on the signals."""

    def __init__(self, task: Task, devices: list[Device]) -> None:
        self.task = task
        self.devices = devices if len(devices) <= MOST_BODY_FRAMES else []

    def described(self, X: Floats) -> tuple[Floats, Floats]:
        """The features, and the signals for MiniRocket. Both cover the body frames too."""
        features, signals = Features(self.task).transform(X), shortened(X, ROCKET_LENGTH)
        rate = self.task.rate * signals.shape[2] / X.shape[2]
        for device in self.devices:
            parts = [narrowed(stacked(body_motion(*readings(x, device), rate))) for _, x in blocks(signals)]
            body = np.concatenate(parts)
            features, signals = np.hstack([features, Features().transform(body)]), np.hstack([signals, body])
        return features, signals

    def embedded(self, features: Floats, shares: Floats) -> Floats:
        """Both kinds side by side, with variances that add up to 2/3 and 1/3 however many there are."""
        ranks = (self.ranks_.transform(features) - 0.5) * (12 * 2 / 3 / features.shape[1]) ** 0.5
        shares = self.shares_.transform(shares) * (1 / 3 / shares.shape[1]) ** 0.5
        return np.hstack([ranks, shares], dtype=np.float32)

    def fit(self, X: Floats, y: Ints) -> Self:
        seed = self.task.seed
        if len(X) > MOST_WINDOWS:
            rows = thinned_rows(y, MOST_WINDOWS, seed)
            X, y = X[rows], y[rows]
        self.network_ = RawNetwork(self.task).fit(X, y) if X.shape[2] >= SHORTEST else None
        features, signals = self.described(X)
        self.trees_ = ExtraTreesClassifier(class_weight="balanced", random_state=seed).fit(features, y)

        rows = thinned_rows(y, MOST_IN_KERNEL, seed)
        features, signals, y = features[rows], signals[rows], y[rows]
        self.rocket_ = make_pipeline(ChannelScaler(), MiniRocket(ROCKET_FEATURES, seed))
        shares = self.rocket_.fit_transform(signals)
        self.ranks_ = QuantileTransformer(n_quantiles=min(40, len(y)), subsample=None).fit(features)
        self.shares_ = StandardScaler().fit(shares)
        self.kernel_ = KernelRidge().fit(self.embedded(features, shares), y, balanced(y))
        return self

    def predict_proba(self, X: Floats) -> Floats:
        features, signals = self.described(X)
        trees = self.trees_.predict_proba(features)
        kernel = self.kernel_.predict_proba(self.embedded(features, self.rocket_.transform(signals)))
        if self.network_ is None:
            return consensus((0.5, trees), (0.5, kernel))
        return consensus((0.35, trees), (0.4, kernel), (0.25, self.network_.predict_proba(X)))
