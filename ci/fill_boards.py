"""Runs a suite for the baselines that `leaderboards/` lacks on it, and files their records.

It fetches what it needs, so it wants a network. Whatever has finished is filed, and running it again
continues from there.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harbench.evaluation.choosing import choose_model
from harbench.leaderboard.folder import read_contents
from harbench.leaderboard.suite_scores import suite_standings
from harbench.leaderboard.suites import SUITES, Suite
from harbench.results.record import encode_record

BOARDS = Path(__file__).parents[1] / "leaderboards"
# The most wanted first, since time may run out.
MODELS = (
    "majority", "forest", "strong", "cnn", "logistic-regression", "deepconvlstm", "mlp", "knn",
    "arena-forest", "naive-bayes",
)  # fmt: skip
OWN_MODELS = {"pretrained": ("features", "untrained", "self-supervised", "crosshar", "chronos")}


def harbench(*arguments: str | Path, timeout: float | None = None) -> bool:
    command = [sys.executable, "-m", "harbench", *arguments]
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, check=False, timeout=timeout).returncode == 0
    except subprocess.TimeoutExpired:
        return False


def fill(suite: Suite, model: str, deadline: float | None) -> bool:
    standings = suite_standings(suite, read_contents(BOARDS).entries.values())
    own = next((one for one in standings if one.model.name == model), None)
    if own and own.place.rank:
        return True
    code = choose_model(model)
    with tempfile.TemporaryDirectory() as out:
        for record in own.result.records.values() if own else ():
            if record.code.base_sha256 == code.sha256:
                Path(out, record.file_name).write_bytes(encode_record(record))
        left = None if deadline is None else deadline - time.monotonic()
        ran = harbench("evaluate", model, "--suite", suite.name, "--out", out, "--resume", timeout=left)
        # A score needs one code, so the records of an older one give way.
        return any(Path(out).glob("*.json")) and harbench("submit", out, "--to", BOARDS, "--replace") and ran


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("models", nargs="*", metavar="BASELINE")
    parser.add_argument("--minutes", type=float, help="stop fitting after this long")
    arguments = parser.parse_args()
    deadline = None if arguments.minutes is None else time.monotonic() + 60 * arguments.minutes
    models = arguments.models or OWN_MODELS.get(arguments.suite, MODELS)
    failed = [model for model in models if not fill(SUITES[arguments.suite], model, deadline)]
    if failed:
        print(f"Not complete: {', '.join(failed)}. Run this again to continue.", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
