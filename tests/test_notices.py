import logging
import sys

from harbench.notices import log


def test_a_notice_is_shown_once_and_can_be_silenced(capsys, monkeypatch):
    log.info("100% plain")
    assert capsys.readouterr().err == "100% plain\n"
    own = logging.StreamHandler(sys.stderr)
    own.setFormatter(logging.Formatter("%(name)s: %(message)s"))
    monkeypatch.setattr(logging.root, "handlers", [own])
    log.info("through the program's handler")
    assert capsys.readouterr().err == "harbench: through the program's handler\n"
    try:
        logging.getLogger("harbench").setLevel("WARNING")
        log.info("silent")
    finally:
        log.setLevel("INFO")
    assert capsys.readouterr().err == ""
