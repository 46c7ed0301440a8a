"""A signal is planted in one span of one channel of generated noise, and every method must find it."""

import json

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from harbench.errors import HarbenchError, NotApplicable
from harbench.evaluation.worker.answers import probabilities
from harbench.explain.attribution import attribute
from harbench.explain.explaining import METHODS, explain
from harbench.explain.occlusion import Question, occlusion
from harbench.models.neural.trainer import Recipe, Trainer
from harbench.reports.explanation import MOST_ROWS, draw
from harbench.schema import SECOND, G, Label, Recording, Signal, SlidingTask, triaxial
from tests.support.data import imu_description, put_in_store
from tests.support.models import model_file
from tests.support.neural import imu_task
from tests.support.saved import command

CHANNEL, SPAN, LENGTH = 4, 6, 50
CAPTUM = [method for method in METHODS if method != "occlusion"]
TASK = imu_task(("down", "up"), length=LENGTH)
NEAREST_MEAN = """
class NearestMean:
    def fit(self, X, y, groups):
        assert set(groups) == {"1", "3"}
        self.means = np.array([X[y == label].mean(axis=0) for label in (0, 1)])

    def predict(self, X):
        return ((X[:, None] - self.means) ** 2).sum(axis=(2, 3)).argmin(axis=1)

model = NearestMean()
"""


def planted(count, seed, channels=6):
    X, y = np.random.default_rng(seed).normal(0, 0.2, (count, channels, LENGTH)), np.arange(count) % 2
    X[:, CHANNEL, 5 * SPAN : 5 * SPAN + 5] += 2 * y[:, None] - 1
    X[:, 0] += G
    return X.astype(np.float32), y


def question(X):
    return Question(
        X, X.mean(axis=(0, 2))[:, None], np.arange(0, LENGTH + 1, 5), [[0, 1, 2], [3, 4, 5]], [0, 1]
    )


def store_planted(channels=6):
    def recording(subject):
        X, y = planted(20, subject, channels)
        labels = [Label(k * SECOND, (k + 1) * SECOND, TASK.classes[label]) for k, label in enumerate(y)]
        signals = {"imu": Signal.regular(np.hstack(X).T, LENGTH)}
        return Recording(
            name=f"s{subject}", group=str(subject), source="generated", signals=signals, labels=labels
        )

    sensors = [triaxial("imu", f"s{k}", "acceleration", LENGTH, None) for k in range(channels // 3)]
    task = SlidingTask(classes=TASK.classes, seconds=1, hop=1)
    description = imu_description("planted", channels=sum(sensors, ()), tasks=(task,), cross=None)
    put_in_store(description, map(recording, (1, 2, 3)))


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    layers = nn.Sequential(
        nn.Conv1d(6, 8, 3, padding=1), nn.ReLU(), nn.AdaptiveMaxPool1d(1), nn.Flatten(), nn.Linear(8, 2)
    )
    recipe = Recipe(epochs=60, max_steps=150, learning_rate=0.02)
    model = Trainer(layers, TASK, recipe).fit(*planted(128, 0))
    X, y = planted(32, 1)
    assert (model.predict(X) == y).all()
    return model


@pytest.mark.parametrize("method", METHODS)
def test_each_method_finds_the_planted_signal(network, method):
    asked = question(planted(6, 2)[0])
    torch.manual_seed(0)
    found = (
        occlusion(asked, network, TASK) if method == "occlusion" else attribute(method, asked, network, TASK)
    )
    cells = found.cells.mean(axis=0)
    assert cells[CHANNEL, SPAN] > 2 * np.sort(cells, axis=None)[-2]
    best = [part.mean(axis=0).argmax() for part in (found.channels, found.spans, found.sensors)]
    assert best == [CHANNEL, SPAN, 1]


def test_the_command_explains_held_out_windows_of_a_model_without_probabilities(tmp_path, monkeypatch):
    store_planted()
    monkeypatch.chdir(tmp_path)
    arguments = ("explain", model_file(tmp_path, NEAREST_MEAN), "-d", "planted", "--fold", 1)
    found = json.loads(command(*arguments, "--json").stdout)
    assert (found["held_out"], found["windows"], found["accuracy"]) == (["2"], 20, 1)
    assert [next(iter(found[part])) for part in ("sensors", "channels", "moments")] == [
        "s1",
        "s1_y",
        "0.6 to 0.7 s",
    ]
    assert list(found["channels"].values())[1:] == [0] * 5
    assert "s1_y" in command(*arguments).stdout
    pictures = list(tmp_path.glob("mine.planted.activity.occlusion*.png"))
    assert [Image.open(path).format for path in pictures] == ["PNG"] * 2


@pytest.mark.parametrize("channels", [45, 60])
def test_many_channels_keep_their_names_apart(tmp_path, channels):
    store_planted(channels)
    found = explain(model_file(tmp_path, NEAREST_MEAN), "planted", fold=1, windows=8)
    figure = draw(found)
    figure.draw_without_rendering()
    names = figure.axes[0].get_yticklabels()
    assert len(names) == min(channels, MOST_ROWS) and "s1_y" in [name.get_text() for name in names]
    boxes = [name.get_window_extent() for name in names]
    assert not any(map(lambda one, other: one.overlaps(other), boxes, boxes[1:]))


@pytest.mark.parametrize("method", CAPTUM)
def test_captum_refuses_other_models(method):
    with pytest.raises(NotApplicable, match=r"needs a torch model.*occlusion"):
        attribute(method, question(planted(2, 0)[0]), object(), TASK)


def test_grad_cam_needs_a_convolution():
    X, y = planted(8, 0)
    model = Trainer(nn.Sequential(nn.Flatten(), nn.Linear(6 * LENGTH, 2)), TASK, Recipe(max_steps=1)).fit(
        X, y
    )
    with pytest.raises(NotApplicable, match="Conv1d"):
        attribute("grad-cam", question(X), model, TASK)


def test_bad_options_are_refused_before_the_fit(tmp_path):
    store_planted()
    for options, message in (
        (("--method", "shapp"), "shap"),
        (("--fold", 3), "folds 0 to 2"),
        (("--windows", 0), "between 1 and"),
        (("-o", tmp_path / "picture.txt"), r"\.png"),
    ):
        with pytest.raises(HarbenchError, match=message):
            command("explain", model_file(tmp_path, "raise SystemExit"), "-d", "planted", *options)


def test_probabilities_follow_the_classes_that_were_trained():
    class TwoOfThree:
        def predict_proba(self, X):
            return np.tile([0.25, 0.75], (len(X), 1))

    assert probabilities(TwoOfThree(), np.zeros((1, 1, 1)), 3, [0, 2]).tolist() == [[0.25, 0, 0.75]]
