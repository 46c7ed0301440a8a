"""Captures from the CSV exports of phyphox and Sensor Logger: a folder or a zip for each recording."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from harbench.datasets.converter import Repairs
from harbench.errors import DataError
from harbench.hub import unpack
from harbench.importing import plausibility, sampling, times
from harbench.importing.capture import Capture
from harbench.importing.cells import numbers
from harbench.importing.options import SignalOptions
from harbench.importing.paths import shown
from harbench.importing.table import Table, Wanted, read_table
from harbench.schema import Signal
from harbench.schema.gaps import LONGEST_HOLE

SUFFIXES = (".csv", ".zip")
_SECONDS = times.Clock("own", "s")


@dataclass(frozen=True)
class _Export:
    path: Path
    files: Mapping[str, Path]  # by lower-case name
    options: SignalOptions
    repairs: Repairs

    def table(self, name: str, wanted: Wanted, optional: Sequence[str] = ()) -> Table | None:
        """None for a file that is absent or holds no rows, as the apps write for a sensor that gave none."""
        path = self.files.get(f"{name}.csv".lower())
        if path is None or not path.stat().st_size:
            return None
        table = read_table(path, wanted, self.repairs, optional=optional, encoding=self.options.encoding)
        return replace(table, name=shown(self.path / path.name)) if len(table.lines) else None

    def signal(self, name: str, wanted: Wanted, optional: Sequence[str] = ()) -> Signal | None:
        table = self.table(name, wanted, optional)
        if table is None or "x" not in table.columns:
            return None
        t, _ = times.from_numbers(table, "time", "s", SignalOptions(), wall=False)
        values = numbers(table, "xyz", self.repairs)
        run, *others = sampling.repaired_runs(t, values, table.name, self.repairs)
        if others:
            raise DataError(
                f"{table.where(int(others[0].rows.min()))}: the time starts again, as it cannot in one "
                "export. Keep each recording in a folder of its own."
            )
        return Signal(run.t, values[run.rows])


def exports(paths: Sequence[Path]) -> dict[Path, list[Path]]:
    """The files of each export, by its folder or its zip."""
    found: dict[Path, list[Path]] = {}
    for path in paths:
        folder = path.parent.parent if path.parent.name == "meta" else path.parent
        found.setdefault(path if unpack.is_archive(path) else folder, []).append(path)
    # An export beside its own zip was unpacked from it.
    return {key: own for key, own in found.items() if not (key.is_file() and key.with_suffix("") in found)}


def export_captures(
    path: Path, files: Sequence[Path], options: SignalOptions, repairs: Repairs
) -> Iterator[Capture]:
    with tempfile.TemporaryDirectory() as scratch:
        found = unpack.gather(files, ["*.csv"], Path(scratch)).paths
        export = _Export(path, {file.name.lower(): file for file in found}, options, repairs)
        if len(export.files) < len(found):
            raise DataError(f"{shown(path)} holds several recordings. Unpack it, and import the folder.")
        acc, gyro, restarts = _phyphox(export) if options.preset == "phyphox" else _sensor_logger(export)
    signals = {"acc": acc} | ({"gyro": gyro} if gyro else {})
    rates = {stream: sampling.measured_rate([signal.t]) for stream, signal in signals.items()}
    for rate in rates.values():
        sampling.check_rate(shown(path), rate, _SECONDS, None)
    plausibility.check_acceleration(
        shown(path), acc.values, rates["acc"] or 1, "m/s2", gravity=options.gravity
    )
    repairs["pause in a recording, split"] += len(restarts)
    for start, end in pairwise([-np.inf, *restarts, np.inf]):
        parts = {
            stream: Signal(signal.t[inside], signal.values[inside])
            for stream, signal in signals.items()
            if (inside := (signal.t >= start) & (signal.t < end)).any()
        }
        if "acc" in parts:
            yield Capture(
                path=path, where=shown(path), subject=None, clock=_SECONDS, signals=parts, rates=rates
            )


def _phyphox(export: _Export) -> tuple[Signal, Signal | None, list[int]]:
    """phyphox gives m/s2 and rad/s with Android's signs on both platforms. Its clock stops for a pause."""

    def sensor(names: Sequence[str], quantity: str, unit: str) -> Signal | None:
        time = {"time": ("Time (s)",)}
        long = {axis: (f"{quantity} {axis} ({unit})",) for axis in "xyz"}
        either = {axis: (*long[axis], f"{axis} ({unit})") for axis in "xyz"}
        for name in names:
            if signal := export.signal(name, time | either):
                return signal
        return export.signal("Raw Data", time | long, optional="xyz")

    if export.options.gravity:
        acc = sensor(["Accelerometer"], "Acceleration", "m/s^2")
    else:
        acc = sensor(["Linear Acceleration", "Linear Accelerometer"], "Linear Acceleration", "m/s^2")
    if acc is None:
        raise _no_acceleration(export, "phyphox")
    gyro = sensor(["Gyroscope"], "Gyroscope", "rad/s") if "gyroscope.csv" in export.files else None
    restarts = []
    if events := export.table("time", {"event": ("event",), "time": ("experiment time",)}):
        t, _ = times.from_numbers(events, "time", "s", SignalOptions(), wall=False)
        restarts = t[(events.columns["event"] == "START").fill_null(False).to_numpy()].tolist()[1:]
    return acc, gyro, restarts


def _sensor_logger(export: _Export) -> tuple[Signal, Signal | None, list[int]]:
    """Its Accelerometer.csv has no gravity. On iOS, that and Gravity.csv are negated unless standardised."""
    wanted = {"time": ("seconds_elapsed",)} | {axis: (axis,) for axis in "xyz"}
    about = export.table(
        "Metadata", {name: (name,) for name in ("platform", "standardisation")}, ["standardisation"]
    )
    facts = {role: str(column[0]).lower() for role, column in about.columns.items()} if about else {}
    if facts.get("platform") not in ("ios", "android"):
        raise DataError(
            f"{shown(export.path)} has no Metadata.csv that names ios or android, and the sign of the "
            "acceleration depends on it. Import the whole export."
        )
    acc = export.signal("TotalAcceleration", wanted) if export.options.gravity else None
    if acc is None:
        acc = export.signal("Accelerometer", wanted)
        if acc and export.options.gravity:
            gravity = export.signal("Gravity", wanted)
            acc = gravity and _with_gravity(acc, gravity)
    if acc is None:
        raise _no_acceleration(export, "Sensor Logger")
    if facts["platform"] == "ios" and facts.get("standardisation") != "true":
        export.repairs["iOS export, acceleration negated"] += 1
        acc = Signal(acc.t, -acc.values)
    return acc, export.signal("Gyroscope", wanted), []


def _with_gravity(acc: Signal, gravity: Signal) -> Signal:
    """Gravity changes slowly, so it can be read between its samples, but not across a gap."""
    total = acc.values + np.column_stack([np.interp(acc.t, gravity.t, axis) for axis in gravity.values.T])
    following = gravity.t.searchsorted(acc.t)
    before, after = (gravity.t.take(following + side, mode="clip") for side in (-1, 0))
    total[np.minimum(abs(acc.t - before), abs(after - acc.t)) > LONGEST_HOLE / 2] = np.nan
    return Signal(acc.t, total)


def _no_acceleration(export: _Export, app: str) -> DataError:
    kind, advice = ("with", "add") if export.options.gravity else ("without", "leave out")
    return DataError(
        f"{shown(export.path)} is no {app} CSV export of acceleration {kind} gravity. It holds "
        f"{', '.join(sorted(path.name for path in export.files.values()))}. For the other kind, {advice} "
        "--no-gravity."
    )
