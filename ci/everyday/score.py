"""Prints the tables of docs/everyday.md: the shipped weights on people that they never saw.

Fetch the datasets first. `suite` holds targets of the suite `unseen`, so choose nothing by its figures.
"""

import argparse
from collections.abc import Iterator

import numpy as np
from sklearn.metrics import f1_score
from studies import Study, selfback, study

from harbench.deploy.everyday.classifier import LEARNT, LIVELY, Classifier, swing_of
from harbench.schema.arrays import Names
from harbench.tasks.lazy import LazyWindows

SHOWN = ("sit", "stand", "lie", "walk", "upstairs", "downstairs", "stairs", "run")
# Any other class that is named below is an activity that the weights were not trained on.
WISDM = {
    "stairs": ("stairs",),
    "clapping": ("clapping",),
    "sport": ("kicking", "catch", "dribbling"),
    "chores": ("teeth", "folding"),
    "table": ("typing", "writing", "soup", "chips", "pasta", "drinking", "sandwich"),
}
PDIOT = {"lie": ("lyingBack", "lyingLeft", "lyingRight", "lyingStomach"), "miscellaneous": ("miscMovement",)}
WHARF = {"grooming": ("Brush_teeth", "Comb_hair"), "table": ("Drink_glass", "Pour_water", "Use_telephone")}
TARGETS = {
    "development": {
        "wisdm19@wrist": WISDM,
        "wisdm19@pocket": WISDM,
        **{f"hugadb@right_{place}": {} for place in ("thigh", "shin", "foot")},
    },
    "check": {
        "weda_fall": {"stairs": ("D03",), "jumping": ("D08",), "clapping": ("D10",)},
        "sisfall": {"stairs": ("D05", "D06"), "bending": ("D16",), "jumping": ("D19",)},
    },
    "suite": {
        "hapt": {"lie": ("LAYING",)},
        "usc_had": {"lie": ("Sleeping",), "jumping": ("Jumping Up",)},
        "pdiot@pocket": PDIOT,
        "pdiot@chest": PDIOT,
        "wharf": WHARF,
    },
}


def studies(group: str) -> Iterator[tuple[str, Study]]:
    yield from ((target, study(target, **further)) for target, further in TARGETS[group].items())
    if group == "suite":
        yield "selfback's others", selfback("wrist", at_uci=False)


def answers(classifier: Classifier, own: Study, *, rejecting: bool) -> Names:
    """Each person's windows are taken for one file."""
    said = np.empty(len(own.X), "U16")
    for rows in (own.people == person for person in np.unique(own.people)):
        chances = classifier.probabilities(
            [LazyWindows.of(own.X[rows])], own.placements[0], rejecting=rejecting
        )
        said[rows] = np.array(LEARNT)[chances.argmax(axis=1)]
    return np.where(np.isin(said, ("upstairs", "downstairs")) & ("stairs" in own.names), "stairs", said)


def f1_by_class(own: Study, said: Names) -> dict[str, float]:
    known, labels = np.isin(own.names, SHOWN), [name for name in SHOWN if name in own.names]
    return dict(
        zip(labels, f1_score(own.names[known], said[known], labels=labels, average=None), strict=True)
    )


def row(*cells: object) -> str:
    return "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", choices=TARGETS)
    classifier, others = Classifier(), []
    print(row("Study", "Placement", "Macro-F1", "Points lost to `other`", *SHOWN))
    for target, own in studies(parser.parse_args().group):
        said, forced = (answers(classifier, own, rejecting=rejecting) for rejecting in (True, False))
        scores, place, name = f1_by_class(own, said), own.placements[0], target.partition("@")[0]
        macro, without = (np.mean(list(one.values())) for one in (scores, f1_by_class(own, forced)))
        print(
            row(
                name,
                place,
                f"{macro:.3f}",
                f"{100 * (without - macro):.1f}",
                *(scores.get(one, "") for one in SHOWN),
            )
        )
        rejected, moving = said == "other", swing_of(own.X) > LIVELY
        for activity in [*np.setdiff1d(own.names, SHOWN), "all"]:
            rows = ~np.isin(own.names, SHOWN) if activity == "all" else own.names == activity
            if (rows & moving).any():
                stairs = np.char.endswith(said[rows], "stairs")
                shares = (rejected[rows], moving[rows], rejected[rows & moving], stairs)
                others.append(
                    row(name, place, activity, f"{rows.sum():,}", *(f"{one.mean():.0%}" for one in shares))
                )
    header = row(
        "Study", "Placement", "Activity", "Windows", "`other`", "Moving", "`other`, of those", "Stairs"
    )
    print("", header, *others, sep="\n")


if __name__ == "__main__":
    main()
