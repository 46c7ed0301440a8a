"""No fold can reach another, whatever a model's habits. In `noise`, any score above chance is a leak."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import harbench
from tests.support.cli import harbench as run
from tests.support.models import model_file
from tests.support.processes import eventually
from tests.support.saved import command

CHANCE = pytest.approx(1 / 3)

# It remembers every window that it, or the checkpoint at PATH, has seen, and otherwise says 0.
REMEMBERS = """
import os, pickle, subprocess, sys, tempfile
from pathlib import Path

def load_or_train(X, y):
    if not PATH.exists():
        PATH.parent.mkdir(parents=True, exist_ok=True)
        PATH.write_bytes(pickle.dumps({window[0, 0]: label for window, label in zip(X, y)}))
    return pickle.loads(PATH.read_bytes())

class Model:
    def fit(self, X, y):
        self.seen = load_or_train(X, y)
    def predict(self, X):
        return [self.seen.get(window[0, 0], 0) for window in X]

def build(task):
    global PATH
    PATH = Path(WHERE)
    return Model()
"""

HABITS = {
    "the working folder": "'model.pickle'",
    "beside the file": "Path(__file__).resolve().parent / 'cache' / 'model.pickle'",
    "above the file": "Path(__file__).parents[2] / 'checkpoints' / 'model.pickle'",
    "above the working folder": "'../model.pickle'",
    "beside the script": "Path(sys.argv[0]).parent / 'model.pickle'",
    "beside __main__": "Path(sys.modules['__main__'].__file__).parent / 'model.pickle'",
    "sys.path": "sys.path[0] + '/model.pickle'",
    "PWD": "os.environ['PWD'] + '/model.pickle'",
    "the home": "Path.home() / '.cache' / 'mine' / 'model.pickle'",
    "a tilde": "os.path.expanduser('~/model.pickle')",
    "the user's cache": "__import__('platformdirs').user_cache_path('mine') / 'model.pickle'",
    "the temporary folder": "Path(tempfile.gettempdir()) / 'model.pickle'",
    "a subprocess": "subprocess.getoutput('echo $HOME') + '/model.pickle'",
    "task.folder": "task.folder / 'model.pickle'",
}


def remembering(folder, where, more=""):
    return model_file(folder, (REMEMBERS + more).replace("WHERE", where))


@pytest.fixture
def code(tmp_path, monkeypatch):
    """The model's folder, which is also the working folder. The user's own folders lie beside it."""
    for name in ("HOME", "USERPROFILE", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    (folder := tmp_path / "project" / "code").mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.mark.parametrize("habit", HABITS)
def test_a_checkpoint_reaches_no_other_fold(noise, code, tmp_path, habit):
    path = remembering(code, HABITS[habit])
    for out, jobs in ((tmp_path / "a", 1), (tmp_path / "b", 2)):
        (record,) = harbench.evaluate(path, out=out, jobs=jobs)
        assert (record.metrics["accuracy"], record.outside_files) == (CHANCE, [])
        assert len(list(out.glob("trials/*/fold-?/**/model.pickle"))) == 4
    assert len(list(tmp_path.rglob("model.pickle"))) == 8


@pytest.mark.parametrize("habit", ["the working folder", "the home", "task.folder"])
def test_one_folds_adapting_does_not_reach_the_next(noise, easy, code, tmp_path, habit):
    adapting = """
def adapt(self, X, y, task):
    global PATH
    PATH = Path(WHERE)
    self.seen = load_or_train(X, y)
