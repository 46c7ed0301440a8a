"""Turns a trial into a job: fills holes from the training data, and shuffles what must have no order."""

import hashlib

import numpy as np

from harbench.evaluation.job import Job, Query, TrainingSet
from harbench.models.code import ModelCode
from harbench.models.contract import Task
from harbench.protocols.trials import Rows, Test, Trial
from harbench.schema.arrays import Floats, Ints


def pack(trial: Trial, code: ModelCode, seed: int) -> Job:
    X = trial.train.windows.X[trial.train.index]
    mean = channel_means(X)
    unlabelled = None if trial.unlabelled is None else _shuffled(trial.unlabelled, mean, seed)
    training = _training_set(trial.train, filled(X, mean), seed, unlabelled)
    return Job(code, training, tuple(_query(test, mean, seed) for test in trial.tests))


def in_test_order(test: Test, predicted: list[int], seed: int) -> Ints:
    """Undoes the shuffle."""
    result = np.empty(len(test.rows), np.int64)
    result[_shuffle(test.rows, seed)] = predicted
    return result


def channel_means(X: Floats) -> Floats:
    """Shaped (channels, 1). A channel with no value at all gets 0."""
    mean = X.mean(axis=2).mean(axis=0, dtype=np.float64)
    for channel in np.flatnonzero(np.isnan(mean)):
        known = X[:, channel][~np.isnan(X[:, channel])]
        mean[channel] = known.mean(dtype=np.float64) if len(known) else 0
    return np.asarray(mean, np.float32)[:, None]


def filled(X: Floats, mean: Floats) -> Floats:
    """Changes `X` in place."""
    if np.isnan(X.min(initial=0)):
        np.copyto(X, mean, where=np.isnan(X))
    return X


def _training_set(rows: Rows, X: Floats, seed: int, unlabelled: Floats | None = None) -> TrainingSet:
    windows = rows.windows
    task = Task(windows.classes, windows.channels, windows.rate, X.shape[2], seed)
    return TrainingSet(task, X, rows.y, rows.groups, unlabelled)


def _query(test: Test, mean: Floats, seed: int) -> Query:
    X, adapt, sequences = _shuffled(test.rows, mean, seed, test), None, None
    if test.adapt is not None:
        adapt = _training_set(test.adapt, filled(test.adapt.windows.X[test.adapt.index], mean), seed)
    if test.in_order:
        recordings = test.rows.windows.recordings[test.rows.index]
        sequences = np.split(np.argsort(_shuffle(test.rows, seed)), np.flatnonzero(np.diff(recordings)) + 1)
    return Query(X, adapt, test.ask, sequences)


def _shuffled(rows: Rows, mean: Floats, seed: int, test: Test | None = None) -> Floats:
    order = _shuffle(rows, seed)
    if test is None or test.alter is None:
        return filled(rows.windows.X[rows.index[order]], mean)
    # Altered first, so that every seed and model meets the same corruption on the same window.
    return np.asarray(test.alter(filled(rows.windows.X[rows.index], mean), mean), np.float32)[order]


def _shuffle(rows: Rows, seed: int) -> Ints:
    """Repeatable, but not from `task.seed`: it also depends on labels that the model does not have."""
    secret = hashlib.sha256(rows.y.astype("<i8").tobytes() + rows.index.astype("<i8").tobytes()).digest()
    return np.random.RandomState([seed, *secret]).permutation(len(rows))
