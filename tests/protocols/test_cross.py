import pytest

import harbench
from harbench.protocols.leaks import check_trial
from harbench.protocols.registry import PROTOCOLS
from harbench.schema import CrossView
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.models import model_file
from tests.support.planning import plan
from tests.support.saved import command


@pytest.fixture
def pool():
    """Three generated datasets at different rates. `c` has no running."""
    shapes = {"a": (50, 3), "b": (100, 3), "c": (32, 2)}
    return [
        put_in_store(imu_description(name, rate, classes), imu_recordings(3, rate, classes, seed=rate))
        for name, (rate, count) in shapes.items()
        for classes in [("sit", "walk", "run")[:count]]
    ]


def splits(protocol, sources, targets):
    return plan(protocol, targets, sources)


def test_the_matrix_fits_each_source_once_and_scores_shared_classes(pool, tmp_path, in_process):
    assert [len(study.trials) for study in splits("cross", pool, pool)] == [3, 3, 3, 1, 1, 1, 1, 1, 1]
    records = {
        ("+".join(r.train), r.test): r for r in harbench.evaluate(model_file(tmp_path), protocol="cross")
    }
    assert len(records) == 12
    assert {record.metrics["macro_f1"] for record in records.values()} == {1.0}
    assert (records["c", "a"].classes, records["c", "a"].n_test) == (["sit", "walk"], 24)
    assert records["b+c", "a"].n_test == 36
    assert any("ranked leave-one-out pool" in reason for reason in records["b+c", "a"].unranked_because)


def test_it_prints_as_a_matrix(pool, tmp_path, in_process):
    sides = ("--source", "a", "--target", "b", "--target", "c")
    done = command("evaluate", model_file(tmp_path), *sides, "--out", tmp_path)
    lines = [line.split() for line in done.stdout.splitlines()]
    assert lines[lines.index(["b", "c", "mean"]) + 1] == ["a", "1.000", "1.000", "1.000"]
    assert "Classes scored on b: sit, walk, run.\nClasses scored on c: sit, walk." in done.stdout


def test_a_target_with_one_shared_class_gets_no_score_and_the_others_do(pool, in_process):
    view = CrossView(acc=("acc_x", "acc_y", "acc_z"), classes={"sit": "sit"})
    put_in_store(imu_description("seated", cross=view), imu_recordings(2))
    with pytest.raises(harbench.EvaluationFailed, match=r"a -> seated: .* only the class sit") as failure:
        harbench.evaluate("majority", protocol="cross-acc", sources="a", targets=["seated", "b"])
    assert [record.test for record in failure.value.records] == ["b"]


def test_the_last_check_sees_a_target_or_its_twin_in_a_pool(pool):
    twin = put_in_store(imu_description("twin", shares_recordings_with=("a",)), imu_recordings(2))
    a, b, c, twin = (PROTOCOLS["cross"].specs(one, None, None, {})[0] for one in (*pool, twin))

    def check(*sources):
        check_trial(*PROTOCOLS["cross"].trials(sources, [a]), ())

    check(b, c)
    with pytest.raises(harbench.HarbenchError, match="share data"):
        check(a, b)
    for sources in ((b, twin), (twin,)):
        with pytest.raises(harbench.HarbenchError, match="twin holds recordings of a"):
            check(*sources)


def test_datasets_that_share_recordings_are_never_paired(pool):
    twin = put_in_store(imu_description("twin", shares_recordings_with=("a",)), imu_recordings(2))
    copy = put_in_store(imu_description("copy"), imu_recordings(3, seed=50))
    labels = {study.label: study for study in splits("cross", [twin, copy, *pool[1:]], pool[:1])}
    assert "same recordings" in labels["twin -> a"].cause
    assert "same recordings" in labels["copy -> a"].cause
    assert labels["b+c -> a"].trials


def test_cross_acc_admits_a_dataset_without_a_gyroscope(pool):
    view = CrossView(acc=("acc_x", "acc_y", "acc_z"), classes={"sit": "sit", "walk": "walk"})
    plain = put_in_store(imu_description("plain", cross=view), imu_recordings(2))
    assert "cross-acc" in splits("cross", pool[:1], [plain])[0].cause
    (study,) = splits("cross-acc", pool[:1], [plain])
    assert study.trials[0].tests[0].rows.windows.X.shape == (16, 3, 60)


def test_unlabelled_windows_come_from_the_targets_other_subjects(pool, tmp_path):
    (study,) = splits("cross-unlabelled", pool[:1], pool[1:2])
    sides = [(set(trial.unlabelled.groups), set(trial.tests[0].rows.groups)) for trial in study.trials]
    assert sides == [({"2", "3"}, {"1"}), ({"1", "3"}, {"2"}), ({"1", "2"}, {"3"})]
    body = """
        class Model(Centroid):
            def fit(self, X, y, unlabelled):
                assert unlabelled.shape == (24, 6, 60)
                super().fit(X, y)
        model = Model()
    """
    (record,) = harbench.evaluate(
        model_file(tmp_path, body), protocol="cross-unlabelled", sources="a", targets="b"
    )
    assert record.n_test == 36


def test_transfer_adapts_a_fresh_copy_to_the_targets_classes(pool, tmp_path):
    body = """
        CALLS = []
        class Model(Centroid):
            def adapt(self, X, y, task):
                assert not CALLS and len(self.labels) == 2 and task.classes == ("sit", "walk", "run")
                CALLS.append(y)
                self.fit(X, y)
        model = Model()
    """
    records = harbench.evaluate(model_file(tmp_path, body), protocol="transfer", sources="c", targets="a")
    assert [(record.train, record.variant) for record in records] == [
        *((["c"], share) for share in ("1%", "10%", "100%")),
        *((["a"], f"scratch {share}") for share in ("1%", "10%", "100%")),
    ]
    assert {record.metrics["accuracy"] for record in records} == {1.0}


def test_transfer_pools_its_sources_and_joins_the_classes_that_mean_the_same(pool):
    classes = ("seated", "walk", "hop")
    description = imu_description("d", classes=classes, canonical={"seated": "sit"})
    other = put_in_store(description, imu_recordings(3, classes=classes, seed=9))
    *_, (trial,), _ = (study.trials for study in plan("transfer", pool[:1], [pool[1], other]))
    check_trial(trial, ())
    assert [view.name for view in trial.sources] == ["b", "d"]
    assert trial.train.windows.classes == ("sit", "walk", "run", "hop")
    assert [(trial.train.y == label).sum() for label in range(4)] == [24, 24, 12, 12]
    assert {test.adapt.windows.classes for test in trial.tests} == {("sit", "walk", "run")}


def test_transfer_names_the_missing_method(pool, tmp_path, in_process):
    with pytest.raises(harbench.EvaluationFailed, match=r"needs adapt\(X, y, task\)"):
        harbench.evaluate(model_file(tmp_path), protocol="transfer", sources="c", targets="a")
