"""Whether a record may be ranked, judged from what this harbench pins and not from the record's flag."""

import re
from collections.abc import Iterator

from harbench.datasets import registry
from harbench.hub.pins import can_rank
from harbench.protocols.cross_home import RANKED_HOMES
from harbench.protocols.pairing import RANKED_POOL
from harbench.protocols.protocol import Protocol
from harbench.protocols.registry import PROTOCOLS
from harbench.results.record import STANDARD_SEED, Record
from harbench.schema import Description
from harbench.tasks.home_view import HOME_TASK

_SHA256 = re.compile("[0-9a-f]{64}")


def rank_problem(record: Record) -> str | None:
    return next(_problems(record, PROTOCOLS[record.protocol]), None)


def same_recordings(name: str) -> set[str]:
    """The dataset, and those that share recordings with it."""
    known = registry.converters()
    others = (other for other, entry in known.items() if name in entry.description.shares_recordings_with)
    return {name, *known[name].description.shares_recordings_with, *others}


def _problems(record: Record, protocol: Protocol) -> Iterator[str]:
    """Only the first is meaningful."""
    if not record.ranked or record.unranked_because:
        yield f"it is unranked: {'; '.join(record.unranked_because) or 'it says so itself'}"
    if record.seed != STANDARD_SEED:
        yield f"its seed is {record.seed}, and only seed {STANDARD_SEED} is ranked"
    if record.code.kind == "memory" or not _SHA256.fullmatch(record.code.sha256 or ""):
        yield "it has no hash of the model's code"
    if record.protocol_version != protocol.version:
        yield (
            f"it has version {record.protocol_version} of the protocol {protocol.name}, "
            f"and version {protocol.version} is ranked"
        )
    if record.waives[: len(protocol.waives)] != list(protocol.waives):
        yield f"its waivers are not those of {protocol.name}"
    names = {*record.train, record.test}
    if not record.train or not names == record.fingerprints.keys() == record.task_versions.keys():
        yield "it must give one fingerprint and one task version for each dataset that it uses"
    for name in sorted(names):
        if name not in registry.converters():
            yield f"{name[:80]!r} is not a dataset of this harbench"
        yield from _dataset_problems(record, protocol, registry.converters()[name].description)
    if record.train != [record.test]:
        if not protocol.uses_sources:
            yield f"{protocol.name} trains and tests within one dataset"
        if shared := sorted(same_recordings(record.test).intersection(record.train)):
            yield f"its source {shared[0]} holds recordings of its target"
        pooled = record.train == sorted(set(record.train)) and names in (RANKED_POOL, RANKED_HOMES)
        if len(record.train) > 1 and not pooled:
            yield "its sources are not the ranked leave-one-out pool"


def _dataset_problems(record: Record, protocol: Protocol, description: Description) -> Iterator[str]:
    name, fingerprint = description.id, record.fingerprints[description.id]
    if not can_rank(description):
        yield f"no release of {name} is pinned, so it has no board"
    if not _SHA256.fullmatch(fingerprint) or description.fingerprint not in (None, fingerprint):
        yield f"its fingerprint of {name} is not that of the pinned release"
    current = _task_version(description, record.task, protocol)
    if current not in (None, record.task_versions[name]):
        yield f"it has version {record.task_versions[name]} of {name}'s task, and version {current} is ranked"


def _task_version(description: Description, task: str, protocol: Protocol) -> int | None:
    """None for a task that its protocol makes up. The board's pinned split holds that one's version."""
    if task == HOME_TASK.name:
        return HOME_TASK.version
    if protocol.uses_sources and description.cross:
        return description.cross.version
    return next((own.version for own in description.tasks if own.name == task), None)
