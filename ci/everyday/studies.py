"""Windows of the cross view, with further classes such as lying."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from harbench.hub import store
from harbench.schema.arrays import Floats, Names
from harbench.tasks.cross_view import SECONDS, chosen_placements, cross_task
from harbench.tasks.cut import cut

# Those of SelfBACK who wore both sensors, but for 035.
AT_UCI = [f"selfback/{number:03}" for number in range(26, 64) if number not in (32, 35, 37, 38, 45)]


class Study(NamedTuple):
    X: Floats
    names: Names  # of each window's class
    people: Names
    placements: Names

    def take(self, rows: np.ndarray) -> "Study":
        return Study(*(column[rows] for column in self))


def study(target: str, hop: float = SECONDS, **further: tuple[str, ...]) -> Study:
    """`target` is `id` or `id@placement`. Each keyword is a class, with the publisher's activities for it."""
    name, _, place = target.partition("@")
    dataset = store.load(name)
    (view,) = chosen_placements(dataset.description, place or None)
    task = cross_task(dataset.description.at(view), gyro=False)
    rename = task.rename | {activity: label for label, own in further.items() for activity in own}
    windows = cut(dataset, replace(task, classes=(*task.classes, *further), rename=rename, hop=hop))
    X = np.asarray(windows.X)
    whole = Study(
        X,
        np.array(windows.classes)[windows.y],
        np.char.add(f"{name}/", np.asarray(windows.groups, str)),
        np.full(len(X), windows.channels[0].placement),
    )
    return whole.take(np.isfinite(X).all(axis=(1, 2)))


def selfback(place: str, *, at_uci: bool) -> Study:
    """The 33 people whom UCI offers under CC BY, or else the rest."""
    whole = study(f"selfback@{place}", lie=("lying",))
    return whole.take(np.isin(whole.people, AT_UCI) == at_uci)
