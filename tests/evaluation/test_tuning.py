from hashlib import blake2b

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import harbench
from harbench import workflow
from harbench.deploy.saved_model import read_saved
from harbench.protocols.folds import with_validation
from harbench.protocols.leaks import shares_time
from harbench.results.record import read_record
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.homes import recording, stored_home
from tests.support.models import model_file
from tests.support.planning import Spread, plan, splits

SHIFTED = """
    class Model(Centroid):
        def predict(self, X):
            return (super().predict(X) + self.shift) % 3

    def build(task, shift=0, unused=0):
        model = Model()
        model.shift = shift
        (task.folder / "log.txt").write_text(f"{task.fold} {shift}")
        return model
"""


class Guess:
    """Each setting is another fixed rule, and none knows anything."""

    def __init__(self, task, rule=0):
        self.rule = rule

    def fit(self, X, y):
        pass

    def predict(self, X):
        return [int.from_bytes(blake2b(window[0, :2], salt=bytes([self.rule])).digest()) % 3 for window in X]


def test_on_pure_noise_tuning_stays_at_chance_and_the_best_of_the_grid_does_not(in_process):
    tuned, best = [], []
    for seed in range(8):
        noise = put_in_store(imu_description(f"noise_{seed}"), imu_recordings(3, learnable=False, seed=seed))
        grid = {"params": {"rule": range(30)}}
        best.append(max(record.metrics["accuracy"] for record in harbench.evaluate(Guess, noise, **grid)))
        tuned += [record.metrics["accuracy"] for record in harbench.evaluate(Guess, noise, tune=True, **grid)]
    error = np.sqrt(2 / 9 / (8 * 63))  # of an accuracy at chance
    assert abs(np.mean(tuned) - 1 / 3) < 2 * error
    assert np.mean(best) - 1 / 3 > 4 * error


def test_one_record_holds_each_folds_choice_and_each_fit_has_a_folder(easy, tmp_path):
    out, params = tmp_path / "out", {"shift": [1, 0], "unused": 7}
    options = {"params": params, "tune": True, "test_groups": 2, "out": out}
    (record,) = harbench.evaluate(model_file(tmp_path, SHIFTED), save_model=True, **options)
    assert (record.params, record.grid, record.settings_beside) == ({"unused": 7}, {"shift": [1, 0]}, 0)
    assert [(fit.fold, fit.chosen, fit.validation) for fit in record.fits] == [(0, {"shift": 0}, [0, 1])]
    assert record.metrics["accuracy"] == 1
    assert record.label == "mine (unused=7, shift=tuned in [1,0])"
    assert read_record(out / record.file_name) == record
    assert read_saved(next((out / "models").iterdir())).params == {"shift": 0, "unused": 7}
    logs = {path.parent.name: path.read_text() for path in out.glob("trials/*/*/log.txt")}
    assert logs == {"fold-0": "0 0", "fold-0-setting-1": "0 1", "fold-0-setting-2": "0 0"}


def test_an_untuned_grid_counts_its_settings(easy, in_process):
    found = harbench.evaluate(Guess, params={"rule": [1, 2, 3]}, seconds=[2, 3])
    assert [record.settings_beside for record in found] == [5] * 6


def test_no_test_window_is_seen_before_the_choice(easy, in_process, monkeypatch):
    seen = []
    for name in ("fit", "predict"):
        method = getattr(Spread, name)
        monkeypatch.setattr(Spread, name, lambda self, X, *y, f=method: seen.append(X) or f(self, X, *y))
    monkeypatch.setattr(workflow, "_check_models", lambda *_: None)
    harbench.evaluate(lambda task, depth: Spread(task), params={"depth": [1, 2]}, tune=True, test_groups=2)
    w = harbench.load("easy").windows()
    group_of = dict(zip(w.X[:, 0, 0].tolist(), w.groups, strict=True))
    order = ["".join(sorted({group_of[value] for value in X[:, 0, 0].tolist()})) for X in seen]
    changes = [now for before, now in zip(["", *order], order, strict=False) if now != before]
    assert changes == ["1", "3", "1", "3", "13", "2"]


def test_validation_shares_no_time_with_training_and_draws_on_every_source():
    events = [(hour * 3600, "bed", hour % 2) for hour in range(24 * 10)]
    home = stored_home(recording(events, [(0, 5 * 86_400, "sleep")]))
    train, held = with_validation(splits("self", home)[0].trials[0].train, in_blocks=True)
    assert sorted(set(held.groups)) == ["day_10", "day_9"]
    assert not shares_time(train, held).any()
    a, b, c = (put_in_store(imu_description(n), imu_recordings(4, seed=ord(n))) for n in "abc")
    train, held = with_validation(plan("cross", [c], [a, b])[-1].trials[0].train, in_blocks=False)
    assert (sorted(set(held.groups)), len(train)) == (["a/4", "b/4"], 3 * len(held))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"params": {"rule": 1}}, "Give several"),
        ({"params": {"rules": [1, 2]}}, "no parameter 'rules'"),
        ({"params": {"rule": [1, 2]}, "protocol": "personal"}, "personal takes no tune"),
        ({"params": {"rule": [1, 2]}, "test_groups": [1, 2]}, "trains on only one group"),
    ],
)
def test_what_cannot_be_tuned_is_refused(easy, in_process, options, cause):
    with pytest.raises(harbench.HarbenchError, match=cause):
        harbench.evaluate(Guess, tune=True, **options)


def test_a_searchs_best_parameters_reach_the_record(easy, in_process):
    search = GridSearchCV(
        DecisionTreeClassifier(random_state=0), {"max_depth": np.array([1, 3])}, cv=GroupKFold(2)
    )
    (record,) = harbench.evaluate(make_pipeline(harbench.Features(), search))
    assert [fit.chosen for fit in record.fits] == [{"gridsearchcv__max_depth": 3}] * 3


def test_a_checkpoint_in_the_trials_folder_passes_nothing_on(easy, tmp_path):
    body = """
        import pickle
        class Model(Centroid):
            def fit(self, X, y):
                assert not list(self.folder.iterdir())
                super().fit(X, y)
                (self.folder / "best.pickle").write_bytes(pickle.dumps(self.centres))
                self.centres = pickle.loads((self.folder / "best.pickle").read_bytes())

        def build(task):
            model = Model()
            model.folder = task.folder
            return model
    """
    for out in (None, tmp_path / "out", tmp_path / "out"):  # the last refits one trial, as a check
        (record,) = harbench.evaluate(model_file(tmp_path, body), out=out)
        assert record.unranked_because == ["this copy of easy is not a pinned release"]
        assert record.code.files == {}
    assert len(list(tmp_path.glob("out/trials/*/*/best.pickle"))) == 3 + 1
