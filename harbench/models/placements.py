"""Tells a model where the device is worn, in those of its methods that ask."""

import inspect
from functools import partial
from typing import Any

QUESTIONS = ("predict", "predict_proba", "predict_sequence", "input_gradient", "embed")


def names(model: Any, method: str, parameter: str) -> bool:
    try:
        return parameter in inspect.signature(getattr(model, method, None)).parameters  # type: ignore[arg-type]
    except (TypeError, ValueError):  # it has no such method, or a compiled one
        return False


def with_placement(model: Any, placement: str | None) -> Any:
    """The model, with `placement=` filled in wherever it is named."""
    asking = [method for method in QUESTIONS if names(model, method, "placement")]
    return _WithPlacement(model, asking, placement) if asking else model


class _WithPlacement:
    def __init__(self, model: Any, asking: list[str], placement: str | None) -> None:
        self.__wrapped__ = model
        vars(self).update({name: partial(getattr(model, name), placement=placement) for name in asking})

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)
