"""Writes what a parser yields as Arrow tables, holding one recording at a time. That may be a mapped one."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec.structs import asdict

from harbench.datasets.converter import Repairs
from harbench.errors import DataError
from harbench.hub.audit import Auditor
from harbench.hub.fingerprint import Fingerprint, values_digest
from harbench.hub.manifest import Manifest, StoredFile
from harbench.hub.normal_form import normal_form
from harbench.hub.temporary import spooled
from harbench.schema import Channel, Description, Part, Recording, Signal, Subject, tables
from harbench.schema.arrays import Floats, Ints
from harbench.schema.blocks import blocks
from harbench.schema.content import EVENT_STREAM
from harbench.schema.ids import natural_key
from harbench.schema.invariants import check_recording

# Short recordings share a batch, since opening a table costs time for each one. None spans two.
_BATCH_VALUES = 1_000_000


def write_tables(description: Description, parts: Iterable[Part], repairs: Repairs, folder: Path) -> Manifest:
    with ExitStack() as open_files:
        conversion = _Conversion(description, folder, open_files)
        for part in chain(description.channels, parts):
            if isinstance(part, Recording):
                conversion.add_recording(part)
            elif isinstance(part, Channel):
                conversion.add_channel(part)
            else:
                conversion.subjects[part.id] = part
            del part  # or it would stay while the parser reads the next
        fingerprint = conversion.finish()
    return Manifest(
        id=description.id,
        converter_version=description.converter_version,
        fingerprint=fingerprint,
        rows={stream: conversion.rows[stream] for stream in conversion.streams if conversion.rows[stream]},
        recordings=len(conversion.recordings),
        subjects=len(conversion.subjects),
        repairs={kind: int(count) for kind, count in sorted(repairs.items()) if count},
        audit=conversion.auditor.finish(),
        folder=folder.name,
        files={path.name: _seal(path) for path in sorted(folder.iterdir())},
    )


class _Conversion:
    def __init__(self, description: Description, folder: Path, open_files: ExitStack) -> None:
        self.subjects: dict[str, Subject] = {}
        self.streams: dict[str, list[Channel]] = {}
        self.recordings: dict[str, dict[str, Any]] = {}
        self.rows: Counter[str] = Counter()
        self.auditor = Auditor(folder)
        self._description = description
        self._folder = folder
        self._open_files = open_files
        self._names: dict[str, list[str]] = {}
        self._labels: list[dict[str, Any]] = []
        self._fingerprint = Fingerprint()
        self._samples: dict[str, _SampleWriter] = {}
        self._events = self._open("events", tables.EVENTS)

    def add_channel(self, channel: Channel) -> None:
        if any(channel.name in names for names in (("recording", "t"), *self._names.values())):
            raise DataError(f"{self._description.id} uses the channel name {channel.name} twice.")
        self.streams.setdefault(channel.stream, []).append(channel)
        self._names.setdefault(channel.stream, []).append(channel.name)

    def add_recording(self, recording: Recording) -> None:
        check_recording(recording, self._names)
        if recording.name in self.recordings:
            raise DataError(f"{recording.source} repeats the recording {recording.name}. Is it a stray copy?")
        recording = normal_form(recording, self._folder)
        number, digest = len(self.recordings), values_digest(recording)
        self._fingerprint.add(recording, digest)
        self.recordings[recording.name] = {
            "id": number,
            "duplicate_of": self.auditor.add(number, recording, digest, self.streams),
            **{key: getattr(recording, key) for key in tables.RECORDINGS.names[1:-1]},
        }
        if recording.subject is not None:
            self.subjects.setdefault(recording.subject, Subject(recording.subject))
        self._labels += [
            {
                "recording": number,
                **label._asdict(),
                "canonical": self._description.canonical.get(label.activity),
            }
            for label in recording.labels
        ]
        for stream, signal in recording.signals.items():
            self._sample_writer(stream).add(number, signal)
            self.rows[stream] += len(signal.t)
        if events := recording.events:
            columns = [
                np.full(len(events.t), number, np.int32),
                events.t,
                events.sensor,
                events.state,
                events.value,
            ]
            self._events.write_table(pa.table(columns, schema=tables.EVENTS))
            self.rows[EVENT_STREAM] += len(events.t)

    def finish(self) -> str:
        if not self.recordings:
            raise DataError(f"Found no recordings of {self._description.id} in those files.")
        for stream in self.streams.keys() - {EVENT_STREAM}:
            self._sample_writer(stream).flush()
        subjects = [self.subjects[key] for key in sorted(self.subjects, key=natural_key)]
        channels = [channel for stream in self.streams.values() for channel in stream]
        for name, schema, rows in (
            ("subjects", tables.SUBJECTS, [asdict(subject) for subject in subjects]),
            ("channels", tables.CHANNELS, [asdict(channel) for channel in channels]),
            ("recordings", tables.RECORDINGS, list(self.recordings.values())),
            ("labels", tables.LABELS, self._labels),
        ):
            self._open(name, schema).write_table(pa.Table.from_pylist(rows, schema))
        return self._fingerprint.finish(subjects, channels)

    def _sample_writer(self, stream: str) -> "_SampleWriter":
        if stream not in self._samples:
            schema = tables.samples_schema(self._names[stream])
            self._samples[stream] = _SampleWriter(
                self._open(f"samples.{stream}", schema), schema, self._folder
            )
        return self._samples[stream]

    def _open(self, name: str, schema: pa.Schema) -> Any:
        sink = self._open_files.enter_context(pa.OSFile(str(self._folder / f"{name}.arrow"), "wb"))
        options = pa.ipc.IpcWriteOptions(allow_64bit=True)
        return self._open_files.enter_context(pa.ipc.new_file(sink, schema, options=options))


class _SampleWriter:
    def __init__(self, writer: Any, schema: pa.Schema, scratch: Path) -> None:
        self._writer = writer
        self._schema = schema
        self._scratch = scratch
        self._waiting: list[tuple[int, Signal]] = []
        self._values = 0

    def add(self, number: int, signal: Signal) -> None:
        if signal.values.size >= _BATCH_VALUES:  # alone in its batch, it needs no copy
            self.flush()
            pieces = (np.full(rows.stop - rows.start, number, np.int32) for rows in blocks(len(signal.t)))
            self._write(spooled(pieces, np.int32, self._scratch), signal.t, signal.values.T)
            return
        self._waiting.append((number, signal))
        self._values += signal.values.size
        if self._values >= _BATCH_VALUES:
            self.flush()

    def flush(self) -> None:
        if not self._waiting:
            return
        numbers, signals = zip(*self._waiting, strict=True)
        self._write(
            np.repeat(np.array(numbers, np.int32), [len(signal.t) for signal in signals]),
            np.concatenate([signal.t for signal in signals]),
            np.concatenate([signal.values.T for signal in signals], axis=1),
        )
        self._waiting, self._values = [], 0

    def _write(self, numbers: Ints, t: Ints, channels: Floats) -> None:
        self._writer.write_batch(pa.record_batch([numbers, t, *channels], schema=self._schema))


def _seal(path: Path) -> StoredFile:
    with path.open("r+b") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        os.fsync(file.fileno())
    status = path.stat()
    return StoredFile(status.st_size, digest, status.st_mtime_ns)
