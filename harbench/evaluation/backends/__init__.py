"""Where jobs run: in processes on this machine, or on a Dask cluster."""

from collections.abc import Iterable
from typing import Protocol

from harbench.errors import HarbenchError
from harbench.evaluation.worker.job import Job, Outcome, Result
from harbench.models.bundle import Bundle


class WorkersLost(HarbenchError):
    """No further job can run, whatever the model. The run stops, and can be resumed."""


class Workers(Protocol):
    """`run` is called from up to `slots` threads, and raises ModelError if the model fails."""

    @property
    def slots(self) -> int:
        """It may change during a run."""

    def software(self) -> dict[str, str]:
        """The versions that jobs run with, and their device."""

    def warm(self, bundles: Iterable[Bundle]) -> None:
        """Begins to import these models' libraries, and returns at once."""

    def run(self, job: Job[Result]) -> Outcome[Result]: ...

    def close(self) -> None:
        """Stops whatever is still running."""
