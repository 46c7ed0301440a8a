"""What harbench 0.1.0 wrote opens whole. Commit 02886b0 made the files in `format_1`, and they never change.

The stored datasets are generated. The one record under `leaderboards` is a real run on `shoulder_watch`.
"""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

import harbench
from harbench.deploy.saved_model import read_saved
from harbench.leaderboard.folder import read_contents
from harbench.protocols.waivers import wording
from harbench.results.record import encode_record, read_record
from tests.support.saved import command

OLD = Path(__file__).with_name("format_1")
RECORDS = sorted(OLD.glob("**/*.seed?.json"))


@pytest.fixture
def old_store(home):
    shutil.copytree(OLD / "store", home, dirs_exist_ok=True)


@pytest.mark.parametrize("path", RECORDS, ids=lambda path: path.name)
def test_a_record_keeps_every_field(path, tmp_path):
    old, record = json.loads(path.read_bytes()), read_record(path)
    new = json.loads(msgspec.json.encode(record))
    assert (old.pop("format"), record.format, record.params, record.overrides) == (1, 3, {}, {})
    assert old.pop("waives") == list(map(wording, record.waives))
    assert old.pop("code").items() <= new["code"].items()
    assert old == {name: new[name] for name in old}
    assert record.file_name == path.name
    (tmp_path / "again.json").write_bytes(encode_record(record))
    assert read_record(tmp_path / "again.json") == record


def test_the_stored_datasets_still_give_the_old_records(old_store, tmp_path):
    assert "verified: 5.\n  5 rescored" in command("verify", OLD / "results").output
    shutil.copytree(OLD / "models/nearest.self.walks.activity.seed0/source", tmp_path / "code")
    assert "4 rerun" in command("verify", OLD / "results", "--rerun", tmp_path / "code/nearest.py").output
    (new,) = harbench.evaluate(tmp_path / "code/nearest.py", "walks")
    old = read_record(OLD / "results" / new.file_name)
    assert (new.identity, new.predictions) == (old.identity, old.predictions)


@pytest.mark.parametrize("name", ["walks", "flat"])
def test_an_export_restores_what_the_store_holds(old_store, name, tmp_path, monkeypatch):
    stored = harbench.load(name)
    stored.verify()
    monkeypatch.setenv("HARBENCH_HOME", str(tmp_path))
    restored = harbench.fetch(name, source=OLD / "exports" / name)
    assert restored.fingerprint == stored.fingerprint
    assert (restored.windows().X == stored.windows().X).all()


@pytest.mark.parametrize("model", ["nearest", "network", "majority"])
def test_a_saved_model_labels_a_recording_as_it_did(model, tmp_path):
    folder = OLD / f"models/{model}.self.walks.activity.seed0"
    assert (read_saved(folder).model, read_saved(folder).params) == (model, {})
    columns = ["--subject", "who", "--acc", "x,y,z", "--acc-unit", "m/s2", "--rate", "20"]
    command("predict", folder, OLD / "models/others.csv", *columns, "--out", tmp_path / "new.csv")
    new, old = (
        [line.split(",")[1:5] for line in path.read_text().splitlines()]
        for path in (tmp_path / "new.csv", OLD / f"models/{model}.labels.csv")
    )
    assert new == old and len(old) > 30


def test_a_leaderboards_folder_keeps_its_entry_and_takes_a_new_one(tmp_path):
    boards = shutil.copytree(OLD / "leaderboards", tmp_path / "leaderboards")
    harbench.evaluate(
        {"majority": "majority", "newer": "naive-bayes"}, "shoulder_watch", "arena", out=tmp_path / "out"
    )
    assert "1. Already there: 1." in command("submit", tmp_path / "out", "--to", boards).output
    assert "2 rescored" in command("verify", boards).output
    assert len(read_contents(boards).pins) == 1
