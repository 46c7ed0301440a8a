"""From a user's labels to the shared vocabulary."""

from collections.abc import Collection, Mapping

from harbench.errors import HarbenchError
from harbench.importing.cells import as_label
from harbench.schema.ids import suggestion
from harbench.schema.vocabulary import ACTIVITIES

_ALSO = {
    "sit": "sitting seated",
    "stand": "standing",
    "walk": "walking",
    "upstairs": "walking_upstairs walk_upstairs stairs_up ascending_stairs going_upstairs",
    "downstairs": "walking_downstairs walk_downstairs stairs_down descending_stairs going_downstairs",
    "run": "running jog jogging",
    "lie": "lying laying lying_down",
    "jump": "jumping",
    "cycle": "cycling biking",
    "drive": "driving",
    "fall": "falling",
    "type": "typing",
    "write": "writing",
    "sleep": "sleeping",
    "cook": "cooking meal_preparation",
    "eat": "eating",
    "drink": "drinking",
    "wash_dishes": "washing_dishes",
    "toilet": "toileting",
    "bathe": "bathing shower showering",
    "groom": "grooming personal_hygiene",
    "brush_teeth": "brushing_teeth",
    "dress": "dressing",
    "work": "working",
    "read": "reading",
    "watch_tv": "watching_tv",
    "relax": "relaxing",
    "clean": "cleaning",
}


def _letters(name: str) -> str:
    return name.replace("_", "").replace("-", "")


_OBVIOUS = {_letters(other): name for name in ACTIVITIES for other in (name, *_ALSO.get(name, "").split())}


def shared_names(labels: Collection[str], mapping: Mapping[str, str]) -> dict[str, str]:
    """Obvious names map themselves. `mapping` adds to that, and a name that it maps to "" stays unmapped."""
    shared = {label: _OBVIOUS.get(_letters(label), "") for label in labels}
    for given, target in mapping.items():
        label, name = as_label(str(given)), as_label(target or "")
        if label not in shared:
            raise HarbenchError(
                f"--map names {given!r}, which is no label in the data.{suggestion(label, labels)} "
                f"The labels are {', '.join(sorted(labels)[:50])}."
            )
        if name and _letters(name) not in _OBVIOUS:
            raise HarbenchError(
                f"--map {given}={target}: that is no shared activity.{suggestion(name, ACTIVITIES)} "
                f"They are {', '.join(sorted(ACTIVITIES))}."
            )
        shared[label] = _OBVIOUS.get(_letters(name), "")
    return {label: name for label, name in sorted(shared.items()) if name}
