"""Brings the models that earlier releases saved up to date: their descriptions, pickles and paths."""

import builtins
import hashlib
import io
import os
import pickle
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from msgspec import Struct

from harbench.results.migrations import code_from_2

_CLASSICAL = ("dtw", "forest", "hmm", "minirocket", "neighbours", "ridge", "thinning")

# A module, or `module:class`, and where it is now. Add a line when something that a pickle may name moves.
RENAMED = {
    **{f"harbench.models.{name}": f"harbench.models.classical.{name}" for name in _CLASSICAL},
    "harbench.evaluation.pickling:_Package": "types:SimpleNamespace",
    "harbench.models.neural.loop:Recipe": "harbench.models.neural.recipe:Recipe",
    "harbench.tasks.tapes:Tape": "harbench.hub.shared_arrays:SharedArray",
}

State = dict[str, Any]


class OldPaths(Struct, frozen=True):
    """Before a model declared its files, it could find them from the user's folders, or by absolute paths."""

    working_folder: str | None  # within `source`. None is the user's own
    copies: dict[str, str]  # the files within `source`, each with a hash of its original's path


def description_from_1(fields: State) -> State:
    if isinstance(fields.get("code"), dict):
        fields["code"]["entry"] = fields.pop("entry", None)
    return fields | {"params": {}, "overrides": {}, "folder": ".", "other_files": {}, "working_folder": None}


def description_from_2(fields: State) -> State:
    copies = fields.get("other_files")
    paths = {"working_folder": fields.pop("working_folder", None), "copies": copies}
    names = list(copies) if isinstance(copies, dict) else copies
    return fields | {"code": code_from_2(fields.get("code")), "other_files": names, "old_paths": paths}


def restore_paths(paths: OldPaths, source: Path, working_folder: Path, home: Path) -> None:
    """In the worker. The last two are the user's."""
    if paths.working_folder is not None:
        (working_folder := source / paths.working_folder).mkdir(parents=True, exist_ok=True)
    os.chdir(working_folder)
    os.environ["HOME"] = os.environ["USERPROFILE"] = str(home)
    copies = {digest: source / name for name, digest in paths.copies.items()}

    def redirected(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(*arguments: Any, **options: Any) -> Any:
            if arguments and isinstance(arguments[0], str | os.PathLike):
                digest = hashlib.sha256(os.fsencode(os.path.normpath(arguments[0]))).hexdigest()
                arguments = (copies.get(digest, arguments[0]), *arguments[1:])
            return function(*arguments, **options)

        return call

    builtins.open = io.open = redirected(io.open)
    os.stat = redirected(os.stat)


class Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        place = RENAMED.get(f"{module}:{name}") or f"{RENAMED.get(module, module)}:{name}"
        found = super().find_class(*place.split(":", 1))
        return _upgrading(found, _UPGRADES[place]) if place in _UPGRADES else found


def unpacked(content: bytes) -> State:
    """The outer pickle, which in format 1 was an object."""
    package = Unpickler(io.BytesIO(content)).load()
    return package if isinstance(package, dict) else vars(package)


def _upgrading(kind: type, upgrade: Callable[[State], State]) -> type:
    """A stand-in whose instances become the real class once their state is up to date."""

    def set_state(instance: Any, state: State) -> None:
        object.__setattr__(instance, "__class__", kind)
        vars(instance).update(upgrade(state))

    return type(kind.__name__, (kind,), {"__setstate__": set_state})


def _with_signals(state: State) -> State:
    return {name.replace("_tape", "_signal"): value for name, value in state.items()}


def _with_a_head_for_peaks(state: State) -> State:
    """Version 1 of everyday pooled the means alone, so the peaks get a weight of 0."""
    from torch import nn

    head, corrections = state["_modules"]["head"], state["_parameters"]["corrections"]
    if head.in_features == state["_modules"]["layers"][-1][0].out_channels:
        head.weight.data = nn.functional.pad(head.weight.data, (0, head.in_features))
        corrections.data = nn.functional.pad(corrections.data, (0, 0, 0, head.in_features))
        head.in_features *= 2
    return state


_UPGRADES: dict[str, Callable[[State], State]] = {
    "harbench.tasks.lazy:LazyWindows": _with_signals,
    "harbench.models.resampled:_ResampledWindows": _with_signals,
    "harbench.models.everyday.networks:Movement": _with_a_head_for_peaks,
}
