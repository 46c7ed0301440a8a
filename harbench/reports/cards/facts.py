"""The measured figures on a card. Those of complete copies ship with the package, in `measured/`."""

import hashlib
from pathlib import Path

import msgspec
from msgspec import Struct

from harbench.hub.manifest import Audit, Manifest
from harbench.schema import Channel, Description, TaskSpec

FACTS_FOLDER = Path(__file__).with_name("measured")


class TaskFacts(Struct, frozen=True, forbid_unknown_fields=True):
    spec: str  # `task_digest` of the task that was cut
    shape: tuple[int, int]  # channels, steps
    examples: dict[str, int]  # by class
    folds: list[list[str]]  # the test groups of each fold of `self`


class Facts(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Of one copy. The last three fields need its tables, and stay empty with a manifest alone."""

    fingerprint: str
    converter_version: int
    rows: dict[str, int]
    recordings: int
    subjects: int
    repairs: dict[str, int]
    audit: Audit
    found_channels: tuple[Channel, ...] = ()  # beyond those of the description
    official: dict[str, int] = {}  # recordings on each side
    tasks: dict[str, TaskFacts] = {}  # the default ones


def manifest_facts(manifest: Manifest) -> Facts:
    return msgspec.convert(manifest, Facts, from_attributes=True)


def shipped_facts(description: Description) -> Facts | None:
    """Only facts of the pinned content count, so those of an excerpt cannot pass as the dataset's."""
    path = FACTS_FOLDER / f"{description.id}.json"
    if description.fingerprint is None or not path.is_file():
        return None
    facts = msgspec.json.decode(path.read_bytes(), type=Facts)
    return facts if facts.fingerprint == description.fingerprint else None


def facts_json(facts: Facts) -> bytes:
    """One field a line."""
    fields = msgspec.to_builtins(facts).items()
    return b"{\n%b\n}\n" % b",\n".join(msgspec.json.encode({key: value})[1:-1] for key, value in fields)


def task_digest(task: TaskSpec) -> str:
    return hashlib.sha256(msgspec.json.encode(task, order="sorted")).hexdigest()[:12]
