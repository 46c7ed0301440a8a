from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import harbench
from harbench.datasets import registry
from harbench.errors import Failure
from harbench.evaluation.choose_data import choose_names
from harbench.evaluation.choose_models import choose_bundle
from harbench.evaluation.trial import run_trial
from harbench.leaderboard.suites import PRETRAINED
from harbench.protocols.leaks import check_trial
from harbench.protocols.probe import ALL_LABELS, CORPUS, DRAWS, PROBE
from harbench.schema import SECOND, Label
from harbench.schema.ids import dataset_of
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.models import encoder_file, model_file
from tests.support.planning import Choice, InProcess, plan, results_of


def stored(name, subjects=3, rate=50, change=lambda recording: recording, learnable=True, **fields):
    recordings = imu_recordings(subjects, rate, seconds=21, seed=list(name.encode()), learnable=learnable)
    return put_in_store(imu_description(name, rate, **fields), map(change, recordings))


@pytest.fixture
def source():
    return stored("source", rate=32)


@pytest.fixture
def target():
    return stored("target")


def test_one_pretraining_serves_all_targets_and_each_window_is_embedded_once(source, target, tmp_path):
    body = """
        class Model(Spreads):
            pretrainings = embedded = 0
            def pretrain(self, X, groups):
                assert not self.embedded and X.shape == (72, 3, 250) and len(groups) == 72
                assert set(groups) == {f"{name}/{n}" for name in ("second", "source") for n in "123"}
                self.pretrainings += 1
            def embed(self, X):
                self.embedded += len(X)
                return super().embed(X)
            def figures(self):
                return {"pretrainings": self.pretrainings, "embedded": self.embedded}
        model = Model()
    """
    done = results_of(
        encoder_file(tmp_path, body), "probe", [target, stored("other")], [source, stored("second")]
    )
    assert not done.failures
    assert [(r.test, r.variant) for r in done.records] == [
        (name, variant) for name in ("target", "other") for variant in (*DRAWS, ALL_LABELS)
    ]
    checked = 5 + 36 // 4
    for record in done.records:
        assert record.cost.figures == {"pretrainings": 1, "embedded": 2 * (36 + checked)}
        assert (record.metrics["macro_f1"], record.n_test, record.transductive) == (1, 36, False)


def test_the_predictions_are_those_of_a_logistic_regression_fitted_by_hand(source, tmp_path):
    noise = stored("noise", 5, learnable=False)
    done = results_of(encoder_file(tmp_path), "probe", [noise], [source])
    windows = harbench.load("noise").windows("probe")
    E, table = windows.X.std(axis=2).astype(float), harbench.predictions(done.records[-1])
    expected = np.zeros((len(E), 3))
    for group in set(windows.groups):
        test = windows.groups == group
        scale = StandardScaler().fit(E[~test]).transform
        regression = LogisticRegression(C=0.1, class_weight="balanced", tol=1e-3)
        expected[test] = regression.fit(scale(E[~test]), windows.y[~test]).predict_proba(scale(E[test]))
    np.testing.assert_allclose(table.select("p_sit", "p_walk", "p_run"), expected, atol=1e-5)
    assert table["predicted"].to_list() == [windows.classes[label] for label in expected.argmax(axis=1)]
    assert max(record.metrics["macro_f1"] for record in done.records) < 0.55


def test_the_draws_are_frozen_and_have_five_training_windows_a_class(source, target):
    (study,) = plan("probe", [target], [source])
    few = [test for test in study.trials[0].tests if test.variant in DRAWS]
    assert len({tuple(test.adapt.index) for test in few}) == len(few) == 5 * 3
    for test in few:
        assert np.bincount(test.adapt.y).tolist() == [5, 5, 5]
        assert not set(test.adapt.groups) & set(test.rows.groups)
    assert few[0].adapt.index[:6].tolist() == [13, 14, 15, 16, 17, 18]


