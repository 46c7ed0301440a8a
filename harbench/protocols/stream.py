"""Whole recordings of unseen subjects or days, in time order, with no knowledge of label boundaries."""

from collections.abc import Iterator

from msgspec import structs

from harbench.errors import Failure
from harbench.protocols.events import EVENTS
from harbench.protocols.folds import split
from harbench.protocols.protocol import Protocol, Request
from harbench.protocols.trials import Cell, Rows, Study, Test, Trial, View, attempt
from harbench.tasks.timelines import Timeline, has_timeline, timeline, together

_RESIDENTS = ["resident_1", "resident_2"]


def _plan(request: Request) -> Iterator[Study | Failure]:
    for choice in request.targets:
        views = choice.views()
        for view in views:
            yield attempt(view.label, _one_track, view)
        if [view.task.track for view in views] == _RESIDENTS:
            both = View(choice.dataset, structs.replace(views[0].task, name="both_residents"))
            yield attempt(both.label, _both_residents, both, views)


def _one_track(view: View) -> list[Trial]:
    return _trials(view, timeline(view.dataset, view.task))


def _both_residents(view: View, residents: list[View]) -> list[Trial]:
    return _trials(view, together(*(timeline(one.dataset, one.task) for one in residents)))


def _trials(view: View, line: Timeline) -> list[Trial]:
    cell, folds = Cell((view,), view), split(view, Rows.all(view.dataset.id, line))
    return [
        Trial(train, (Test(cell, test, fold, in_order=True),)) for fold, (train, test) in enumerate(folds)
    ]


STREAM = Protocol(
    name="stream",
    summary="Whole recordings in time order, decided on a steady clock, so that F1 is weighted by time.",
    plan=_plan,
    scorer=EVENTS,
    waives=("A model with predict_sequence gets each test recording in time order.",),
    fits=lambda description: has_timeline(description.task()),
)
