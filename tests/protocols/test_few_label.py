import numpy as np

from harbench.protocols.leaks import check_trial, shares_time
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.planning import Spread, records, splits


def test_unlabelled_windows_are_all_the_others_that_share_no_sample_with_a_labelled_one():
    (study,) = splits("few-label", put_in_store(imu_description(), imu_recordings(2, seconds=60)))
    one, ten, whole = study.trials[::2]
    assert [len(trial.train) for trial in (one, ten, whole)] == [3, 12, 117]
    assert np.isin(one.train.index, ten.train.index).all() and whole.unlabelled is None
    for trial in (one, ten):
        check_trial(trial, ())
        apart = whole.train.index[~shares_time(whole.train, trial.train)]
        np.testing.assert_array_equal(trial.unlabelled.index, apart)


class Counting(Spread):
    def fit(self, X, y, unlabelled=None):
        self.offered = 0 if unlabelled is None else len(unlabelled)
        super().fit(X, y)

    def figures(self):
        return {"offered": self.offered}


def test_the_model_is_offered_them_and_all_labels_score_as_self():
    dataset = put_in_store(imu_description(), imu_recordings(2, learnable=False))
    found = records(Counting, "few-label", dataset)
    assert found["1%"].cost.figures["offered"] >= 21 - 3 * 3 and not found["100%"].cost.figures["offered"]
    assert found["100%"].predictions == records(Counting, "self", dataset)[""].predictions
