"""A run that stops keeps its finished trials, and never joins them to those of another model."""

import json
from pathlib import Path

import pytest

import harbench
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.models import model_file

# The fourth fit ever ends as STOP says. A shift of 0 scores 1, and any other 0.
MODEL = """
    import json, os, pathlib, time
    class Model(Centroid):
        def fit(self, X, y):
            with open("fits", "a") as log:
                log.write("x")
            if pathlib.Path("fits").read_text() == "xxxx":
                {stop}
            self.shift = {shift}
            super().fit(X, y)
        def predict(self, X):
            return (super().predict(X) + self.shift) % 3
    model = Model()
"""
FROM_FILE = "json.loads(pathlib.Path(__file__).with_name('cfg.json').read_text())['shift']"


@pytest.fixture
def stopped(tmp_path, monkeypatch):
    """Runs a model until its fourth fold fails. Gives a function that runs it again and counts the fits."""
    put_in_store(imu_description(), imu_recordings(5))
    monkeypatch.chdir(tmp_path)

    def stop_after_three(shift="0", stop="os.kill(os.getpid(), 9)", **options):
        path = model_file(tmp_path, MODEL.format(shift=shift, stop=stop))
        with pytest.raises(harbench.EvaluationFailed):
            harbench.evaluate(path, out="out", **options)

        def again(**options):
            before = len(Path("fits").read_text())
            (record,) = harbench.evaluate(path, out="out", **options)
            assert not Path("out/.trials").exists()
            return record.metrics["accuracy"], len(Path("fits").read_text()) - before

        return again

    return stop_after_three


@pytest.mark.parametrize(
    ("stop", "options"), [("os.kill(os.getpid(), 9)", {}), ("time.sleep(600)", {"timeout": 5})]
)
def test_a_killed_or_late_trial_keeps_the_finished_ones(stopped, stop, options):
    assert stopped(stop=stop, **options)() == (1, 1 + 2)


@pytest.mark.parametrize("resume", [False, True])
def test_a_changed_file_starts_afresh(stopped, resume, capsys):
    Path("cfg.json").write_text(json.dumps({"shift": 0}))
    again = stopped(FROM_FILE)
    Path("cfg.json").write_text(json.dumps({"shift": 1}))
    assert again(resume=resume) == (0, 5)
    assert "a file that it reads has changed" in capsys.readouterr().err


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_setting_that_no_hash_sees_starts_afresh(stopped, monkeypatch, jobs):
    again = stopped("int(os.environ.get('SHIFT', 0))")
    monkeypatch.setenv("SHIFT", "1")
    assert again(jobs=jobs) == (0, 5)


def test_resume_skips_the_check(stopped):
    assert stopped()(resume=True) == (1, 2)


@pytest.mark.parametrize("options", [{"seconds": 2}, {"seed": 1}, {"channels": "acc"}])
def test_another_run_does_not_take_them(stopped, options):
    stopped()
    harbench.evaluate("mine.py", out="out", resume=True, **options)
    assert len(Path("fits").read_text()) == 4 + 5
    assert len(list(Path("out/.trials").glob("*/*"))) == 3
