import json
import os
import shutil
import zlib
from dataclasses import replace as replace_field
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from harbench.hub import store
from harbench.models.bundle import text_digest
from harbench.protocols.registry import PROTOCOLS
from harbench.results.json_schema import record_schema
from harbench.results.recompute import predictions_by_group
from harbench.results.record import MAX_RECORD_BYTES, encode_record, read_record
from harbench.results.run import Code
from harbench.results.scoring import pack_predictions
from tests.support.data import ROOT
from tests.support.leaderboard import POOL, made, rescored, save, tree, with_groups
from tests.support.models import model_file
from tests.support.toy import snapshot

FILED = Path("leaderboards/records/mine/mine.self.hapt.activity.seed0.json")


def first_group(record, **fields):
    return replace(record, groups=[replace(record.groups[0], **fields), *record.groups[1:]])


FAULTS = {
    "metrics.macro_f1 is 0.99": lambda r: replace(r, metrics=r.metrics | {"macro_f1": 0.99}),
    "metrics should not have 'magic'": lambda r: replace(r, metrics=r.metrics | {"magic": 1.0}),
    "interval.macro_f1[0]": lambda r: replace(r, interval=r.interval | {"macro_f1": (0.1, 1.0)}),
    "n_test is 5": lambda r: replace(r, n_test=5),
    "by its groups' counts": lambda r: replace(r, groups=r.groups[1:]),
    "predictions of group 1": lambda r: replace(r, predictions=pack_predictions(np.zeros(r.n_test))),
    "there are not": lambda r: replace(r, predictions=zlib.compress(bytes(10**6))),
    "not zlib": lambda r: replace(r, predictions=b"junk"),
    "fingerprint of hapt": lambda r: replace(r, fingerprints={"hapt": "a" * 64}),
    "one fingerprint": lambda r: replace(r, fingerprints={}),
    "version 2 of hapt's task": lambda r: replace(r, task_versions={"hapt": 2}),
    "version 0 of the protocol": lambda r: replace(r, protocol_version=0),
    "only seed 0": lambda r: replace(r, seed=3),
    "no hash": lambda r: replace(r, code=Code(kind="file", sha256=None, base_sha256="")),
    "passed in memory": lambda r: replace(r, code=Code(kind="memory", sha256="a" * 64, base_sha256="a" * 64)),
    "overrides seconds": lambda r: replace(r, overrides={"seconds": 2.0}),
    "loaded uci_har, which holds its test data": lambda r: replace(r, loaded={"uci_har": "a" * 64}),
    "unranked: why": lambda r: replace(r, unranked_because=["why"]),
    "no protocol": lambda r: replace(r, protocol="../easy"),
    "distinct groups": lambda r: replace(r, groups=[]),
    "distinct classes": lambda r: replace(r, classes=list(map(str, range(5000)))),
    "class that the record does not have": lambda r: first_group(r, confusion=[(0, 9, 1)]),
    "empty count": lambda r: first_group(r, confusion=[]),
    "test windows": lambda r: first_group(r, confusion=[(0, 0, 2**40)]),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_refused_by_name_without_data(bench, message):
    (path,) = save([FAULTS[message](*made())])
    bench.without_data()
    for command in ("verify", "submit"):
        error = bench.run(command, path, ok=False)
        assert message in error and str(path) in error
    assert not Path("leaderboards").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is not a result record"),
        (b"\xff\xfe[", "is not a result record"),
        (b'{"format": 1}', "missing required field"),
        (b'{"format": 4}', "format 4"),
        (b'{"format": 1, "x": ' + b"[" * 10**5 + b"]" * 10**5 + b"}", "is not a result record"),
        (None, "the limit"),
    ],
    ids=["empty", "binary", "partial", "future", "nested", "oversized"],
)
def test_a_malformed_record_is_refused_by_name(bench, content, message):
    bench.submit(made())
    if content is None:
        os.truncate(FILED, MAX_RECORD_BYTES + 1)
    else:
        FILED.write_bytes(content)
    for arguments in (["verify"], ["leaderboard"], ["submit", FILED], ["compare", FILED, FILED]):
        error = bench.run(*arguments, ok=False)
        assert message in error and FILED.name in error


def forge(path, record):
    """Replaces a filed record, and the digest that would give it away."""
    listing = path.with_name("model.json")
    old = text_digest(path.read_bytes())
    path.write_bytes(encode_record(record))
    listing.write_text(listing.read_text().replace(old, text_digest(path.read_bytes())))


@pytest.mark.parametrize("has_data", [True, False])
def test_a_consistent_record_that_lacks_a_fold_is_refused(bench, has_data):
    (record,) = made()
    bench.submit([record])
    forge(FILED, with_groups(record, lambda group: group.fold != 0))
    if not has_data:
        bench.without_data()
    assert "lacks group 1, 6" in bench.run("verify", ok=False)
    Path("leaderboards/splits.json").unlink()
    assert FILED.name in bench.run("verify", ok=False)


