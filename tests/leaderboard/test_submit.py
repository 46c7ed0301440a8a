import errno
import io
import json
import multiprocessing
import os
import shutil
import sys
from itertools import count
from pathlib import Path

import pytest
from msgspec.structs import replace

from harbench.leaderboard.filing import read_submitted
from harbench.leaderboard.publish import rebuild, submit
from harbench.reports.site.generated import stale_files
from harbench.results.record import read_record
from tests.support.leaderboard import made, of_baseline, save, tree

ROOT = Path("leaderboards")
MARKERS = "Mine\n<!-- leaderboard:start -->\n<!-- leaderboard:end -->\n"


def details(slug="mine"):
    return json.loads((ROOT / "records" / slug / "model.json").read_text())["model"]


def test_a_folder_of_models_is_filed_with_no_flags(bench):
    baseline = of_baseline("majority")
    save([*made(), *baseline, *made(seed=1)])
    save(made("superseded"), "results/earlier")
    out = bench.run("submit", "results")
    assert "git add leaderboards" in out and "git push" in out
    assert [read_record(path) for path in ROOT.glob("records/majority/*.seed0.json")] == baseline
    assert sorted(path.name for path in ROOT.glob("records/*/*.seed*")) == [
        "majority.self.hapt.activity.seed0.json",
        "mine.self.hapt.activity.seed0.json",
    ]
    assert (details("majority")["authors"], details()["authors"]) == ("harbench", "")
    assert "--name is for one model" in bench.run("submit", "results", "--name", "x", ok=False)


def test_unranked_records_alone_file_nothing(bench):
    save(made(seed=1))
    assert "only seed 0" in bench.run("submit", "results", ok=False)
    assert not ROOT.exists()


def test_a_terminal_is_asked_for_the_details(bench, monkeypatch):
    terminal = io.StringIO("Net\nA. Author\n\nA private corpus\ndsads, USC-HAD\n")
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", terminal)
    monkeypatch.setattr(sys.stderr, "isatty", terminal.isatty)
    bench.submit(made())
    assert details("net") == {
        "name": "Net",
        "authors": "A. Author",
        "link": "",
        "outside_data": "A private corpus",
        "pretrained_on": ["dsads", "usc_had"],
    }


def test_resubmitting_is_harmless_and_later_records_keep_the_details(bench):
    bench.submit(made(), "--name", "Net", "--pretrained-on", "dsads")
    before = tree()
    assert "Already there: 1" in bench.submit(made(created="2030-01-01T00:00:00+00:00"))
    assert tree() == before
    bench.submit(made(datasets=["usc_had"]))
    assert [path.name for path in ROOT.glob("records/*")] == ["net"]
    assert details("net")["pretrained_on"] == ["dsads"]


def test_nothing_is_replaced_unasked(bench):
    bench.submit(made(), "--authors", "Me")
    before, better = tree(), made(errors=0, datasets=["hapt", "dsads"])
    better = [replace(record, code=made()[0].code) for record in better]
    assert "differs from the filed" in bench.submit(better, ok=False)
    assert "other details" in bench.submit(made(), "--authors", "You", ok=False)
    assert "other details" in bench.submit(made(), "--name", "MINE", ok=False)
    rivals = [*save(made("new"), "a"), *save(made("new", errors=0), "b")]
    assert "different results for one board" in bench.run("submit", *rivals, ok=False)
    assert tree() == before
    bench.submit(better, "--replace")
    assert "**1.000**" in (ROOT / "boards/self.md").read_text() and details()["authors"] == "Me"
    bench.run("verify")


def test_each_setting_of_the_parameters_is_an_entry_of_its_own(bench):
    shallow, deep = made(params={"depth": 4}), made(params={"depth": 8}, errors=0.1)
    assert "--name is for one model" in bench.submit([*shallow, *deep], "--name", "Net", ok=False)
    bench.submit([*shallow, *deep], "--to", "both")
    assert sorted(path.name for path in Path("both/records").iterdir()) == ["mine-depth-4", "mine-depth-8"]
    bench.submit(shallow, "--name", "Net")
    assert "parameters (depth=4)" in (ROOT / "boards/self.md").read_text()
    assert "other code or parameters" in bench.submit(deep, "--name", "Net", ok=False)
    bench.run("verify")


def test_records_of_two_versions_of_a_file_are_not_one_entry(bench):
    assert "other code than" in bench.submit([*made(), *made(datasets=["dsads"], errors=0)], ok=False)
    assert tree() == {}


def test_a_dataset_that_the_model_loaded_shows_as_pretraining(bench):
    bench.submit(made(loaded={"dsads": "a" * 64}))
    assert "pretrained on dsads" in (ROOT / "boards/self.md").read_text()


