"""What makes a run standard, besides pinned data. Only standard runs are ranked."""

from collections.abc import Iterator

from harbench.protocols.protocol import Protocol
from harbench.results.run import STANDARD_SEED, Run


def departures(run: Run, protocol: Protocol) -> Iterator[str]:
    if run.overrides:
        yield f"it overrides {', '.join(run.overrides).replace('_', ' ')}"
    if not protocol.ranked:
        yield f"{protocol.name} is another paper's setting, matched as far as docs/writing-a-paper.md says"
    elif problem := protocol.pool_problem(run.train, run.test):
        yield problem
    if run.code.kind == "memory":
        yield "a model passed in memory has no source to hash"
    if run.seed != STANDARD_SEED:
        yield f"only seed {STANDARD_SEED} is ranked"
