import importlib
import pickle

import numpy as np
import pytest

from harbench.baselines import arena_forest, coral, kmeans, logistic_regression, majority
from harbench.models.contract import Task
from harbench.schema import Channel

LEARNERS = pytest.mark.parametrize(
    "name",
    [
        "forest", "arena_forest", "gradient_boosting", "logistic_regression", "svm", "knn", "decision_tree",
        "naive_bayes", "adaboost", "hmm", "dtw", "minirocket", "coral", "perceptron", "kmeans",
    ],
)  # fmt: skip


def build(name, task):
    return importlib.import_module(f"harbench.baselines.{name}").build(task)


@pytest.fixture(scope="module")
def watch(exercises):
    """A slice of the real recordings: the task, seven people to train on, and three others."""
    windows = exercises.take(np.arange(0, len(exercises), 10))
    unseen = np.isin(windows.groups, ["1", "5", "9"])
    task = Task(windows.classes, windows.channels, windows.rate, windows.X.shape[2])
    return task, windows.take(~unseen), windows.take(unseen)


@LEARNERS
def test_learns_real_exercises_of_unseen_people(name, watch):
    task, train, test = watch
    model = pickle.loads(pickle.dumps(build(name, task).fit(train.X, train.y)))
    predicted = model.predict(test.X)
    assert (predicted == test.y).mean() > 0.55  # chance is one in seven
    np.testing.assert_array_equal(model.predict(test.X[::-9]), predicted[::-9])


@LEARNERS
@pytest.mark.parametrize(("quantity", "length"), [("on_share", 30), ("csi", 1)])
def test_copes_with_absent_and_lone_classes_and_constant_channels(name, quantity, length):
    channels = tuple(Channel(stream="s", name=f"c{k}", quantity=quantity, unit="1") for k in range(3))
    y = np.repeat([1, 3, 4], [30, 30, 1])
    X = np.zeros((len(y), 3, length), np.float32)
    X[:, 0], X[:, 1] = y[:, None] + np.random.default_rng(0).normal(0, 0.05, (len(y), length)), 7
    X.flags.writeable = False
    model = build(name, Task(tuple("abcdef"), channels, 1, length)).fit(X, y)
    predicted = model.predict(X)
    assert (predicted == y).mean() > 0.9
    if hasattr(model, "predict_proba"):
        assert model.classes_.tolist() == [1, 3, 4]
        np.testing.assert_allclose(model.predict_proba(X).sum(1), 1, rtol=1e-5)
        np.testing.assert_array_equal(model.classes_[model.predict_proba(X).argmax(1)], predicted)


def test_majority_answers_the_commonest_training_class(watch):
    task, train, test = watch
    assert set(majority.build(task).fit(train.X, train.y).predict(test.X)) == {np.bincount(train.y).argmax()}


def test_arena_forest_has_the_published_features_and_settings(watch):
    found = arena_forest.ArenaStatistics().transform(np.array([[[-6, 0, 2, 0]]]))
    assert found[0] == pytest.approx([-4, 0, -1, 4, 3, 9, 10**0.5, 2, 6, -6])
    forest = arena_forest.build(watch[0])[-1]
    assert (forest.n_estimators, forest.max_depth, forest.min_samples_leaf) == (100, 8, 10)


def test_coral_gives_the_source_the_targets_mean_and_covariance():
    source, target = np.random.default_rng(0).normal(0, 100, (2, 500, 2))  # wide, so that + I hardly counts
    source, target = source @ [[1, -1], [0, 2]], target @ [[3, 1], [1, 1]] + 40
    moved = coral.aligned(source, target)
    np.testing.assert_allclose(moved.mean(0), target.mean(0))
    np.testing.assert_allclose(np.cov(moved.T), np.cov(target.T), rtol=1e-3)


def test_coral_profits_from_unlabelled_windows_of_a_miscalibrated_device(watch):
    task, train, test = watch
    shifted = test.X * 2 + 5
    plain = coral.build(task).fit(train.X, train.y).predict(shifted)
    expected = logistic_regression.build(task).fit(train.X, train.y).predict(shifted)
    np.testing.assert_array_equal(plain, expected)
    adapted = coral.build(task).fit(train.X, train.y, unlabelled=train.X * 2 + 5).predict(shifted)
    assert (adapted == test.y).mean() > (plain == test.y).mean() + 0.1


def test_prototypes_are_each_classs_cluster_means_and_so_solve_exclusive_or():
    corners = np.array([[0, 0], [4, 4], [0, 4], [4, 0]])
    X, y = np.concatenate([corners - 0.5, corners + 0.5]), np.tile([2, 2, 5, 5], 2)
    model = kmeans.Prototypes(2).fit(X, y)
    assert sorted((model.nearest_.points_ / 128).tolist()) == sorted(corners.tolist())
    assert model.predict(corners + 1).tolist() == [2, 2, 5, 5]


def test_the_perceptron_makes_rosenblatts_updates(watch):
    """Each mistake adds the input: (2, 1) and 1, then minus (1, 2) and 1."""
    model = build("perceptron", watch[0])[-1].set_params(shuffle=False).fit([[2, 1], [1, 2]], [1, 0])
    assert (model.coef_.tolist(), model.intercept_.tolist()) == ([[1, -1]], [0])
