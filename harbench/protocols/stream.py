"""Whole recordings of unseen subjects or days, in time order, with no knowledge of label boundaries."""

from functools import partial

from msgspec import structs

from harbench.errors import HarbenchError
from harbench.protocols.events import EVENTS
from harbench.protocols.protocol import Protocol, declared_tasks
from harbench.protocols.trials import Rows, View
from harbench.protocols.waivers import TIME_ORDER
from harbench.protocols.within import fold_trials
from harbench.schema import Description, EventTask, TaskSpec
from harbench.tasks.overrides import overridden
from harbench.tasks.timelines import Timeline, has_timeline, timeline, together

_RESIDENTS = ["resident_1", "resident_2"]
_BOTH = "both_residents"


def _tasks(description: Description, name: str | None) -> list[TaskSpec]:
    usual = declared_tasks(description, None)
    both = [structs.replace(usual[0], name=_BOTH)] if [task.track for task in usual] == _RESIDENTS else []
    if name is None:
        return [*usual, *both]
    return both if both and name == _BOTH else declared_tasks(description, name)


def _timeline(view: View) -> Timeline:
    if isinstance(view.task, EventTask) and "hop" in view.overrides:
        raise HarbenchError("stream reads a home's last events once a minute, so it takes no hop.")
    if view.task.name != _BOTH:
        return timeline(view.dataset, view.task)
    residents = declared_tasks(view.dataset.description, None)
    return together(*(timeline(view.dataset, overridden(view.dataset, t, view.overrides)) for t in residents))


STREAM = Protocol(
    name="stream",
    summary="Label whole recordings in time order, at a steady rate, so that F1 is weighted by time.",
    tasks=_tasks,
    cut=lambda view: Rows.all(view.dataset.id, _timeline(view).renumbered()),
    trials=partial(fold_trials, in_order=True),
    scorer=EVENTS,
    waives=(TIME_ORDER,),
    refuses={"classes": "it follows whole recordings, whatever happens in them"},
    fits=lambda description: has_timeline(description.task()),
)
