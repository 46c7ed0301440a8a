"""Describes what was read, and stores it. An imported dataset may be the only copy of someone's data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from harbench.datasets import registry
from harbench.datasets.home.episodes import OVERLAP_RULE
from harbench.datasets.home.sensors import home_tasks
from harbench.errors import DataError, HarbenchError, StoreError, UnknownFormat
from harbench.hub import store
from harbench.hub.convert import write_tables
from harbench.hub.stored import StoredDataset
from harbench.importing.activities import shared_names
from harbench.importing.event_logs import Home, read_home
from harbench.importing.options import HomeOptions, Labelling, SignalOptions
from harbench.importing.signals import Signals, read_signals
from harbench.importing.table import Frame
from harbench.schema import SECOND, CrossView, Description, Recording, SlidingTask, channel_names
from harbench.schema.ids import natural_key, normal_id
from harbench.schema.vocabulary import CROSS_CLASSES

MAX_CLASSES = 1000


def import_dataset(
    name: str,
    sources: Sequence[Path] | Frame,
    signal: SignalOptions,
    labelling: Labelling,
    home: HomeOptions,
    *,
    replacing: bool = False,
) -> StoredDataset:
    name = normal_id(name)
    _check_name(name, replacing)
    if not labelling.label_sources:
        raise HarbenchError("Say where the labels are: --label COL, --labels FILE, or {label} in --path.")
    read = (
        read_home(sources, signal, home, labelling)
        if home.sensor
        else read_signals(sources, signal, labelling)
    )
    classes = _classes(read.recordings)
    canonical = shared_names(classes, labelling.map)
    description = Description(
        id=name,
        title=name,
        summary="Imported from your own recordings.",
        licence="Not stated",
        channels=read.channels,
        canonical=canonical,
        **(_home_fields(read, classes) if isinstance(read, Home) else _worn_fields(read, classes, canonical)),
    )
    with store.locked(name):
        _check_name(name, replacing)  # another process may have taken it meanwhile
        with store.staging(name) as folder:
            manifest = write_tables(description, read.recordings, read.repairs, folder)
            store.commit(replace(manifest, imported=description))
        return store.load(name)


def _check_name(name: str, replacing: bool) -> None:
    if name in registry.converters() or registry.members(name):
        raise HarbenchError(
            f"{name} is the id of a public dataset or family. Choose another, such as my_{name}."
        )
    try:
        taken = store.manifest(name) is not None
    except UnknownFormat:
        raise
    except StoreError:
        taken = True
    if taken and not replacing:
        raise StoreError(
            f"{name} is already stored, and may be the only copy. Choose another name, or add --replace."
        )


def _classes(recordings: Sequence[Recording]) -> tuple[str, ...]:
    classes = {label.activity for recording in recordings for label in recording.labels}
    if not 0 < len(classes) <= MAX_CLASSES:
        raise DataError(
            f"The recordings have {len(classes):,} different labels, and need 1 to {MAX_CLASSES:,}. "
            "Is that the right column or file of labels?"
        )
    return tuple(sorted(classes, key=natural_key))


def _worn_fields(read: Signals, classes: tuple[str, ...], canonical: dict[str, str]) -> dict[str, Any]:
    names = channel_names(*read.channels)
    task = SlidingTask(classes=classes, channels=names, rate=read.resample_to)
    crossing = {label: name for label, name in canonical.items() if name in CROSS_CLASSES}
    gravity = read.channels[0].gravity
    longest = max(label.end - label.start for recording in read.recordings for label in recording.labels)
    limits = {
        f"No activity lasts the {task.seconds:g} s of a window, so there is nothing to evaluate.": (
            longest < task.seconds * SECOND
        ),
        "No subjects were given, so all is one group: it serves cross, but cannot be split.": (
            read.recordings[0].subject is None
        ),
        "The acceleration has no gravity, so it stays out of cross and cross-acc.": not gravity,
        f"No label maps to {', '.join(CROSS_CLASSES)}, so it stays out of cross. See --map.": not crossing,
        "There is no gyroscope, so it fits cross-acc and not cross.": gravity and crossing and not names[3:],
    }
    return {
        "modality": "wearable",
        "tasks": (task,),
        "cross": CrossView(acc=names[:3], gyro=names[3:], classes=crossing) if gravity and crossing else None,
        "defects": tuple(text for text, holds in limits.items() if holds),
    }


def _home_fields(read: Home, classes: tuple[str, ...]) -> dict[str, Any]:
    has_rooms = any(channel.placement for channel in read.channels)
    limits = {
        "No rooms were given, so it stays out of cross-home. See --room and --sensors.": not has_rooms,
        "Days and the time of day are in UTC. If the home is elsewhere, give --timezone.": read.in_utc,
        OVERLAP_RULE: read.repairs["activity cut by one that overlaps it"],
    }
    return {
        "modality": "home",
        "tasks": home_tasks(classes=classes),
        "grouped_by": "day",
        "has_rooms": has_rooms,
        "defects": tuple(text for text, holds in limits.items() if holds),
    }
