"""Which models can do without their training windows as one array."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

Method = TypeVar("Method", bound=Callable[..., Any])

_MARK = "harbench_reads_in_blocks"


def reads_in_blocks(method: Method) -> Method:
    """Marks a model's `fit` or `adapt`, which then gets its windows unread, however many there are.

    Its `X` has `shape` and `len`, and `X[rows]` reads those windows into a new array. A method that overrides
    a marked one gets one array again, unless it is marked too.

    Args:
        method: The method to mark.

    Returns:
        The same method.

    Examples:
        >>> class Model:
        ...     @harbench.reads_in_blocks
        ...     def fit(self, X, y):
        ...         for first in range(0, len(X), 1000):
        ...             self.update(X[first : first + 1000], y[first : first + 1000])
    """
    setattr(method, _MARK, True)
    return method


def takes_blocks(model: Any, method: str = "fit") -> bool:
    if is_plain(model, "sklearn.pipeline", "Pipeline"):
        first = model.steps[0][1]
        used = ("fit", "fit_transform", "transform") if hasattr(first, "transform") else ("fit",)
        return all(takes_blocks(first, name) for name in used)
    return hasattr(getattr(model, method, None), _MARK)


def as_wanted(X: Any, model: Any, method: str = "fit") -> Any:
    return X if takes_blocks(model, method) else np.asarray(X)


def is_plain(model: Any, module: str, name: str) -> bool:
    """Whether it is of that very class. A subclass may do anything with its input."""
    return type(model) is getattr(sys.modules.get(module), name, None)
