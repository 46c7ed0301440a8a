from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

import harbench
from harbench.protocols.cross import CROSS_ACC, WIDE_POOL
from harbench.protocols.leaks import check_trial
from harbench.protocols.protocol import other_studies
from harbench.schema import CrossView, Signal, channel_names, triaxial
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.planning import Choice, plan
from tests.support.saved import command

LIMBS = {place: triaxial("imu", place, "acceleration", 50, place) for place in ("left_wrist", "thigh")}
VIEWS = {
    place: CrossView(acc=channel_names(*own), classes={name: name for name in ("sit", "walk", "run")})
    for place, own in LIMBS.items()
}


def two_limbs(name, seed, **fields):
    """The thigh reads 100 more than the wrist, so that a window shows where it came from."""
    recordings = (
        replace(one, signals={"imu": Signal.regular(one.signals["imu"].values + np.repeat([0, 100], 3), 50)})
        for one in imu_recordings(3, seed=seed)
    )
    return put_in_store(imu_description(name, channels=sum(LIMBS.values(), ()), **fields), recordings)


@pytest.fixture
def studies():
    """`old` has a main placement, and `new` has none."""
    return (
        two_limbs("old", 1, cross=VIEWS["thigh"], placements={"left_wrist": VIEWS["left_wrist"]}),
        two_limbs("new", 2, cross=None, placements=VIEWS),
    )


def pairs(records):
    return {("+".join(record.train), record.test) for record in records}


def test_each_side_is_cut_at_its_own_placement(studies):
    old, new = studies
    (study,) = plan("cross-acc", [Choice(new, None, "thigh")], [Choice(old, None, "left_wrist")])
    (trial,) = study.trials
    assert (trial.train.windows.X.mean() < 10) and (trial.tests[0].rows.windows.X.mean() > 100)


def test_no_placement_is_a_source_for_another_of_its_study(studies, in_process):
    records = harbench.evaluate("majority", ["old", "old@left_wrist", "new"], "cross-acc")
    olds, news = ("old", "old@left_wrist"), ("new@left_wrist", "new@thigh")
    assert pairs(records) == {
        (source, target)
        for own, others in ((olds, news), (news, olds))
        for target in own
        for source in (target, *others, "+".join(others))
    }
    assert {tuple(sorted(record.fingerprints)) for record in records} == {("old",), ("new",), ("new", "old")}


def test_asking_for_such_a_pair_is_refused_and_the_last_check_sees_it_too(studies):
    with pytest.raises(harbench.EvaluationFailed, match=r"old@left_wrist -> old: .* the same people"):
        harbench.evaluate("majority", protocol="cross-acc", sources="old@left_wrist", targets="old")
    wrist, thigh = (CROSS_ACC.specs(studies[1], None, place, {})[0] for place in VIEWS)
    (trial,) = CROSS_ACC.trials((wrist,), [thigh])
    with pytest.raises(harbench.HarbenchError, match="new@left_wrist holds recordings of new@thigh"):
        check_trial(trial, ())


def test_in_a_pool_a_person_is_one_group_at_every_placement(studies):
    old, new = studies
    *_, pooled = plan("cross-acc", [old], [Choice(new, None, place) for place in VIEWS])
    assert set(pooled.trials[0].train.groups) == {"new/1", "new/2", "new/3"}


def test_a_placement_has_one_name_in_records_however_it_is_asked_for(
    studies, tmp_path, monkeypatch, in_process
):
    monkeypatch.chdir(tmp_path)
    asked = ("--source", "old@Thigh", "--target", "new@wrist")
    command("evaluate", "majority", "--protocol", "cross-acc", *asked)
    (path,) = (tmp_path / "results").glob("*.json")
    assert path.name == "majority.cross-acc.new-left_wrist.cross_acc.from-old.seed0.json"
    assert "1 rerun" in command("verify", "results", "--rerun", "majority", "-d", "new").stdout


@pytest.mark.parametrize(
    ("name", "protocol", "cause"),
    [
        ("new@head", "cross-acc", "no placement 'head' .* Its placements: left_wrist, thigh"),
        ("new@", "cross-acc", "no placement ''"),
        ("dsads@arm", "cross", "Its placements: right_leg, torso, right_arm, left_arm, left_leg"),
        ("new@thigh", "self", "choose it with --channels"),
        ("selfback@wrist", "self", "name the task selfback:wrist"),
    ],
)
def test_a_placement_that_cannot_be_used_stops_the_run(studies, name, protocol, cause):
    with pytest.raises(harbench.HarbenchError, match=cause):
        harbench.evaluate("majority", name, protocol)


def test_a_pool_of_placements_has_a_short_file_name_of_its_own(studies, in_process):
    records = harbench.evaluate("majority", protocol="cross-acc", sources="new", targets="old")
    pools = (other_studies(WIDE_POOL, name) for name in WIDE_POOL)
    names = {structs.replace(records[0], train=list(pool)).file_name for pool in pools}
    assert len(names) == 7 and max(map(len, names)) < 80


def test_only_the_whole_wide_pool_without_the_targets_study_is_ranked():
    sources = other_studies(WIDE_POOL, "dsads@torso")
    assert len(sources) == 8 and not CROSS_ACC.pool_problem(sources, "dsads@torso")
    assert CROSS_ACC.pool_problem(sources[1:], "dsads@torso")
    assert CROSS_ACC.pool_problem(["dsads", *sources], "dsads@torso")
