import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import harbench
from harbench import Features
from harbench.models import feature_cache
from harbench.models.features import Statistics, default
from tests.support.data import imu_description

X = np.random.default_rng(0).normal(size=(300, 6, 150)).astype(np.float32)
PLAIN = Features().transform(X)


@pytest.fixture
def computed(tmp_path, monkeypatch):
    """Turns the cache on. Gives the number of windows in each block of several that is computed."""
    monkeypatch.setenv(feature_cache.SETTING, str(tmp_path / "cache"))
    sizes, compute = [], Features.transform_block
    monkeypatch.setattr(Features, "transform_block", lambda self, x: sizes.append(len(x)) or compute(self, x))
    return sizes


def test_a_window_is_computed_once_and_keeps_its_bits(computed):
    order = np.random.default_rng(1).permutation(300)
    np.testing.assert_array_equal(Features().transform(X[:200]), PLAIN[:200])
    np.testing.assert_array_equal(Features().transform(X[order]), PLAIN[order])
    assert sum(computed) == 300 + 2  # each call also computes an example


def test_other_values_channels_or_code_get_other_features(computed, monkeypatch):
    Features().transform(X)
    task = harbench.Task((), imu_description().channels, 50, 150)

    class Doubled(Features):
        def transform_block(self, x):
            return 2 * super().transform_block(x)

    for features, windows in (
        (Features(), X + 1),
        (Features(task), X),
        (Doubled(), X),
        (Features(), X.reshape(300, 3, 300)),
    ):
        with feature_cache.switched_off():
            expected = features.transform(windows)
        np.testing.assert_array_equal(features.transform(windows), expected)
    monkeypatch.setattr(default, "SHAPE", (Statistics(),))
    assert Features().transform(X).shape[1] < PLAIN.shape[1]


@pytest.mark.parametrize("fault", ["full", "damaged", "gone"])
def test_a_fault_only_switches_it_off(computed, tmp_path, monkeypatch, fault):
    Features().transform(X[:20])
    if fault == "full":
        monkeypatch.setattr(feature_cache, "_MOST_BYTES", 0)
    elif fault == "gone":
        monkeypatch.setenv(feature_cache.SETTING, str(tmp_path / "no" / "folder"))
    else:
        next((tmp_path / "cache").iterdir()).write_bytes(b"rot" * 1000)
    np.testing.assert_array_equal(Features().transform(X), PLAIN)


def test_a_score_depends_neither_on_the_cache_nor_on_the_jobs(noise):
    class Uncached(Features):
        pass

    found = [
        harbench.evaluate(make_pipeline(features, GaussianNB()), jobs=jobs)[0]
        for features, jobs in ((Uncached(), 1), (Features(), 1), (Features(), 3))
    ]
    assert len({(record.predictions, record.calibration.sha256) for record in found}) == 1


def test_latency_is_measured_without_it(noise):
    class Notes:
        def __init__(self, task):
            self.cached = set()

        def fit(self, X, y):
            pass

        def predict(self, X):
            self.cached.add((len(X) == 1, feature_cache.SETTING in __import__("os").environ))
            return np.zeros(len(X))

        def figures(self):
            return {"alone": (True, True) in self.cached, "together": (False, True) in self.cached}

    assert harbench.evaluate(Notes, test_groups=1)[0].cost.figures == {"alone": 0, "together": 1}
