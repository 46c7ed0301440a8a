import pickle
from dataclasses import replace
from importlib import import_module

import numpy as np
import onnx
import pytest
import torch

from harbench.baselines import dann
from harbench.baselines.dbn import RBM
from harbench.baselines.triplet import MARGIN, triplet_loss
from harbench.deploy.onnx_export import export
from harbench.errors import ModelError
from harbench.models.contract import Task
from harbench.models.neural.paper_deepconvlstm import PeepholeLSTM
from harbench.models.neural.trainer import Trainer
from harbench.schema import Channel
from tests.support.neural import generated, imu_task, weights

NAMES = (
    "mlp", "cnn", "rnn", "resnet", "tcn", "lstm", "bilstm", "gru", "deepconvlstm", "transformer", "tinyhar",
    "dbn", "triplet", "self_supervised", "fedavg", "fedprox", "scaffold", "fedper", "home_gru",
)  # fmt: skip


def built(name, task, size=None, **recipe):
    model = import_module(f"harbench.baselines.{name}").build(task, *([] if size is None else [size]))
    model = model if isinstance(model, Trainer) else Trainer(model, task)
    model.recipe, model.device = replace(model.recipe, **recipe), "cpu"
    return model


def plain_task(channels, length, classes=3):
    signals = [Channel(stream="s", name=str(row), quantity="other", unit="1") for row in range(channels)]
    return imu_task(map(str, range(classes)), signals, length)


@pytest.fixture(scope="module")
def watch(exercises):
    w = exercises
    unseen = np.isin(w.groups, ["1", "6"])
    train, test = w.take(np.flatnonzero(~unseen)[::20]), w.take(np.flatnonzero(unseen)[::3])
    return Task(w.classes, w.channels, w.rate, w.X.shape[2]), train, test


@pytest.mark.parametrize("name", NAMES)
def test_learns_real_exercises_on_unseen_people_then_adapts(name, watch):
    task, train, test = watch
    model = built(name, task, batch_size=16).fit(train.X, train.y, train.groups)
    assert (model.predict(test.X) == test.y).mean() > 0.5  # chance is 1 in 7

    model = pickle.loads(pickle.dumps(model))
    few, rest = (part.with_classes(("ROW", "PEN", "ER")) for part in (train, test))
    model.adapt(few.X[::3], few.y[::3], replace(task, classes=("a", "b", "c")))
    assert (model.predict(rest.X) == rest.y).mean() > 0.6


@pytest.mark.parametrize(("channels", "length"), [(1, 1), (2, 5), (113, 600)])
@pytest.mark.parametrize("name", NAMES[:-3])
def test_any_shape_gives_the_same_fit_twice(name, channels, length):
    task = plain_task(channels, length)
    X, y, groups = generated(task, 6)
    one, other = (built(name, task, max_steps=2).fit(X, y, groups) for _ in range(2))
    assert torch.equal(weights(one), weights(other))
    np.testing.assert_allclose(one.predict_proba(X[:1]), other.predict_proba(X)[:1], atol=1e-4)
    assert one.input_gradient(X, y).shape == X.shape
    assert one.figures()["multiply_adds"] > 0


@pytest.mark.parametrize(
    ("name", "channels", "length", "classes", "parameters"),
    [
        # Lasagne's count of the trainable weights of STRCWearlab/DeepConvLSTM, DeepConvLSTM.ipynb at ea25e34.
        ("deepconvlstm", 113, 24, 18, 3_965_522),
        ("deepconvlstm", 6, 128, 12, 458_572),
        # Printed for PAMAP2 in teco-kit/ISWC22-HAR, "notebooks/model/Train model.ipynb" at b84b89d.
        ("tinyhar", 18, 168, 12, 37_274),
        # That repository's TinyHAR_Model with the notebook's settings.
        ("tinyhar", 6, 128, 12, 27_674),
    ],
)
def test_paper_size_has_its_authors_parameter_count(name, channels, length, classes, parameters):
    task = plain_task(channels, length, classes)
    X, y, _ = generated(task, 2)
    assert built(name, task, "paper", max_steps=1).fit(X, y).figures()["parameters"] == parameters