def test_without_data_a_new_board_needs_the_published_number_of_subjects(bench):
    (whole,), unknown, (other,) = made(), made(datasets=["dsads"]), made("other")
    bench.without_data()
    assert "it has 5 groups" in bench.submit([with_groups(whole, lambda g: g.id != "3")], ok=False)
    assert "harbench fetch dsads" in bench.submit(unknown, ok=False)
    bench.submit([whole])
    assert "| recomputed |" in Path("leaderboards/boards/self.md").read_text()
    assert "no pinned split" in bench.submit([first_group(other, fold=4)], ok=False)
    assert "no pinned split" in bench.submit([replace(other, protocol="loso")], ok=False)
    assert "subjects' details" in bench.submit([first_group(other, age=99.0)], ok=False)


def test_only_the_true_labels_show_reordered_predictions(bench):
    (record,) = made()
    reordered = np.concatenate([own[::-1] for own in predictions_by_group(record)])
    (path,) = save([rescored(record, record.groups, reordered)])
    assert "by the true labels" in bench.run("verify", path, ok=False)
    bench.without_data()
    assert "1 recomputed" in bench.run("verify", path)


def test_the_ranked_flag_is_not_trusted(bench):
    claims = {"ranked": True, "unranked_because": []}
    small_pool = [r for r in made(datasets=POOL[:3], protocol="cross", **claims) if r.train[1:]]
    assert "ranked leave-one-out pool" in bench.submit(small_pool, ok=False)
    assert "waivers" in bench.submit(made(protocol="arena", waives=[]), ok=False)
    assert "no score for" in bench.submit(made(variant="easy"), ok=False)
    assert "waives has 1" in bench.submit(made(waives=["More."]), ok=False)


def test_a_board_holds_one_fingerprint_where_none_is_pinned(bench):
    bench.submit(made(datasets=["by_checksum"]))
    other = made("other", ["by_checksum"], fingerprints={"by_checksum": "a" * 64})
    assert "fingerprints.by_checksum" in bench.submit(other, ok=False)
    bench.without_data()
    assert "1 recomputed" in bench.run("verify")


def test_verify_changes_nothing_and_agrees_without_data(bench):
    bench.submit([*made(), *made(datasets=POOL, protocol="cross"), *made(protocol="arena")])
    before = snapshot(Path())
    assert "22 rescored" in bench.run("verify")
    bench.without_data()
    assert "22 recomputed" in bench.run("verify")
    bench.run("leaderboard")
    assert snapshot(Path()) == before


@pytest.mark.parametrize("protocol", ["loso", "stream", "robust", "personal", "few-label"])
def test_each_kind_of_protocol_reaches_a_board(bench, protocol):
    records = made(datasets=["pamap2"], protocol=protocol)
    bench.submit(records)
    assert f"{len(records)} rescored" in bench.run("verify")
    page = Path(f"leaderboards/boards/{protocol}.md").read_text()
    assert all(f"{record.metrics['macro_f1']:.3f}" in page for record in records)


def test_a_plan_is_made_once_for_all_models(bench, monkeypatch):
    save([record for name in "abc" for record in made(name, POOL, "cross")])
    cross, requests = PROTOCOLS["cross"], []
    counting = replace_field(cross, across=lambda *pair: requests.append(pair) or cross.across(*pair))
    monkeypatch.setitem(PROTOCOLS, "cross", counting)
    assert "60 rescored" in bench.run("verify", "results")
    assert len(requests) == len({tuple(spec.name for spec in sources) for sources, _ in requests})


def test_records_are_rescored_apart_from_the_run_that_made_them(bench):
    (scratch,) = [r for r in made(datasets=POOL[:2], protocol="transfer") if r.variant == "scratch 1%"][:1]
    pooled = [record for record in made(datasets=POOL, protocol="cross") if record.train[1:]]
    save([scratch, pooled[0], *made(datasets=["dsads", "by_checksum"], protocol="cross")])
    assert "6 rescored" in bench.run("verify", "results")


@pytest.mark.parametrize("name", ["README.md", "boards/cross.md", "heatmap.svg", "../README.md"])
def test_stale_tables_fail_until_rebuilt(bench, name):
    Path("README.md").write_text("Top\n<!-- leaderboard:start -->\n<!-- leaderboard:end -->\nEnd\n")
    bench.submit(made(datasets=POOL, protocol="cross"))
    bench.without_data()
    before, path = tree("."), Path("leaderboards", name)
    path.write_text(
        path.read_text().replace("0.", "1.").replace("rescored", "rerun").replace("start -->", "start -->0.9")
    )
    assert f"{path.name} is stale" in bench.run("verify", ok=False)
    bench.run("leaderboard")
    assert tree(".") == before


def test_a_checkout_with_windows_line_endings_verifies(bench):
    Path("README.md").write_text("Top\n<!-- leaderboard:start -->\n<!-- leaderboard:end -->\n")
    bench.submit(made())
    for name, content in tree(".").items():
        Path(name).write_bytes(content.replace(b"\n", b"\r\n"))
    bench.run("verify")


def test_edits_that_change_no_score_are_refused_too(bench):
    bench.submit(made(transductive=True))
    FILED.write_bytes(encode_record(replace(read_record(FILED), transductive=False)))
    shutil.copy(FILED, FILED.with_name("copy.json"))
    error = bench.run("verify", ok=False)
    assert "edited after it was filed" in error and "copy.json was not filed" in error


