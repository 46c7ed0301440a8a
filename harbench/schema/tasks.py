"""The tasks that a dataset declares. `harbench.tasks` cuts them. A changed task gets a new version."""

from typing import Literal, TypedDict

from msgspec import Struct

AGE_BANDS = {"under 30": 30.0, "30 or over": float("inf")}  # each band's name, and the age that ends it


class _Task(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="kind"):
    name: str = "activity"
    version: int = 1
    default: bool = True  # run when the dataset is named without a task
    track: str = "activity"
    classes: tuple[str, ...] = ()  # in the order of `y`; empty means every name on the track
    rename: dict[str, str] = {}  # publisher's name -> class; a name that is then no class is unlabelled
    null_class: str | None = None  # the class of unlabelled time, which is otherwise left out
    channels: tuple[str, ...] = ()  # empty means the first stream
    conditions: tuple[str, ...] = ()  # empty means all
    without_subjects: tuple[str, ...] = ()


class SlidingTask(_Task, frozen=True, kw_only=True, tag="sliding"):
    """Windows inside one label interval, never across a gap."""

    seconds: float = 3.0
    hop: float = 1.5
    rate: float | None = None  # None keeps the samples as they are; a rate resamples by timestamps
    label_at_end: bool = False  # windows ignore label boundaries and take their last instant's label


class PersonTask(SlidingTask, frozen=True, kw_only=True, tag="person"):
    """The windows of every activity, labelled with a fact about the person. Identity groups by recording."""

    default: bool = False
    predicts: Literal["sex", "age", "identity"]


def person_tasks(
    *facts: Literal["sex", "age", "identity"], channels: tuple[str, ...] = ()
) -> tuple[PersonTask, ...]:
    classes = {"sex": ("female", "male"), "age": tuple(AGE_BANDS), "identity": ()}
    return tuple(
        PersonTask(name=fact, predicts=fact, classes=classes[fact], channels=channels) for fact in facts
    )


class ClipTask(_Task, frozen=True, kw_only=True, tag="clip"):
    """One example per label interval, resampled to `length` steps."""

    length: int


class PeakTask(_Task, frozen=True, kw_only=True, tag="peak"):
    """One example per label interval: a fixed span around its peak acceleration."""

    seconds: float = 3.0
    rate: float | None = None


class MinuteTask(_Task, frozen=True, kw_only=True, tag="minute"):
    """One example per bin of a home's events, labelled at its end, that looks back over `bins` bins."""

    null_class: str | None = "other"
    bins: int = 30
    bin_seconds: float = 60.0
    within_labels: bool = False  # nobody annotated the time before the first label or after the last


class EventTask(_Task, frozen=True, kw_only=True, tag="event"):
    """One example per event, that looks back over the last `events` events."""

    null_class: str | None = "other"
    events: int = 30
    hop: int = 1  # a larger one keeps every so many examples
    within_labels: bool = False


TaskSpec = SlidingTask | PersonTask | ClipTask | PeakTask | MinuteTask | EventTask


class Overrides(TypedDict, total=False):
    """Departures from a standard run. Only those that were asked for are present."""

    seconds: float
    hop: float
    rate: float
    events: int
    channels: list[str]
    classes: list[str]
    test_groups: list[str]
