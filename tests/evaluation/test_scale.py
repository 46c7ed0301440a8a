"""Windows reach a model in blocks where it can take them, and as one array where it cannot."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import harbench
from harbench import Features
from harbench.evaluation.backends import local
from harbench.evaluation.worker import room
from harbench.hub import store, temporary
from harbench.hub.shared_arrays import SharedArray
from harbench.models.block_reading import takes_blocks
from harbench.protocols import corruptions
from harbench.schema import blocks
from tests.support.models import model_file
from tests.support.planning import Spread, records

IN_BLOCKS = """
    import harbench

    class Model(Centroid):
        @harbench.reads_in_blocks
        def fit(self, X, y):
            assert not isinstance(X, np.ndarray) and X.shape == (len(y), 6, 150)
            super().fit(X, y)

    model = Model()
"""


def test_a_model_that_wants_one_array_may_write_to_it(easy):
    class Scribbler(Spread):
        def fit(self, X, y):
            assert type(X) is np.ndarray and X.flags.c_contiguous
            super().fit(X, y)
            X[:] = 0

        def predict(self, X):
            assert type(X) is np.ndarray
            answers, X[:] = super().predict(X), 0
            return answers

    assert records(Scribbler, "self", easy)[""].metrics["accuracy"] == 1


def test_an_array_that_cannot_fit_is_refused_before_any_fit(easy, tmp_path, monkeypatch):
    monkeypatch.setenv("HARBENCH_MEMORY_GB", "0.0002")  # for the 10% of few-label, and not the 100%
    body = f"""
        class Model(Centroid):
            def fit(self, X, y):
                open({str(tmp_path / "fitted")!r}, "w").close()
        model = Model()
    """
    message = (
        r"42 windows of 6 x 150 takes 151.2 kB, and there is memory for 100.0 kB.*reads_in_blocks.*--jobs"
    )
    with pytest.raises(harbench.EvaluationFailed, match=message):
        harbench.evaluate(model_file(tmp_path, body), protocol="few-label", jobs=2)
    assert not (tmp_path / "fitted").exists()
    (record,) = harbench.evaluate(model_file(tmp_path, IN_BLOCKS), jobs=2)
    assert record.metrics["accuracy"] == 1


def test_a_limit_that_is_no_number_is_refused(easy, monkeypatch):
    monkeypatch.setenv("HARBENCH_MEMORY_GB", "8GB")
    with pytest.raises(harbench.HarbenchError, match="positive number of gigabytes"):
        harbench.evaluate("majority")


def test_only_code_that_is_known_to_read_in_blocks_gets_them():
    class OwnTransform(Features):
        def transform(self, X):
            return X.mean(axis=2)

    assert takes_blocks(make_pipeline(Features(), GaussianNB()))
    assert takes_blocks(make_pipeline(make_pipeline(Features()), GaussianNB()))
    for first in (OwnTransform(), FunctionTransformer(), "passthrough"):
        assert not takes_blocks(make_pipeline(first, Features(), GaussianNB()))


def test_small_blocks_change_no_prediction_and_no_corruption(noise, monkeypatch):
    sizes = []

    def predictions():
        found = records(Spread, "robust", noise, test_groups=["1"])
        return {variant: (record.predictions, record.transductive) for variant, record in found.items()}

    whole, predict = predictions(), Spread.predict
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 4 * 3600)
    monkeypatch.setattr(corruptions, "CACHE_BYTES", 2 * 3600)
    monkeypatch.setattr(Spread, "predict", lambda self, X: sizes.append(len(X)) or predict(self, X))
    assert predictions() == whole
    assert max(sizes) == 4


def test_a_model_that_uses_its_block_is_transductive(easy, monkeypatch):
    class Centring(Spread):
        def feature(self, X):
            return super().feature(X) - super().feature(X).mean()

        def fit(self, X, y):
            self.labels, self.centres = [0, 1, 2], [self.feature(X)[y == label].mean() for label in range(3)]

    monkeypatch.setattr(blocks, "BLOCK_BYTES", 8 * 3600)
    assert records(Centring, "self", easy)[""].transductive


@pytest.mark.parametrize("rate", [None, 20])
def test_a_worker_reads_the_store_or_a_temporary_file(easy, tmp_path, monkeypatch, home, rate):
    monkeypatch.setattr(temporary, "MOST_IN_MEMORY", 0)
    if local.FORKS:
        monkeypatch.setattr(SharedArray, "__reduce__", lambda _: pytest.fail("samples were sent"))
    files = set(home.rglob("*"))
    (record,) = harbench.evaluate(model_file(tmp_path), rate=rate, test_groups=1)
    assert record.metrics["accuracy"] == 1 and record.code.files == {}
    assert set(home.rglob("*")) == files


def test_a_dataset_that_is_removed_meanwhile_is_still_read(easy, tmp_path):
    store.delete(easy.id)
    (record,) = harbench.evaluate(model_file(tmp_path), easy, test_groups=1)
    assert record.metrics["accuracy"] == 1


@pytest.mark.parametrize(("visible", "chosen"), [(None, ["0", "1", "0"]), ("5,7", ["5", "7", "5"])])
def test_trials_take_turns_at_the_gpus(visible, chosen, monkeypatch):
    cuda = type("Cuda", (), {"device_count": staticmethod(lambda: 2)})
    monkeypatch.setitem(room.sys.modules, "torch", type("Torch", (), {"cuda": cuda}))
    for turn, expected in enumerate(chosen):
        monkeypatch.setattr(room.os, "environ", {"CUDA_VISIBLE_DEVICES": visible} if visible else {})
        room.claim_device(None, turn)
        assert room.os.environ["CUDA_VISIBLE_DEVICES"] == expected


def test_a_device_is_used_or_refused(easy, tmp_path):
    body = """
        import os
        def build(task):
            assert (task.device, os.environ["CUDA_VISIBLE_DEVICES"]) == ("cpu", "")
            return Centroid()
    """
    assert harbench.evaluate(model_file(tmp_path, body), device="cpu", test_groups=1)
    with pytest.raises(harbench.HarbenchError, match="for models that use torch"):
        harbench.evaluate(model_file(tmp_path), device="cuda")
    with pytest.raises(harbench.HarbenchError, match="no device 'gpu'"):
        harbench.evaluate(model_file(tmp_path), device="gpu")


@pytest.mark.extra
def test_a_gpu_that_is_not_there_is_refused(easy, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(harbench.HarbenchError, match="finds no cuda device"):
        harbench.evaluate("cnn", device="cuda")


def test_a_forest_on_idle_cores_answers_as_on_one(noise, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    forest = make_pipeline(Features(), ExtraTreesClassifier(10))
    (one,), (two,) = (harbench.evaluate(forest, jobs=jobs) for jobs in (1, 2))
    assert harbench.predictions(one).equals(harbench.predictions(two))
