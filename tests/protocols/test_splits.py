from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harbench.errors import HarbenchError
from harbench.protocols.folds import ONE_EACH, deal, frozen_order, share_of
from harbench.protocols.leaks import check_trial, shares_time
from harbench.protocols.trials import Rows
from harbench.protocols.waivers import SAME_GROUPS
from harbench.tasks.windows import Windows
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.planning import splits


def first_study(protocol, dataset):
    return splits(protocol, dataset)[0]


def held_out(trial):
    return list(dict.fromkeys(trial.tests[0].rows.groups.tolist()))


def spans(recordings, start, end, y=None):
    count = len(start)
    y = np.zeros(count, int) if y is None else np.array(y)
    columns = map(np.array, (recordings, start, end))
    return Rows.all(
        "d", Windows(np.zeros((count, 1, 1)), y, np.full(count, "g"), *columns, ("a",), (), 1, number=y)
    )


def test_the_hapt_folds_are_pinned(real_dataset):
    trials = first_study("self", real_dataset("hapt")).trials
    assert [held_out(trial) for trial in trials] == [
        ["1", "6", "11", "16", "21", "26"],
        ["2", "7", "12", "17", "22", "27"],
        ["3", "8", "13", "18", "23", "28"],
        ["4", "9", "14", "19", "24", "29"],
        ["5", "10", "15", "20", "25", "30"],
    ]
    assert {len(trial.train) + len(trial.tests[0].rows) for trial in trials} == {9070}


def test_hapt_official_and_arena_are_pinned(real_dataset):
    (official,) = first_study("official", real_dataset("hapt")).trials
    assert held_out(official) == ["2", "4", "9", "10", "12", "13", "18", "20", "24"]
    assert official.tests[0].waives == ()
    arena = first_study("arena", real_dataset("hapt")).trials
    assert [held_out(trial) for trial in arena[::9]] == [["1", "11", "21"], ["10", "20", "30"]]
    assert len(arena[0].train) == round(0.8 * (9070 - len(arena[0].tests[0].rows)))


def test_an_official_split_with_shared_subjects_says_so(real_dataset):
    (trial,) = first_study("official", real_dataset("motionsense")).trials
    assert trial.tests[0].waives == (SAME_GROUPS,)


def test_a_home_is_split_into_blocks_of_days_that_share_no_time(real_dataset):
    trials = first_study("self", real_dataset("aras_a", archive="aras")).trials
    days = [day for trial in trials for day in held_out(trial)]
    assert [len(held_out(trial)) for trial in trials] == [6] * 5
    assert days == list(dict.fromkeys(trials[0].train.windows.groups.tolist()))
    middle = trials[2]
    assert len(middle.train.windows) - len(middle.train) - len(middle.tests[0].rows) == 2 * 29
    check_trial(middle, ())


def test_dealing_ignores_the_order_in_which_ids_come():
    assert deal(["s10", "s2", "s1", "s2"], 2) == [["s1", "s10"], ["s2"]]
    assert deal(["b", "a"], 5) == deal(["a", "b"], ONE_EACH) == [["a"], ["b"]]
    assert frozen_order(10, 0).tolist() == [2, 8, 4, 9, 1, 6, 7, 3, 0, 5]


def test_one_group_cannot_be_split():
    failure = first_study("self", put_in_store(imu_description(), imu_recordings(1)))
    assert "only one group" in failure.cause


def test_a_leaking_trial_is_refused():
    trial = first_study("loso", put_in_store(imu_description(), imu_recordings(3))).trials[0]
    (test,) = trial.tests
    check_trial(trial, ())
    with pytest.raises(HarbenchError, match="share data"):
        check_trial(replace(trial, unlabelled=test.rows), (SAME_GROUPS,))
    halves = replace(trial, train=test.rows.take([0]), tests=(replace(test, rows=test.rows.take([-1])),))
    with pytest.raises(HarbenchError, match="both sides"):
        check_trial(halves, ())


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 40), st.integers(1, 9), st.booleans()), min_size=1)
)
def test_shared_time_is_found_exactly(windows):
    recordings, start, length, tested = map(np.array, zip(*windows, strict=True))
    rows = spans(recordings, start, start + length)
    used = {(r, t) for r, first, n, test in windows if test for t in range(first, first + n)}
    expected = [
        any((r, t) in used for t in range(first, first + n)) for r, first, n, test in windows if not test
    ]
    assert shares_time(rows.take(~tested), rows.take(tested)).tolist() == expected


def test_label_shares_are_nested_and_keep_every_class():
    rows = spans([0] * 330, range(330), range(1, 331), y=[0] * 300 + [1] * 30)
    few, more = share_of(rows, 0.01, 0), share_of(rows, 0.1, 0)
    assert np.bincount(few.y).tolist() == [3, 1]
    assert np.bincount(more.y).tolist() == [30, 3]
    assert set(few.index) < set(more.index)
