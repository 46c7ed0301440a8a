import hashlib
import itertools
import json
import multiprocessing
import os

import pyarrow.parquet as pq
import pytest
import yaml
from markdown_it import MarkdownIt
from msgspec.structs import replace
from typer.testing import CliRunner

import harbench
from harbench.cli.main import build_app
from harbench.hub import staging
from harbench.interop import export as exporting
from harbench.interop.export import export
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.homes import recording, stored_home

ODD = 'a: "b"\n---\n# <b>c</b> [d](http://e) {f} \N{PERSON WITH FOLDED HANDS}'


@pytest.fixture
def worn():
    description = replace(imu_description("worn"), title=ODD, summary=ODD, licence=f"Ask first. {ODD}")
    return put_in_store(description, imu_recordings(2, seconds=4))


@pytest.fixture
def load_dataset(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    return lambda *arguments: datasets.load_dataset(*map(str, arguments), cache_dir=tmp_path / "cache")[
        "train"
    ]


@pytest.mark.extra
def test_an_export_shows_its_terms_opens_in_datasets_and_restores(worn, tmp_path, monkeypatch, load_dataset):
    folder = tmp_path / "out"
    assert "Licence: Ask first." in CliRunner().invoke(build_app(), ["export", "worn", str(folder)]).output
    assert load_dataset(folder).data.table.equals(worn.samples())
    for name in ("subjects", "recordings", "channels", "labels"):
        assert load_dataset(folder, name).data.table.equals(getattr(worn, name))
    monkeypatch.setenv("HARBENCH_HOME", str(tmp_path / "elsewhere"))
    assert harbench.fetch("worn", source=folder).fingerprint == worn.fingerprint


@pytest.mark.extra
def test_a_home_opens_at_its_events(tmp_path, load_dataset):
    flat = stored_home(recording([(1, "bed", 1), (90, "bed", 0)], [(0, 100, "sleep")]))
    export(flat, tmp_path / "out")
    assert load_dataset(tmp_path / "out").data.table.equals(flat.events)


def test_text_stays_text(worn, tmp_path):
    export(worn, tmp_path)
    _, front, body = (tmp_path / "README.md").read_text("utf-8").split("---\n", 2)
    assert yaml.safe_load(front)["pretty_name"] == ODD.replace("\n", " ")
    page = MarkdownIt().render(body)
    assert "Ask first." in page
    assert (page.count("<h1>"), page.count("<b>"), page.count("<a "), page.count("<hr")) == (1, 0, 0, 0)


def test_croissant_describes_the_files(worn, tmp_path):
    export(worn, tmp_path)
    metadata = json.loads((tmp_path / "croissant.json").read_bytes())
    assert metadata["license"] == worn.description.licence
    files = {file["@id"]: tmp_path / file["contentUrl"] for file in metadata["distribution"]}
    assert [file["sha256"] for file in metadata["distribution"]] == [
        hashlib.sha256(path.read_bytes()).hexdigest() for path in files.values()
    ]
    assert len(metadata["recordSet"]) == len(files) == 5
    for records in metadata["recordSet"]:
        sources = [field["source"] for field in records["field"]]
        (file,) = {source["fileObject"]["@id"] for source in sources}
        assert [source["extract"]["column"] for source in sources] == pq.read_schema(files[file]).names


@pytest.mark.parametrize("name", ["README.md", "croissant.json", "labels.parquet", "harbench.json"])
def test_nothing_is_overwritten(worn, tmp_path, name):
    (tmp_path / name).write_text("mine")
    for target in (tmp_path, tmp_path / name):
        with pytest.raises(harbench.HarbenchError, match="new or empty folder"):
            export(worn, target)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


def test_an_interrupted_export_leaves_nothing(worn, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(exporting, "croissant", interrupt)
    with pytest.raises(KeyboardInterrupt):
        export(worn, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("owner", "step", "calls"), [(pq, "write_table", 3), (staging, "rename", 3)])
def test_a_killed_export_leaves_no_partial_file_and_can_be_repeated(worn, tmp_path, owner, step, calls):
    def killed():
        original, count = getattr(owner, step), itertools.count(1)

        def die_midway(*arguments, **options):
            original(*arguments, **options)
            if next(count) == calls:
                if step == "write_table":
                    os.truncate(arguments[1], 10)
                os._exit(9)

        setattr(owner, step, die_midway)
        export(worn, tmp_path)

    (tmp_path / "notes.txt").write_text("mine")
    process = multiprocessing.get_context("fork").Process(target=killed)
    process.start()
    process.join()
    assert process.exitcode == 9 and not (tmp_path / "harbench.json").exists()
    whole = [pq.read_table(path) for path in tmp_path.glob("*.parquet")]
    assert len(whole) == (1 if step == "rename" else 0)  # the commit and the card come first
    written = export(worn, tmp_path)
    assert set(tmp_path.iterdir()) == {*written, tmp_path / "notes.txt"}
