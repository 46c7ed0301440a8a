"""Runs and files every baseline result that `leaderboards/` lacks, most important first.

It fetches what it needs, so it wants a network. Each run is filed as it ends, so it can be stopped and
started again. Arguments narrow it to some datasets: `python ci/fill_boards.py uci_har pamap2`.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from harbench.baselines.catalogue import baselines
from harbench.datasets import registry
from harbench.hub.pins import can_rank
from harbench.leaderboard import suites
from harbench.leaderboard.folder import read_contents
from harbench.protocols.cross import CROSS
from harbench.results.record import Record, read_record

BOARDS = Path(__file__).parents[1] / "leaderboards"
REFERENCE = ("majority", "forest", "strong")
POOL = tuple(sorted(CROSS.pool))


class Run(NamedTuple):
    model: str
    protocol: str
    datasets: Sequence[str]


def runs() -> Iterator[Run]:
    rankable = [name for name, converter in registry.converters().items() if can_rank(converter.description)]
    rankable.sort(key=lambda name: name not in suites.CORE)
    for dataset, model in product(rankable, REFERENCE):
        yield Run(model, "self", [dataset])
    for model in (*REFERENCE, "minirocket", "cnn", "deepconvlstm"):
        yield Run(model, "cross", POOL)
    yield Run("cnn", "transfer", POOL)
    for dataset, model in product(suites.ARENA, ("arena-forest", "strong")):
        yield Run(model, "arena", [dataset])
    for dataset, model in product(("shoulder_watch", "hapt", "aras_a", "aras_b"), baselines()):
        yield Run(model, "self", [dataset])


def is_filed(run: Run, filed: Sequence[Record]) -> bool:
    own = [record for record in filed if (record.model, record.protocol) == (run.model, run.protocol)]
    if len(run.datasets) > 1:
        pairs = {(*record.train, record.test) for record in own}
        return pairs >= set(product(run.datasets, repeat=2))
    (name,) = run.datasets
    tasks = {record.task for record in own if record.test == name}
    if run.protocol == "arena":  # it may choose another task than the default
        return bool(tasks)
    return tasks >= {task.name for task in registry.converter(name).description.tasks if task.default}


def fill(run: Run, filed: Sequence[Record]) -> bool:
    def harbench(*arguments: str | Path) -> bool:
        command = [sys.executable, "-m", "harbench", *arguments]
        return subprocess.run(command, stdin=subprocess.DEVNULL, check=False).returncode == 0

    taken = {record.board for record in filed if record.model == run.model}
    with tempfile.TemporaryDirectory() as out:
        named = [f"--dataset={name}" for name in run.datasets]
        ran = harbench("evaluate", run.model, "--protocol", run.protocol, *named, "--out", out)
        records = {path: read_record(path) for path in Path(out).glob("*.json")}
        new = [path for path, record in records.items() if record.ranked and record.board not in taken]
        return bool(new) and harbench("submit", *new, "--to", BOARDS) and ran


def current_records() -> list[Record]:
    return [entry.record for entry in read_contents(BOARDS).entries.values() if not entry.key.superseded]


def main(only: Sequence[str]) -> int:
    wanted = {member for name in only for member in registry.expand(name)}
    failed, filed = [], current_records()
    for run in runs():
        if (wanted and not wanted.issuperset(run.datasets)) or is_filed(run, filed):
            continue
        if not fill(run, filed):
            failed.append(run)
        filed = current_records()
    for run in failed:
        print(f"Not filled: {run.model}, {run.protocol}, {' '.join(run.datasets)}", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
