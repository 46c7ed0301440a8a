"""The one reader of the JSON files that harbench writes. Older formats are migrated as they are read."""

import codecs
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from harbench.errors import HarbenchError, UnknownFormat

_Content = TypeVar("_Content")

Migration = Callable[[dict[str, Any]], dict[str, Any]]


class _Header(msgspec.Struct):
    format: int


@dataclass(frozen=True, kw_only=True)
class Format(Generic[_Content]):
    noun: str
    content: type[_Content]
    version: int
    migrations: Mapping[int, Migration] = field(default_factory=dict)  # each from its key to the next format
    max_bytes: int
    remedy: str  # for a damaged file. {folder} is the name of the folder that holds it
    damage: type[HarbenchError] = HarbenchError

    def read(self, path: Path) -> _Content:
        size = path.stat().st_size
        if not path.is_file():  # a pipe or a device has no size to check
            raise self.damage(f"{path} is not a file.")
        if size > self.max_bytes:
            raise self.damage(f"{path} is larger than the limit for {self.noun}, {self.max_bytes:,} bytes.")
        try:
            return self._decode(path, path.read_bytes().removeprefix(codecs.BOM_UTF8))
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            remedy = self.remedy.format(folder=path.parent.name)
            raise self.damage(f"{path} is damaged, or is not {self.noun} ({error}). {remedy}") from error

    def _decode(self, path: Path, content: bytes) -> _Content:
        found = msgspec.json.decode(content, type=_Header).format
        if found == self.version:
            return msgspec.json.decode(content, type=self.content)
        if found not in self.migrations:
            raise UnknownFormat(
                f"{path} is {self.noun} of format {found}, and this harbench reads formats up to "
                f"{self.version}. Upgrade harbench."
            )
        fields = msgspec.json.decode(content, type=dict[str, Any])
        for version in range(found, self.version):
            fields = self.migrations[version](fields) | {"format": version + 1}
        return msgspec.convert(fields, self.content)
