from dataclasses import replace

import numpy as np
import pytest

from harbench.errors import HarbenchError
from harbench.protocols.robust import ROBUST
from harbench.protocols.waivers import SAME_PEOPLE
from harbench.schema import Signal, SlidingTask, Subject, person_tasks
from harbench.tasks.cut import cut
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.planning import Spread, records, splits

DESCRIPTION = imu_description(tasks=(SlidingTask(), *person_tasks("sex", "age", "identity")))


def people(subjects, scales):
    """Two recordings each of noise, whose size is the planted signal."""
    yield from subjects
    for seed in (0, 1):
        for made, scale in zip(imu_recordings(len(scales), seed=seed, learnable=False), scales, strict=True):
            signal = Signal.regular(made.signals["imu"].values * scale, 50)
            yield replace(made, name=f"{made.name}_{seed}", signals={"imu": signal})


def test_a_planted_sex_is_found_on_unseen_subjects_and_age_is_not():
    facts = [("female", 29.9), ("female", 30), ("male", 18), ("male", 70), (None, None)]
    subjects = [Subject(str(number), *fact) for number, fact in enumerate(facts, 1)]
    dataset = put_in_store(DESCRIPTION, people(subjects, (1, 1, 3, 3, 9)))
    sex, age = (records(Spread, "self", dataset, task)[""] for task in ("sex", "age"))
    assert sex.metrics["macro_f1"] == 1 and age.metrics["accuracy"] <= 0.5
    assert (sex.grouped_by, sex.waives) == ("subject", [])
    bands = {group.id: age.classes[group.confusion[0][0]] for group in age.groups}
    assert bands == {"1": "under 30", "2": "30 or over", "3": "under 30", "4": "30 or over"}


def test_identity_is_tested_on_unseen_recordings_and_says_so():
    dataset = put_in_store(DESCRIPTION, people([], (1, 3, 9)))
    record = records(Spread, "self", dataset, "identity")[""]
    assert (record.classes, record.metrics["macro_f1"]) == (["1", "2", "3"], 1)
    assert (record.grouped_by, record.waives, len(record.groups)) == ("recording", [SAME_PEOPLE], 6)
    assert ROBUST.waivers(splits("robust", dataset, "identity")[0].trials[0].tests[0]) == [SAME_PEOPLE]
    for protocol in ("personal", "stream"):
        assert "Use --protocol self" in splits(protocol, dataset, "identity")[0].cause
    with pytest.raises(HarbenchError, match="nobody's sex"):
        cut(dataset, DESCRIPTION.task("sex"))


def test_every_motionsense_fold_has_every_person_on_both_sides(real_dataset):
    for trial in splits("self", real_dataset("motionsense"), "identity")[0].trials:
        assert len(np.unique(trial.train.y)) == len(np.unique(trial.tests[0].rows.y)) == 24
