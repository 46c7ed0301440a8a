"""The `--out` folder: records, and the finished trials of a run that has not finished yet."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec

from harbench.errors import HarbenchError
from harbench.evaluation.environment import installation_digest
from harbench.evaluation.job import Outcome
from harbench.hub.atomic import write_atomically
from harbench.models.code import ModelCode, code_digest
from harbench.protocols.protocol import Protocol
from harbench.protocols.trials import Study
from harbench.results.record import Record, encode_record, read_record


class ResultsFolder:
    def __init__(self, path: Path, workers_software: Callable[[], dict[str, str]] = dict) -> None:
        self.path = path
        self._workers_software = workers_software
        self._used: set[Path] = set()
        try:  # now, rather than after the first fit
            path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path).close()
        except OSError as error:
            raise HarbenchError(
                f"Cannot write results to {path}: {error.strerror}. Choose another --out."
            ) from error

    def write(self, record: Record) -> None:
        """A record of other code or data under the same name is kept in `earlier/`."""
        path = self.path / record.file_name
        if path.exists() and not _same_run(path, record):
            content = path.read_bytes()
            write_atomically(self.path / "earlier" / f"{path.stem}.{code_digest(content)[:8]}.json", content)
        write_atomically(path, encode_record(record))

    def saved_trials(self, study: Study, protocol: Protocol, source: ModelCode, seed: int) -> "SavedTrials":
        if source.sha256 is None:
            return SavedTrials(None)
        cells = dict.fromkeys(test.cell for trial in study.trials for test in trial.tests)
        data = [(c.variant, [(v.dataset.fingerprint, v.task) for v in (*c.train, c.test)]) for c in cells]
        # The folder counts, since the model may read files beside it.
        run = [self._installation, source.sha256, str(source.folder), protocol.name, protocol.version, seed]
        key = hashlib.sha256(msgspec.json.encode([run, study.label, data])).hexdigest()
        folder = self.path / ".trials" / key[:32]
        self._used.add(folder)
        return SavedTrials(folder)

    def finish(self) -> None:
        """A finished run is always run again, so its trials go."""
        for folder in self._used:
            shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            (self.path / ".trials").rmdir()

    @cached_property
    def _installation(self) -> str:
        return f"{installation_digest()}{sorted(self._workers_software().items())}"


class SavedTrials:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def load(self, number: int) -> Outcome | None:
        if self._folder is None:
            return None
        try:
            outcome = msgspec.msgpack.decode((self._folder / str(number)).read_bytes(), type=Outcome)
            unchanged = all(
                code_digest(Path(file).read_bytes()) == was for file, was in outcome.other_code.items()
            )
        except (OSError, msgspec.DecodeError):
            return None
        return outcome if unchanged else None

    def save(self, number: int, outcome: Outcome) -> None:
        if self._folder is not None:
            write_atomically(self._folder / str(number), msgspec.msgpack.encode(outcome))


def _same_run(path: Path, record: Record) -> bool:
    try:
        old = read_record(path)
    except HarbenchError:
        return False
    return (old.code, old.fingerprints, old.predictions) == (
        record.code,
        record.fingerprints,
        record.predictions,
    )
