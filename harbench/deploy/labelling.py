"""Labels new recordings with a saved model."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from harbench.deploy.new_recordings import Span, check_servable, new_windows
from harbench.deploy.pickling import restoring_job
from harbench.deploy.saved_model import SavedModel, read_saved
from harbench.errors import ModelError
from harbench.evaluation.backends.local import LocalWorkers
from harbench.evaluation.worker.answers import Predictor, checked_labels
from harbench.importing.options import Options
from harbench.models.contract import Task
from harbench.schema.arrays import Floats, Ints
from harbench.tasks.lazy import LazyWindows


@dataclass(frozen=True)
class Labelled:
    span: Span
    y: Ints
    probabilities: Floats | None  # (windows, classes)
    edges: Ints  # window k speaks for the time from edges[k] to edges[k + 1], so no moment counts twice

    def stretches(self, *others: Ints) -> list[slice]:
        """The runs of windows that agree in their class, and in any `others`."""
        changes = np.flatnonzero(np.diff([self.y, *others]).any(axis=0)) + 1
        return list(map(slice, [0, *changes.tolist()], [*changes.tolist(), len(self.y)]))


class SavedLabeller:
    def __init__(self, folder: Path) -> None:
        self.folder, self.saved = folder, read_saved(folder)
        check_servable(self.saved.input)
        self.classes, self.files = self.saved.classes, tuple(folder.iterdir())

    def label(self, files: Sequence[Path], options: Options, say: Callable[[str], None]) -> list[Labelled]:
        windows = new_windows(files, options, self.saved.input)
        for note in windows.notes:
            say(note)
        return label_spans(self.folder, self.saved, windows.spans, windows.placement)


def label_spans(
    folder: Path, saved: SavedModel, spans: Sequence[Span], placement: str | None
) -> list[Labelled]:
    mean = np.array(saved.input.means, np.float32)[:, None]
    ask = partial(_ask, [span.X.filled(mean) for span in spans], saved)
    with closing(LocalWorkers()) as workers:
        answers = workers.run(restoring_job(folder, saved, ask, placement)).result
    return [
        Labelled(span, y, given, edges_of(span, causal=saved.input.causal))
        for span, (y, given) in zip(spans, answers, strict=True)
    ]


def edges_of(span: Span, *, causal: bool) -> Ints:
    """A causal model names the activity at a window's end, and any other that of the whole window."""
    between = span.end[:-1] if causal else span.end[:-1] + (span.start[1:] - span.end[:-1]) // 2
    return np.concatenate([span.start[:1], between, span.end[-1:]])


def _ask(spans: Sequence[LazyWindows], saved: SavedModel, model: Any, task: Task) -> list[tuple[Ints, Any]]:
    """Runs in the worker."""
    classes, answers = len(task.classes), list[tuple[Ints, Any]]()
    for X in spans:
        if saved.input.causal and hasattr(model, "predict_sequence"):
            answers.append((checked_labels(model.predict_sequence(np.asarray(X)), len(X), classes), None))
            continue
        predictor = Predictor(model, len(X), classes, np.array(saved.trained_classes))
        y = [predictor.predict(X[rows], np.arange(rows.start, rows.stop)) for rows in X.blocks()]
        if predictor.problem:
            raise ModelError(predictor.problem)
        answers.append((np.concatenate(y), predictor.values))
    return answers
