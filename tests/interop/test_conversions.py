import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, cross_val_predict

import harbench
from harbench.protocols.folds import FOLDS, ONE_EACH
from harbench.protocols.trials import DataSpec
from harbench.protocols.within import fold_trials
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.homes import recording, stored_home

DAY = 86_400


@pytest.fixture
def worn():
    put_in_store(imu_description("worn"), imu_recordings(7, seconds=6))
    return harbench.load("worn")


@pytest.fixture
def holed():
    recordings = list(imu_recordings(2, seconds=6))
    recordings[0].signals["imu"].values[10:110, 1] = np.nan
    recordings[0] = replace(recordings[0], labels=recordings[0].labels[:2])
    put_in_store(imu_description("holed"), recordings)
    return harbench.load("holed")


@pytest.fixture
def flat():
    events = [(t, "bed", t // 4000 % 2) for t in range(0, 7 * DAY, 4000)]
    stored_home(recording(events, [(day * DAY, day * DAY + 20_000, "sleep") for day in range(7)]))
    return harbench.load("flat")


def address(column):
    return column.chunk(0).buffers()[-1].address


@pytest.mark.extra
def test_tables_are_not_copied(worn):
    stored = worn.samples()["acc_x"]
    assert address(worn.to_polars().to_arrow()["acc_x"]) == address(stored)
    assert address(worn.to_pandas()["acc_x"].array.__arrow_array__()) == address(stored)
    assert address(worn.to_huggingface().data.table["acc_x"]) == address(stored)
    assert worn.to_pandas()["acc_x"].tolist() == stored.to_pylist()


@pytest.mark.parametrize(
    "method",
    ["to_polars", *(pytest.param(name, marks=pytest.mark.extra) for name in ("to_pandas", "to_huggingface"))],
)
def test_tables_are_chosen_by_name(worn, flat, method):
    assert len(getattr(worn, method)("labels")) == 21
    assert len(getattr(worn, method)("recordings")) == 7
    assert len(getattr(worn, method)("events")) == 0
    assert len(getattr(flat, method)(labelled=True)) == len(flat.events)
    with pytest.raises(harbench.HarbenchError, match="Did you mean labels"):
        getattr(worn, method)("lables")


@pytest.mark.extra
def test_pandas_sees_holes_and_may_be_edited(holed):
    frame = holed.to_pandas()
    assert frame["acc_y"].isna().sum() == 100
    assert np.isfinite(frame["acc_y"].mean())
    frame.loc[0, "acc_x"] = 99
    assert holed.samples()["acc_x"][0].as_py() != 99


def test_labelled_rows(holed):
    frame = holed.to_polars(labelled=True)
    assert frame["activity"].to_list()[:1200] == np.repeat(["sit", "walk", None, "sit"], 300).tolist()
    assert frame["subject"].to_list() == ["1"] * 900 + ["2"] * 900


def test_polars_shares_the_windows(worn):
    w = worn.windows()
    X = w.to_polars()["X"].to_numpy()
    assert np.shares_memory(X, w.X)
    np.testing.assert_array_equal(X, w.X, strict=True)


@pytest.mark.extra
def test_windows_are_not_copied(worn):
    w = worn.windows()
    assert np.shares_memory(w.to_torch()[0][0].numpy(), w.X)
    assert np.shares_memory(w.to_pandas()["X"][0], w.X)
    assert address(w.to_huggingface().data.table["X"]) == w.X.ctypes.data


@pytest.mark.parametrize("name", ["holed", "flat"])
@pytest.mark.extra
def test_windows_keep_their_values(request, name):
    w = request.getfixturevalue(name).windows()
    hugged = w.to_huggingface()
    rows = hugged.with_format("numpy")[:]
    for X in (w.to_polars()["X"].to_numpy(), np.stack(w.to_pandas()["X"]), rows["X"]):
        np.testing.assert_array_equal(X, w.X, strict=True)
    np.testing.assert_array_equal(rows["end"], w.end, strict=True)
    assert hugged.features["y"].int2str(rows["y"].tolist()) == w.to_polars()["activity"].to_list()


@pytest.mark.extra
def test_editing_a_homes_tensor_changes_no_other_window(flat):
    from torch.utils.data import DataLoader

    w = flat.windows()
    assert not w.X.flags.writeable
    before, tensors = w.X[:8].copy(), w.to_torch()
    tensors[3][0].add_(1)
    X, y = next(iter(DataLoader(tensors, batch_size=8)))
    np.testing.assert_array_equal(X, before)
    assert y.tolist() == w.y[:8].tolist()


@pytest.mark.extra
def test_holes_are_filled_only_on_request(holed):
    w = holed.windows()
    with pytest.warns(UserWarning, match="fill="):
        assert holed.to_torch()[0][0].isnan().any()
    assert w.to_torch(fill=range(6))[0][0][1, 50] == 1
    assert np.isnan(w.X[0, 1, 50])
    with pytest.raises(harbench.HarbenchError, match="each of 6 channels"):
        w.to_torch(fill=[0, 0])


@pytest.mark.parametrize("name", ["worn", "flat"])
@pytest.mark.parametrize(("protocol", "count"), [("self", FOLDS), ("loso", ONE_EACH)])
def test_the_splitter_gives_the_protocols_trials(request, name, protocol, count):
    dataset = request.getfixturevalue(name)
    view, w = DataSpec(dataset, dataset.description.task()), dataset.windows()
    trials = fold_trials(view, view.rows(), count)
    folds = [(train.tolist(), test.tolist()) for train, test in w.folds(protocol).split(w.X)]
    assert folds == [(trial.train.index.tolist(), trial.tests[0].rows.index.tolist()) for trial in trials]
    purged = len(w) - len(folds[0][0]) - len(folds[0][1])
    assert purged == (29 if name == "flat" else 0)


def test_a_subset_keeps_each_group_in_its_fold(worn):
    w = worn.windows()
    w = w.take(~np.isin(w.groups, ["1", "3"]))
    assert [sorted(set(w.groups[test])) for _, test in w.folds().split()] == [["6"], ["2", "7"], ["4"], ["5"]]


def test_scikit_learn_takes_the_splitter(worn):
    w = worn.windows()
    search = GridSearchCV(DummyClassifier(), {"strategy": ["prior"]}, cv=w.folds()).fit(w.X, w.y)
    assert search.n_splits_ == 5
    assert len(cross_val_predict(DummyClassifier(), w.X, w.y, cv=w.folds())) == len(w)
    for other in ({"X": w.X[1:]}, {"X": w.X, "groups": w.groups[::-1]}):
        with pytest.raises(harbench.HarbenchError, match="other rows"):
            w.folds().split(**other)


@pytest.mark.parametrize(
    ("method", "module", "extra"),
    [("to_pandas", "pandas", "pandas"), ("to_torch", "torch", "torch"), ("to_huggingface", "datasets", "hf")],
)
def test_a_missing_library_names_its_extra(worn, monkeypatch, method, module, extra):
    w = worn.windows()
    monkeypatch.setitem(sys.modules, module, None)
    for owner in (worn, w):
        with pytest.raises(harbench.HarbenchError, match=rf"harbench\[{extra}\]"):
            getattr(owner, method)()
