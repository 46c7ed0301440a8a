"""From files and options to recordings and their channels. Subjects and labels are optional."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from harbench.datasets.converter import Repairs
from harbench.errors import DataError, HarbenchError
from harbench.importing import columns, presets, sampling
from harbench.importing.capture import Capture
from harbench.importing.cells import Coded, as_id, as_label
from harbench.importing.intervals import read_intervals, with_labels
from harbench.importing.options import Labelling, SignalOptions
from harbench.importing.paths import find_files, path_fields
from harbench.importing.table import Frame, check_rows
from harbench.schema import SECOND, Channel, Label, Recording, Signal, triaxial
from harbench.schema.arrays import Ints
from harbench.schema.gaps import is_gap
from harbench.schema.ids import natural_key

# Without subject ids, nothing shows that two recordings are of two people, so no split may part them.
ONE_GROUP = "all"


@dataclass(frozen=True)
class Signals:
    channels: tuple[Channel, ...]  # acc_x to acc_z, then any gyro_x to gyro_z
    recordings: list[Recording]
    origins: list[int]  # where each recording's t = 0 lies on its file's clock, in ns (since 1970 for dates)
    resample_to: float | None  # the `rate` for a task: None if the samples can be cut as they are
    repairs: Repairs


def read_signals(
    sources: Sequence[Path] | Frame, options: SignalOptions, labelling: Labelling | None = None
) -> Signals:
    """Reads files, folders or a data frame. Nothing is stored."""
    labelling, repairs = labelling or Labelling(), Repairs()
    captures, rows = [], 0
    for capture in _captures(sources, options, labelling, repairs):
        captures.append(_with_path_fields(capture, labelling))
        rows += len(capture.first.t)
        check_rows(capture.where, rows)
    _check_subjects(captures)
    if labelling.labels:
        clocks = {capture.clock for capture in captures}
        intervals = read_intervals(labelling.labels, clocks, options, repairs, subject=labelling.subject)
        captures = with_labels(captures, intervals, repairs)
    captures.sort(key=lambda capture: natural_key(capture.subject or ""))
    rates = _stream_rates(captures, repairs)
    first, *others = rates
    channels = triaxial(
        first, "acc", "acceleration", rates[first], options.placement, gravity=options.gravity
    )
    if gyro := others[0] if others else first if options.gyro else None:
        channels += triaxial(gyro, "gyro", "angular_velocity", rates[gyro], options.placement)
    even = not others and all(sampling.is_even(capture.first.t, rates[first]) for capture in captures)
    origins = [min(int(signal.t[0]) for signal in capture.signals.values()) for capture in captures]
    # Names leave out the file's, so that the fingerprint follows the content alone.
    numbers: Counter[str | None] = Counter()
    recordings = []
    for capture, origin in zip(captures, origins, strict=True):
        numbers[capture.subject] += 1
        name = f"{capture.subject or 'recording'}_{numbers[capture.subject]}"
        recordings.append(_recording(name, capture, origin, capture.rates[first] or rates[first], repairs))
    return Signals(channels, recordings, origins, None if even else rates[first], +repairs)


def _captures(
    sources: Sequence[Path] | Frame, options: SignalOptions, labelling: Labelling, repairs: Repairs
) -> Iterator[Capture]:
    if isinstance(sources, Frame) and (options.preset or labelling.path):
        raise HarbenchError("`preset` and `path` describe files. For a data frame, name its columns.")
    if options.preset and not isinstance(sources, Frame):
        if any((options.time, options.rate, options.acc, options.gyro, labelling.subject, labelling.label)):
            raise HarbenchError(
                "--preset knows the app's columns, so leave out those options. Subjects and labels come from "
                "--path or --labels."
            )
        paths = find_files(sources, presets.SUFFIXES, [labelling.labels])
        for path, files in presets.exports(paths).items():
            yield from presets.export_captures(path, files, options, repairs)
        return
    if not options.acc:
        raise HarbenchError(
            "Say what to read: --acc X,Y,Z with --acc-unit, or --preset, or --sensor and --state for a home."
        )
    if not (options.time or options.rate):
        raise HarbenchError("Say when each sample was taken: --time COL, or --rate HZ.")
    tables = [sources] if isinstance(sources, Frame) else find_files(sources, skip=[labelling.labels])
    for table in tables:
        yield from columns.table_captures(table, options, labelling, repairs)


def _with_path_fields(capture: Capture, labelling: Labelling) -> Capture:
    fields = path_fields(capture.path, labelling.path) if capture.path else {}
    if "subject" in fields:
        capture = replace(capture, subject=as_id(fields["subject"]))
    if "label" in fields:
        codes = np.zeros(len(capture.first.t), np.int32)
        capture = replace(capture, labels=Coded(codes, [as_label(fields["label"])]))
    return capture


def _check_subjects(captures: Sequence[Capture]) -> None:
    """One person under two spellings would be on both sides of a split."""
    first_as: dict[str, Capture] = {}
    for capture in captures:
        first = first_as.setdefault(as_label(capture.subject or ""), capture)
        if first.subject != capture.subject:
            raise DataError(
                f"{capture.where}: the subject {capture.subject!r} may or may not be {first.subject!r} of "
                f"{first.where}. Spell one person in one way, and two in clearly different ways."
            )


def _stream_rates(captures: Sequence[Capture], repairs: Repairs) -> dict[str, float]:
    """For each stream, the median rate by recorded time."""
    rates = {}
    for stream in dict.fromkeys(stream for capture in captures for stream in capture.signals):
        if lacking := [capture for capture in captures if stream not in capture.rates]:
            raise DataError(
                f"{lacking[0].where} has no {stream} data, as other exports do. Import it apart from them."
            )
        measured = sorted(
            (rate, len(capture.signals[stream].t) / rate)
            for capture in captures
            if stream in capture.signals and (rate := capture.rates[stream])
        )
        if not measured:
            raise DataError(f"{captures[0].where}: no recording has two samples, so there is no rate.")
        # A clock that ran for a moment between two resets says little, however slow it was.
        measured = [entry for entry in measured if entry[0] * entry[1] > 10] or measured
        seconds = np.cumsum([duration for _, duration in measured])
        rates[stream] = measured[int(seconds.searchsorted(seconds[-1] / 2))][0]
        repairs["recording at another rate, resampled in windows"] += sum(
            abs(rate / rates[stream] - 1) > 0.05 for rate, _ in measured
        )
    return rates


def _recording(name: str, capture: Capture, origin: int, rate: float, repairs: Repairs) -> Recording:
    t = capture.first.t - origin
    after_gaps = np.flatnonzero(is_gap(np.diff(t), SECOND / rate)) + 1
    repairs["gap, left open"] += len(after_gaps)
    return Recording(
        name=name,
        subject=capture.subject,
        group=capture.subject or ONE_GROUP,
        source=as_id(capture.path.name) if capture.path else "a data frame",
        signals={key: Signal(signal.t - origin, signal.values) for key, signal in capture.signals.items()},
        labels=_labels(t, capture.labels, after_gaps, round(SECOND / rate)) if capture.labels else (),
    )


def _labels(t: Ints, labels: Coded, after_gaps: Ints, period: int) -> list[Label]:
    """One for each run of an activity. None reaches into a gap."""
    ends = np.r_[t[1:], t[-1] + period]
    ends[after_gaps - 1] = t[after_gaps - 1] + period
    firsts = np.unique(np.r_[0, after_gaps, np.flatnonzero(np.diff(labels.codes)) + 1])
    lasts = np.r_[firsts[1:], len(t)] - 1
    runs = zip(t[firsts].tolist(), ends[lasts].tolist(), labels.codes[firsts].tolist(), strict=True)
    return [Label(start, end, labels.names[code]) for start, end, code in runs if code >= 0]
