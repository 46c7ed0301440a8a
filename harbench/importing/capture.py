"""A continuous capture, as it passes from the readers to `signals`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harbench.importing.cells import Coded
from harbench.importing.times import Clock
from harbench.schema import Signal


@dataclass(frozen=True, kw_only=True)
class Capture:
    """Signals in standard units, still on their file's clock. Labels follow the first stream's samples."""

    path: Path | None
    where: str
    subject: str | None
    clock: Clock
    signals: Mapping[str, Signal]
    rates: Mapping[str, float | None]
    labels: Coded | None = None

    @property
    def first(self) -> Signal:
        return next(iter(self.signals.values()))
