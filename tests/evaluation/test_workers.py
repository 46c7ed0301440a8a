"""How workers end, chiefly as they run on macOS and Windows, where none forks."""

import tempfile
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import psutil
import pytest

import harbench
from harbench.evaluation.backends import local
from harbench.evaluation.environment import cores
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
    (record,) = harbench.evaluate(model_file(tmp_path, body), out="out")
    assert record.metrics["accuracy"] == 1
    assert len({path.name for path in tmp_path.glob("out/trials/*/fold-?/*.pid")}) == 3


def test_a_model_that_hangs_in_c_is_stopped(easy, tmp_path, without_forking):
    body = predicting("import hashlib; hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1)")
    with pytest.raises(harbench.EvaluationFailed, match="timeout of 2 s"):
        harbench.evaluate(model_file(tmp_path, body), timeout=2)


def test_what_a_model_started_ends_with_it(easy, tmp_path, without_forking):
    start = "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'])"
    body = predicting(f"import subprocess; {start}; open('child', 'w').write(str(child.pid)); 1 / 0")
    with pytest.raises(harbench.EvaluationFailed, match="ZeroDivisionError"):
        harbench.evaluate(model_file(tmp_path, body), test_groups=1, out="out")
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(int(next(Path().rglob("child")).read_text()))
        eventually(lambda: is_gone(child))


# Each fit marks the time for which it holds its memory.
HUNGRY = """
    import time
    class Model(Centroid):
        def fit(self, X, y):
            began, held = time.time(), np.ones({size}, np.uint8)
            time.sleep(1)
            self.times = {{"began": began, "ended": time.time()}}
            super().fit(X, y)
        def figures(self):
            open("times", "w").write(f"{{self.times['began']}} {{self.times['ended']}}")
            return {{}}
    model = Model()
"""


@pytest.mark.parametrize(
    ("gigabytes", "size", "overlap"),
    [("8", 0, True), ("0.6", 0, False), ("1.2", 600_000_000, False)],
    ids=["idle cores are used", "no memory for two", "the model needs more than was guessed"],
)
def test_by_default_trials_run_at_once_within_the_memory(
    easy, tmp_path, monkeypatch, gigabytes, size, overlap
):
    monkeypatch.setattr(local, "cores", lambda: 2)
    monkeypatch.setattr(local, "thread_limit", lambda: None)
    monkeypatch.setenv("HARBENCH_MEMORY_GB", gigabytes)
    (record,) = harbench.evaluate(model_file(tmp_path, HUNGRY.format(size=size)), out=tmp_path / "out")
    spans = sorted(tuple(map(float, path.read_text().split())) for path in tmp_path.rglob("times"))
    assert len(spans) == 3 and record.metrics["accuracy"] == 1
    assert any(later[0] < earlier[1] for earlier, later in pairwise(spans)) == overlap


def test_a_lone_trial_gets_every_core(easy, tmp_path, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    path = model_file(tmp_path)
    (alone,), (shared,) = harbench.evaluate(path, test_groups=1), harbench.evaluate(path)
    assert (alone.hardware.threads, shared.hardware.threads) == (cores(), max(1, cores() // 3))


def test_the_process_that_forks_has_one_thread(easy, tmp_path, monkeypatch):
    """Python warns of any other from 3.12 on, since a fork could then hang."""
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    body = """
        import os, psutil, sklearn.ensemble
        assert psutil.Process(os.getppid()).num_threads() == 1
        model = Centroid()
    """
    assert harbench.evaluate(model_file(tmp_path, body))
