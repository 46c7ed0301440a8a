"""Other papers' settings, on generated files, and DAGHAR's on the real HAPT."""

from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from harbench.protocols import daghar
from harbench.protocols.leaks import check_trial
from harbench.results.eligibility import rank_problem
from harbench.schema import Signal
from tests.datasets.generated import pamap2
from tests.support.catalogue import catalogue as catalogue
from tests.support.data import convert, imu_description, imu_recordings, put_in_store
from tests.support.planning import Spread, plan, records, splits


def sides(study):
    (trial,) = study.trials
    return trial.train, trial.tests[0].rows


@pytest.mark.parametrize(("task", "classes"), [(None, 18), ("locomotion", 5)])
def test_ordonez_and_roggen_have_the_challenges_split_and_windows_of_24_samples(task, classes, catalogue):
    dataset = catalogue.dataset("opportunity")
    train, test = sides(*splits("ordonez-roggen", dataset, task))
    names = np.array(dataset.recordings["name"].to_pylist())
    assert set(names[train.windows.recordings[train.index]]) == {"s1_adl4_1", "s2_drill_1"}
    assert set(names[test.windows.recordings[test.index]]) == {"s2_adl4_1", "s3_adl5_1"}
    assert (test.windows.X.shape[1:], len(test.windows.classes)) == ((113, 24), classes)
    assert len(test) == 2 * ((990 - 24) // 12 + 1)  # the last 30 of 1,020 rows are empty


def test_a_papers_record_has_its_metric_and_is_never_ranked(catalogue):
    record = records(Spread, "ordonez-roggen", catalogue.dataset("opportunity"))[""]
    assert record.metrics["papers_f1"] == record.metrics["weighted_f1"]
    assert "another paper's setting" in " ".join(record.unranked_because)
    assert "another paper's setting" in rank_problem(
        structs.replace(record, ranked=True, unranked_because=[])
    )


def test_hammerla_tests_on_subject_6_and_leaves_subject_5_out(tmp_path, monkeypatch):
    files = {f"Protocol/subject10{number}": (1500, (1, 4)) for number in (1, 5, 6, 9)}
    monkeypatch.setattr(pamap2, "FULL", files | {"Optional/subject101": (1500, (1, 4))})
    dataset = convert("pamap2", pamap2.write(tmp_path / "in", full_size=True), tmp_path)
    train, test = sides(*splits("hammerla", dataset))
    assert (train.groups.tolist(), test.groups.tolist()) == (["101"] * 4 + ["109"] * 4, ["106"] * 4)
    assert (test.windows.X.shape[1:], test.windows.hop) == ((40, 171), pytest.approx(0.99))


def test_what_a_setting_cannot_do_is_refused(easy, catalogue):
    assert "is for pamap2, not easy" in splits("hammerla", easy)[0].cause
    assert "test subject, 106" in splits("hammerla", catalogue.dataset("pamap2"), seconds=1.0)[0].cause
    assert "takes no test_groups" in plan("daghar", [easy], [easy], test_groups=["1"])[0].cause


def test_daghar_takes_gravity_out_and_leaves_the_motion_and_the_gyroscope(easy):
    def shifted(recording):
        signal = recording.signals["imu"]
        values = signal.values + 1
        values[300, 0] = np.nan
        return replace(recording, signals={"imu": Signal(signal.t, values)})

    other = put_in_store(imu_description("other"), map(shifted, imu_recordings(6, seed=1)))
    found = plan("daghar", [easy, other], [easy, other])
    assert [len(study.trials[0].tests) for study in found] == [2, 2]  # one fit for each source
    for study in found:
        check_trial(study.trials[0], ())
    train, test = sides(found[1])
    assert (set(train.groups), set(test.groups)) == ({"2", "3", "4", "5"}, {"1", "6"})
    X = np.asarray(train.windows.X)
    np.testing.assert_allclose(X.mean(axis=(0, 2)), [0, 0, 0, 1, 1, 1], atol=0.05)
    assert X[train.y == 2, 0].std() == pytest.approx(2 / np.sqrt(2), rel=0.05)
    assert [channel.gravity for channel in train.windows.channels[:3]] == [False] * 3
    assert other.channel_by_name["acc_x"].gravity


@pytest.mark.parametrize("name", ["ku_har", "realworld", "wisdm19"])
def test_each_of_daghars_datasets_gives_its_view(name, catalogue):
    dataset = catalogue.dataset(name)
    (view,) = daghar.DAGHAR.specs(dataset, None, None, {})
    windows = view.rows(daghar._cut).windows
    assert windows.X.shape[1:] == (6, 60) and np.abs(np.nanmean(windows.X[:, :3])) < 0.5


def test_daghar_has_as_many_windows_of_motionsense_as_its_own_generator_and_their_sign(real_dataset):
    dataset = real_dataset("motionsense")
    train, test = sides(*plan("daghar", [dataset], [dataset]))
    assert (np.bincount(train.y).tolist(), np.bincount(test.y).tolist()) == ([593] * 6, [177] * 6)
    along = np.asarray(test.windows.X)[test.y == test.windows.classes.index("downstairs"), 1]
    assert np.mean(along**3) > 0
