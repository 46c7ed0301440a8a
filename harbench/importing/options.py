"""What a user says about their files. Each field is the command-line option of the same name."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

from harbench.errors import HarbenchError
from harbench.schema import DEGREE, SECOND, G
from harbench.schema.ids import suggestion
from harbench.schema.vocabulary import PLACEMENTS

TIME_UNITS = {"s": SECOND, "ms": 10**6, "us": 10**3, "ns": 1}
ACC_UNITS = {"g": G, "m/s2": 1.0, "mg": G / 1000}
GYRO_UNITS = {"rad/s": 1.0, "deg/s": DEGREE}
PRESETS = ("phyphox", "sensor-logger")
SLOWEST_RATE, FASTEST_RATE = 0.9, 4000.0

_SPELLINGS = {"m/s^2": "m/s2", "m/s²": "m/s2", "µs": "us", "dps": "deg/s", "sensorlogger": "sensor-logger"}


@dataclass(frozen=True, kw_only=True)
class SignalOptions:
    """How to read the files' clock and signals. A home's log uses the clock and the encoding alone."""

    time: str | None = None
    time_unit: str | None = None
    time_format: str | None = None
    timezone: str | None = None
    rate: float | None = None
    acc: Sequence[str] = ()  # three columns, or "X,Y,Z"
    acc_unit: str | None = None
    gravity: bool = True
    gyro: Sequence[str] = ()
    gyro_unit: str | None = None
    placement: str | None = None
    preset: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        choices: dict[str, Collection[str]] = {
            "time_unit": TIME_UNITS,
            "acc_unit": ACC_UNITS,
            "gyro_unit": GYRO_UNITS,
            "placement": sorted(PLACEMENTS),
            "preset": PRESETS,
        }
        for name, known in choices.items():
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, _choice(name, given, known))
        for name, units in (("acc", ACC_UNITS), ("gyro", GYRO_UNITS)):
            given = getattr(self, name)
            columns = tuple(given.split(",") if given and isinstance(given, str) else given or ())
            object.__setattr__(self, name, columns)
            if len(columns) not in (0, 3):
                raise HarbenchError(f"--{name} takes three columns, as X,Y,Z. It was given {len(columns)}.")
            if bool(columns) != bool(getattr(self, f"{name}_unit")):
                raise HarbenchError(f"--{name} X,Y,Z and --{name}-unit {'|'.join(units)} go together.")
        if self.rate is not None and not SLOWEST_RATE <= self.rate <= FASTEST_RATE:
            raise HarbenchError(f"--rate is in samples a second, from 1 to {FASTEST_RATE:g}.")
        if self.timezone is not None and self.timezone not in (zones := available_timezones()):
            hint = suggestion(self.timezone, zones)
            raise HarbenchError(f"--timezone takes a name like Europe/Paris, not {self.timezone!r}.{hint}")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except LookupError:
                raise HarbenchError(f"--encoding takes a name like cp1251, not {self.encoding!r}.") from None


@dataclass(frozen=True, kw_only=True)
class Labelling:
    """Where to find who was recorded, and doing what."""

    subject: str | None = None
    label: str | None = None
    path: str | None = None
    labels: Path | None = None
    map: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.labels is not None:
            object.__setattr__(self, "labels", Path(self.labels).expanduser())
        if self.subject and "{subject}" in (self.path or ""):
            raise HarbenchError("Both --subject and --path give the subject. Keep one of them.")
        if self.label_sources > 1:
            raise HarbenchError("Give labels in one way: --label, --labels, or {label} in --path.")

    @property
    def label_sources(self) -> int:
        return bool(self.label) + bool(self.labels) + ("{label}" in (self.path or ""))


@dataclass(frozen=True, kw_only=True)
class HomeOptions:
    """The columns of a smart home's event log, and a file that may say more of its sensors."""

    sensor: str | None = None
    state: str | None = None
    room: str | None = None
    kind: str | None = None
    sensors: Path | None = None

    def __post_init__(self) -> None:
        if self.sensors is not None:
            object.__setattr__(self, "sensors", Path(self.sensors).expanduser())
        if any(vars(self).values()) and not (self.sensor and self.state):
            raise HarbenchError("A home's event log needs both --sensor COL and --state COL.")


def split_options(options: Mapping[str, Any]) -> tuple[SignalOptions, Labelling, HomeOptions]:
    names = [[entry.name for entry in fields(group)] for group in (SignalOptions, Labelling, HomeOptions)]
    known = [name for own in names for name in own]
    if unknown := [name for name in options if name not in known]:
        raise HarbenchError(f"There is no option {unknown[0]!r}.{suggestion(unknown[0], known)}")
    for name in ("subject", "label", "time", "acc", "gyro", "sensor", "state", "room", "kind"):
        given = "" if options.get(name) is None else options[name]
        if not (isinstance(given, Iterable) and all(isinstance(part, str) for part in given)):
            raise HarbenchError(f"`{name}` takes column names as text, such as '3' for the column 3.")
    signal, labelling, home = ({name: options[name] for name in own if name in options} for own in names)
    return SignalOptions(**signal), Labelling(**labelling), HomeOptions(**home)


def _choice(option: str, given: str, known: Collection[str]) -> str:
    text = given.strip().lower()
    for spelling in (
        _SPELLINGS.get(text, text),
        text.replace("_", "-"),
        "_".join(text.replace("-", " ").split()),
    ):
        if spelling in known:
            return spelling
    raise HarbenchError(
        f"--{option.replace('_', '-')} does not take {given!r}.{suggestion(text, known)} "
        f"It takes {', '.join(known)}."
    )
