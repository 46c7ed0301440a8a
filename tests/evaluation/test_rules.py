"""Each rule of a score, against a model that would profit from breaking it."""

import getpass
from dataclasses import replace

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

import harbench
from harbench.results.record import encode_record, read_record
from harbench.schema import Signal
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.models import model_file

CHANCE = 0.45  # a third, and room for luck


def score(tmp_path, body, **options):
    (record,) = harbench.evaluate(model_file(tmp_path, body), **options)
    return record


MEMORISER = """
    import builtins
    class Model:
        def fit(self, X, y):
            self.seen = vars(builtins).setdefault("seen", {})  # outlives the model and its module
            self.seen.update((tuple(v), label) for window, label in zip(X, y) for v in window.T[::25])
        def predict(self, X):
            return [max(self.seen.get(tuple(value), 0) for value in window.T[::25]) for window in X]
    model = Model()
"""


@pytest.mark.parametrize("protocol", ["self", "arena"])
def test_no_sample_of_a_test_window_was_seen_in_this_or_an_earlier_trial(noise, tmp_path, protocol):
    assert score(tmp_path, MEMORISER, protocol=protocol).metrics["accuracy"] == pytest.approx(1 / 3)


def test_a_duplicate_under_another_subject_gives_nothing_away(tmp_path):
    recordings = list(imu_recordings(2, learnable=False))
    put_in_store(
        imu_description(), [*recordings, replace(recordings[0], name="copy", group="3", subject="3")]
    )
    assert score(tmp_path, MEMORISER).metrics["accuracy"] == pytest.approx(1 / 3)


def test_the_order_of_test_windows_gives_nothing_away(noise, tmp_path):
    body = """
        class Model(Centroid):
            def predict(self, X):
                return np.arange(len(X)) * 3 // len(X)  # right, in file order
        model = Model()
    """
    record = score(tmp_path, body)
    assert record.metrics["accuracy"] < CHANCE
    assert record.transductive


def test_rebuilding_the_order_from_overlap_is_marked(noise, tmp_path):
    body = """
        class Model(Centroid):
            def predict(self, X):
                own = super().predict(X)
                by_second_half = {window[0, 75]: label for window, label in zip(X, own)}
                return [by_second_half.get(window[0, 0], label) for window, label in zip(X, own)]
        model = Model()
    """
    assert score(tmp_path, body).transductive


def test_scaling_by_the_test_batch_is_marked_and_an_honest_model_is_not(easy, tmp_path):
    body = """
        class Model(Centroid):
            def fit(self, X, y):
                super().fit(X / X[:, 1:].std(), y)
            def predict(self, X):
                return super().predict(X / X[:, 1:].std())
        model = Model()
    """
    assert score(tmp_path, body).transductive
    honest = score(tmp_path, "model = Centroid()")
    assert (honest.transductive, honest.metrics["macro_f1"], honest.floor["accuracy"]) == (False, 1, 1 / 3)


def test_the_model_is_given_training_groups_alone_and_a_true_description(easy, tmp_path):
    body = """
        import gc
        class Model(Centroid):
            def fit(self, X, y, groups):
                assert X.dtype == np.float32 and X.shape == (42, 6, 150) and len(set(groups)) == 2
                assert not [o for o in gc.get_objects() if type(o).__name__ in ("Windows", "Rows")]
                super().fit(X, y)
        def build(task):
            assert (task.classes, task.rate, task.length, task.seed) == (("sit", "walk", "run"), 50, 150, 7)
            assert (task.channels[4].quantity, task.channels[4].axis) == ("angular_velocity", "y")
            return Model()
    """
    assert "only seed 0 is ranked" in score(tmp_path, body, seed=7).unranked_because


def test_long_holes_take_the_training_mean(tmp_path):
    first, second = imu_recordings(2)
    first.signals["imu"].values[:, 5] = 4
    values = second.signals["imu"].values
    values[:, 5] = np.where(np.arange(len(values)) < 600, np.nan, 100)
    description = imu_description(official_split="Subject 2.")
    put_in_store(
        description, [first, replace(second, split="test", signals={"imu": Signal.regular(values, 50)})]
    )
    body = """
        class Model(Centroid):
            def predict(self, X):
                return np.where((X[:, 5] == 4).all(axis=1), 0, 1)
        model = Model()
    """
    record = score(tmp_path, body, protocol="official")
    assert record.confusion[0] == [7, 0, 0]
    assert record.filled_share == pytest.approx(1 / 18)
    assert record.interval["macro_f1"] == (0, 1)


def test_a_record_says_what_made_it_and_names_no_user_or_path(easy, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "width.py").write_text("WIDTH = 1")
    body = "from parts.width import WIDTH\nmodel = Centroid()"
    before = score(tmp_path, body, out=tmp_path / "out")
    (path,) = (tmp_path / "out").iterdir()
    assert read_record(path) == before
    assert before.fingerprints == {"easy": easy.fingerprint}
    assert before.libraries["numpy"] == np.__version__
    for private in (str(tmp_path), tmp_path.name, f'"{getpass.getuser()}"'):
        assert private.encode() not in encode_record(before)
    (tmp_path / "parts" / "width.py").write_text("WIDTH = 2")
    assert score(tmp_path, body, out=tmp_path / "out").code.sha256 != before.code.sha256
    assert [read_record(path) for path in (tmp_path / "out" / "earlier").iterdir()] == [before]


def test_an_estimator_in_memory_is_unranked_and_left_unfitted():
    estimator = DummyClassifier()
    (record,) = harbench.evaluate(estimator, datasets=["shoulder_watch"], protocol="self")
    assert record.unranked_because == ["a model passed in memory has no source to hash"]
    assert record.metrics["accuracy"] == record.floor["accuracy"]
    assert not hasattr(estimator, "classes_")


def test_a_seed_fixes_the_result_whatever_the_jobs(noise, tmp_path):
    body = """
        class Model(Centroid):
            def fit(self, X, y):
                super().fit(X, np.random.permutation(y))
        model = Model()
    """
    alone, together = (harbench.evaluate(model_file(tmp_path, body), seeds=2, jobs=jobs) for jobs in (1, 3))
    assert [record.predictions for record in alone] == [record.predictions for record in together]
    assert alone[0].predictions != alone[1].predictions


def test_a_test_of_one_class_gets_no_score(easy):
    with pytest.raises(harbench.EvaluationFailed, match="only the class walk") as failure:
        harbench.evaluate("majority", easy, classes="walk")
    assert failure.value.records == []
