"""Runs a model's captured code and builds its estimator. This happens in a worker."""

import importlib
import importlib.util
import linecache
import pickle
import random
import sys
from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import PurePosixPath
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from harbench.errors import ModelError
from harbench.models.code import ModelCode
from harbench.models.contract import Task


def build_model(source: ModelCode, task: Task) -> Any:
    """A fresh estimator. A bare torch module comes wrapped in the reference trainer."""
    if any(library.partition(".")[0] == "torch" for library in source.libraries) and importlib.util.find_spec(
        "torch"
    ):
        importlib.import_module(
            "torch"
        )  # so that it is seeded before a module-level network draws its weights
    seed_everything(task.seed)
    if source.kind == "memory":
        sys.path.append(str(source.folder))  # its class may come from a module in the working folder
        model = pickle.loads(source.pickled)
        if hasattr(model, "get_params") and not isinstance(model, type):
            from sklearn.base import clone

            model = clone(model)  # forgets any earlier fit, which may have seen the test data
        elif (
            callable(model)
            and not _is_network(model)
            and (isinstance(model, type) or not hasattr(model, "fit"))
        ):
            model = model(task)
    else:
        module = load_module(source)
        seed_everything(task.seed)
        if hasattr(module, "build"):
            model = module.build(task)
        elif hasattr(module, "model"):
            model = module.model
        else:
            raise ModelError(f"{source.entry} defines neither `build(task)` nor `model`. Add one of them.")
    if _is_network(model) and not hasattr(model, "fit"):
        from harbench.models.neural.trainer import Trainer

        return Trainer(model, task)
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise ModelError(
            f"The model is {model!r:.60}. It must be an object "
            "with fit(X, y) and predict(X), or a torch.nn.Module."
        )
    return model


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def load_module(source: ModelCode) -> ModuleType:
    """Runs a model file and its neighbours afresh, so that nothing which they stored survives."""
    if source.kind == "baseline":
        return importlib.import_module(source.entry.removesuffix(".py").replace("/", "."))
    for name, module in list(sys.modules.items()):
        if isinstance(
            vars(module).get("__loader__") if isinstance(module, ModuleType) else None, _CapturedLoader
        ):
            del sys.modules[name]
    finder = _CapturedFinder(source)
    sys.meta_path[:] = [finder, *(other for other in sys.meta_path if not isinstance(other, _CapturedFinder))]
    # Last, so that a neighbour named like a library shadows it only if the model itself imports that name.
    if str(source.folder) not in sys.path:
        sys.path.append(str(source.folder))
    spec = finder.spec(finder.entry_module, source.entry)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    assert spec.loader
    spec.loader.exec_module(module)
    return module


def _is_network(model: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(model, torch.nn.Module)


class _CapturedLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, code: bytes) -> None:
        super().__init__(name, path)
        self._code = code

    def get_code(self, fullname: str | None) -> CodeType:
        code = compile(self._code, self.path, "exec", dont_inherit=True)
        lines = importlib.util.decode_source(self._code).splitlines(keepends=True)
        linecache.cache[self.path] = (len(self._code), None, lines, self.path)
        return code


class _CapturedFinder(MetaPathFinder):
    def __init__(self, source: ModelCode) -> None:
        self._source = source
        stem = PurePosixPath(source.entry).stem
        elsewhere = [path for path in sys.path if path != str(source.folder)]
        taken = (
            stem in sys.modules or stem in sys.stdlib_module_names or PathFinder.find_spec(stem, elsewhere)
        )
        # A model file called xgboost.py must still be able to import xgboost.
        self.entry_module = "harbench_model" if taken or "." in stem else stem

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        for file in (f"{stem}/__init__.py", f"{stem}.py"):
            if file in self._source.files and file != self._source.entry:
                return self.spec(name, file)
        if any(file.startswith(f"{stem}/") for file in self._source.files):
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [str(self._source.folder / stem)]
            return spec
        return None

    def spec(self, name: str, file: str) -> ModuleSpec:
        path = str(self._source.folder / file)
        spec = importlib.util.spec_from_file_location(
            name, path, loader=_CapturedLoader(name, path, self._source.files[file])
        )
        assert spec
        return spec
