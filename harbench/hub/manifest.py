"""The JSON file that says what a stored dataset holds."""

from typing import Literal

from msgspec import Struct

from harbench.errors import StoreError
from harbench.schema import Description
from harbench.versioned import Format

FORMAT = 1


class StreamAudit(Struct, frozen=True):
    nominal_rate: float | None
    measured_rate: float | None  # the median over recordings of one over the median step
    gaps: int
    missing_share: float
    dead: dict[str, int]  # channel -> recordings in which it never changes
    saturated: dict[str, float]  # channel -> share of its samples at its lowest or highest value


class Audit(Struct, frozen=True):
    duplicates: dict[str, str]  # recording -> the earlier one with the same values
    streams: dict[str, StreamAudit]
    intervals: dict[str, dict[str, int]]  # track -> activity -> count
    seconds: dict[str, dict[str, float]]  # track -> activity -> labelled time


class StoredFile(Struct, frozen=True):
    size: int
    sha256: str
    modified_ns: int


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    id: str
    converter_version: int
    fingerprint: str
    rows: dict[str, int]  # by stream, or "events"
    recordings: int
    subjects: int
    repairs: dict[str, int]
    audit: Audit
    folder: str  # holds the tables, beside this file
    files: dict[str, StoredFile]
    matched: Literal["archive", "files"] | None = None  # the pinned checksums that the source had
    downloaded: bool = False  # it came from a registered source, so fetching again would not change it
    imported: Description | None = None  # a user's own dataset, which no registry describes

    def is_ranked(self, description: Description) -> bool:
        if self.imported or self.converter_version != description.converter_version:
            return False
        return self.matched is not None or self.fingerprint == description.fingerprint

    def damaged(self, file: str, how: str) -> StoreError:
        remedy = "Import it again with --replace" if self.imported else f"Run `harbench fetch {self.id}`"
        return StoreError(f"The stored copy of {self.id} is damaged: {file} {how}. {remedy} to repair it.")


read_manifest = Format(
    noun="a stored dataset's manifest",
    content=Manifest,
    version=FORMAT,
    max_bytes=2**30,
    remedy="Run `harbench fetch {folder}`, or import it again.",
    damage=StoreError,
).read
