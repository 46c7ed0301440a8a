"""`rate = 30` in a model's file."""

import pickle

import numpy as np
import pytest
import torch

import harbench
from harbench.deploy.saved_model import read_saved
from harbench.evaluation.choose_models import choose_bundle
from harbench.evaluation.worker.job import Job
from harbench.evaluation.worker.loading import build_model
from harbench.models.resampled import Resampled, at_rate
from harbench.schema import ClipTask
from harbench.tasks.lazy import LazyWindows
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.models import model_file
from tests.support.neural import generated, imu_task
from tests.support.planning import InProcess, results_of
from tests.support.saved import TINY_NETWORK, save_model

AT_30_HZ = """
    rate = 30
    class Model(Centroid):
        def __init__(self, task):
            self.length = task.length
            assert (task.rate, task.length) == (30, 90)
        def fit(self, X, y, groups, unlabelled=None):
            assert type(X) is np.ndarray and X.shape[2] == 90 and len(groups) == len(X)
            assert unlabelled is None or unlabelled.shape[2] == 90
            super().fit(X, y)
        def adapt(self, X, y, task):
            assert (task.rate, task.length, X.shape[2]) == (30, 90, 90)
        def predict(self, X):
            assert X.shape[2] == 90 and X.dtype == np.float32
            return super().predict(X)
    build = Model
"""


class Echo:
    @harbench.reads_in_blocks
    def fit(self, X, y):
        return X

    def predict(self, X):
        return X


@pytest.mark.parametrize(
    "protocol", ["self", "few-label", "personal", "robust", "stream", "cross", "transfer"]
)
def test_the_model_gets_its_rate_and_is_scored_on_the_same_windows(easy, noise, tmp_path, protocol):
    def records(body, name):
        sources = [easy] * (protocol in ("cross", "transfer"))
        done = results_of(model_file(tmp_path, body, name), protocol, [noise], sources)
        assert done.records and not done.failures
        return done.records

    plain = records("Centroid.adapt = lambda *_: None\nmodel = Centroid()", "plain")
    for own, other in zip(records(AT_30_HZ, "own"), plain, strict=True):
        assert (own.question, own.test_task, own.n_test) == (other.question, other.test_task, other.n_test)
        assert (own.declared.rate, other.declared.rate) == (30, None)
        assert own.unranked_because == other.unranked_because and not own.transductive


@pytest.mark.parametrize("rate", [20, 30, 33.3, 100])
def test_slow_motion_is_kept_in_place_and_fast_motion_does_not_alias(rate):
    def signal(t):
        return 9.8 + np.sin(2 * np.pi * 2 * t)

    t, task = np.arange(250) / 50, imu_task(length=250)
    X = np.tile(signal(t) + (rate < 50) * np.sin(2 * np.pi * 22 * t), (3, 6, 1)).astype(np.float32)
    model = pickle.loads(pickle.dumps(Resampled(Echo(), task, rate)))
    given, length = model.predict(X), at_rate(task, rate).length
    assert given.shape == (3, 6, length) and length == round(5 * rate)
    errors = np.abs(given[0, 0] - signal(np.arange(length) / rate))
    assert errors[length // 8 : -length // 8].max() < 0.02
    lazy = model.fit(LazyWindows.of(X), None)
    assert isinstance(lazy, LazyWindows) and lazy.shape == given.shape
    assert (lazy.take(np.array([2]))[0] == given[2]).all() and (model.predict(X[:1]) == given[:1]).all()


def test_a_networks_gradient_and_module_are_for_the_tasks_windows(tmp_path):
    task = imu_task(length=50)
    bundle = choose_bundle(model_file(tmp_path, f"rate = 20\n{TINY_NETWORK}"))
    model, _ = InProcess().run(Job(bundle, lambda bundle, room: build_model(bundle, room, task))).result
    X, y, _ = generated(task)
    model.fit(X, y)
    inputs = torch.tensor(X, requires_grad=True)
    logits = model.network(inputs)
    np.testing.assert_allclose(logits.softmax(dim=1).detach(), model.predict_proba(X), atol=1e-5)
    torch.nn.functional.cross_entropy(logits, torch.tensor(y)).backward()
    assert np.corrcoef(inputs.grad.ravel(), model.input_gradient(X, y).ravel())[0, 1] > 0.999


def test_a_saved_model_takes_the_tasks_windows(easy, tmp_path):
    saved = read_saved(save_model(model_file(tmp_path, AT_30_HZ), tmp_path, "-d", "easy"))
    assert (saved.input.rate, saved.input.length) == (50, 150)  # it was restored and asked, or saving fails


@pytest.mark.parametrize(
    ("rate", "cause"),
    [("0.001", "rename it"), ("'30'", "not '30'"), ("float('nan')", "not nan"), ("9000", "into 27,000")],
)
def test_a_rate_that_cannot_be_meant_is_refused(easy, tmp_path, rate, cause):
    done = results_of(model_file(tmp_path, f"rate, model = {rate}, Centroid()"), "self", [easy])
    assert cause in done.failures[0].cause


def test_a_stretched_clip_has_no_rate_to_change(tmp_path):
    clips = put_in_store(imu_description(tasks=(ClipTask(length=20),)), imu_recordings(2))
    done = results_of(model_file(tmp_path, "rate, model = 30, Centroid()"), "self", [clips])
    assert "are not samples" in done.failures[0].cause