def test_the_pool_has_unlabelled_time_and_no_label_reaches_the_worker(target, tmp_path):
    def job_with(labels):
        source = stored("source", change=lambda recording: replace(recording, labels=labels))
        (study,), jobs = plan("probe", [target], [source]), []
        run_trial(
            study.trials[0],
            choose_bundle(encoder_file(tmp_path)),
            0,
            lambda job, _: jobs.append(job) or InProcess().run(job),
        )
        (job,) = jobs
        return SimpleNamespace(training=job.work.args[0], queries=job.work.args[1])

    one, other = job_with([Label(SECOND, 8 * SECOND, "sit")]), job_with([Label(0, 33 * SECOND, "run")])
    assert len(one.training.X) == 3 * (63 // 5) and (one.training.X[:] == other.training.X[:]).all()
    assert one.training.task.classes == ("(unlabelled)",) and not one.training.y.any()
    (query,) = one.queries
    assert query.adapt is None and query.sequences is None
    classes = np.digitize(query.X[:].std(axis=2)[:, 0], [0.5, 1])
    assert np.count_nonzero(np.diff(classes)) > 15  # in time order it would be 8


def test_no_target_nor_any_dataset_with_its_recordings_or_people_is_in_the_pool(source, tmp_path):
    target = stored("target", placements={"wrist": imu_description().cross})
    other, twin = stored("other"), stored("twin", shares_recordings_with=("target",))
    copy = put_in_store(imu_description("copy"), imu_recordings(3, seconds=21, seed=list(b"target")))
    leaking = [other, twin, copy, Choice(target, placement="wrist")]
    *failures, study = plan("probe", [target, other], [source, *leaking])
    assert [one.label.split()[0] for one in failures] == ["copy", "other", "target@wrist", "twin"]
    assert study.trials[0].train.dataset == "source"
    assert all(isinstance(one, Failure) for one in plan("probe", [target], [twin]))

    views = [PROBE.specs(one, None, None, {})[0] for one in (source, twin, target)]
    for pool in (views[:2], views[::2]):  # as a forged record would ask
        (trial,) = PROBE.trials(tuple(pool), [views[2]])
        with pytest.raises(harbench.HarbenchError, match="The split leaks"):
            check_trial(trial, ())


def test_the_suites_corpus_is_pinned_and_shares_nothing_with_its_targets():
    held = set().union(*(registry.same_recordings(key.test) for key in PRETRAINED.boards))
    assert "uci_har" in held and held.isdisjoint(map(dataset_of, CORPUS))
    assert all(registry.converter(name).description.fingerprint for name in PRETRAINED.datasets)
    assert PROBE.pool_problem(CORPUS[:1], "hapt") and PROBE.pool_problem(CORPUS[1:], "hapt")


def test_the_corpus_is_the_default_pool_and_goes_without_a_target(source, target):
    stored("second")
    protocol = replace(PROBE, corpus=("second", "source"))

    def chosen(datasets=(), sources=(), targets=()):
        return [[name for name, _, _ in side] for side in choose_names(protocol, datasets, sources, targets)]

    assert chosen() == chosen(datasets=["target"]) == [["second", "source"], ["target"]]
    assert chosen(targets=["target", "second"]) == [["source"], ["target", "second"]]
    assert chosen(sources=["target"]) == [["target"], ["second", "source"]]


@pytest.mark.parametrize(
    ("embedding", "verdict"),
    [
        ("(E - E.mean(axis=0))", "transductive"),
        ("E / E.max()", "transductive"),
        ("(E + np.roll(E, 1, axis=0))", "transductive"),
        ("np.c_[E, E, 1e-3 * (E - E.mean(axis=0))]", "transductive"),
        ("np.c_[E, np.ones(len(E))] * (1 + 1e-7 * len(E))", "fair"),
        ("E + np.random.normal(size=E.shape)", "it is not frozen"),
        ("E - self.calls", "it is not frozen"),
        ("X", "Pool it over time first"),
        ("E.squeeze()", "shape (3,), and must return numbers (1, features)"),
        ("E * np.nan", "NaN or infinity"),
        ("E @ E.T", "1 features for one batch"),
    ],
)
def test_an_embedding_must_be_frozen_and_of_its_own_window(source, target, tmp_path, embedding, verdict):
    body = f"""
        class Model:
            calls = 0
            def embed(self, X):
                E, self.calls = X.std(axis=2), self.calls + 1
                return {embedding}
        model = Model()
    """
    done = results_of(encoder_file(tmp_path, body), "probe", [target], [source], test_groups=["1"])
    if verdict in ("transductive", "fair"):
        assert {record.transductive for record in done.records} == {verdict == "transductive"}
    else:
        assert not done.records and verdict in done.failures[0].cause


def test_a_rare_class_is_left_out_and_a_target_without_windows_fails_alone(source, tmp_path):
    def once(recording):
        ran = [Label(42 * SECOND, 53 * SECOND, "run")] * (recording.subject == "1")
        return replace(recording, labels=[*recording.labels[:2], *ran])

    brief = put_in_store(imu_description("brief"), imu_recordings(3, seconds=4))
    done = results_of(encoder_file(tmp_path), "probe", [brief, stored("rare", change=once)], [source])
    assert [one.label for one in done.failures] == ["source -> brief"]
    assert {tuple(record.classes) for record in done.records} == {("sit", "walk")}


def test_the_view_needs_no_cross_view_and_takes_the_labels_of_its_own_sensor():
    def task(name, placement=None):
        return PROBE.tasks(registry.converter(name).description.at(placement), None)[0]

    assert task("shoulder_watch").channels == ("acc_x", "acc_y", "acc_z")
    assert (task("selfback", "thigh").conditions, len(task("selfback", "thigh").classes)) == (("thigh",), 9)
    for name in ("aras_a", "chest_accel", "utkinect"):
        with pytest.raises(harbench.HarbenchError, match="needs a worn three-axis accelerometer"):
            task(name)


def test_what_probe_cannot_use_is_refused(source, target, tmp_path):
    assert (
        "needs a method embed"
        in results_of(model_file(tmp_path), "probe", [target], [source]).failures[0].cause
    )
    tuned = {"params": {"steps": [1, 2]}, "tune": True}
    for where in ({"protocol": "probe"}, {"suite": "pretrained"}):
        with pytest.raises(harbench.HarbenchError, match="probe takes no tune"):
            harbench.evaluate("crosshar", **where, **tuned)
    with pytest.raises(harbench.HarbenchError, match="probe takes no save_model"):
        harbench.evaluate("features", protocol="probe", save_model=True, out=tmp_path)


def test_under_other_protocols_an_encoder_pretrains_on_the_training_windows(target, tmp_path):
    body = """
        class Model(Spreads):
            def pretrain(self, X, groups):
                assert len(set(groups)) == 2
        model = Model()
    """
    (record,) = results_of(encoder_file(tmp_path, body), "self", [target]).records
    assert record.metrics["macro_f1"] == 1 and record.calibration
