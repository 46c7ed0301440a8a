"""`harbench import`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harbench.cli import signal_options as signal
from harbench.cli.signal_options import option
from harbench.errors import HarbenchError

if TYPE_CHECKING:
    from harbench.hub.stored import StoredDataset


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new dataset's id.")],
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="CSV, TSV or Parquet files, or folders of them.")
    ],
    subject: Annotated[str | None, option("COL", "The column that says who was recorded.")] = None,
    label: Annotated[str | None, option("COL", "The column of activities.")] = None,
    path: Annotated[str | None, option("PATTERN", "Take them from paths: '{subject}/{label}_*.csv'.")] = None,
    labels: Annotated[Path | None, option("FILE", "Intervals: start, end, label, [subject], [file].")] = None,
    mapping: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="LABEL=SHARED", help="Map a label to a shared activity. Repeatable."),
    ] = None,
    time: signal.Time = None,
    time_unit: signal.TimeUnit = None,
    time_format: signal.TimeFormat = None,
    timezone: signal.Timezone = None,
    rate: signal.Rate = None,
    acc: signal.Acc = "",
    acc_unit: signal.AccUnit = None,
    gravity: signal.Gravity = True,
    gyro: signal.Gyro = "",
    gyro_unit: signal.GyroUnit = None,
    placement: signal.Placement = None,
    preset: signal.Preset = None,
    encoding: signal.Encoding = None,
    sensor: Annotated[str | None, option("COL", "In a home's event log, the column of sensors.")] = None,
    state: Annotated[str | None, option("COL", "Its column of states or readings.")] = None,
    room: Annotated[str | None, option("COL", "Its column of rooms.")] = None,
    kind: Annotated[str | None, option("COL", "Its column of kinds, such as motion or door.")] = None,
    sensors: Annotated[Path | None, option("FILE", "Or a table of them: sensor, room, [kind].")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace an earlier import of NAME.")] = False,
) -> None:
    """Store your own recordings as a dataset that works like any other."""
    from harbench.importing.dataset import import_dataset
    from harbench.importing.options import HomeOptions, Labelling, SignalOptions

    dataset = import_dataset(
        name,
        files,
        SignalOptions(
            time=time,
            time_unit=time_unit,
            time_format=time_format,
            timezone=timezone,
            rate=rate,
            acc=acc,
            acc_unit=acc_unit,
            gravity=gravity,
            gyro=gyro,
            gyro_unit=gyro_unit,
            placement=placement,
            preset=preset,
            encoding=encoding,
        ),
        Labelling(subject=subject, label=label, path=path, labels=labels, map=_pairs(mapping or [])),
        HomeOptions(sensor=sensor, state=state, room=room, kind=kind, sensors=sensors),
        replacing=replace,
    )
    _print_summary(dataset)


def _pairs(texts: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        for pair in text.split(",") if text.count("=") > 1 else [text]:
            label, equals, shared = pair.rpartition("=")
            if not equals or pairs.setdefault(label, shared) != shared:
                raise HarbenchError(
                    f"--map takes each label once, as in walking=walk. It was given {text!r}."
                )
    return pairs


def _print_summary(dataset: "StoredDataset") -> None:
    from harbench.text import counted

    manifest, description = dataset.manifest, dataset.description
    rate = description.channels[0].rate
    facts = (
        counted(sum(manifest.rows.values()), "row") + (f" at {rate:g} Hz" if rate else ""),
        counted(manifest.recordings, "recording"),
        counted(manifest.subjects, "subject") if rate else counted(len(description.channels), "sensor"),
        f"fingerprint {dataset.fingerprint[:12]}",
    )
    print(f"{dataset.id}: {', '.join(facts)}")
    classes = description.task().classes
    mapped = [f"{label}={shared}" for label, shared in description.canonical.items()]
    lines = [
        ("mapped", ", ".join(mapped)),
        ("unmapped", ", ".join(label for label in classes if label not in description.canonical)),
        *(("repair", f"{kind}: {count:,}") for kind, count in manifest.repairs.items()),
        *(
            ("repeat", f"{one} equals {other}, and counts once")
            for one, other in manifest.audit.duplicates.items()
        ),
        *(("note", limit) for limit in description.defects),
    ]
    for heading, text in lines:
        if text:
            print(f"  {heading:<10}{text}")
