"""The `--out` folder. Finished work there is a run's record or, until it has one, its trials' outcomes."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import structs

from harbench.errors import HarbenchError
from harbench.evaluation.worker.job import Fitted, Outcome
from harbench.hub.atomic import new_folder, rename, unused_path, write_atomically
from harbench.models.bundle import text_digest
from harbench.notices import log
from harbench.results.comparable import same_result
from harbench.results.per_window import attach_file, parquet_path, write_beside
from harbench.results.recompute import recompute_problem
from harbench.results.record import Record, encode_record, read_record
from harbench.results.run import Run

EARLIER = "earlier"
_TASK_FOLDERS, _OUTCOMES = "trials", ".trials"


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:  # now, rather than after the first fit
            path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path).close()
        except OSError as error:
            raise HarbenchError(
                f"Cannot write results to {path}: {error.strerror}. Choose another --out."
            ) from error

    def record_of(self, run: Run) -> Record | None:
        """The one under this run's name, whatever code and data it is of, if it is whole."""
        path = self.path / run.file_name
        with suppress(HarbenchError, OSError):
            record = read_record(path)
            if record.calibration:
                parquet_path(path).stat()
                attach_file(record.calibration, path)
            return None if recompute_problem(record) else record
        return None

    def write(self, record: Record) -> Record:
        """Returns it as it was written. Another result under the same name is kept in `earlier/`."""
        path, old = self.path / record.file_name, self.record_of(record)
        if old and same_result(old, record) and old.unranked_because == record.unranked_because:
            record = structs.replace(record, settings_beside=max(old.settings_beside, record.settings_beside))
        elif path.exists():
            self._set_aside(path)
        write_beside(record, path)
        write_atomically(path, encode_record(record))
        self.discard_outcomes(record)
        return record

    def _set_aside(self, path: Path) -> None:
        """With its probabilities, and any report that shows it."""
        content = path.read_bytes()
        earlier = self.path / EARLIER / f"{path.stem}.{text_digest(content)[:8]}.json"
        write_atomically(earlier, content)
        with suppress(FileNotFoundError):
            rename(parquet_path(path), parquet_path(earlier))
        reports = [
            page for page in self.path.glob("*.html") if f" {path.name}.".encode() in page.read_bytes()
        ]
        for page in reports:
            rename(page, unused_path(earlier.with_name(page.name)))
        also = "".join(f", and so has the report {page.name}" for page in reports)
        log.warning(f"{path.name} held another result, which has moved to {earlier}{also}.")

    def outcomes_of(self, run: Run) -> dict[str, dict[int, Outcome[Fitted]]]:
        """By reuse key, and then by fold."""
        found: dict[str, dict[int, Outcome[Fitted]]] = {}
        for path in self._outcomes(run).glob("[!.]*"):
            with suppress(OSError, ValueError, msgspec.DecodeError):
                fold = int(path.suffix[1:])
                outcome = msgspec.msgpack.decode(path.read_bytes(), type=Outcome[Fitted])
                found.setdefault(path.stem, {})[fold] = outcome
        return found

    def save_outcome(self, run: Run, reuse_key: str, fold: int, outcome: Outcome[Fitted]) -> None:
        with suppress(FileNotFoundError):  # another command has just finished the same run
            write_atomically(self._outcomes(run) / f"{reuse_key}.{fold}", msgspec.msgpack.encode(outcome))

    def discard_outcomes(self, run: Run) -> None:
        shutil.rmtree(self._outcomes(run), ignore_errors=True)
        with suppress(OSError):
            (self.path / _OUTCOMES).rmdir()

    def _outcomes(self, run: Run) -> Path:
        return self.path / _OUTCOMES / Path(run.file_name).stem

    def new_task_folder(self, run: Run, name: str) -> Path:
        """One that no other trial has had, so that none passes a checkpoint on, or loses its logs."""
        return new_folder(self.path.resolve() / _TASK_FOLDERS / Path(run.file_name).stem / name)

    def remove_if_empty(self, task_folder: Path) -> None:
        with suppress(OSError):
            for folder in (task_folder, *task_folder.parents[:2]):
                folder.rmdir()
