"""`ci/fill_boards.py`, on the filed records. `classic` shares the ARAS boards with `homes`."""

import runpy
import shutil
import signal
import sys

import pytest

from harbench.leaderboard import suites
from harbench.results.run import BoardKey
from tests.support.data import ROOT

SCRIPT = runpy.run_path(ROOT / "ci" / "fill_boards.py")
SHARED = [board for board in suites.suite("classic").boards if board in suites.suite("homes").boards]


@pytest.mark.parametrize("model", ["majority", "forest", "strong", "naive-bayes"])
def test_filling_one_suite_asks_for_no_board_that_another_has_filled(model):
    lacking = SCRIPT["lacking"](suites.suite("classic"), [model], ROOT / "leaderboards")[model]
    assert SHARED and lacking and not set(SHARED) & set(lacking)


def test_a_new_record_joins_those_that_earlier_code_filed(tmp_path, monkeypatch):
    folder = shutil.copytree(ROOT / "leaderboards/records/majority", tmp_path / "records/majority")
    shutil.copy(ROOT / "leaderboards/splits.json", tmp_path)
    (missing := folder / "majority.self.shoulder_watch.activity.seed0.json").unlink()
    filed = {path: path.read_bytes() for path in folder.glob("majority.*")}
    watch = BoardKey("self", "shoulder_watch", "activity", ("shoulder_watch",), "")
    suite = suites.Suite(name="both", summary="", parts={"All": {"all": (*SHARED, watch)}})
    monkeypatch.setitem(suites.SUITES, "both", suite)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(sys, "argv", ["fill_boards.py", "both", "majority", "--to", str(tmp_path)])
    assert SCRIPT["main"]() == 0 and missing.exists()
    assert filed == {path: path.read_bytes() for path in filed}
