"""A result record: one score, what it was computed from, and what made it."""

import re
from collections import Counter
from hashlib import sha256
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from harbench.versioned import Format

FORMAT = 1
STANDARD_SEED = 0
MAX_RECORD_BYTES = 32 * 2**20

Count = Annotated[int, Meta(ge=0, le=2**40)]
Amount = Annotated[float, Meta(ge=0)]


class _Part(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Hardware(_Part, frozen=True, kw_only=True):
    system: str
    cpu: str
    threads: Count
    accelerator: str | None = None


class Code(_Part, frozen=True, kw_only=True):
    kind: Literal["file", "baseline", "memory"]
    sha256: str | None


class Cost(_Part, frozen=True, kw_only=True):
    fit_seconds: Amount  # wall time, the mean over trials
    fit_cpu_seconds: Amount = 0.0  # over the worker's threads, so other work on the machine barely moves it
    adapt_seconds: Amount
    latency_ms: Amount  # one window alone, the best of a few calls
    size_bytes: Count | None  # pickled; None if the model cannot be
    figures: dict[str, float]  # from the model's own `figures()`


class GroupCounts(_Part, frozen=True, kw_only=True):
    """All that one test group contributes. Every score in the record is a function of these."""

    id: str
    fold: Count
    confusion: list[tuple[Count, Count, Count]]  # true class, predicted class, windows
    commonest: Count  # the commonest class in its training windows
    counts: dict[str, float] = {}  # the scorer's own
    sex: str | None = None
    age: float | None = None


class ClassScore(_Part, frozen=True, kw_only=True):
    support: Count
    precision: float
    recall: float
    specificity: float
    f1: float


class Record(_Part, frozen=True, kw_only=True):
    format: int = FORMAT
    model: str
    protocol: str
    task: str
    variant: str
    train: list[str]
    test: str
    seed: Count
    n_test: Count
    ranked: bool
    unranked_because: list[str]
    transductive: bool
    waives: list[str]
    metrics: dict[str, float]
    interval: dict[str, tuple[float, float]]
    floor: dict[str, float]  # the metrics of always answering the commonest training class
    classes: list[str]
    per_class: dict[str, ClassScore]
    per_group: dict[str, dict[str, float]]
    confusion: list[list[Count]]  # [true][predicted]
    grouped_by: str
    groups: list[GroupCounts]
    predictions: bytes  # group by group in time order: little-endian uint16, then zlib, then base64
    filled_share: float  # of the test windows' values, filled with the training mean
    cost: Cost
    code: Code
    protocol_version: int
    task_versions: dict[str, int]
    fingerprints: dict[str, str]
    libraries: dict[str, str]
    hardware: Hardware
    created: str

    @property
    def file_name(self) -> str:
        sources = [] if self.train == [self.test] else ["from-" + "+".join(self.train)]
        parts = [self.model, self.protocol, self.test, self.task, *sources, self.variant, f"seed{self.seed}"]
        safe = [re.sub(r"[^\w+-]+", "-", part.replace("%", "pct")) for part in parts if part]
        name = ".".join(safe)
        if len(name.encode()) > 200:  # a large pool would pass the file system's limit
            name = f"{name.encode()[:180].decode(errors='ignore')}.{sha256(name.encode()).hexdigest()[:12]}"
        return f"{name}.json"


class BoardKey(NamedTuple):
    protocol: str
    test: str
    task: str
    train: tuple[str, ...]
    variant: str

    @staticmethod
    def of(record: Record) -> "BoardKey":
        return BoardKey(record.protocol, record.test, record.task, tuple(record.train), record.variant)

    @property
    def title(self) -> str:
        source = "" if self.train == (self.test,) else f" from {' + '.join(self.train)}"
        return f"{self.test}:{self.task}{source}" + (f", {self.variant}" if self.variant else "")

    def __str__(self) -> str:
        return f"{self.protocol} {self.title}"


def support(group: GroupCounts) -> Counter[int]:
    """The group's windows by true class."""
    windows = Counter[int]()
    for true, _, count in group.confusion:
        windows[true] += count
    return windows


def encode_record(record: Record) -> bytes:
    """One field a line: readable, and a tenth of the size of fully indented JSON."""
    fields = msgspec.structs.asdict(record).items()
    return (
        b"{\n"
        + b",\n".join(b'  "%s": %s' % (key.encode(), msgspec.json.encode(v)) for key, v in fields)
        + b"\n}\n"
    )


read_record = Format(
    noun="a result record",
    content=Record,
    version=FORMAT,
    limit_mib=MAX_RECORD_BYTES // 2**20,
    remedy="`harbench evaluate` writes them.",
).read
