"""What comes with a model, and so what its hash covers."""

import importlib
import shutil
import sys

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

import harbench
from harbench.evaluation import trial
from harbench.evaluation.choose_models import choose_bundle
from harbench.results.record import encode_record
from tests.support.cli import harbench as run
from tests.support.data import ROOT, imu_description, imu_recordings, put_in_store
from tests.support.models import model_file, shifted_by
from tests.support.planning import Spread
from tests.support.saved import command

GIVEN = """
    class Model(Centroid):
        def predict(self, X):
            return (super().predict(X) + self.shift) % 3
    def build(task, checkpoint="w.npy"):
        Model.shift = np.load(checkpoint)
        return Model()
"""


@pytest.fixture
def code(tmp_path, monkeypatch):
    """The model's folder. The working folder is the one above."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "code/weights").mkdir(parents=True)
    return tmp_path / "code"


def declaring(path, files):
    path.write_text(f"{path.read_text()}\nfiles = {files!r}\n")
    return path


def right_and_wrong(file, model, **options):
    """The records with a shift of 0 in the file, and of 1."""
    records = []
    for shift in (0, 1):
        np.save(file, shift)
        records += harbench.evaluate(model, test_groups=1, **options)
    assert [record.metrics["accuracy"] for record in records] == [1, 0]
    assert records[0].identity != records[1].identity and not records[0].outside_files
    return records


@pytest.mark.parametrize(
    ("expression", "file", "files", "listed"),
    [
        ("HERE / 'w.npy'", "code/w.npy", ["w.npy"], "w.npy"),
        ("'w.npy'", "code/w.npy", ["w.npy"], "w.npy"),
        ("HERE / 'weights' / f'{1 + 1}.npy'", "code/weights/2.npy", ["weights"], "weights/2.npy"),
        ("'weights/2.npy'", "code/weights/2.npy", ["**/*.npy"], "weights/2.npy"),
        ("HERE.parent / 'w.npy'", "w.npy", ["../w.npy"], "../w.npy"),
        ("'code/w.npy'", "code/w.npy", ["code/w.npy"], "code/w.npy"),
    ],
    ids=["beside", "relative", "folder", "pattern", "above", "from the working folder"],
)
def test_a_declared_file_travels_and_is_hashed(easy, code, expression, file, files, listed):
    one, other = right_and_wrong(file, declaring(shifted_by(code, f"np.load({expression})"), files))
    assert one.code.base_sha256 == other.code.base_sha256 and list(one.code.files) == [listed]
    assert code.parent.name.encode() not in encode_record(one)


@pytest.mark.parametrize("files", [["w.npy"], ["code/w.npy"], "code/*.npy"])
def test_python_declares_files_too(easy, code, files):
    one, _ = right_and_wrong(code / "w.npy", shifted_by(code, "np.load(HERE / 'w.npy')"), files=files)
    assert list(one.code.files) == ["w.npy"]


@pytest.mark.parametrize(
    "given", ["w.npy", "code/weights/w.npy", "{here}/w.npy", "{here}/code/weights/w.npy"]
)
def test_a_file_that_a_parameter_names_is_declared(easy, code, given):
    given = given.format(here=code.parent)
    one, _ = right_and_wrong(given, model_file(code, GIVEN), params={"checkpoint": given})
    assert one.params == {"checkpoint": given} and len(one.code.files) == 1


def test_each_setting_gets_its_own_file_even_of_one_name(easy, code):
    given = [code.parent / name / "w.npy" for name in "ab"]
    for shift, path in enumerate(given):
        path.parent.mkdir()
        np.save(path, shift)
    asked = {"params": {"checkpoint": given[::-1]}, "test_groups": 1}
    records = harbench.evaluate(model_file(code, GIVEN), **asked)
    assert [record.metrics["accuracy"] for record in records] == [0, 1]
    (tuned,) = harbench.evaluate(model_file(code, GIVEN), tune=True, **asked)
    assert tuned.fits[0].chosen == {"checkpoint": str(given[0])} and len(tuned.code.files) == 2


@pytest.mark.parametrize(
    ("expression", "file", "offered"),
    [
        ("'kept.npy'", "code/kept.npy", "kept.npy"),
        ("'kept.npy'", "kept.npy", "kept.npy"),
        ("HERE / 'weights' / 'kept.npy'", "code/weights/kept.npy", "weights/kept.npy"),
        ("f'{HERE}/weights/kept.npy'", "code/weights/kept.npy", "weights/kept.npy"),
    ],
)
def test_a_file_that_the_code_only_names_is_asked_about(easy, code, expression, file, offered):
    np.save(file, 1)
    path = shifted_by(code, f"os.path.exists({expression}) and np.load({expression})")
    with pytest.raises(harbench.HarbenchError) as refusal:
        harbench.evaluate(path, out="out")
    assert "Write files = [] in mine.py" in str(refusal.value) and not (code.parent / "out").exists()
    assert f'Write files = ["{offered}"] in mine.py' in str(refusal.value)
    for files, accuracy in (([], 1), ([offered], 0)):
        assert harbench.evaluate(declaring(path, files), test_groups=1)[0].metrics["accuracy"] == accuracy


def test_a_folder_that_a_parameter_names_is_asked_about(easy, code):
    np.save(code / "weights/w.npy", 1)
    with pytest.raises(harbench.HarbenchError, match=r'files = \["weights"\]'):
        harbench.evaluate(model_file(code, "def build(task, folder): ..."), params={"folder": "weights"})


def test_what_only_a_script_names_is_not(easy, code):
    (code / "table.csv").write_text("0")
    body = "model = Centroid()\nif __name__ == '__main__':\n    print(open('table.csv').read())"
    (record,) = harbench.evaluate(model_file(code, body), test_groups=1)
    assert (record.code.files, record.code.sha256) == ({}, record.code.base_sha256)


@pytest.mark.parametrize(
    ("statement", "offered"),
    [
        ("np.load(HERE / 'weights' / f'{1 + 1}.npy')", "weights/2.npy"),
        ("np.load(f'weights/{1 + 1}.npy')", "weights/2.npy"),
        ("__import__('polars').read_csv(HERE / 'weights' / f'{1 + 1}.npy')", "weights/2.npy"),
        ("sys.path.append(str(HERE.parent)); import far", "../far.py"),
    ],
)
def test_failing_on_a_file_beside_the_original_says_to_declare_it(easy, code, statement, offered):
    np.save(code / "weights/2.npy", 1)
    (code.parent / "far.py").write_text("")
    path = model_file(code, f"import pathlib, sys\nHERE = pathlib.Path(__file__).parent\n{statement}")
    with pytest.raises(harbench.EvaluationFailed) as failure:
        harbench.evaluate(path, test_groups=1)
    assert f'Write files = ["{offered}"] in mine.py' in str(failure.value)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("files = ['absent.pt']", "has no such file"),
        ("files = ['*.pt']", "has no such file"),
        ("files = sorted(['w.npy'])", "one plain list"),
        ("files = []\nfiles.append('w' + '.npy')", "one plain list"),
    ],
)
def test_a_declaration_is_used_or_refused(easy, code, line, message):
    with pytest.raises(harbench.HarbenchError, match=message):
        harbench.evaluate(model_file(code, f"{line}\nmodel = Centroid()"))
    with pytest.raises(harbench.HarbenchError, match="A baseline reads no files"):
        harbench.evaluate("majority", files=["code"])


def test_a_file_is_fixed_when_the_command_starts(easy, code, monkeypatch):
    np.save(code / "w.npy", 0)
    pack = trial.pack
    monkeypatch.setattr(trial, "pack", lambda *arguments: np.save(code / "w.npy", 1) or pack(*arguments))
    (record,) = harbench.evaluate(declaring(shifted_by(code, "np.load(HERE / 'w.npy')"), ["w.npy"]))
    assert record.metrics["accuracy"] == 1


@pytest.fixture
def library(tmp_path, monkeypatch):
    """A folder on the import path, whose modules are forgotten afterwards."""
    (folder := tmp_path / "library").mkdir()
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield folder
    for name in ("shifts", "imported", "package", "package.imported"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("how", ["imported", "package.imported", "from a file"])
def test_editing_an_imported_module_makes_another_model(easy, code, library, how):
    (library / "package").mkdir()
    (library / "package/__init__.py").touch()
    for folder in (library, library / "package"):
        module = shifted_by(folder, "shifts.SHIFT", "imported")
        module.write_text(f"import shifts\n{module.read_text()}\ndef build(task): return model\n")
    records = []
    for shift in (0, 100):
        (library / "shifts.py").write_text(f"SHIFT = {shift}")
        importlib.invalidate_caches()
        model = (
            model_file(code, "from imported import build")
            if " " in how
            else importlib.import_module(how).build
        )
        records += harbench.evaluate(model, seed=shift, test_groups=1)
    assert [record.metrics["accuracy"] for record in records] == [1, 0]
    assert records[0].code.digest != records[1].code.digest
    assert "±" not in harbench.table(records, format="markdown").partition("Mean ±")[0]


def test_a_model_in_memory_is_marked_if_it_has_learnt_already(easy, in_process):
    windows, fitted = harbench.load("easy").windows(), Spread(None)
    fitted.fit(windows.X, windows.y)
    fitted.centres = np.array(fitted.centres)
    models = {"fitted": fitted, "fresh": Spread, "cloned": DummyClassifier().fit(windows.X, windows.y)}
    assert [record.came_fitted for record in harbench.evaluate(models)] == [True, False, False]


@pytest.mark.extra
def test_a_network_in_memory_is_marked_and_never_set_in_bold(easy, tmp_path, in_process):
    from torch import nn

    network = nn.Sequential(nn.AdaptiveMaxPool1d(1), nn.Flatten(), nn.Linear(6, 3))
    for name, model in {"module": network, "closure": lambda task: network, "plain": Spread}.items():
        (record,) = harbench.evaluate({name: model}, out=tmp_path / name)
        assert record.came_fitted == (name != "plain")
    why = "was passed in memory with its weights, which may have seen the test people"
    table = harbench.table(tmp_path / "module", tmp_path / "plain")
    assert why in table and table.count("† |") == 1 and "**" not in table
    compared = command("compare", tmp_path / "module", tmp_path / "plain").stdout
    assert why in compared and "module †" in compared and "plain †" not in compared


def test_a_model_beside_a_clone_of_harbench_hashes_itself_alone(tmp_path):
    shutil.copytree(ROOT / "harbench", tmp_path / "harbench", ignore=shutil.ignore_patterns("__pycache__"))
    beside = choose_bundle(shutil.copy(ROOT / "examples/my_model.py", tmp_path))
    assert list(beside.code) == ["my_model.py"]
    assert beside.code_digest == choose_bundle(ROOT / "examples/my_model.py").code_digest
    run("evaluate", "my_model.py", "--test-groups", "1", cwd=tmp_path)
    (path,) = (tmp_path / "results").glob("*.json")
    assert f'"sha256":"{beside.code_digest}"' in path.read_text()


@pytest.mark.parametrize(
    ("statement", "loaded", "ranked"),
    [
        ("harbench.load('other')", "other", True),
        ("harbench.load('shoulder_watch')", "shoulder_watch", False),
        ("harbench.load('twin')", "twin", False),
        ("subprocess.run([sys.executable, '-c', 'import harbench; harbench.load(\"twin\")'])", "twin", False),
    ],
)
def test_a_dataset_that_the_model_loads_is_training_data(tmp_path, statement, loaded, ranked):
    put_in_store(imu_description("other"), imu_recordings(1))
    put_in_store(
        imu_description("twin", shares_recordings_with=("shoulder_watch",)), imu_recordings(1, seed=1)
    )
    body = f"import harbench, subprocess, sys\n{statement}\nmodel = Centroid()"
    (record,) = harbench.evaluate(model_file(tmp_path, body), "shoulder_watch")
    assert (record.loaded, record.ranked) == ({loaded: harbench.load(loaded).fingerprint}, ranked)
    assert ranked or record.unranked_because == [f"the model loaded {loaded}, which holds its test data"]


def test_one_models_loads_are_not_the_next_ones(easy, tmp_path):
    loader = model_file(tmp_path, "import harbench\nharbench.load('easy')\nmodel = Centroid()", "loader")
    records = harbench.evaluate([loader, model_file(tmp_path)], test_groups=1)
    assert [list(record.loaded) for record in records] == [["easy"], []]


def test_a_file_that_evaluates_itself_at_import_is_told_where_to_put_the_call(easy, tmp_path):
    path = model_file(tmp_path, "import harbench\nmodel = Centroid()\nharbench.evaluate(__file__)")
    with pytest.raises(harbench.EvaluationFailed, match='if __name__ == "__main__"'):
        harbench.evaluate(path)
