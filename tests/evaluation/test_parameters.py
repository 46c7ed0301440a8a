"""`--set` and `--name`."""

import json

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

import harbench
from harbench.cli.values import names, parameters
from harbench.evaluation.grid import param_grid
from harbench.results.record import read_record
from tests.support.models import model_file
from tests.support.saved import command

TREE = """
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

def build(task, depth=8):
    from sklearn.preprocessing import FunctionTransformer
    moments = FunctionTransformer(lambda X: np.c_[X.mean(axis=2), X.std(axis=2)])
    return make_pipeline(moments, DecisionTreeClassifier(max_depth=depth, random_state=task.seed))
"""

SHIFTED = """
    class Model(Centroid):
        def fit(self, X, y):
            print("fitted")
            super().fit(X, y)
        def predict(self, X):
            return (super().predict(X) + self.shift) % 3
    def build(task, shift=0, note=""):
        Model.shift = shift
        return Model()
"""


def test_a_grid_of_parameters_and_windows_gives_four_records_on_hapt(store_real, tmp_path, in_process):
    store_real("hapt")
    asked = ["-d", "hapt", "--set", "depth=4,8", "--seconds", "2,5", "--json"]
    printed = json.loads(command("evaluate", model_file(tmp_path, TREE), *asked, "--out", tmp_path).stdout)
    records = [read_record(path) for path in tmp_path.glob("*.json")]
    found = {
        (r.params["depth"], r.overrides["seconds"], r.test_task.length, r.test_task.hop) for r in records
    }
    assert found == {(depth, seconds, 50 * seconds, seconds / 2) for depth in (4, 8) for seconds in (2, 5)}
    assert len({record.metrics["macro_f1"] for record in records}) == 4
    assert [(one["params"], one["overrides"], one["ranked"]) for one in printed[:1]] == [
        ({"depth": 4}, {"seconds": 2}, False)
    ]


def test_parameters_reach_build_and_leave_a_run_ranked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = model_file(tmp_path, SHIFTED)
    plain, shifted = harbench.evaluate(path, "shoulder_watch", params={"shift": [0, 1]}, name="Net")
    assert (plain.label, shifted.label, shifted.model) == ("Net (shift=0)", "Net (shift=1)", "Net")
    assert plain.ranked and shifted.ranked and plain.code == shifted.code
    assert plain.predictions != shifted.predictions


def test_values_that_look_alike_in_a_file_name_never_collide(easy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notes = ["a b", "a-b", "A-B", "x" * 300, "x" * 301, 1, "1", 1.0, "../up"]
    harbench.evaluate(model_file(tmp_path, SHIFTED), params={"note": notes}, test_groups=1, out="out")
    assert len({path.name.lower() for path in (tmp_path / "out").glob("*.json")}) == len(notes)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("def build(task, shifts=0): ...", r"other has no parameter 'shift'\. Did you mean shifts"),
        ("model = Centroid()", r"def build\(task, shift="),
        ("def build(task, shift, width): ...", "missing a required argument: 'width'"),
    ],
)
def test_an_unknown_parameter_stops_the_run_before_any_fit(easy, tmp_path, capfd, other, message):
    models = [model_file(tmp_path, SHIFTED), model_file(tmp_path, other, "other")]
    with pytest.raises(harbench.HarbenchError, match=message):
        harbench.evaluate(models, params={"shift": 1})
    assert "fitted" not in capfd.readouterr().err


def test_an_estimator_takes_its_own_parameters_and_a_dict_names_it(easy, in_process):
    estimator = DummyClassifier(strategy="constant", constant=0)
    records = harbench.evaluate({"mine": estimator}, easy, params={"constant": np.arange(1, 3)})
    assert [(r.model, r.params, np.array(r.confusion).sum(axis=0).argmax()) for r in records] == [
        ("mine", {"constant": 1}, 1),
        ("mine", {"constant": 2}, 2),
    ]
    assert estimator.constant == 0
    with pytest.raises(harbench.HarbenchError, match="no parameter 'depth'"):
        harbench.evaluate(estimator, easy, params={"depth": 4})


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a=4,8", [4, 8]),
        ("a = 1e-3, 0.5", [0.001, 0.5]),
        ("a=true,None,gini", [True, None, "gini"]),
        ("a=[64,64],[8]", [[64, 64], [8]]),
        ("a='x,y','7',007", ["x,y", "7", "007"]),
        ("a=it's,bob's", ["it's", "bob's"]),
        (r"a=C:\weights\b.pt", [r"C:\weights\b.pt"]),
    ],
)
def test_values_are_literals_or_else_text(text, values):
    assert parameters([text]) == {"a": values}


def test_a_repeated_option_adds_its_values():
    assert param_grid(parameters(["a=1", "b=(2,3)", "a=4,1"])) == [
        {"a": 1, "b": [2, 3]},
        {"a": 4, "b": [2, 3]},
    ]
    assert names(['sit, "up, then down"', "run"]) == ["sit", "up, then down", "run"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "depth"], "NAME=VALUE"),
        (["--set", "depth=4,"], "NAME=VALUE"),
        (["--set", "depth=4,width=8"], "its own --set"),
        (["--set", "depth=[4,8"], "cannot read"),
        (["--set", "depth=1e999"], "finite numbers"),
        (["--classes", "\udcff"], "not valid text"),
        (["--set", "depth={1,2}"], "cannot hold"),
        ([f"--set={name}={','.join(map(str, range(40)))}" for name in "ab"], "limit is 1,000"),
        (["forest", "--name", "x"], "for one model"),
        (["--name", "two\nlines"], "one line"),
    ],
)
def test_bad_options_are_refused(easy, tmp_path, arguments, message):
    with pytest.raises(harbench.HarbenchError, match=message):
        command("evaluate", "majority", *arguments, "--out", tmp_path)


def test_what_is_no_dataset_or_has_no_folder_is_refused(easy):
    dataset = harbench.load("easy")
    for arguments, options, message in (
        (["majority", dataset.windows()], {}, "not Examples"),
        ([dataset, "majority"], {}, "The model comes first"),
        (["majority"], {"save_model": True}, "out="),
        (["majority"], {"params": {"depth": []}}, "no value"),
    ):
        with pytest.raises(harbench.HarbenchError, match=message):
            harbench.evaluate(*arguments, **options)


def test_a_second_report_keeps_the_first(easy, tmp_path, in_process):
    for seconds in (2, 4):
        harbench.evaluate(model_file(tmp_path), seconds=seconds, out=tmp_path / "out", report=True)
    first, second = (path.read_text() for path in sorted(tmp_path.glob("out/*.html"), reverse=True))
    assert "seconds=2" in first and "seconds=4" in second
