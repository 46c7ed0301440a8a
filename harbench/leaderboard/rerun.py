"""The third level: the model is trained again. This is the only check that runs a submitter's code."""

from collections.abc import Mapping
from dataclasses import replace

from harbench.errors import HarbenchError
from harbench.evaluation.choosing import choose_model
from harbench.evaluation.runner import run
from harbench.evaluation.workers.local import LocalWorkers
from harbench.leaderboard.replan import Stored, has_data, studies
from harbench.protocols.protocol import Protocol, Request
from harbench.protocols.trials import Study
from harbench.results.record import STANDARD_SEED, BoardKey, Record

TOLERANCE = 0.01  # other hardware and library versions round differently


def rerun(model: str, records: Mapping[str, Record], stored: Stored) -> dict[str, str | None]:
    """For each of the model's records whose data is stored: how the new run differs, or None."""
    source = choose_model(model)
    own = {
        name: record
        for name, record in records.items()
        if (record.model, record.code.kind) == (source.name, source.kind) and has_data(record, stored)
    }
    if source.kind == "file":  # many submitters may have a my_model.py
        own = {name: record for name, record in own.items() if record.code.sha256 == source.sha256} or own
    if not own:
        raise HarbenchError(
            f"No record here is of {model} on a stored dataset. Name the file or baseline that was "
            "evaluated, and fetch its datasets."
        )
    fresh: dict[BoardKey, Record] = {}
    for protocol, study in studies(map(BoardKey.of, own.values()), stored):
        results = run([source], _only(protocol, study), Request(()), LocalWorkers(1, None), [STANDARD_SEED])
        fresh |= {BoardKey.of(record): record for record in results.records}
    return {name: _problem(record, fresh.get(BoardKey.of(record))) for name, record in own.items()}


def _only(protocol: Protocol, study: Study) -> Protocol:
    return replace(protocol, plan=lambda request: iter([study]))


def _problem(stated: Record, fresh: Record | None) -> str | None:
    if fresh is None:
        return "the rerun gave no score"
    # A baseline's hash covers harbench's own model code, which moves on between releases.
    if stated.code.kind == "file" and fresh.code != stated.code:
        return "the file that was rerun is not the code that made it"
    if fresh.transductive and not stated.transductive:
        return "the rerun shows that the model is transductive"
    for metric in ("macro_f1", "accuracy"):
        was, now = stated.metrics[metric], fresh.metrics[metric]
        if abs(now - was) > TOLERANCE:
            return f"its {metric} is {was:.3f}, but the rerun gave {now:.3f}"
    return None