@pytest.mark.parametrize(("name", "shortest"), [("deepconvlstm", 17), ("tinyhar", 25)])
def test_paper_size_learns_from_its_shortest_window_and_refuses_less(name, shortest):
    task = plain_task(2, shortest)
    X, y, _ = generated(task, 30)
    model = pickle.loads(pickle.dumps(built(name, task, "paper", max_steps=80).fit(X, y)))
    assert (model.predict(X) == y).mean() > 0.9
    with pytest.raises(ModelError, match=f"at least {shortest} samples, and these have {shortest - 1}"):
        built(name, replace(task, length=shortest - 1), "paper")


@pytest.mark.parametrize("size", ["large", "Paper", 2, ["paper"]])
@pytest.mark.parametrize("name", ["deepconvlstm", "tinyhar"])
def test_an_unknown_size_is_refused(name, size):
    with pytest.raises(ModelError, match="Choose small or paper"):
        built(name, imu_task(length=32), size)


def test_peephole_layers_export_as_the_lstm_operator_of_onnx():
    task = plain_task(2, 24)
    X, y, _ = generated(task, 6)
    model = built("deepconvlstm", task, "paper", max_steps=1).fit(X, y)
    for layer in model.network.modules():
        if isinstance(layer, PeepholeLSTM):
            torch.nn.init.normal_(layer.peepholes)
    exported = export(X, {}, model, task)
    assert exported.failure is None
    assert exported.check.largest_logit_difference < 1e-5
    assert [node.op_type for node in onnx.load_from_string(exported.content).graph.node].count("LSTM") == 2


def test_an_rbm_learns_to_reconstruct_its_patterns():
    torch.manual_seed(0)
    patterns, rbm = torch.eye(4).repeat_interleave(5, dim=1), RBM(20, 8, gaussian=False)
    assert (rbm.reconstruct(rbm(patterns)) - patterns).abs().mean() > 0.4
    rbm.pretrain(iter([patterns] * 1000))
    assert (rbm.reconstruct(rbm(patterns)) - patterns).abs().mean() < 0.1


def test_triplet_loss():
    y = torch.tensor([0, 0, 1])
    assert triplet_loss(torch.eye(2)[y], y) == 0
    assert triplet_loss(torch.ones(3, 2), y) == pytest.approx(MARGIN)


def test_triplet_adapts_on_many_windows_and_on_some_classes():
    task = imu_task()
    X, y, groups = generated(task, 300, groups=6)
    model = built("triplet", task, max_steps=12).fit(X, y, groups)
    assert model.validation_groups
    model.adapt(X, 2 - y, imu_task("abc"))
    assert (model.predict(X) == 2 - y).mean() > 0.9
    model.adapt(X[y == 0], y[y == 0], imu_task("cba"))
    assert (model.predict(X) == y).mean() > 0.9


def test_unlabelled_windows_shape_the_self_supervised_network():
    task = imu_task()
    X, y, _ = generated(task, 12)
    one, other = (
        built("self_supervised", task, max_steps=2).fit(X, y, unlabelled=U) for U in (X[:4], -X[:4])
    )
    assert not torch.equal(weights(one), weights(other))


def test_the_plain_rnn_follows_elmans_equation():
    layer = import_module("harbench.baselines.rnn").build(imu_task())[1]
    X, state, rnn = torch.randn(1, 48, 3), torch.zeros(64), layer.layer
    for step in X[0].T:
        state = torch.tanh(
            rnn.weight_ih_l0 @ step + rnn.bias_ih_l0 + rnn.weight_hh_l0 @ state + rnn.bias_hh_l0
        )
    torch.testing.assert_close(layer(X)[0, :, -1], state)


def test_dann_reverses_the_gradient_and_keeps_the_values():
    features = torch.tensor([1.0, -2.0], requires_grad=True)
    passed = dann.reversed_gradient(features, 0.25)
    passed.sum().backward()
    assert (passed.tolist(), features.grad.tolist()) == ([1, -2], [-0.25, -0.25])


def test_dann_learns_to_ignore_the_channel_in_which_the_target_differs():
    task = plain_task(2, 8, classes=2)
    X, y, _ = generated(task, 64)
    target = generated(task, 64, seed=1)[0] + np.float32([[0], [1]])

    def accuracy(weight):
        model = built("dann", task, weight, epochs=50).fit(X, y, unlabelled=target)
        return (model.predict(target) == y).mean()

    assert accuracy(0) < 0.7 and accuracy(0.1) > 0.9
