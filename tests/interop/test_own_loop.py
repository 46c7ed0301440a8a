"""Windows and folds for a loop of one's own."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import harbench
from harbench.protocols.folds import with_validation
from harbench.protocols.registry import PROTOCOLS
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.planning import splits


@pytest.fixture
def partly():
    """Walking has no label."""
    parts = [replace(one, labels=one.labels[::2]) for one in imu_recordings(6, seconds=24)]
    put_in_store(imu_description("partly", official_split="Every third."), parts)
    return harbench.load("partly")


@pytest.mark.parametrize(
    ("protocol", "variant"),
    [
        *((name, None) for name in ("self", "loso", "official", "arena", "robust", "stream")),
        ("few-label", "10%"),
        ("personal", "adapted on 6 s a class"),
    ],
)
def test_folds_are_the_protocols_trials(partly, protocol, variant):
    (study,) = splits(protocol, partly)
    wanted = variant or PROTOCOLS[protocol].baseline_variant or ""
    expected = [
        [test.fold, *([] if rows is None else rows.index.tolist() for rows in sides)]
        for trial in study.trials
        for test in trial.tests
        if test.variant == wanted and (sides := (trial.train, test.rows, trial.unlabelled, test.adapt))
    ]
    folds = partly.windows(protocol=protocol).folds(variant=variant)
    found = [[f.number, *(side.tolist() for side in (f.train, f.test, f.unlabelled, f.adapt))] for f in folds]
    assert found == expected != []


def test_position_gives_each_placement_the_same_groups(real_dataset):
    stored = real_dataset("hugadb")
    dataset = harbench.Dataset(stored.description, stored.manifest, stored.folder)
    with pytest.raises(harbench.HarbenchError, match=r"placement= one of: .*right_foot"):
        dataset.windows(protocol="position")
    w = dataset.windows(protocol="position", placement="right_foot")
    trials = [t for t in splits("position", stored)[0].trials if t.train.windows.channels == w.channels]
    assert [fold.train.tolist() for fold in w.folds()] == [trial.train.index.tolist() for trial in trials]


def test_validation_groups_are_those_of_tuning(partly):
    w = partly.windows()
    for fold, trial in zip(w.folds(validation=True), splits("self", partly)[0].trials, strict=True):
        train, held = with_validation(trial.train, in_blocks=False)
        assert (fold.train.tolist(), fold.validation.tolist()) == (train.index.tolist(), held.index.tolist())
        assert sum(len(set(w.groups[side])) for side in (fold.train, fold.validation, fold.test)) == 6


@pytest.mark.parametrize("options", [{}, {"task": "cross"}, {"classes": ["run", "sit"]}])
def test_unlabelled_time_joins_the_same_labelled_windows_and_never_a_test(partly, options):
    plain, w = partly.windows(**options), partly.windows(unlabelled=True, **options)
    assert w.classes == plain.classes
    np.testing.assert_array_equal(w.X[w.y >= 0], plain.X)
    assert (w.y == -1).sum() == len(plain) / 2 == w.to_polars()["activity"].null_count()
    assert w.start[w.y == -1].min() >= 24e9 and w.end[w.y == -1].max() <= 48e9
    for fold, expected in zip(w.folds(validation=True), plain.folds(validation=True), strict=True):
        np.testing.assert_array_equal(w.X[fold.test], plain.X[expected.test])
        assert set(w.y[fold.unlabelled]) == {-1} and w.y[fold.train].min() == 0
        assert set(w.groups[fold.unlabelled]) == set(w.groups[fold.train])


def test_the_cross_view_by_its_task_or_its_protocol(partly):
    assert partly.windows("cross").X.shape == (96, 6, 60)
    np.testing.assert_array_equal(partly.windows("cross_acc").X, partly.windows(protocol="cross").X[:, :3])
    assert len(pickle.loads(pickle.dumps(partly.windows("cross", placement="waist"))).folds()) == 5


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda d: d.windows().folds("cross"), "no folds within one"),
        (lambda d: d.windows().folds("few-label"), "variant= one of '1%', '10%', '100%'"),
        (lambda d: d.windows().folds(variant="1%"), "has no variants"),
        (lambda d: d.windows("cross", placement="wrist"), "no placement 'wrist'"),
        (lambda d: d.windows(placement="waist"), "with channels="),
        (lambda d: d.windows("activity", protocol="cross"), "takes no task"),
        (lambda d: d.windows(protocol="stream", unlabelled=True), "no windows of unlabelled time"),
    ],
)
def test_what_cannot_be_given_is_refused(partly, ask, cause):
    with pytest.raises(harbench.HarbenchError, match=cause):
        ask(partly)
