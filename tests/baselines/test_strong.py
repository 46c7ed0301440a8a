import pickle

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.spatial.transform import Rotation
from sklearn.kernel_ridge import KernelRidge as ReferenceRidge

from harbench.baselines.strong import build
from harbench.errors import ModelError
from harbench.models.contract import Task
from harbench.models.strong import kernel_ridge, training
from harbench.models.strong.body_frame import Device, body_motion, devices, stacked
from harbench.models.strong.convnet import ConvNet
from harbench.models.strong.familiarity import Familiarity
from harbench.schema import Channel, G, triaxial
from tests.support import data

IMU = data.imu_description(rate=20).channels
TIME = np.arange(60) / 20
QUARTER_TURN = Rotation.from_euler("z", 90, degrees=True).as_matrix()


def turned(X, matrix):
    return np.concatenate([matrix @ X[:, :3], matrix @ X[:, 3:]], axis=1).astype(np.float32)


def movements(seed, each=16):
    """Generated, with x up: upright, face up, and two gaits that are each other's reverse in time."""
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(4), each)
    X = rng.normal(0, 0.02, (len(y), 6, 60))
    X[y != 1, 0] += G
    X[y == 1, 2] += G
    phase = 2 * np.pi * (1.8 * TIME + rng.random((len(y), 1))) * np.where(y == 2, 1, -1)[:, None]
    X[y > 1, 0] += (2 * np.sin(phase) + np.sin(2 * phase))[y > 1]
    X[y > 1, 1] += np.cos(phase)[y > 1]
    return X.astype(np.float32), y


def test_learns_real_exercises_of_unseen_people(exercises):
    windows = exercises.take(np.arange(0, len(exercises), 15))
    unseen = np.isin(windows.groups, ["1", "5", "9"])
    train, test = windows.take(~unseen), windows.take(unseen)
    model = build(Task(windows.classes, windows.channels, windows.rate, 150))
    model = pickle.loads(pickle.dumps(model.fit(train.X, train.y, groups=train.groups)))
    chances = model.predict_proba(test.X)
    assert (model.predict(test.X) == test.y).mean() > 0.75
    np.testing.assert_allclose(chances.sum(1), 1)
    np.testing.assert_allclose(model.predict_proba(test.X[::-9]), chances[::-9], atol=1e-4)


@pytest.mark.parametrize("groups", [("1", "2"), ("one/1", "two/1")], ids=["one source", "two sources"])
def test_carries_to_a_device_worn_with_another_edge_up(groups):
    X, y = movements(0)
    model = build(Task(tuple("abcd"), IMU, 20, 60)).fit(X, y, groups=np.resize(groups, len(y)))
    X, y = movements(1)
    assert (model.predict(turned(X, QUARTER_TURN)) == y).mean() > 0.95


@pytest.mark.parametrize(
    ("channels", "length"),
    [
        *(
            (tuple(Channel(stream="s", name=name, quantity=quantity, unit="1") for name in "abc"), length)
            for quantity, length in (("on_share", 30), ("csi", 1), ("csi", 200))
        ),
        (IMU[:3], 8),
    ],
    ids=["home", "one step", "long", "accelerometer"],
)
def test_copes_with_absent_and_lone_classes_and_constant_channels(channels, length):
    y = np.repeat([1, 3, 4], [20, 20, 1])
    X = np.zeros((len(y), 3, length), np.float32)
    X[:, 0], X[:, 1] = y[:, None] + np.random.default_rng(0).normal(0, 0.05, (len(y), length)), 7
    X.flags.writeable = False
    model = build(Task(tuple("abcdef"), channels, 4, length)).fit(X, y)
    assert model.classes_.tolist() == [1, 3, 4]
    assert (model.predict(X) == y).mean() > 0.9
    assert np.isfinite(model.predict_proba(0 * X)).all()
    assert model.predict(X[:0]).shape == (0,)


