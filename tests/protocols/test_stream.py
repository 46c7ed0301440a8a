import numpy as np
import pytest

from harbench.datasets.home.sensors import RESIDENTS, home_tasks
from harbench.models.smoothing import Smoothed
from harbench.protocols.events import event_counts
from harbench.protocols.leaks import check_trial
from harbench.schema import SECOND, ClipTask, Label, PeakTask, Recording, Signal
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.homes import recording, stored_home
from tests.support.planning import Spread, records, scored, splits

HOUR = 3600


def labels(text):
    return np.array([".ab".index(letter) for letter in text])


def test_events_are_counted_as_by_hand():
    true = labels("aa..aaaaaa..bb.bb..aa...")
    said = labels(".a...aa.aa..bbbbb..bb.a.")
    counts = event_counts(true, said, np.arange(24) == 0, 0, 2.0, np.full(24, np.nan))
    # The first event was under way at the start, so it has no delay. The last is taken for a b.
    assert counts == {
        "events": 5, "predicted": 6, "detected": 4, "matched": 3, "false": 2,
        "fragmented": 1, "merged": 2, "timed": 3, "delay": 2.0,
    }  # fmt: skip


def test_no_event_runs_across_a_break():
    counts = event_counts(labels("aaaa"), labels("aaaa"), np.arange(4) % 2 == 0, 0, 1.0, np.full(4, np.nan))
    assert (counts["events"], counts["matched"], counts["merged"], counts["timed"]) == (2, 2, 0, 0)


def test_a_perfect_predictor_scores_perfectly_on_real_freezes(real_dataset):
    (study,) = splits("stream", real_dataset("daphnet"))
    metrics = scored("stream", study, lambda rows: rows.y)
    best = ("macro_f1", "accuracy", "balanced_accuracy", "weighted_f1", "event_f1", "event_recall")
    none = ("fragmentation_rate", "merge_rate", "delay_seconds", "alarm_delay_seconds")
    assert metrics == dict.fromkeys((*best, "alarm_recall"), 1) | dict.fromkeys(
        (*none, "false_alarms_per_hour"), 0
    )


def test_delay_and_false_alarms_are_in_seconds_and_hours():
    classes = ("calm", "freeze", "walk")
    description = imu_description(classes=classes, canonical={"freeze": "freeze_of_gait"})
    (study,) = splits("stream", put_in_store(description, imu_recordings(2, classes=classes)))

    def late_with_a_false_alarm(rows):
        return np.r_[1, 0, rows.y[:-2]]

    metrics = scored("stream", study, late_with_a_false_alarm)
    assert metrics["alarm_delay_seconds"] == metrics["delay_seconds"] == 3
    assert metrics["false_alarms_per_hour"] == pytest.approx(HOUR / (23 * 1.5))
    assert metrics["event_f1"] == pytest.approx(2 * 3 / (3 + 4))


def timed_falls(start, end):
    """Two people's 12 s trials, with the impact at 6.5 s. Decisions come at 2.99 s, 4.49 s and so on."""
    values = np.random.default_rng(0).normal(size=(2, 600, 6))
    values[:, 325, 0] = 40
    task = PeakTask(classes=("no_fall", "fall"), rename={"F1": "fall"})
    marks = [Label(0, 12 * SECOND, "F1"), Label(round(start * SECOND), round(end * SECOND), "F1", "fall")]
    trials = [
        Recording(name=name, group=name, source="", signals={"imu": Signal.regular(own, 50)}, labels=marks)
        for name, own in zip("ab", values, strict=True)
    ]
    description = imu_description(tasks=(task,), canonical={"F1": "fall"})
    return splits("stream", put_in_store(description, trials))[0]


@pytest.mark.parametrize(
    ("start", "alarms", "delay", "false"),
    [
        (5.2, "..aa...", 5.99 - 5.2, 0),
        (5.2, "...aa..", 7.49 - 5.2, 0),  # one that outlasts the fall is still one alarm
        (5.2, ".aa....", 5.99 - 5.2, 0),  # none is earlier than the fall
        (5.2, "a..a..a", 7.49 - 5.2, 2),
        (2.0, "aaaa...", 2.99 - 2.0, 0),  # the steady clock had no earlier decision to give
    ],
)
def test_the_delay_of_a_timed_fall_counts_from_its_start(start, alarms, delay, false):
    metrics = scored("stream", timed_falls(start, 8.2), lambda rows: labels(alarms))
    assert metrics["alarm_delay_seconds"] == metrics["delay_seconds"] == pytest.approx(delay)
    assert metrics["false_alarms_per_hour"] == pytest.approx(false * HOUR / (7 * 1.5))


def test_the_rest_of_a_falls_trial_is_no_fall():
    study = timed_falls(5.2, 8.2)
    assert study.trials[0].train.y.tolist() == labels("..aa...").tolist()
    metrics = scored("stream", study, lambda rows: labels("....a.."))
    assert metrics["alarm_recall"] == 0 and metrics["false_alarms_per_hour"] > 0


def test_a_fall_long_before_the_first_decision_is_found_but_not_timed():
    metrics = scored("stream", timed_falls(1.0, 8.2), lambda rows: rows.y)
    assert metrics["alarm_recall"] == 1 and "alarm_delay_seconds" not in metrics


def test_a_perfect_predictor_of_real_falls_waits_only_for_the_next_decision(real_dataset):
    dataset = real_dataset("weda_fall")
    starts = np.array([fall.start for (fall,) in dataset.labels_by_recording("fall").values()]) / SECOND
    for study in splits("stream", dataset):
        metrics = scored("stream", study, lambda rows: rows.y)
        assert (metrics["alarm_recall"], metrics["false_alarms_per_hour"]) == (1, 0)
        # At 20 Hz, a decision has the label of 2.95 s, 4.45 s and so on, and is made half a step later.
        assert metrics["alarm_delay_seconds"] == pytest.approx(((2.95 - starts) % 1.5).mean() + 0.025)


def test_both_residents_are_right_only_together():
    hours = range(0, 48 * HOUR, HOUR)
    intervals = [(t, t + HOUR, ("cook", "sleep")[t // HOUR % 2], "resident_1") for t in hours]
    intervals += [(t, t + HOUR // 2, "cook", "resident_2") for t in hours]
    home = stored_home(recording([(t, "bed", 1) for t in hours], intervals), tasks=home_tasks(RESIDENTS))
    *_, both = splits("stream", home)
    assert both.label == "flat:both_residents"
    check_trial(both.trials[0], ())
    classes = both.trials[0].train.windows.classes
    assert classes == ("cook & cook", "cook & other", "sleep & cook", "sleep & other")
    # Always right about the first resident, and half the time about the second.
    assert scored("stream", both, lambda rows: rows.y // 2 * 2)["accuracy"] == 0.5


def test_a_smoother_gets_each_recording_in_order_and_is_not_transductive():
    record = records(
        lambda task: Smoothed(Spread(task)), "stream", put_in_store(imu_description(), imu_recordings(3))
    )[""]
    assert not record.transductive
    assert (record.metrics["event_f1"], record.metrics["fragmentation_rate"]) == (1, 0)


def test_clips_have_no_timeline():
    dataset = put_in_store(imu_description(tasks=(ClipTask(length=10),)), imu_recordings(2))
    assert "nothing to follow in time" in splits("stream", dataset)[0].cause
