"""Unread windows, and recordings that are cut in blocks."""

import pickle

import numpy as np
import pytest

from harbench import HarbenchError
from harbench.hub import temporary
from harbench.schema import SECOND, Label, Recording, Signal, SlidingTask, blocks
from harbench.tasks import stretches
from harbench.tasks.cut import cut
from harbench.tasks.lazy import LazyWindows
from tests.support.data import imu_description, imu_recordings, put_in_store

X = np.random.default_rng(0).normal(size=(9, 2, 5)).astype(np.float32)


@pytest.mark.parametrize(
    "key",
    [
        3,
        -1,
        slice(2, 7, 2),
        [4, 4, 0],
        np.arange(9) % 2 == 0,
        [],
        (slice(None), 1),
        (..., -1),
        ([1, 2], 0, 3),
        ([1, 2], [0, 1]),
        (4, slice(1)),
    ],
    ids=str,
)
def test_indexing_reads_what_an_array_would_give(key):
    joined = LazyWindows.joined([LazyWindows.of(X[:4]), LazyWindows.of(X[4:])])
    np.testing.assert_array_equal(joined[key], X[key], strict=True)


def test_what_is_read_is_a_copy():
    lazy = LazyWindows.of(X)
    lazy[:][:] = np.asarray(lazy)[:] = 0
    np.testing.assert_array_equal(lazy, X)


def test_a_pickle_holds_its_own_recordings_and_no_others(home):
    dataset = put_in_store(imu_description(), imu_recordings(6))
    windows = cut(dataset, dataset.description.task())
    own = windows.take(windows.groups == "2")
    content = pickle.dumps(own.lazy)
    np.testing.assert_array_equal(pickle.loads(content), own.X)
    assert len(content) < 1.1 * 36 * 50 * 6 * 4
    assert str(home).encode() not in content


def faulty():
    """A minute with a jittery clock, lost rows, empty rows, short and long holes, and a gap."""
    rng = np.random.default_rng(0)
    t = np.arange(3000) * SECOND // 50 + rng.integers(10**6, size=3000)
    values = np.sin(np.outer(t / SECOND, np.arange(1, 7)))
    values[rng.random(values.shape) < 0.02] = np.nan
    values[500:560, 1] = values[1200:1204] = np.nan
    kept = (rng.random(3000) > 0.03) & ((t < 40 * SECOND) | (t > 42 * SECOND))
    signals, labels = {"imu": Signal(t[kept], values[kept])}, [Label(0, 60 * SECOND, "walk")]
    return Recording(name="1", subject="1", group="1", source="generated", signals=signals, labels=labels)


@pytest.mark.parametrize(
    "task", [SlidingTask(), SlidingTask(rate=20), SlidingTask(channels=("gyro_x", "acc_y"))]
)
def test_a_recording_cut_in_blocks_on_disk_gives_the_same_windows(task, monkeypatch, home):
    dataset = put_in_store(imu_description(), [faulty()])
    whole, files = cut(dataset, task), set(home.rglob("*"))
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 100)
    monkeypatch.setattr(stretches, "_RESAMPLED_AT_ONCE", 200)
    monkeypatch.setattr(temporary, "MOST_IN_MEMORY", 100)
    pieced = cut(dataset, task)
    assert 0 < np.isnan(whole.X).mean() < 0.1
    np.testing.assert_allclose(pieced.X, whole.X, atol=1e-6)
    np.testing.assert_array_equal([pieced.start, pieced.end], [whole.start, whole.end])
    del pieced
    assert set(home.rglob("*")) == files


def test_a_full_disk_is_a_message(monkeypatch):
    dataset = put_in_store(imu_description(), [faulty()])
    monkeypatch.setattr(temporary, "MOST_IN_MEMORY", 0)
    monkeypatch.setattr(temporary.shutil, "disk_usage", lambda _: type("Usage", (), {"free": 1000}))
    with pytest.raises(HarbenchError, match=r"kB more of temporary files, and .* has 1.0 kB free.*TMPDIR"):
        cut(dataset, SlidingTask())
