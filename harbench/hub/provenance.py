"""Which recordings a dataset holds, and which datasets a trial's processes have opened."""

import os
from pathlib import Path

import msgspec
from msgspec import Struct

# Set in a trial's process, and so in every process that a model starts. It names a file of their loads.
TRIAL = "HARBENCH_TRIAL"


class Provenance(Struct, frozen=True):
    id: str
    fingerprint: str
    shares_recordings_with: tuple[str, ...] = ()

    def overlaps(self, other: "Provenance") -> bool:
        """Whether a model that learns from one has seen recordings of the other."""
        return (
            self.id == other.id
            or self.fingerprint == other.fingerprint
            or self.id in other.shares_recordings_with
            or other.id in self.shares_recordings_with
        )


def in_trial() -> bool:
    return TRIAL in os.environ


def note_load(dataset: Provenance) -> None:
    if in_trial():
        with Path(os.environ[TRIAL]).open("ab") as loads:
            loads.write(msgspec.json.encode(dataset) + b"\n")


def noted_loads() -> list[Provenance]:
    loads = Path(os.environ[TRIAL])
    lines = sorted(set(loads.read_bytes().splitlines())) if loads.exists() else []
    return [msgspec.json.decode(line, type=Provenance) for line in lines]
