"""The features of windows that an earlier trial of the same command has met, found by the windows' values.

It holds no label, and a window gets the same bits from it as without it. Any fault only switches it off.
"""

import hashlib
import os
import random
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from harbench.schema.arrays import Floats
from harbench.schema.blocks import CACHE_BYTES, window_blocks
from harbench.tasks.lazy import LazyWindows

SETTING = "HARBENCH_FEATURE_CACHE"  # names its folder, in a trial and in the processes that a model starts
FOLDER = "features"

_FEWEST_WINDOWS = 16  # fewer are computed sooner than they are looked up
_MOST_ROWS = 512  # in one statement
_MOST_BYTES = 2**31
_PAGE_BYTES = 2**14

_spared = 0.0


def spared_seconds() -> float:
    """What this process would have spent on the features that it found."""
    return _spared


@contextmanager
def switched_off() -> Iterator[None]:
    folder = os.environ.pop(SETTING, None)
    try:
        yield
    finally:
        if folder:
            os.environ[SETTING] = folder


def cached(compute: Callable[[Floats], Floats], X: Floats | LazyWindows, settings: str) -> Floats | None:
    """As `compute(X)`, which must treat each window alone. None if there is no cache to use."""
    folder = os.environ.get(SETTING)
    if not folder or not isinstance(X, np.ndarray | LazyWindows):
        return None
    if X.ndim != 3 or X.dtype.kind != "f" or len(X) < _FEWEST_WINDOWS:
        return None
    # One window's features stand for the code, which a model could have patched.
    example = compute(np.sin(np.arange(X.shape[1] * X.shape[2]) ** 2.0).reshape(1, *X.shape[1:]))
    name = hashlib.sha256(f"{settings}{X.shape[1:]}{X.dtype}".encode() + example.tobytes()).hexdigest()
    with suppress(sqlite3.Error, OSError), closing(_connect(Path(folder), name)) as table:
        features = np.empty((len(X), example.shape[1]), np.float32)
        blocks = list(window_blocks(X.shape, min(CACHE_BYTES, _MOST_ROWS * 4 * X.shape[1] * X.shape[2])))
        random.Random().shuffle(blocks)  # so that trials which run at once share the work
        for rows in blocks:
            _fill(features[rows], np.ascontiguousarray(X[rows]), compute, table)
        return features
    return None


def _connect(folder: Path, name: str) -> sqlite3.Connection:
    folder.mkdir(exist_ok=True)
    used = sum(path.stat().st_size for path in folder.iterdir())
    spare = min(_MOST_BYTES - used, shutil.disk_usage(folder).free // 4)
    table = sqlite3.connect(folder / name, isolation_level=None)
    table.executescript(
        f"""PRAGMA page_size = {_PAGE_BYTES}; PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;
        CREATE TABLE IF NOT EXISTS features (window BLOB UNIQUE, seconds REAL, row BLOB)"""
    )
    (pages,) = table.execute("PRAGMA page_count").fetchone()
    table.execute(f"PRAGMA max_page_count = {pages + max(0, spare) // _PAGE_BYTES}")
    return table


def _fill(
    features: Floats, X: Floats, compute: Callable[[Floats], Floats], table: sqlite3.Connection
) -> None:
    global _spared
    keys = [hashlib.sha256(window.data).digest() for window in X]
    query = f"SELECT window, seconds, row FROM features WHERE window IN ({','.join('?' * len(keys))})"
    found = {key: (seconds, row) for key, seconds, row in table.execute(query, keys)}
    known = np.array([key in found for key in keys])
    if known.any():
        seconds, rows = zip(*(found[key] for key in keys if key in found), strict=True)
        features[known] = np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), -1)
        _spared += sum(seconds)
    if len(missing := np.flatnonzero(~known)):
        started = time.thread_time()
        features[missing] = compute(X[missing])
        each = (time.thread_time() - started) / len(missing)
        with suppress(sqlite3.OperationalError), table:  # it may be full
            table.execute("BEGIN IMMEDIATE")
            new = ((keys[row], each, features[row].tobytes()) for row in missing)
            table.executemany("INSERT OR IGNORE INTO features VALUES (?, ?, ?)", new)
