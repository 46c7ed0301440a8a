from collections import Counter

import numpy as np
import pytest

from harbench.errors import DataError
from harbench.protocols.waivers import SAME_PEOPLE
from harbench.protocols.within import SELF
from harbench.tasks.cut import cut
from tests.support.data import convert
from tests.support.planning import splits


def test_expected_values(real_dataset):
    dataset = real_dataset("sbu")
    assert dataset.ranked
    assert dataset.manifest.audit.intervals["activity"] == {
        "approaching": 42, "departing": 43, "kicking": 40, "pushing": 41, "shaking_hands": 18, "hugging": 21,
        "exchanging": 39, "punching": 38,
    }  # fmt: skip
    assert not dataset.manifest.repairs


def test_two_people_are_one_group_in_either_order(real_dataset):
    rows = real_dataset("sbu").recordings.to_pylist()
    groups = {row["condition"]: row["group"] for row in rows}
    assert groups["s01s02"] == groups["s02s01"] == "1-2"
    assert (len(groups), len(set(groups.values()))) == (21, 13)
    assert min(Counter(person for pair in set(groups.values()) for person in pair.split("-")).values()) > 1


def test_the_names_fit_the_motions(real_dataset):
    dataset = real_dataset("sbu")
    windows = cut(dataset, dataset.description.task())
    joints = windows.X.reshape(-1, 2, 15, 3, 16)
    apart = np.abs(joints[:, 0, 2, 0] - joints[:, 1, 2, 0])  # the torsos, across the image
    feet = np.ptp(joints[:, :, [11, 14], 1], axis=-1).max(axis=(1, 2))

    def most(measure):
        return windows.classes[np.argmax(np.bincount(windows.y, measure) / np.bincount(windows.y))]

    assert most(apart[:, 0] - apart[:, -1]) == "approaching"
    assert most(apart[:, -1] - apart[:, 0]) == "departing"
    assert most(-apart.min(axis=1)) == "hugging"
    assert most(feet) == "kicking"


def test_a_damaged_file_is_named_with_its_folder(tmp_path):
    (folder := tmp_path / "s01s02/03/001").mkdir(parents=True)
    (folder / "skeleton_pos.txt").write_text("1,0.5,0.5\n")
    with pytest.raises(DataError, match=r"s01s02/03/001: skeleton_pos\.txt, line 1"):
        convert("sbu", folder, tmp_path)


def test_records_say_that_people_are_on_both_sides(real_dataset):
    for name, waives in (("sbu", (SAME_PEOPLE,)), ("casas_adlmr", ())):
        trials = splits("self", real_dataset(name))[0].trials
        assert {tuple(SELF.waivers(trial.tests[0])) for trial in trials} == {waives}
