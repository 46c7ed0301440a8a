"""Runs a suite for the baselines that `leaderboards/` lacks on it, and files their records.

It fetches what it needs, so it wants a network. Whatever has finished is filed, and running it again
continues from there.
"""

import _thread
import argparse
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, suppress
from pathlib import Path

from harbench.evaluation.backends.local import LocalWorkers
from harbench.evaluation.choose_data import open_datasets
from harbench.evaluation.choose_models import choose_bundle
from harbench.evaluation.plan import board_runs, code_of
from harbench.evaluation.results_folder import ResultsFolder
from harbench.evaluation.runner import run
from harbench.leaderboard.folder import read_contents
from harbench.leaderboard.suites import SUITES, Suite
from harbench.notices import log
from harbench.results.run import STANDARD_SEED, BoardKey

BOARDS = Path(__file__).parents[1] / "leaderboards"
# The most wanted first, since time may run out.
MODELS = (
    "majority", "forest", "strong", "cnn", "logistic-regression", "deepconvlstm", "mlp", "knn",
    "arena-forest", "naive-bayes",
)  # fmt: skip
OWN_MODELS = {"pretrained": ("features", "untrained", "self-supervised", "crosshar", "chronos")}


def lacking(suite: Suite, models: list[str], boards: Path) -> dict[str, list[BoardKey]]:
    """For each baseline, the boards on which its present version has no record."""
    entries = read_contents(boards).entries.values()
    filed = {(entry.model.name, entry.record.code.digest, entry.key) for entry in entries}
    digests = {model: code_of(choose_bundle(model)).digest for model in models}
    return {
        model: [board for board in suite.boards if (model, digest, board) not in filed]
        for model, digest in digests.items()
    }


def fill(suite: Suite, models: list[str], boards: Path, out: Path) -> None:
    """A dataset that cannot be had stops only its own runs."""
    wanted = lacking(suite, models, boards)
    datasets, failures = open_datasets(
        name for own in wanted.values() for board in own for name in board.datasets
    )
    for failure in failures:
        log.error(f"failed: {failure}")
    for model, own in wanted.items():
        bundles = [choose_bundle(model)]
        runs, unplanned = board_runs(bundles, [STANDARD_SEED], own, datasets)
        for failure in unplanned:
            log.error(f"failed: {failure}")
        with closing(LocalWorkers()) as workers:
            run(runs, bundles, datasets, workers, ResultsFolder(out / model))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("models", nargs="*", metavar="BASELINE")
    parser.add_argument("--minutes", type=float, help="stop fitting after this long")
    parser.add_argument("--to", type=Path, default=BOARDS, help="the leaderboards folder")
    arguments = parser.parse_args()
    suite, models = SUITES[arguments.suite], arguments.models or list(OWN_MODELS.get(arguments.suite, MODELS))
    with tempfile.TemporaryDirectory() as out:
        # Running out of time is as Ctrl-C. A job in the background would otherwise ignore that.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        timer = threading.Timer(60 * (arguments.minutes or 0), _thread.interrupt_main)
        if arguments.minutes is not None:
            timer.start()
        with suppress(KeyboardInterrupt):
            try:
                fill(suite, models, arguments.to, Path(out))
            finally:
                timer.cancel()
        for folder in sorted({path.parent for path in Path(out).glob("*/*.json")}):
            # Only a new version of a baseline replaces anything.
            submit = [sys.executable, "-m", "harbench", "submit", folder, "--to", arguments.to, "--replace"]
            subprocess.run(submit, stdin=subprocess.DEVNULL, check=False)
    if failed := [model for model, own in lacking(suite, models, arguments.to).items() if own]:
        print(f"Not complete: {', '.join(failed)}. Run this again to continue.", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