def test_replace_mends_a_damaged_record(bench):
    bench.submit(made(created="2030"))
    before = tree()
    next(ROOT.glob("records/mine/mine*")).write_text("{")
    bench.submit(made(created="2030"), ok=False)
    bench.submit(made(created="2030"), "--replace")
    assert tree() == before


@pytest.mark.parametrize("name", ["../../up", "/tmp/x", "C:\\x", "..", "NUL", "模型", "x" * 80])
def test_names_like_paths_stay_in_the_folder(bench, name):
    (path,) = save(made())
    path.write_text(path.read_text().replace('"mine"', json.dumps(name)))
    bench.run("submit", path)
    bench.run("leaderboard", "--site", "site")
    (folder,) = ROOT.glob("records/*")
    assert folder.name != "nul" and len(list(folder.iterdir())) == 2
    assert Path("site/models", f"{folder.name}.html").exists()
    assert sorted(path.name for path in Path().iterdir()) == ["leaderboards", "results", "site"]


@pytest.mark.parametrize(
    "flags",
    [
        ("--link", "javascript:alert(1)"),
        ("--link", "https://a b"),
        ("--name", "two\nlines"),
        ("--name", ""),
        ("--name", "\udcff"),
        ("--authors", "\x1b[2J"),
        ("--authors", "x" * 501),
        ("--pretrained-on", "hpat"),
    ],
    ids=lambda flags: ascii(flags)[:40],
)
def test_bad_details_file_nothing(bench, flags):
    bench.submit(made(), *flags, ok=False)
    assert tree() == {}


def test_a_folder_with_its_own_readme_is_left_alone(bench):
    Path("README.md").write_text("Mine")
    assert "not generated by harbench" in bench.submit(made(), "--to", ".", ok=False)
    assert Path("README.md").read_text() == "Mine" and not Path("records").exists()


def test_nothing_is_written_through_a_link(bench):
    Path("elsewhere").mkdir()
    ROOT.mkdir()
    (ROOT / "boards").symlink_to("../elsewhere")
    assert "link" in bench.submit(made(), ok=False)
    assert tree("elsewhere") == tree() == {}


@pytest.fixture
def offered(bench):
    """An offer of two models, with the folder as it is before and after it."""
    bench.submit(made("first"))
    Path("README.md").write_text(MARKERS)  # stale, so that the offer rewrites it too
    offer = read_submitted(save([*made("a"), *made("b", ["dsads"])]))
    shutil.copytree(ROOT, "after/leaderboards")
    submit(offer, Path("after/leaderboards"), {}, stale_files)
    return offer, tree(), tree("after/leaderboards")


def failing_at(step, original, fail):
    calls = count()
    return lambda *arguments: fail() if next(calls) == step else original(*arguments)


def forked(work, *arguments):
    process = multiprocessing.get_context("fork").Process(target=work, args=arguments)
    process.start()
    return process


def test_a_kill_at_any_step_files_all_or_nothing(bench, offered):
    offer, before, after = offered
    shutil.copytree(ROOT, "before")

    def killed(step):
        Path.replace = failing_at(step, Path.replace, lambda: os._exit(9))
        submit(offer, ROOT, {}, stale_files)

    outcomes = []
    for step in count():
        process = forked(killed, step)
        process.join()
        if process.exitcode == 0:
            break
        assert process.exitcode == 9
        if (ROOT / ".pending").exists():
            assert "has not finished" in bench.run("verify", ok=False)
        rebuild(ROOT, stale_files)
        visible = {name: content for name, content in tree().items() if not name.startswith(".staged")}
        outcomes.append([before, after].index(visible))
        assert Path("README.md").read_text().startswith("Mine\n")
        shutil.rmtree(ROOT)
        shutil.copytree("before", ROOT)
    assert outcomes == sorted(outcomes) and set(outcomes) == {0, 1}
    assert tree() == after


def test_a_full_disk_at_any_step_changes_nothing(bench, offered, monkeypatch):
    offer, _, after = offered
    everything = tree(".")

    def no_space():
        raise OSError(errno.ENOSPC, "No space left on device")

    for step in range(8):
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", failing_at(step, os.fsync, no_space))
            assert "disk is full" in bench.run("submit", *offer.records, ok=False)
        assert tree(".") == everything
    bench.run("submit", *offer.records)
    assert tree() == after


def test_processes_at_once_all_land_and_one_rival_wins(bench):
    records = [*made("a"), *made("b"), *made("c")]
    records.append(replace(*made("c", errors=0), code=records[-1].code))
    offers = [read_submitted(save([record], f"results{n}")) for n, record in enumerate(records)]
    processes = [forked(submit, offer, ROOT, {}, stale_files) for offer in offers]
    for process in processes:
        process.join()
    assert sorted(process.exitcode for process in processes) == [0, 0, 0, 1]
    assert "3 rescored" in bench.run("verify")
