"""Runs, their records and their scores. Reading these needs no runner.

Calling the package, as in `harbench.results("results")`, calls `harbench.results.frame.results`. That takes
records, their files or folders of them, and returns a polars frame with a row for each record.
"""

import importlib
import sys
from types import ModuleType
from typing import Any


# Python binds `harbench.results` to this package when any part of it is imported, which would replace a
# function of that name. So the package itself is callable, and type checkers are shown the function.
class _CallablePackage(ModuleType):
    def __call__(self, *results: Any) -> Any:
        from harbench.results import frame

        return frame.results(*results)

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module, (self.__name__,)


sys.modules[__name__].__class__ = _CallablePackage
