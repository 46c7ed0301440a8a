"""What Python source says without being run: its imports, its strings and its constants."""

import ast
import importlib.util
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

_INSTALLED = {"site-packages", "dist-packages"}


@dataclass
class Sources:
    files: dict[str, bytes] = field(default_factory=dict)  # by their paths within one folder
    libraries: set[str] = field(default_factory=set)  # the other modules that they import


def sources_in(folder: Path, entries: Iterable[str], is_wanted: Callable[[str], bool]) -> Sources:
    """These files, and all in the folder that they import."""
    found, waiting = Sources(), list(entries)
    while waiting:
        name = waiting.pop()
        if name in found.files:
            continue
        found.files[name] = (folder / name).read_bytes()
        for module in _imports(name, parsed(found.files[name])):
            if local := list(filter(is_wanted, module_files(folder, module))):
                waiting += local
            else:
                found.libraries.add(module)
    return found


def module_files(folder: Path, module: str) -> list[str]:
    """Those in the folder that importing the module would run."""
    parts = module.split(".")
    stems = ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
    names = (name for stem in stems for name in (f"{stem}.py", f"{stem}/__init__.py"))
    return [name for name in names if (folder / name).is_file()]


def project_folder(module: str) -> Path | None:
    """Where a module is imported from, if that is somewhere its author edits it: not an installed library."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names or top in ("harbench", "__main__"):
        return None
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return None
    location = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    if not location or _INSTALLED.intersection(Path(location).parts):
        return None
    return Path(location).resolve().parent


def parsed(code: bytes) -> ast.Module:
    try:
        return ast.parse(code)
    except (SyntaxError, ValueError):
        return ast.Module([], [])  # the worker reports it, with the line


def assigned(tree: ast.Module, name: str) -> ast.expr | None:
    """What the top level of a file last assigns to a name."""
    for statement in reversed(tree.body):
        match statement:
            case ast.Assign([ast.Name(target)], value) | ast.AnnAssign(ast.Name(target), _, value) if (
                target == name
            ):
                return value
    return None


def strings(tree: ast.AST) -> Iterator[str]:
    """Those under `if __name__ == "__main__"` are left out, since no trial runs that."""
    waiting = [tree]
    while waiting:
        match node := waiting.pop():
            case ast.If(test=ast.Compare(left=ast.Name("__name__"), ops=[ast.Eq()])):
                waiting += node.orelse
            case ast.JoinedStr([first, *later]):
                waiting += [first, *map(_without_root, later)]
            case ast.BinOp(left, ast.Add(), right):
                waiting += [left, _without_root(right)]
            case ast.Constant(str(text)):
                yield text
            case _:
                waiting += ast.iter_child_nodes(node)


def _without_root(node: ast.expr) -> ast.expr:
    """The end of `folder + "/data"` is no absolute path."""
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return ast.Constant(str(ast.literal_eval(node)).lstrip("/")) if is_text else node


def _imports(name: str, tree: ast.AST) -> Iterator[str]:
    """Every module that the code may import. `from a import b` may mean the module `a.b`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = PurePosixPath(name).parts[: -node.level] if node.level else ()
            base = [*package, *([node.module] if node.module else [])]
            if base:
                yield ".".join(base)
            yield from (".".join([*base, alias.name]) for alias in node.names if alias.name != "*")