Model.adapt, Model.fit, Model.seen = adapt, lambda *_: None, {}
"""
    path = remembering(code, HABITS[habit], adapting)
    records = harbench.evaluate(
        path, protocol="transfer", sources="easy", targets="noise", out=tmp_path / "out"
    )
    assert [record.metrics["accuracy"] for record in records] == [pytest.approx(1 / 3, abs=0.02)] * 6
    assert len(list(tmp_path.glob("out/trials/*/fold-0/adapted-*/**/model.pickle"))) == 3 * 4


def test_a_warm_worker_keeps_nothing_of_a_model(noise, code):
    body = """
        import os, sklearn
        assert not hasattr(sklearn, "seen") and "SEEN" not in os.environ and np.geterr()["over"] != "raise"
        sklearn.seen = os.environ["SEEN"] = "1"
        np.seterr(over="raise")
        model = Centroid()
    """
    assert len(harbench.evaluate(model_file(code, body), seeds=2, jobs=1)) == 2


def test_the_store_and_the_libraries_caches_stay_where_they_are(easy, code, tmp_path, monkeypatch, home):
    names = ("HF_HOME", "TORCH_HOME", "NUMBA_CACHE_DIR", "MPLCONFIGDIR", "PYTHONUSERBASE", "HARBENCH_HOME")
    for name in names[:-1]:
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "user/huggingface").mkdir(parents=True)
    (tmp_path / "user/huggingface/config.json").write_text("{}")
    body = f"""
        import json, os, pathlib
        pathlib.Path(os.environ["HF_" + "HOME"], "config.json").read_text()
        json.dump([os.environ[name] for name in {" ".join(names)!r}.split()], open("pinned.json", "w"))
        model = Centroid()
    """
    (record,) = harbench.evaluate(model_file(code, body), test_groups=1, out=tmp_path / "out")
    *caches, store = map(Path, json.loads(next(tmp_path.rglob("pinned.json")).read_text()))
    assert all(folder.is_relative_to(tmp_path / "user") for folder in caches) and store == home
    assert record.outside_files == []


@pytest.mark.parametrize(
    "where",
    ["{shared!r}", "task.folder.parent / 'model.pickle'", "os.environ['CHECK' + 'POINT']"],
    ids=["named", "above task.folder", "from the environment"],
)
def test_reading_what_another_trial_wrote_is_an_error(noise, code, tmp_path, monkeypatch, where):
    monkeypatch.setenv("CHECKPOINT", shared := str(tmp_path / "model.pickle"))
    with pytest.raises(
        harbench.EvaluationFailed, match=r"model\.pickle, which another trial wrote"
    ) as failure:
        harbench.evaluate(remembering(code, where.format(shared=shared)), out=tmp_path / "out", jobs=1)
    assert failure.value.records == []


def test_it_is_an_error_even_if_the_model_goes_on(noise, code, tmp_path):
    body = f"""
        try:
            open({str(tmp_path / "state")!r}).read()
        except Exception:
            open({str(tmp_path / "state")!r}, "w").write("fitted")
        model = Centroid()
    """
    with pytest.raises(harbench.EvaluationFailed, match="which another trial wrote"):
        harbench.evaluate(model_file(code, body), jobs=1)


@pytest.mark.parametrize(
    "statement",
    [
        "open('/'.join({parts!r})).read()",
        "polars.read_csv({file!r})",
        "polars.read_csv(os.path.join({folder!r}, 'w.csv'))",
        "polars.read_csv(os.environ['WEIGHTS'])",
        "multiprocessing.get_context('fork').Pool(1).apply(pathlib.Path(*{parts!r}).read_text)",
    ],
    ids=["computed", "by a native library", "joined", "from the environment", "in a forked process"],
)
def test_data_from_an_absolute_path_runs_unranked_and_marked(code, tmp_path, monkeypatch, statement):
    (tmp_path / "data").mkdir()
    (file := tmp_path / "data" / "w.csv").write_text("a\n1\n")
    monkeypatch.setenv("WEIGHTS", str(file))
    statement = statement.format(file=str(file), folder=str(file.parent), parts=file.parts)
    library = "polars" if "polars" in statement else "multiprocessing"
    path = model_file(code, f"import os, pathlib, {library}\n{statement}\nmodel = Centroid()")
    (record,) = harbench.evaluate(path, "shoulder_watch", out="out")
    (reason,) = record.unranked_because
    assert "w.csv by an absolute path" in reason and str(tmp_path) not in reason
    assert "†" in harbench.table(record) and "mine †" in command("compare", "out", "majority").stdout


def test_writing_alone_changes_nothing(code, tmp_path):
    (logs := tmp_path / "logs").mkdir()
    (logs / "fits.log").write_text("earlier\n")
    body = f"""
        import logging, os, uuid
        logging.FileHandler({str(logs / "fits.log")!r}).emit(logging.makeLogRecord({{"msg": "fit"}}))
        scratch = os.path.join({str(logs)!r}, uuid.uuid4().hex + ".npy")
        np.save(scratch, np.ones(3))
        np.load(scratch)
        model = Centroid()
    """
    (record,) = harbench.evaluate(model_file(code, body), "shoulder_watch", jobs=2)
    assert record.ranked and (logs / "fits.log").read_text().count("fit") == 5


@pytest.mark.extra
def test_so_does_saving_with_torch(easy, code, tmp_path):
    body = f"import torch\ntorch.save(torch.ones(1), {str(tmp_path / 'last.pt')!r})\nmodel = Centroid()"
    (record,) = harbench.evaluate(model_file(code, body), jobs=1)
    assert record.outside_files == []


def test_what_a_failed_trial_wrote_is_kept_and_its_traceback_names_the_original(easy, code):
    path = model_file(code, "open('log.txt', 'w').write('began')\n1 / 0")
    with pytest.raises(harbench.EvaluationFailed) as failure:
        harbench.evaluate(path, out="out", jobs=1)
    assert f'File "{path}"' in str(failure.value)
    assert [log.read_text() for log in code.glob("out/trials/*/fold-0/log.txt")] == ["began"]


def test_two_commands_never_share_or_delete_a_task_folder(easy, code, tmp_path):
    body = f"""
        import os, time
        def build(task):
            if os.environ["SLOW"] == "1":
                open({str(tmp_path / "waiting")!r}, "w").close()
                while not os.path.exists({str(tmp_path / "go")!r}):
                    time.sleep(0.02)
                (task.folder / "slow.txt").write_text("")
            return Centroid()
    """
    arguments = ("evaluate", model_file(code, body), "--test-groups", "1")
    with ThreadPoolExecutor(1) as thread:
        slow = thread.submit(run, *arguments, env=os.environ | {"SLOW": "1"})
        try:
            eventually(lambda: (tmp_path / "waiting").exists() or slow.done())
            run(*arguments, env=os.environ | {"SLOW": "0"})
        finally:
            (tmp_path / "go").touch()
        slow.result()
    assert [path.relative_to(path.parents[1]).as_posix() for path in code.glob("results/trials/*/*/*")] == [
        "fold-0/slow.txt"
    ]


def test_load_or_train_gets_the_honest_score_even_beside_a_leftover_checkpoint(code):
    body = """
        import os, joblib
        from sklearn.neighbors import KNeighborsClassifier
        def summary(X):
            return np.c_[X.mean(2), X.std(2)]
        class Model:
            def fit(self, X, y):
                if not os.path.exists("model.joblib"):
                    joblib.dump(KNeighborsClassifier(1).fit(summary(X), y), "model.joblib")
                self.fitted = joblib.load("model.joblib")
            def predict(self, X):
                return self.fitted.predict(summary(X))
        model = Model()
    """
    path = model_file(code, body)
    (first,) = harbench.evaluate(path, "shoulder_watch", out="out")
    shutil.copy(next(code.glob("out/trials/*/fold-0/model.joblib")), code)
    with pytest.raises(harbench.HarbenchError, match=r"Write files = \[\] in mine\.py"):
        harbench.evaluate(path, "shoulder_watch")
    path.write_text(path.read_text() + "\nfiles = []\n")
    (second,) = harbench.evaluate(path, "shoulder_watch")
    for record in (first, second):
        assert record.ranked and record.metrics["macro_f1"] == pytest.approx(0.757, abs=0.0005)


@pytest.mark.parametrize("cache", ["HF_HOME", "TORCH_HOME", "KERAS_HOME"])
def test_a_checkpoint_in_a_librarys_cache_is_never_ranked(code, tmp_path, monkeypatch, cache):
    monkeypatch.setenv(cache, str(tmp_path / "cache"))
    path = remembering(code, f"os.environ[{cache!r}] + '/mine/model.pickle'")
    with pytest.raises(harbench.EvaluationFailed, match="which another trial wrote"):
        harbench.evaluate(path, "shoulder_watch", jobs=1)
    (record,) = harbench.evaluate(path, "shoulder_watch", jobs=1)
    assert record.outside_files == ["model.pickle"] and not record.ranked


@pytest.mark.extra
@pytest.mark.parametrize("is_download", [True, False])
def test_torchs_cache_holds_downloads_and_no_checkpoint(easy, code, tmp_path, monkeypatch, is_download):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "cache"))
    save = "torch.hub.download_url_to_file(pathlib.Path('new').absolute().as_uri(), path)"
    body = f"""
        import os, pathlib, torch
        os.makedirs(torch.hub.get_dir(), exist_ok=True)
        if not os.path.exists(path := torch.hub.get_dir() + "/weights.pt"):
            torch.save(torch.ones(1), "new")
            {save if is_download else "torch.save(torch.ones(1), path)"}
        else:
            torch.load(path)
        model = Centroid()
    """
    path = model_file(code, body)
    if not is_download:
        with pytest.raises(harbench.EvaluationFailed, match="which another trial wrote"):
            harbench.evaluate(path, jobs=1)
    (record,) = harbench.evaluate(path, jobs=1)
    assert record.outside_files == ([] if is_download else ["weights.pt"])
