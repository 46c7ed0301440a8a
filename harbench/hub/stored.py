"""A dataset in the store, memory-mapped. Opening it reads the manifest alone."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from harbench.errors import HarbenchError
from harbench.hub import temporary
from harbench.hub.manifest import Manifest
from harbench.hub.provenance import Provenance, note_load
from harbench.hub.shared_arrays import MappedFile
from harbench.schema import Channel, Description, Label, Signal
from harbench.schema.arrays import Floats, Ints
from harbench.schema.content import EVENT_STREAM
from harbench.schema.ids import suggestion


class _Extent(NamedTuple):
    """One recording's part of a stream."""

    positions: dict[str, int]
    t: Ints
    values: Floats  # (channels, samples)


class StoredDataset:
    def __init__(self, description: Description, manifest: Manifest, folder: Path) -> None:
        self.description = description
        self.manifest = manifest
        self.folder = folder
        note_load(self.provenance)
        self._tables: dict[str, pa.Table] = {}
        self._extents: dict[str, dict[int, _Extent]] = {}
        self._maps: dict[str, pa.Buffer] = {}
        self._touched: set[str] = set()
        # Mapping every file now keeps this copy whole if another process replaces the dataset.
        for name, expected in manifest.files.items():
            path = folder / name
            if not path.is_file() or (status := path.stat()).st_size != expected.size:
                raise self.manifest.damaged(name, "is missing or has the wrong size")
            if status.st_mtime_ns != expected.modified_ns:
                self._touched.add(name)
            with pa.memory_map(str(path)) as file:
                self._maps[name] = file.read_buffer()

    @property
    def id(self) -> str:
        """The dataset's id."""
        return self.description.id

    @property
    def fingerprint(self) -> str:
        """The SHA-256 of the dataset's content."""
        return self.manifest.fingerprint

    @property
    def provenance(self) -> Provenance:
        """What a record notes about this dataset when a model loads it."""
        return Provenance(self.id, self.fingerprint, self.description.shares_recordings_with)

    @property
    def ranked(self) -> bool:
        """Whether this is the pinned release, whole and unedited."""
        return self.manifest.is_ranked(self.description)

    @property
    def subjects(self) -> pa.Table:
        """The table with a row for each person."""
        return self._table("subjects")

    @property
    def recordings(self) -> pa.Table:
        """The table with a row for each continuous capture."""
        return self._table("recordings")

    @property
    def channels(self) -> pa.Table:
        """The table with a row for each signal, or for each sensor of a home."""
        return self._table("channels")

    @property
    def labels(self) -> pa.Table:
        """The table with a row for each labelled interval."""
        return self._table("labels")

    @property
    def events(self) -> pa.Table:
        """The table with a row for each change of a sensor's state in a home."""
        return self._table("events")

    @cached_property
    def channel_by_name(self) -> dict[str, Channel]:
        """The rows of `channels`, by name."""
        return {row["name"]: Channel(**row) for row in self.channels.to_pylist()}

    @property
    def streams(self) -> list[str]:
        """The names of the sampled streams. The first is the default."""
        names = dict.fromkeys(channel.stream for channel in self.channel_by_name.values())
        return [name for name in names if name != EVENT_STREAM]

    def samples(self, stream: str | None = None) -> pa.Table:
        """Opens the samples of one stream, which is a set of channels that share timestamps.

        Args:
            stream: One of `streams`. The default is the first.

        Returns:
            A table with `recording`, the time `t` in nanoseconds, and a column for each channel.
        """
        if not self.streams:
            raise HarbenchError(f"{self.id} holds events, not samples. Use `.events`.")
        if stream is not None and stream not in self.streams:
            raise HarbenchError(
                f"{self.id} has no stream {stream!r}.{suggestion(stream, self.streams)} "
                f"Its streams: {', '.join(self.streams)}."
            )
        return self._table(f"samples.{stream or self.streams[0]}")

    def signal(self, recording: int, stream: str, channels: Sequence[str]) -> Signal | None:
        """Reads some channels of one recording.

        Args:
            recording: Its row in `recordings`.
            stream: The stream that has the channels.
            channels: Their names.

        Returns:
            The samples, which may be a read-only view, or None if the recording lacks that stream.
        """
        if stream not in self._extents:
            self._extents[stream] = self._find_extents(stream)
        if recording not in self._extents[stream]:
            return None
        positions, t, values = self._extents[stream][recording]
        rows = [positions[name] for name in channels]
        if rows and rows == list(range(rows[0], rows[-1] + 1)):
            return Signal(t, values[rows[0] : rows[-1] + 1].T)
        chosen = temporary.zeros((len(rows), len(t)))
        for position, row in enumerate(rows):
            chosen[position] = values[row]
        return Signal(t, chosen.T)

    @cached_property
    def mapped_files(self) -> list[MappedFile]:
        """Those that `signal` gives views of."""
        names = (f"samples.{stream}.arrow" for stream in self.streams)
        return [MappedFile(self.folder.absolute() / name, self._maps[name]) for name in names]

    def labels_by_recording(self, track: str) -> dict[int, list[Label]]:
        """Groups the labels of one track by recording.

        Args:
            track: The track's name, such as "activity".

        Returns:
            Each recording's labels, in time order.
        """
        found: dict[int, list[Label]] = {}
        columns = (self.labels[name].to_pylist() for name in ("recording", *Label._fields))
        for recording, *fields in zip(*columns, strict=True):
            if fields[-1] == track:
                found.setdefault(recording, []).append(Label(*fields))
        return found

    def verify(self) -> None:
        """Reads every byte, and raises if any differs from what was stored."""
        for name in self._maps:
            self._verify_file(name)

    def _find_extents(self, stream: str) -> dict[int, _Extent]:
        table, extents = self.samples(stream), {}
        positions = {name: position for position, name in enumerate(table.column_names[2:])}
        for batch in table.to_batches():
            numbers = np.frombuffer(batch["recording"].buffers()[1], np.int32, len(batch))
            t = np.frombuffer(batch["t"].buffers()[1], np.int64, len(batch))
            values = _as_matrix(batch.columns[2:], self._maps[f"samples.{stream}.arrow"])
            present = np.arange(numbers[0], numbers[-1] + 2, dtype=np.int32)
            bounds = np.searchsorted(numbers, present).tolist()
            for number, first, stop in zip(present.tolist(), bounds, bounds[1:], strict=False):
                if stop > first:
                    extents[number] = _Extent(positions, t[first:stop], values[:, first:stop])
        return extents

    def _table(self, name: str) -> pa.Table:
        if name not in self._tables:
            file = f"{name}.arrow"
            if file in self._touched:
                self._verify_file(file)
            self._tables[name] = pa.ipc.open_file(self._maps[file]).read_all()
        return self._tables[name]

    def _verify_file(self, name: str) -> None:
        if hashlib.sha256(self._maps[name]).hexdigest() != self.manifest.files[name].sha256:
            raise self.manifest.damaged(name, "was altered")
        self._touched.discard(name)


def _as_matrix(columns: Sequence[pa.Array], file: pa.Buffer) -> Floats:
    """A batch's float32 columns are equally long and have no nulls, so they lie evenly spaced in its file."""
    offsets = [column.buffers()[1].address - file.address for column in columns]
    (spacing,) = set(np.diff(offsets).tolist()) or {0}
    matrix = np.ndarray((len(columns), len(columns[0])), np.float32, file, offsets[0], (spacing, 4))
    matrix.flags.writeable = False
    return matrix
