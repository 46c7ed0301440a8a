"""Labels new recordings with the shipped model."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from harbench.deploy.everyday.classifier import LEARNT, WEIGHTS, Classifier
from harbench.deploy.everyday.postures import ENOUGH
from harbench.deploy.labelling import Labelled, edges_of
from harbench.deploy.new_recordings import new_windows
from harbench.deploy.not_worn import within
from harbench.deploy.saved_model import DESCRIPTION
from harbench.importing.options import Options
from harbench.models.everyday.regions import region_of
from harbench.schema.vocabulary import REGIONS
from harbench.tasks.cross_view import SECONDS

NAME = "everyday"


class EverydayLabeller:
    classes = (*LEARNT, "not_worn")
    files = (WEIGHTS,)

    def label(self, files: Sequence[Path], options: Options, say: Callable[[str], None]) -> list[Labelled]:
        classifier, labelled = Classifier(), []
        windows = new_windows(files, options, classifier.expects, wear=True)
        for note in (*windows.notes, *_cautions(windows.placement)):
            say(note)
        mean = np.array(classifier.expects.means, np.float32)[:, None]
        for _, group in groupby(windows.spans, lambda span: (span.file, span.subject)):
            spans = list(group)
            together = classifier.probabilities([span.X.filled(mean) for span in spans], windows.placement)
            for span, worn in zip(
                spans, np.split(together, np.cumsum([len(span.X) for span in spans])), strict=False
            ):
                off = within(span.still_hours, span.start + (span.end - span.start) // 2)
                chances = np.column_stack([worn * ~off[:, None], off])
                labelled.append(Labelled(span, chances.argmax(axis=1), chances, edges_of(span, causal=False)))
        return labelled


def _cautions(placement: str | None) -> Iterator[str]:
    if Path(NAME, DESCRIPTION).is_file():
        yield f"This is the built-in {NAME}. For the saved model of that name, write ./{NAME}."
    if region_of(placement) == region_of(None):
        yield f"With no --placement on the body, {NAME} errs more, and counts lying as sitting."
    if region_of(placement) == region_of("ankle"):
        yield f"{NAME} errs often below the knee, and cannot tell sitting from standing at the {placement}."
    if REGIONS[region_of(placement)][0] == "trunk":
        yield (
            f"At the {placement}, {NAME} takes upright sitting for standing. It knows sitting by its lean, "
            f"if the file has {ENOUGH * SECONDS:g} s of walking to compare it with."
        )
