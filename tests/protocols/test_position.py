from dataclasses import replace

import numpy as np
import pytest

from harbench.datasets import registry
from harbench.protocols.position import POSITION, placed_tasks
from harbench.schema import Signal, triaxial
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.planning import Spread, records, splits

PLACES = ("left_wrist", "right_wrist", "ankle")


def three_places():
    """The wrists move alike, and the ankle does the activities in reverse."""
    for made in imu_recordings(3):
        acc = made.signals["imu"].values[:, :3]
        yield replace(made, signals={"imu": Signal.regular(np.hstack([acc, -acc, acc[::-1]]), 50)})


def test_a_model_carries_over_only_where_the_movement_is_alike():
    channels = tuple(c for place in PLACES for c in triaxial("imu", place, "acceleration", 50, place))
    dataset = put_in_store(imu_description(channels=channels, cross=None), three_places())
    assert len(splits("position", dataset)[0].trials) == 3 * 3
    scores = {name: r.metrics["accuracy"] for name, r in records(Spread, "position", dataset).items()}
    assert len(scores) == 9
    assert scores["left_wrist to right_wrist"] == scores["ankle to ankle"] == 1
    assert scores["left_wrist to ankle"] == scores["ankle to left_wrist"] == pytest.approx(1 / 3)


def test_placements_get_like_sensors():
    def channels(name):
        description = registry.converter(name).description
        tasks = placed_tasks([description.task()], description.channels)
        return {place: task.channels[::3] for place, task in tasks.items()}

    assert channels("pamap2")["wrist"] == ("hand_acc_x", "hand_gyro_x")
    assert channels("mhealth")["left_ankle"] == ("ankle_acc_x",)  # the chest has no gyroscope
    assert len(channels("dsads")) == 5
    assert POSITION.fits(registry.converter("wisdm19").description)


def test_one_placement_is_refused():
    dataset = put_in_store(imu_description(), imu_recordings(2))
    assert not POSITION.fits(dataset.description)
    assert "two or more placements" in splits("position", dataset)[0].cause
