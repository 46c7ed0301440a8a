"""The files that a fit read. They keep their places around the model's own, so relative paths hold."""

import os
from dataclasses import dataclass
from pathlib import Path

from harbench.errors import HarbenchError
from harbench.evaluation.job import Reads
from harbench.evaluation.model_files import is_unchanged
from harbench.models.code import ModelCode


@dataclass(frozen=True)
class KeptFiles:
    root: Path  # the nearest folder that holds them all, and the code
    contents: dict[Path, bytes]

    @staticmethod
    def of(code: ModelCode, reads: Reads) -> "KeptFiles":
        paths = [Path(name) for name in reads.files]
        if changed := [path for path in paths if not is_unchanged(path, reads.files[str(path)])]:
            raise HarbenchError(f"{changed[0]} changed while the model was being fitted. Run it again.")
        folders = [code.folder, *(path.parent for path in paths), *[Path.cwd()] * reads.from_working_folder]
        if len({folder.anchor for folder in folders}) > 1:
            raise HarbenchError("The model reads files from several drives. Put them beside its own file.")
        return KeptFiles(Path(os.path.commonpath(folders)), {path: path.read_bytes() for path in paths})

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()
