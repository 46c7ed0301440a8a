"""DAGHAR's standardised view (doi:10.1038/s41597-024-03951-4).

docs/writing-a-paper.md says where it differs.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import structs

from harbench.datasets.wearable import ku_har
from harbench.errors import Failure, HarbenchError
from harbench.hub.stored import StoredDataset
from harbench.protocols.cross import matrix
from harbench.protocols.folds import FOLDS, deal, frozen_order
from harbench.protocols.pairing import Domains, shared_view
from harbench.protocols.papers import OWN_SPLIT
from harbench.protocols.protocol import Protocol
from harbench.protocols.trials import Cell, Pairing, Rows, Study, Test, Trial, View, attempt, crossing_label
from harbench.schema import SECOND, CrossView, Description, Signal, TaskSpec, channel_names
from harbench.schema.arrays import Floats, Ints
from harbench.schema.gaps import between_gaps
from harbench.schema.vocabulary import CROSS_CLASSES
from harbench.tasks.cross_view import cross_task
from harbench.tasks.cut import cut
from harbench.tasks.windows import Windows

# The test and validation subjects that its generator's seeded shuffle gives.
HELD_OUT = {
    "hapt": ("1 4 8 9 21 24", "2 6 27"),
    "motionsense": ("1 6 12 16 17", "10 14"),
    "realworld": ("1 5 10", "8 12"),
    "wisdm19": ("1601 1605 1606 1607 1608 1614 1615 1617 1634 1640 1647", "1602 1612 1623 1625"),
}
# KU-HAR is recorded without gravity, so it has no cross view of its own.
_KU_HAR = CrossView(
    acc=channel_names(*ku_har.CHANNELS[:3]),
    gyro=channel_names(*ku_har.CHANNELS[3:]),
    classes={own: name for own, name in ku_har.DESCRIPTION.canonical.items() if name in CROSS_CLASSES},
)
_FILTER_ORDER, _CUT_OFF_HZ = 3, 0.3


def _task(description: Description) -> TaskSpec:
    if description.id == ku_har.DESCRIPTION.id:
        description = structs.replace(description, cross=_KU_HAR)
    return structs.replace(cross_task(description), name="daghar")


class _WithoutGravity(StoredDataset):
    """The stored dataset, whose acceleration is high-passed as it is read."""

    def __init__(self, dataset: StoredDataset) -> None:
        vars(self).update(vars(dataset))
        self._stored = dataset.channel_by_name
        self.channel_by_name = {
            name: structs.replace(channel, gravity=False) if channel.gravity else channel
            for name, channel in self._stored.items()
        }

    def signal(self, recording: int, stream: str, channels: Sequence[str]) -> Signal | None:
        signal = super().signal(recording, stream, channels)
        if signal is None:
            return None
        values = np.array(signal.values)
        sign = -1 if self.id == "motionsense" else 1  # DAGHAR keeps iOS's, which our converter turns round
        for column, name in zip(values.T, channels, strict=True):
            if self._stored[name].gravity:
                known = ~np.isnan(column)
                column[known] = sign * _high_passed(signal.t[known], column[known])
        return Signal(signal.t, values)


def _high_passed(t: Ints, values: Floats) -> Floats:
    """Each run between gaps, at its own rate. One too short to filter is missing."""
    from scipy.signal import butter, sosfiltfilt

    result = np.full(len(t), np.nan)
    for rows in between_gaps(t, 0):
        if (seconds := (t[rows.stop - 1] - t[rows.start]) / SECOND) >= 1:
            steps = rows.stop - rows.start - 1
            sections = butter(_FILTER_ORDER, _CUT_OFF_HZ, "highpass", fs=steps / seconds, output="sos")
            result[rows] = sosfiltfilt(sections, values[rows], padlen=min(steps, 12))
    return result


def _cut(dataset: StoredDataset, task: TaskSpec) -> Windows:
    return cut(_WithoutGravity(dataset), task)


class _Side(Domains):
    """Each dataset's training or test subjects, with as many windows of each class as of the rarest."""

    def __init__(self, whole: Domains, *, tested: bool) -> None:
        super().__init__()
        self._whole, self._tested = whole, tested

    def rows(self, view: View) -> Rows:
        if view not in self._rows:
            name, windows = view.dataset.id, self._whole.rows(view).windows
            if name in HELD_OUT:
                test, validation = map(str.split, HELD_OUT[name])
            else:
                test, validation = deal(windows.groups.tolist(), FOLDS)[0], []
            own = (
                np.isin(windows.groups, test) if self._tested else ~np.isin(windows.groups, test + validation)
            )
            if not own.any():
                side = "test" if self._tested else "training"
                raise HarbenchError(f"This copy of {name} has no windows of its {side} subjects.")
            by_class = [np.flatnonzero(own & (windows.y == label)) for label in np.unique(windows.y[own])]
            fewest = min(map(len, by_class))
            kept = np.concatenate([rows[frozen_order(len(rows), 0)[:fewest]] for rows in by_class])
            self._rows[view] = Rows.all(name, windows.take(np.sort(kept)))
        return self._rows[view]


def _studies(pairings: Sequence[Pairing]) -> Iterator[Study | Failure]:
    whole = Domains(_cut)
    training, testing = _Side(whole, tested=False), _Side(whole, tested=True)
    pairings, failures = testing.usable(pairings)
    yield from failures

    def one_fit(sources: tuple[View, ...], targets: Sequence[View]) -> list[Trial]:
        train = training.training(sources)
        return [Trial(train, tuple(Test(Cell(sources, one), testing.scored(one, train)) for one in targets))]

    for sources in dict.fromkeys(one.sources for one in pairings):
        targets = [one.target for one in pairings if one.sources == sources]
        yield attempt(crossing_label(sources, targets), one_fit, sources, targets)


DAGHAR = Protocol(
    name="daghar",
    summary="DAGHAR's view: cross without gravity, on its subjects, with balanced classes. Unranked.",
    tasks=shared_view(_task),
    pair=matrix,
    cut=lambda view: view.rows(_cut),
    split=_studies,
    refuses=OWN_SPLIT,
    fits=lambda description: description.id in (*HELD_OUT, ku_har.DESCRIPTION.id),
    ranked=False,
)
