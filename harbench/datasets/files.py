"""A publisher's files, found by the end of their path, so that nesting and directory order do not matter."""

import filecmp
import os
import re
from collections.abc import Iterable
from fnmatch import translate
from pathlib import Path

from harbench.errors import DataError
from harbench.schema.ids import natural_key


class Files:
    """The publisher's files, as a parser gets them. Their nesting and their order on disk do not matter.

    Args:
        roots: The folders and files to search.

    Attributes:
        paths: All the files that are not hidden.
    """

    def __init__(self, roots: Iterable[Path]) -> None:
        self.paths = [path for root in roots for path in _walk(root.absolute())]

    def find(self, pattern: str) -> list[Path]:
        """Finds files by the end of their path, ignoring case.

        Args:
            pattern: A pattern such as `a*/s??.txt`.

        Returns:
            The files in natural order. There may be none.
        """
        parts = [re.compile(translate(part), re.IGNORECASE) for part in pattern.split("/")]
        found: dict[str, Path] = {}
        for path in self.paths:
            if not parts[-1].match(path.name):
                continue
            tail = path.parts[-len(parts) :]
            if len(tail) == len(parts) and all(map(re.Pattern.match, parts, tail)):
                first = found.setdefault("/".join(tail).lower(), path)
                if first is not path and not filecmp.cmp(first, path, shallow=False):
                    raise DataError(
                        f"There are two different files for {'/'.join(tail)}: {first} and {path}. "
                        "Point --from at one copy of the dataset."
                    )
        return [found[tail] for tail in sorted(found, key=natural_key)]

    def all(self, pattern: str) -> list[Path]:
        """Finds files as `find` does, and raises a `DataError` if there is none.

        Args:
            pattern: A pattern such as `a*/s??.txt`.

        Returns:
            The files in natural order.
        """
        if found := self.find(pattern):
            return found
        raise DataError(f"No file matches {pattern}. Is this the right dataset, and all of it?")

    def one(self, pattern: str) -> Path:
        """Finds one file, and raises a `DataError` if there are none or several.

        Args:
            pattern: A pattern such as `labels.txt`.

        Returns:
            The file.
        """
        first, *others = self.all(pattern)
        if others:
            raise DataError(f"Expected one file like {pattern}, but found {first} and {others[0]}.")
        return first


def _walk(root: Path) -> list[Path]:
    if root.is_file():
        return [root]
    paths = []
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name != "__MACOSX" and not name.startswith(".")]
        paths += [Path(folder, name) for name in names if not name.startswith(".")]
    return paths


def name_fields(path: Path, pattern: str) -> tuple[str, ...]:
    """Reads the parts of a file's name, and raises a `DataError` if it has another form.

    Args:
        path: The file.
        pattern: A regular expression that must match the end of the path.

    Returns:
        The groups of that expression.
    """
    if match := re.search(f"(?:^|/){pattern}$", path.as_posix(), re.IGNORECASE):
        return match.groups()
    raise DataError(f"{path} is not named as this dataset's files are. Is it a stray copy?")
