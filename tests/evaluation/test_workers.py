"""How workers end, chiefly as they run on macOS and Windows, where none forks."""

import tempfile
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import psutil
import pytest

import harbench
from harbench.evaluation.workers import local
from harbench.evaluation.workers.parcel import Unpacked
from tests.support.models import model_file, predicting
from tests.support.processes import eventually, is_gone


@pytest.fixture
def without_forking(monkeypatch, tmp_path):
    monkeypatch.setattr(local, "FORKS", False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    yield
    assert not list(tmp_path.glob("harbench-*"))


def test_a_trial_that_cannot_answer_fails_and_does_not_hang(easy, tmp_path):
    body = predicting("import pickle; pickle.dumps = None; 1 / 0")
    with pytest.raises(harbench.EvaluationFailed, match="exited with status 1"):
        harbench.evaluate(model_file(tmp_path, body), timeout=120)


def test_each_trial_has_its_own_process(easy, tmp_path, without_forking):
    body = predicting("open(f'{os.getpid()}.pid', 'w').close(); return super().predict(X)")
    (record,) = harbench.evaluate(model_file(tmp_path, body))
    assert record.metrics["accuracy"] == 1
    assert len(list(tmp_path.glob("*.pid"))) == 3


def test_a_model_that_hangs_in_c_is_stopped(easy, tmp_path, without_forking):
    body = predicting("import hashlib; hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1)")
    with pytest.raises(harbench.EvaluationFailed, match="timeout of 2 s"):
        harbench.evaluate(model_file(tmp_path, body), timeout=2)


def test_what_a_model_started_ends_with_it(easy, tmp_path, without_forking):
    start = "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'])"
    body = predicting(f"import subprocess; {start}; open('child', 'w').write(str(child.pid)); 1 / 0")
    with pytest.raises(harbench.EvaluationFailed, match="ZeroDivisionError"):
        harbench.evaluate(model_file(tmp_path, body), test_groups=1)
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(int(Path("child").read_text()))
        eventually(lambda: is_gone(child))


@pytest.mark.parametrize("name", [r"C:\work\cfg.json", r"D:\work\cfg.json", r"\\lab\share\cfg.json"])
def test_a_copy_on_windows_remembers_its_drive(name):
    here = Unpacked(PureWindowsPath(r"C:\Temp\harbench-1"))
    copy = here.copy_of(PureWindowsPath(name))
    assert copy.is_relative_to(here.root)
    assert here.original(str(copy)) == here.original(name) == name
