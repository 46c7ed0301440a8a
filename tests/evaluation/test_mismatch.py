"""What `evaluate` says beside the score of an imported target. All data is generated."""

from dataclasses import replace

import numpy as np
import pytest

from harbench.evaluation.mismatch import mismatch_notes
from harbench.hub import store
from harbench.reports.tables.run_summary import summary_notes
from harbench.schema import Signal, triaxial
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.planning import Spread, results_of


def worn(name, degrees=0, placement="waist", rate=50):
    """Gravity starts along +x, and is turned about z."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    recordings = (
        replace(one, signals={"imu": Signal.regular(one.signals["imu"].values[:, :3] @ turn, rate)})
        for one in imu_recordings(2, rate=rate, seed=len(name))
    )
    channels = triaxial("imu", "acc", "acceleration", rate, placement)
    return put_in_store(imu_description(name, channels=channels), recordings)


def scored(target, *sources):
    return results_of(Spread, "cross-acc", [target], sources).records


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"degrees": -90}, "In the class walk it is nearest -y, against +x."),
        ({"degrees": 180}, "in 100% of it, gravity points over 45 degrees"),
        ({"placement": "left_wrist"}, "its placement is the left wrist, against the waist"),
        ({"rate": 10}, "10 Hz, against 50 Hz in training. The model reads 20 Hz, so the slower lacks"),
        ({"rate": 200}, "200 Hz, against 50 Hz in training. Both are resampled to 20 Hz"),
    ],
)
def test_the_one_difference_is_named_beside_the_score(change, words):
    records = scored(worn("mine", **change), worn("source"))
    (note,) = mismatch_notes(records)
    assert note.startswith("mine is unlike source: ") and words in note
    assert note in summary_notes(records)


@pytest.mark.parametrize("placement", ["waist", "right_hip", None])
def test_a_like_target_gets_no_note(placement):
    assert mismatch_notes(scored(worn("mine", 20, placement, 55), worn("source"))) == []


def test_one_like_source_covers_a_pool():
    records = scored(worn("mine"), worn("source"), worn("upturned", 180, "wrist", 100))
    assert len(records) == 3
    assert [note.partition(":")[0] for note in mismatch_notes(records)] == ["mine is unlike upturned"] * 3


def test_nothing_is_said_of_data_that_has_since_changed_or_gone():
    records = scored(worn("mine", 180), worn("source"))
    worn("mine", 170)
    assert mismatch_notes(records) == []
    store.delete("mine")
    assert mismatch_notes(records) == []