def test_removing_a_model_removes_its_boards(bench):
    bench.submit(made())
    before = tree()
    bench.submit(made("other", POOL, "cross"))
    shutil.rmtree("leaderboards/records/other")
    assert "cross.md is stale" in bench.run("verify", ok=False)
    bench.run("leaderboard")
    assert tree() | {"splits.json": b""} == before | {"splits.json": b""}


MODEL = """
import os
from pathlib import Path
import numpy as np

files = ["scale"]
Path(os.environ["MARK"]).touch()

class Model:
    def fit(self, X, y):
        return self

    def predict(self, X):
        scale = float(Path("scale").read_text()) * float(os.environ.get("GAIN", 1))
        return np.rint(X.std(axis=2).mean(axis=1) * scale).astype(int).clip(0, 2)

model = Model()
"""


def test_only_a_rerun_runs_the_model_and_it_is_remembered(bench, monkeypatch):
    monkeypatch.setattr("harbench.evaluation.choose_data.ensure", store.load)
    monkeypatch.setenv("MARK", str(Path("ran").absolute()))
    Path("mine.py").write_text(MODEL)
    Path("scale").write_text("1.4")
    bench.run("evaluate", "mine.py", "-d", "hapt", "--report")
    assert "Confusion matrix" in Path("results/mine.self.html").read_text()
    Path("ran").unlink()
    bench.run("submit", "results")
    bench.run("verify")
    assert not Path("ran").exists()
    assert "No record here is of majority" in bench.run("verify", "--rerun", "majority", ok=False)
    Path("scale").write_text("0")
    assert "had other files than the ones that made it (scale)" in bench.run(
        "verify", "--rerun", "mine.py", ok=False
    )
    Path("scale").write_text("1.4")
    with monkeypatch.context() as patch:
        patch.setenv("GAIN", "0")
        assert "but the rerun gave" in bench.run("verify", "--rerun", "mine.py", ok=False)
    assert "1 rerun" in bench.run("verify", "--rerun", "mine.py")
    bench.run("submit", "results")
    assert "| rerun |" in Path("leaderboards/boards/self.md").read_text()
    bench.run("verify")


def test_a_rerun_repeats_the_parameters_overrides_seed_and_name(bench, monkeypatch):
    monkeypatch.setattr("harbench.evaluation.choose_data.ensure", store.load)
    body = """
        class Shifted(Centroid):
            def predict(self, X):
                return (super().predict(X) + self.shift) % 3
        def build(task, shift=0):
            Shifted.shift = shift
            return Shifted()
    """
    asked = ["--set", "shift=0,1", "--seconds", "2", "--test-groups", "2,3", "--seed", "4", "--name", "Other"]
    bench.run("evaluate", model_file(Path(), body), "-d", "hapt", *asked)
    assert "2 rerun" in bench.run("verify", "results", "--rerun", "mine.py")


def test_a_results_folder_verifies_with_its_unranked_records(bench):
    short = made(overrides={"seconds": 2.0})
    save([*made(), *made(seed=1), *short, *made(datasets=POOL[:3], protocol="cross")])
    assert "15 rescored" in bench.run("verify", "results")
    (path,) = save([replace(*short, test_task=replace(short[0].test_task, seconds=3.0))], "edited")
    assert "test_task.seconds is 3.0, but should be 2.0" in bench.run("verify", path, ok=False)
    save([*made(), *made(seed=1), *short], "own")
    bench.without_data()
    assert "3 recomputed" in bench.run("verify", "own")


def test_the_boards_verify_with_only_one_of_their_datasets_stored(bench, pinned_store, home):
    bench.submit([*made(datasets=POOL[:2], protocol="transfer"), *made(datasets=POOL[:2], protocol="cross")])
    shutil.copytree(pinned_store[0] / "datasets/hapt", home / "datasets/hapt")
    bench.without_data()
    out = bench.run("verify")
    assert "4 rescored" in out and "12 recomputed" in out  # from scratch at three shares, and the diagonal


def test_verify_data_names_a_damaged_dataset(bench, pinned_store, home):
    shutil.copytree(pinned_store[0] / "datasets/hapt", home / "datasets/hapt")
    bench.without_data()
    assert "hapt: intact" in bench.run("verify", "--data")
    (path,) = save(made())
    (table,) = home.rglob("samples.imu.arrow")
    table.write_bytes(table.read_bytes()[::-1])
    bench.run("verify", "--data", ok=False)
    assert "copy of hapt is damaged" in bench.run("verify", path, ok=False)


def test_a_missing_folder_does_not_pass(bench):
    assert "no result record" in bench.run("verify", ok=False)


def test_the_published_schema_is_current(bench):
    published = (ROOT / "docs/record.schema.json").read_text()
    assert published == record_schema(), "python -m harbench.results.json_schema > docs/record.schema.json"
    fields = json.loads(published)["$defs"]["Record"]["properties"]
    assert sorted(fields) == sorted(json.loads(encode_record(*made())))