def test_the_seed_decides_the_model(monkeypatch):
    monkeypatch.setattr(training, "FEWEST_STEPS", 5)
    X, y = movements(0, each=3)
    first, again, other = (
        build(Task(tuple("abcd"), IMU, 20, 60, seed)).fit(X, y).predict_proba(X) for seed in (0, 0, 1)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_one_class_and_windows_of_another_shape():
    X, _ = movements(0, each=1)
    model = build(Task(tuple("abcd"), IMU, 20, 60)).fit(X, np.full(4, 2))
    assert model.predict(X).tolist() == [2] * 4
    with pytest.raises(ModelError, match="6 channels by 60 steps"):
        model.predict(X[..., :30])


def test_devices_pair_sensors_by_placement_and_need_gravity_and_units():
    wrist = triaxial("imu", "wrist", "acceleration", 20, "wrist")
    assert devices(wrist + IMU) == [Device(0, None), Device(3, 6)]
    assert devices([replace(channel, gravity=False) for channel in wrist]) == []
    assert devices([replace(channel, unit="unknown") for channel in wrist]) == []


def test_the_body_frame_undoes_a_swing_however_the_device_is_turned():
    phase = 2 * np.pi * TIME
    vertical, forward = 2 * np.sin(2 * phase), np.cos(2 * phase)
    swing = Rotation.from_rotvec(np.outer(0.5 * np.sin(phase), [0, 1, 0]))
    acc = swing.inv().apply(np.column_stack([forward, 0 * TIME, G + vertical])).T
    gyro = np.outer([0, 1, 0], np.pi * np.cos(phase))
    motion = body_motion(acc[None], gyro[None], 20)
    np.testing.assert_allclose(motion.vertical[0], vertical, atol=0.02)
    np.testing.assert_allclose(motion.horizontal[0], forward, atol=0.1)
    askew = Rotation.from_rotvec([1, 2, -0.5]).as_matrix()
    again = body_motion((askew @ acc)[None], (askew @ gyro)[None], 20)
    np.testing.assert_allclose(stacked(again), stacked(motion), atol=1e-9)


def test_only_the_training_mounting_is_familiar():
    (X, y), (new, _) = movements(0), movements(1)
    familiarity = Familiarity(Device(0, 3)).fit(X, y, np.arange(len(y)) % 4)
    assert familiarity(new).min() > 0.9
    assert familiarity(turned(new[y != 1], QUARTER_TURN)).max() == 0


def test_the_networks_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    net, x, y = ConvNet(2, 3, rng), rng.normal(size=(6, 21, 2)), np.arange(6) % 3
    for layer in net.layers:
        layer.kernel, layer.gain, layer.shift = (
            array.astype(float) for array in (layer.kernel, layer.gain, layer.shift)
        )
    net.head, net.bias = rng.normal(size=net.head.shape), np.zeros(3)
    loss, slopes = net.gradients(x, y)
    for array, slope in zip(net.weights(), slopes, strict=True):
        nudge = 1e-8 * rng.normal(size=array.shape)
        array += nudge
        assert net.gradients(x, y)[0] - loss == pytest.approx((slope * nudge).sum(), rel=1e-3)
        array -= nudge


def test_kernel_ridge_matches_scikit_learn():
    rng = np.random.default_rng(0)
    features, y = rng.normal(0, 0.5, (50, 4)).astype(np.float32), rng.integers(3, size=50)
    weights = training.balanced(y)
    ours = kernel_ridge.KernelRidge().fit(features, y, weights).predict_proba(features / 2)
    reference = ReferenceRidge(alpha=kernel_ridge.PENALTY, kernel="rbf", gamma=kernel_ridge.WIDTH)
    scores = reference.fit(features, np.eye(3)[y], weights).predict(features / 2)
    odds = np.exp(kernel_ridge.SHARPNESS * scores)
    np.testing.assert_allclose(ours, odds / odds.sum(1, keepdims=True), atol=1e-3)
