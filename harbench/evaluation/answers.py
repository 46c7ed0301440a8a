"""Questions to a fitted model, inside the worker, with its answers checked and in one shape."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from harbench.errors import ModelError
from harbench.schema.arrays import Floats, Ints


def checked_labels(returned: Any, count: int, classes: int) -> Ints:
    if hasattr(returned, "detach"):
        returned = returned.detach().cpu()
    labels = np.asarray(returned)
    if labels.shape not in ((count,), (count, 1)):
        found = "None" if returned is None else f"shape {labels.shape}"
        hint = (
            " For scores or probabilities, take argmax(axis=1)." if labels.shape == (count, classes) else ""
        )
        raise ModelError(
            f"predict returned {found} for {count} windows, and must return shape ({count},).{hint}"
        )
    labels = labels.reshape(count)
    known = np.isin(labels, np.arange(classes)) if labels.dtype.kind in "biufO" else np.zeros(count, bool)
    if not known.all():
        raise ModelError(
            f"predict returned the unknown label {labels[~known].tolist()[0]!r}. "
            f"Labels are indexes of task.classes, from 0 to {classes - 1}."
        )
    return labels.astype(np.int64)


def labels(model: Any, X: Floats, classes: int) -> Ints:
    return checked_labels(model.predict(X.copy()), len(X), classes)


def probabilities(model: Any, X: Floats, classes: int, seen: Sequence[int]) -> Floats | None:
    """A column for each class of the task, if the model gives any. `seen` had training windows."""
    if not hasattr(model, "predict_proba"):
        return None
    returned = model.predict_proba(X.copy())
    given = np.asarray(returned.detach().cpu() if hasattr(returned, "detach") else returned, np.float64)
    columns = getattr(model, "classes_", range(classes) if given.shape[1:] == (classes,) else seen)
    if given.shape != (len(X), len(columns)) or not np.isfinite(given).all():
        raise ModelError(
            f"predict_proba returned shape {given.shape}, and must return finite numbers of shape "
            f"{(len(X), len(columns))}: a column for each class."
        )
    result = np.zeros((len(X), classes))
    result[:, checked_labels(list(columns), len(columns), classes)] = given
    return result


def network_of(model: Any) -> Any:
    """The model's torch module from physical units to logits, or None. Callers check that it agrees."""
    torch, network = sys.modules.get("torch"), getattr(model, "network", model)
    return network.cpu().eval() if torch and isinstance(network, torch.nn.Module) else None
