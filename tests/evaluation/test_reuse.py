"""Finished work is kept, and never joined to that of another model."""

import json
from pathlib import Path

import pytest

import harbench
from harbench.results.record import read_record
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.models import Fits, model_file

# While $STOP is set, the fourth fold ends as that says. A shift of 0 scores 1, and any other 0.
MODEL = """
    import json, os, pathlib, time
    class Model(Centroid):
        def fit(self, X, y):
            {count}
            if self.fold == 3:
                exec(os.environ.get("STOP", ""))
            self.shift = {shift}
            super().fit(X, y)
        def predict(self, X):
            return (super().predict(X) + self.shift) % 3
    def build(task, unused=0):
        Model.fold = task.fold
        return Model()
"""
FROM_FILE = "json.loads(pathlib.Path(__file__).with_name('cfg.json').read_text())['shift']"


class Session:
    def __init__(self, folder, monkeypatch):
        self.fits, self._folder, self._monkeypatch = Fits(folder), folder, monkeypatch
        self.write()

    def write(self, shift="int(os.environ.get('SHIFT', 0))"):
        model_file(self._folder, MODEL.format(count=self.fits.statement, shift=shift))

    def run(self, **options):
        """The accuracies, and the number of fits."""
        self.records = harbench.evaluate("mine.py", out="out", **options)
        return [record.metrics["accuracy"] for record in self.records], self.fits.since_last()

    def stop_after_three(self, stop="os.kill(os.getpid(), 9)", **options):
        with self._monkeypatch.context() as patch, pytest.raises(harbench.EvaluationFailed):
            patch.setenv("STOP", stop)
            harbench.evaluate("mine.py", out="out", jobs=1, **options)
        assert self.fits.since_last() == 4


@pytest.fixture
def session(tmp_path, monkeypatch):
    put_in_store(imu_description(), imu_recordings(5))
    monkeypatch.chdir(tmp_path)
    return Session(tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("stop", "options"), [("os.kill(os.getpid(), 9)", {}), ("time.sleep(600)", {"timeout": 3})]
)
def test_a_killed_or_late_trial_keeps_the_finished_ones(session, stop, options):
    session.stop_after_three(stop, **options)
    assert session.run() == ([1], 1 + 2)
    assert [path.suffix for path in Path("out").iterdir()] == [".json"]


def test_resume_skips_the_check(session):
    session.stop_after_three()
    assert session.run(resume=True) == ([1], 2)


def test_one_more_seed_or_setting_refits_one_trial(session):
    assert session.run(seeds=2) == ([1] * 2, 10)
    first = session.records
    assert session.run(seeds=3) == ([1] * 3, 1 + 5)
    assert session.records[:2] == first
    assert session.run(seeds=4, resume=True) == ([1] * 4, 5)
    assert session.run(seeds=4) == ([1] * 4, 1)
    assert session.run(params={"unused": [1, 2]}) == ([1] * 2, 10)
    assert session.run(params={"unused": [1, 2, 3]}) == ([1] * 3, 1 + 5)
    assert not Path("out/earlier").exists()


def test_a_kept_record_counts_every_setting_that_was_scored_beside_it(session):
    session.run(params={"unused": 1})
    session.run(params={"unused": [1, 2, 3]})
    session.run(params={"unused": 1})
    assert [read_record(path).settings_beside for path in Path("out").glob("*.json")] == [2] * 3
    assert session.records[0].settings_beside == 2


@pytest.mark.parametrize("resume", [False, True])
def test_a_changed_file_starts_afresh(session, resume):
    Path("cfg.json").write_text(json.dumps({"shift": 0}))
    session.write(FROM_FILE)
    session.stop_after_three(files=["cfg.json"])
    Path("cfg.json").write_text(json.dumps({"shift": 1}))
    assert session.run(resume=resume, files=["cfg.json"]) == ([0], 5)


def test_what_read_a_file_by_an_absolute_path_is_never_kept(session, tmp_path):
    session.write(f"int(open({str(tmp_path / 'shift')!r}).read())")
    for shift in (0, 1):
        Path("shift").write_text(str(shift))
        assert session.run(resume=True) == ([1 - shift], 5)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_setting_that_no_hash_sees_starts_afresh(session, monkeypatch, jobs):
    session.stop_after_three()
    monkeypatch.setenv("SHIFT", "1")
    assert session.run(jobs=jobs) == ([0], 5)


@pytest.mark.parametrize("now", [0, 1])
def test_the_work_of_two_commands_gets_a_check_each(session, monkeypatch, now):
    for seed in (0, 1):
        monkeypatch.setenv("SHIFT", str(seed))
        session.run(seed=seed)
    monkeypatch.setenv("SHIFT", str(now))
    assert session.run(seeds=2) == ([1 - now] * 2, 1 + 5)


@pytest.mark.parametrize("options", [{"seconds": 2}, {"seed": 1}, {"channels": "acc"}])
def test_another_run_does_not_take_them(session, options):
    session.stop_after_three()
    assert session.run(resume=True, **options)[1] == 5
    assert len(list(Path("out/.trials").glob("*/*"))) == 3


def test_a_record_of_an_earlier_release_is_never_kept(session):
    """It may be of a model that leaked."""
    session.run()
    (path,) = Path("out").glob("*.json")
    fields = json.loads(path.read_text()) | {"format": 2}
    del fields["reuse_key"]
    path.write_text(json.dumps(fields))
    assert session.run(resume=True) == ([1], 5)


def test_a_variant_that_does_not_apply_is_not_fitted_for_again(session):
    assert session.run(protocol="robust")[1] == 5
    assert session.run(protocol="robust")[1] == 1


def test_after_an_edit_the_old_record_and_its_report_move_aside_with_a_word(session, capsys):
    session.run(report=True)
    session.run(report=True, seconds=2)
    old = Path("out/mine.self.html").read_bytes()
    session.write("1")
    capsys.readouterr()
    session.run()
    assert (
        "held another result, which has moved to" in (said := capsys.readouterr().err)
        and "mine.self.html" in said
    )
    assert Path("out/earlier/mine.self.html").read_bytes() == old
    assert [path.name for path in Path("out").glob("*.html")] == ["mine.self-2.html"]
