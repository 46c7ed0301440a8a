"""A new version of a task or protocol keeps the old records, apart from the ranks."""

from dataclasses import replace
from pathlib import Path

import pytest
from msgspec import structs

from harbench.datasets import registry
from harbench.datasets.converter import Converter
from harbench.protocols.registry import PROTOCOLS
from harbench.protocols.scorers import Scorer, pooled_metrics
from tests.support.leaderboard import made, save, tree


def new_task(monkeypatch):
    old = registry.converter("hapt").description
    task = structs.replace(old.task(), version=2, seconds=2.0)
    monkeypatch.setitem(registry.converters(), "hapt", Converter(structs.replace(old, tasks=(task,)), None))
    return "version 1 of hapt's task"


def new_protocol(monkeypatch):
    scorer = Scorer(lambda totals: pooled_metrics(totals) | {"extra": 0.5})
    monkeypatch.setitem(PROTOCOLS, "self", replace(PROTOCOLS["self"], version=2, scorer=scorer))
    return "version 1 of the protocol self"


@pytest.mark.parametrize("change", [new_task, new_protocol])
def test_old_records_stay_readable_and_the_same_model_is_filed_beside_them(bench, monkeypatch, change):
    (old,) = made(errors=0)
    bench.submit([old, *made("rival")])
    filed = {name: content for name, content in tree().items() if ".seed0" in name}
    reason = change(monkeypatch)

    printed = bench.run("leaderboard", "--site", "site")
    assert f"superseded ({reason})" in printed and "1.000" in printed and "Rank" not in printed
    assert "superseded" in Path("site/models/mine.html").read_text()
    assert "2 superseded" in bench.run("verify")
    assert "it is superseded" in bench.submit([old], ok=False)

    (new,) = made(errors=0)
    save([old, new], "both")
    bench.run("submit", "both")
    out = bench.run("verify")
    assert "1 rescored" in out and "2 superseded" in out
    assert filed.items() <= tree().items()
    current, superseded = Path("leaderboards/boards/self.md").read_text().split("## ")[1:]
    assert "| 1 | mine |" in current and "rival" not in current
    assert superseded.count("not ranked: superseded") == 2


def test_a_superseded_record_is_still_checked(bench, monkeypatch):
    (record,) = made()
    new_protocol(monkeypatch)
    (path,) = save([structs.replace(record, n_test=5)])
    assert "n_test is 5" in bench.run("verify", path, ok=False)
