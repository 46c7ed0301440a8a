from dataclasses import replace

import numpy as np

from harbench.protocols.waivers import SAME_GROUPS
from harbench.schema import SECOND, Signal, SlidingTask
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.planning import Spread, records, splits


class Relearns(Spread):
    def adapt(self, X, y, task):
        self.fit(X, y)


def changed(made, change):
    return replace(made, signals={"imu": Signal.regular(change(made.signals["imu"].values), 50)})


def test_adapting_finds_what_is_peculiar_to_each_person():
    people = [
        changed(made, lambda values, scale=scale: values * scale)
        for made, scale in zip(imu_recordings(3, seconds=24), (1, 4, 16), strict=True)
    ]
    plain, adapted = records(Relearns, "personal", put_in_store(imu_description(), people)).values()
    assert plain.metrics["accuracy"] < 0.6 and adapted.metrics["accuracy"] == 1
    assert plain.n_test == adapted.n_test and adapted.waives == [SAME_GROUPS]


def adapting_test(name, people):
    dataset = put_in_store(imu_description(name, tasks=(SlidingTask(rate=20),)), people)
    return splits("personal", dataset)[0].trials[0].tests[1]


def test_the_test_windows_are_later_and_beyond_the_filters_reach():
    people = list(imu_recordings(2, seconds=24))
    test = adapting_test("one", people)
    few, later, windows = test.adapt, test.rows, test.rows.windows
    assert (windows.start[few.index] / SECOND).tolist() == [t + 24 * k for k in range(3) for t in (0, 1.5, 3)]
    assert windows.start[later.index].min() == 9 * SECOND

    def shake_what_is_adapted_on(values):
        return values + 10 * (np.arange(len(values)) % (24 * 50) < 6 * 50)[:, None]

    shaken = adapting_test("two", [changed(made, shake_what_is_adapted_on) for made in people]).rows
    np.testing.assert_allclose(shaken.windows.X[shaken.index], windows.X[later.index], atol=1e-5)


def test_too_little_data_is_refused():
    dataset = put_in_store(imu_description(), imu_recordings(2, seconds=6))
    assert "enough data" in splits("personal", dataset)[0].cause
