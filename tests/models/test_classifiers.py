"""Each classifier of our own against a slow and obvious way to the same answer."""

from itertools import product

import numpy as np
import pytest
from scipy import ndimage, stats
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from harbench.errors import ModelError
from harbench.models.classical import minirocket, ridge
from harbench.models.classical.dtw import NearestWarped, warped_distance
from harbench.models.classical.hmm import Chain, first_guess, steps_of
from harbench.models.classical.neighbours import Neighbours
from harbench.models.classical.thinning import thinned_rows


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def full_dtw(a, b, band):
    table = np.full((len(a) + 1, len(b) + 1), np.inf)
    table[0, 0] = 0
    for i, j in product(range(len(a)), range(len(b))):
        if abs(i - j) <= band:
            table[i + 1, j + 1] = ((a[i] - b[j]) ** 2).sum() + min(table[i, j : j + 2].min(), table[i + 1, j])
    return table[-1, -1]


@pytest.mark.parametrize("band", [0, 1, 3, 20])
def test_warped_distance(band):
    a, b = noise(2, 12, 3)
    assert warped_distance(a, b, band, np.inf) == pytest.approx(full_dtw(a, b, band), rel=1e-5)


def test_pruning_keeps_the_nearest_neighbour():
    train, test = noise(40, 2, 12).cumsum(-1), noise(15, 2, 12, seed=1).cumsum(-1)
    expected = [np.argmin([full_dtw(a.T, b.T, 3) for b in train]) for a in test]
    assert NearestWarped(band=0.25).fit(train, np.arange(40)).predict(test).tolist() == expected


def test_neighbours_agree_with_scikit_learn():
    train, test, y = noise(60, 20), noise(30, 20, seed=1), np.arange(60) % 3 * 2
    train, test = (train * 128).round() / 128, (test * 128).round() / 128
    expected = KNeighborsClassifier(5, weights="distance").fit(train, y).predict_proba(test)
    np.testing.assert_allclose(Neighbours().fit(train, y).predict_proba(test), expected, atol=1e-4)


def test_tied_neighbours_do_not_depend_on_the_batch():
    points = noise(20, 50)
    model = Neighbours().fit(np.tile(points, (30, 1)), np.random.default_rng(0).integers(4, size=600))
    alone = np.vstack([model.predict_proba(point[None]) for point in points])
    np.testing.assert_array_equal(model.predict_proba(points), alone)


def test_hmm_likelihood_sums_over_every_path():
    start, moves = np.array([0.3, 0.7]), np.array([[0.9, 0.1], [0.4, 0.6]])
    mean, variance, X = np.array([[0.0, 1], [2, -1]]), np.array([[1, 0.5], [2, 3]]), noise(1, 2, 4)
    emission = stats.norm.pdf(X[0].T[:, None], mean, np.sqrt(variance)).prod(-1)
    paths = [list(path) for path in product(range(2), repeat=4)]
    expected = sum(start[p[0]] * moves[p[:-1], p[1:]].prod() * emission[range(4), p].prod() for p in paths)
    assert Chain(start, moves, mean, variance).forward(steps_of(X))[0] == pytest.approx(np.log(expected))


def test_baum_welch_recovers_a_generated_chain():
    state = (np.random.default_rng(1).random((200, 1, 50)) < 0.1).cumsum(-1) % 2
    X = 3 * state + noise(200, 1, 50)
    chain = first_guess(X, states=2, seed=0)
    for _ in range(15):
        chain = chain.improved(X)
    assert sorted(chain.mean.ravel()) == pytest.approx([0, 3], abs=0.1)
    assert chain.variance.ravel() == pytest.approx([1, 1], abs=0.1)
    assert chain.moves.diagonal() == pytest.approx([0.9, 0.9], abs=0.02)


@pytest.mark.parametrize("length", [1, 8, 9, 40])
def test_minirocket_features_are_shares_of_dilated_convolutions(length):
    X = (noise(3, 4, length) * 64).round()  # whole numbers, so that both sums are exact
    rocket = minirocket.MiniRocket(features=84 * 4).fit(X)
    expected, biases = [], iter(rocket.biases_)
    for kernel, dilation, trim, count, *channels in rocket.plan_:
        weights = np.zeros(8 * dilation + 1)
        weights[::dilation] = minirocket.KERNELS[kernel]
        out = ndimage.correlate1d(X[:, [c for c in channels if c >= 0]].sum(1), weights, mode="constant")
        expected += [(out[:, trim : length - trim] > next(biases)).mean(1) for _ in range(count)]
    np.testing.assert_allclose(rocket.transform(X), np.transpose(expected), atol=1e-6)


@pytest.mark.parametrize("length", [1, 9, 30, 128, 5000])
def test_minirocket_dilations_fit_the_window_and_use_every_feature(length):
    dilations, counts = zip(*minirocket.dilations(length, 119), strict=True)
    assert sum(counts) == 119 and 8 * max(dilations) < max(length, 9)


def test_compiled_models_refuse_windows_of_another_shape():
    X, y = noise(4, 3, 20), np.arange(4)
    for use in (minirocket.MiniRocket(84).fit(X).transform, NearestWarped().fit(X, y).predict):
        with pytest.raises(ModelError, match="shape"):
            use(X[:, :2])


@pytest.mark.parametrize("most_held", [0, 10**6], ids=["streamed", "held"])
def test_ridge_agrees_with_scikit_learn(most_held, monkeypatch):
    monkeypatch.setattr(ridge, "MOST_HELD", most_held)
    y = np.sort(np.arange(1200) % 3)
    X = ((noise(1200, 30) + y[:, None] * noise(30) + 50) * np.linspace(0, 5, 30)).astype(np.float32)
    scaled = StandardScaler().fit_transform(X.astype(float))
    expected = Ridge(alpha=120).fit(scaled, np.eye(3)[y]).predict(scaled)
    found = ridge.StreamedRidge(FunctionTransformer(np.array)).fit(X, y).scores(X)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_thinning_takes_from_the_commonest_classes():
    y = np.repeat([0, 2, 5], [100, 1, 30])
    assert np.bincount(y[thinned_rows(y, 41, seed=0)]).tolist() == [20, 0, 1, 0, 0, 20]
    assert thinned_rows(y, 1000, seed=0).tolist() == list(range(131))
