"""The fingerprint, the invariants and the audit."""

import tempfile
import tracemalloc
from collections import Counter
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

from harbench.errors import DataError
from harbench.hub import convert, normal_form, temporary
from harbench.schema import SECOND, Events, Label, Recording, Signal, Subject, blocks, ticks
from harbench.schema.gaps import between_gaps
from tests.support import data

VALUES = np.arange(600.0).reshape(100, 6)
LABELS = [Label(0, SECOND, "sit"), Label(SECOND, 2 * SECOND, "walk")]
T = ticks(100, 50)


def imu(values=VALUES, t=T):
    return {"signals": {"imu": Signal(t, values)}}


def with_first(value):
    return imu(np.where(VALUES == 0, value, VALUES))


ONE = Recording(name="a", subject="1", group="1", source="a.txt", labels=LABELS, **imu())


@pytest.fixture
def written(tmp_path):
    def write(*parts, **fields):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        return convert.write_tables(data.imu_description(**fields), parts, Counter(), folder)

    return write


@pytest.mark.parametrize(
    "change",
    [
        {"source": "elsewhere/A.TXT"},
        {"labels": LABELS[::-1]},
        {"labels": [Label(np.int64(start), np.int64(end), np.str_(name)) for start, end, name, _ in LABELS]},
        imu(np.asfortranarray(VALUES)),
        imu(VALUES.astype(">f4")),
        imu(t=T.astype(np.uint64)),
        with_first(-0.0),
    ],
)
def test_the_fingerprint_ignores_how_content_is_spelt(written, change):
    assert written(replace(ONE, **change)).fingerprint == written(ONE).fingerprint


def test_the_fingerprint_ignores_canonical_names_batches_and_the_sign_of_nan(written, monkeypatch):
    expected = written(Subject("1", age=25), replace(ONE, **with_first(np.nan)), replace(ONE, name="b"))
    monkeypatch.setattr(convert, "_BATCH_VALUES", 1)
    parts = replace(ONE, **with_first(-np.nan)), replace(ONE, name="b"), Subject("1", age=25.0)
    assert written(*parts, canonical={"sit": "sit"}).fingerprint == expected.fingerprint


def test_the_fingerprint_follows_everything_that_a_score_can_depend_on(written):
    changes = [
        {},
        *({field: "2"} for field in ("name", "subject", "group", "condition")),
        {"split": "test"},
        {"start": datetime(2020, 1, 1)},
        {"labels": LABELS[:1]},
        {"labels": [label._replace(track="other") for label in LABELS]},
        with_first(1e-30),
        with_first(np.nan),
        imu(t=T + 1),
    ]
    manifests = [written(replace(ONE, **change)) for change in changes]
    manifests += [written(ONE, rate=51), written(ONE, Subject("1", age=30))]
    assert len({manifest.fingerprint for manifest in manifests}) == len(manifests)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"signals": {}}, "holds no data"),
        ({"signals": {"other": Signal(T, VALUES)}}, "undeclared stream"),
        (imu(VALUES[:0], T[:0]), "no rows"),
        (imu(VALUES[:, :5]), "shape"),
        (imu(t=T[::-1]), "go backwards"),
        (imu(t=T - 1), "negative"),
        (with_first(np.inf), "infinite"),
        (with_first(1e39), "beyond float32"),
        ({"labels": [Label(5, 5, "sit")]}, "empty"),
        ({"labels": [Label(0, 6, "sit"), Label(5, 9, "walk")]}, "overlapping"),
        ({"events": Events(T[:1], ["M1"], ["ON"], np.ones(1))}, "undeclared sensors"),
        ({"events": Events(T[:2], ["M1"], ["ON"], np.ones(1))}, "ragged"),
    ],
)
def test_a_broken_invariant_names_the_file(written, change, cause):
    with pytest.raises(DataError, match=rf"a\.txt.*{cause}"):
        written(replace(ONE, **change))


def test_repeated_names_and_empty_datasets_are_refused(written):
    with pytest.raises(DataError, match="repeats the recording"):
        written(ONE, ONE)
    with pytest.raises(DataError, match="no recordings"):
        written()


def test_the_audit_finds_what_was_planted(written):
    values = VALUES + 0.5
    values[:, 0] = 7
    values[:20, 1] = 1000
    values[50:56, 2] = np.nan
    slow = ticks(100, 40) + (np.arange(100) >= 70) * 3 * SECOND
    faulty = replace(ONE, **imu(values, slow))
    audit = written(faulty, replace(faulty, name="copy", subject="2", labels=LABELS[:1])).audit
    stream = audit.streams["imu"]
    assert audit.duplicates == {"copy": "a"}
    assert (stream.nominal_rate, stream.measured_rate, stream.gaps) == (50, 40, 2)
    assert stream.missing_share == pytest.approx(0.01)
    assert stream.dead == {"acc_x": 2}
    assert stream.saturated == {"acc_y": pytest.approx(0.21)}
    assert audit.intervals == {"activity": {"sit": 2, "walk": 1}}
    assert audit.seconds == {"activity": {"sit": 2.0, "walk": 1.0}}


@pytest.mark.parametrize("spelling", [np.asarray, np.asfortranarray, lambda array: array.repeat(2, 0)[::2]])
def test_blocks_and_temporary_files_change_nothing(written, monkeypatch, spelling):
    random = np.random.default_rng(0)
    values = random.integers(-3, 4, (100, 6)) * -1.0
    values[random.random((100, 6)) < 0.1] = values[20:45] = -np.nan
    t = np.cumsum(random.integers(0, SECOND, 100))
    parts = replace(ONE, **imu(spelling(values), spelling(t))), replace(ONE, name="b")
    monkeypatch.setattr(convert, "_BATCH_VALUES", 1)
    whole, runs = written(*parts), between_gaps(t, 0)
    for module in (blocks, normal_form):
        monkeypatch.setattr(module, "BLOCK_VALUES", 12)
    monkeypatch.setattr(temporary, "MOST_IN_MEMORY", 150)
    pieced = written(*parts)
    assert (pieced.fingerprint, pieced.audit, between_gaps(t, 0)) == (whole.fingerprint, whole.audit, runs)
    assert {n: f.sha256 for n, f in pieced.files.items()} == {n: f.sha256 for n, f in whole.files.items()}
    for row in range(1, 100):
        with pytest.raises(DataError, match="go backwards"):
            written(replace(ONE, **imu(t=np.where(np.arange(100) == row, T[row - 1] - 1, T))))


def test_a_long_recording_is_stored_without_a_copy_in_memory(written, monkeypatch):
    monkeypatch.setattr(temporary, "MOST_IN_MEMORY", 10**6)
    long = replace(ONE, **imu(np.zeros((2_000_000, 6), np.float32), ticks(2_000_000, 50)))
    written(ONE)  # imports
    tracemalloc.start()
    manifest = written(long)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert manifest.rows == {"imu": 2_000_000} and peak < 7 * 10**6
