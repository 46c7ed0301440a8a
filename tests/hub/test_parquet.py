import json
import os
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harbench.errors import DataError, HarbenchError, StoreError
from harbench.hub import inventory, parquet, store
from harbench.hub.fetch import fetch
from harbench.schema import Channel, Events, Label, Recording, Signal, Subject, ticks, triaxial
from tests.support import data, toy


def mixed_parts():
    """Two streams and events, each absent from some recordings, with holes and nulls."""
    yield Subject("1", "female", 31, None, 60.5)
    yield from triaxial("wrist", "wrist", "acceleration", 20, "wrist")
    yield from triaxial("unused", "unused", "acceleration", 20, None)
    yield Channel(stream="events", name="M1", quantity="motion", unit="binary")
    yield from data.imu_recordings(2, seconds=2)
    yield Recording(
        name="day",
        group=None,
        source="log",
        start=datetime(2020, 1, 2, 3, 4, 5, 6),
        events=Events(ticks(2, 1), ["M1", "M1"], ["ON", None], np.array([1, np.nan])),
        labels=[Label(0, 5, "sleep", "resident_1"), Label(2, 9, "cook", "resident_2")],
    )
    values = np.array([[1, np.nan, 3], [4, 5, 6]])
    yield Recording(
        name="w", group="1", source="w", condition="c", signals={"wrist": Signal.regular(values, 20)}
    )
    yield Recording(name="quiet", group=None, source="log", events=Events(ticks(0, 1), [], [], np.array([])))


@pytest.fixture
def own(tmp_path):
    dataset = data.put_in_store(data.imu_description("mine"), mixed_parts())
    parquet.write_parquet(dataset, tmp_path / "export")
    return dataset


@pytest.fixture
def exported(register, tmp_path, toy_fingerprint):
    def export(files):
        register(fingerprint=toy_fingerprint)
        parquet.write_parquet(fetch("toy", source=toy.write(tmp_path / "files", files)), tmp_path / "export")
        inventory.remove("toy")
        return tmp_path / "export"

    return export


def edit_index(folder, **changes):
    path = folder / parquet.INDEX
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("batch", [1, 300, 1000])
def test_an_imported_dataset_comes_back_the_same(own, tmp_path, monkeypatch, batch):
    monkeypatch.setattr(parquet, "_BATCH_ROWS", batch)
    inventory.remove("mine", even_irreplaceable=True)
    back = fetch("mine", source=tmp_path)
    assert (back.fingerprint, back.description, back.ranked) == (own.fingerprint, own.description, False)
    assert back.manifest.audit == own.manifest.audit
    for table in ("subjects", "recordings", "channels", "labels"):
        assert getattr(back, table).equals(getattr(own, table))


def test_a_copy_under_a_new_id_shares_recordings_with_the_original(own, tmp_path):
    copy = fetch("Other-Name", source=tmp_path / "export")
    assert (copy.id, copy.fingerprint) == ("other_name", own.fingerprint)
    assert copy.description.shares_recordings_with == ("mine",)


def test_an_export_repairs_its_imported_dataset_and_replaces_no_other(own, tmp_path):
    (own.folder / "labels.arrow").unlink()
    fetch("mine", source=tmp_path / "export").verify()
    other = data.put_in_store(data.imu_description("mine"), data.imu_recordings(1))
    with pytest.raises(StoreError, match="only copy"):
        fetch("mine", source=tmp_path / "export")
    assert store.manifest("mine") == other.manifest


def test_the_pinned_fingerprint_ranks_an_export(exported):
    back = fetch("toy", source=exported({name: text + b"\n" for name, text in toy.files().items()}))
    assert (back.ranked, back.manifest.repairs, back.manifest.imported) == (True, {"blank line": 3}, None)


def test_an_export_cannot_claim_to_be_ranked(exported, toy_fingerprint):
    folder = exported(toy.files(subjects=2))
    index = json.loads((folder / parquet.INDEX).read_text())
    pinned_to_itself = index["description"] | {"fingerprint": index["fingerprint"]}
    edit_index(folder, ranked=True, matched="archive", description=pinned_to_itself)
    assert not fetch("toy", source=folder).ranked
    assert not fetch("renamed", source=folder).ranked
    edit_index(folder, fingerprint=toy_fingerprint)
    with pytest.raises(DataError, match="changed after the export"):
        fetch("toy", source=folder)


def test_an_export_of_another_dataset_or_converter_is_refused(exported, register):
    folder = exported(toy.files(subjects=2))
    register("other")
    with pytest.raises(DataError, match="an export of toy, not of other"):
        fetch("other", source=folder)
    register(converter_version=2)
    with pytest.raises(DataError, match="another version"):
        fetch("toy", source=folder)


def set_column(path, name, value):
    table = pq.read_table(path)
    column = pa.array([value] * len(table), table[name].type)
    pq.write_table(table.set_column(table.column_names.index(name), name, column), path)


DAMAGE = {
    "value": (lambda f: set_column(f / "samples.imu.parquet", "acc_x", 1), "changed after"),
    "label": (lambda f: set_column(f / "labels.parquet", "activity", "x"), "changed after"),
    "null": (lambda f: set_column(f / "labels.parquet", "start", None), "damaged"),
    "stream": (lambda f: set_column(f / "channels.parquet", "stream", "/../x"), "like a path"),
    "columns": (lambda f: pq.write_table(pa.table({"a": [1]}), f / "events.parquet"), "other columns"),
    "cut": (lambda f: os.truncate(f / "samples.imu.parquet", 500), "damaged"),
    "missing": (lambda f: (f / "labels.parquet").unlink(), "damaged"),
    "format": (lambda f: edit_index(f, format=2), "format 2"),
    "nested": (lambda f: (f / parquet.INDEX).write_text('{"a":' + "[" * 10**5), "damaged"),
    "huge": (lambda f: os.truncate(f / parquet.INDEX, 50 * 10**6 + 1), "limit"),
}


@pytest.mark.parametrize("case", DAMAGE)
def test_a_damaged_export_is_refused(own, tmp_path, case):
    damage, cause = DAMAGE[case]
    damage(tmp_path / "export")
    with pytest.raises(HarbenchError, match=cause):
        fetch("copy", source=tmp_path / "export")
    assert store.stored_ids() == ["mine"]
