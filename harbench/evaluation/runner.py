"""Runs every trial of every study for every model and seed, keeping the workers busy."""

import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from itertools import islice, product
from pathlib import Path
from typing import Never

from tqdm import tqdm

from harbench.errors import Failure, HarbenchError
from harbench.evaluation.assembly import make_records
from harbench.evaluation.job import Outcome, Workers, WorkersLost
from harbench.evaluation.packing import pack
from harbench.evaluation.results_folder import ResultsFolder, SavedTrials
from harbench.models.code import ModelCode
from harbench.protocols.leaks import check_trial
from harbench.protocols.protocol import Protocol, Request
from harbench.protocols.trials import Study
from harbench.results.record import Record

_MOST_SLOTS = 1024
_RECOUNT_SECONDS = 1.0  # workers may join while every running trial is still far from done


@dataclass
class Results:
    records: list[Record] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    saved: list[Path] = field(default_factory=list)  # the folders of saved models
    unsaved: list[Failure] = field(default_factory=list)
    asked: tuple[Sequence[ModelCode], Protocol, Request, int] | None = None


@dataclass(eq=False)
class _Attempt:
    """One model and seed on one study."""

    study: Study
    source: ModelCode
    seed: int
    saved: SavedTrials
    records: list[Record]
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    failed: bool = False

    @property
    def label(self) -> str:
        return f"{self.source.name} on {self.study.label}" + (f", seed {self.seed}" if self.seed else "")


def run(
    sources: Sequence[ModelCode],
    protocol: Protocol,
    request: Request,
    workers: Workers,
    seeds: Sequence[int],
    out: ResultsFolder | None = None,
) -> Results:
    """Closes the workers, however it ends. Progress goes to stderr."""
    with (
        tqdm(total=0, unit="trial", disable=None, leave=False) as bar,
        ThreadPoolExecutor(_MOST_SLOTS) as threads,
    ):
        runner = _Runner(protocol, workers, out, bar)
        trials = runner.trials(sources, request, seeds)
        running: dict[Future[Outcome], tuple[_Attempt, int]] = {}
        try:
            while True:
                for attempt, number in islice(trials, max(0, workers.slots - len(running))):
                    running[threads.submit(runner.run_trial, attempt, number)] = attempt, number
                if not running:
                    break
                for future in wait(running, _RECOUNT_SECONDS, return_when=FIRST_COMPLETED).done:
                    runner.collect(*running.pop(future), future)
        finally:
            workers.close()
    if out:
        out.finish()
    return Results([record for records in runner.records for record in records], runner.failures)


class _Runner:
    def __init__(
        self, protocol: Protocol, workers: Workers, out: ResultsFolder | None, bar: "tqdm[Never]"
    ) -> None:
        self.records: list[list[Record]] = []  # in the order planned, whichever finishes first
        self.failures: list[Failure] = []
        self._protocol = protocol
        self._workers = workers
        self._out = out
        self._bar = bar

    def trials(
        self, sources: Sequence[ModelCode], request: Request, seeds: Sequence[int]
    ) -> Iterator[tuple[_Attempt, int]]:
        for study in self._protocol.plan(request):
            if isinstance(study, Failure):
                self._fail(study)
                continue
            for source, seed in product(sources, seeds):
                saved = (
                    self._out.saved_trials(study, self._protocol, source, seed)
                    if self._out
                    else SavedTrials(None)
                )
                attempt = _Attempt(study, source, seed, saved, [])
                self.records.append(attempt.records)
                yield from ((attempt, number) for number in self._still_to_run(attempt) if not attempt.failed)

    def run_trial(self, attempt: _Attempt, number: int) -> Outcome:
        trial = attempt.study.trials[number]
        check_trial(trial, self._protocol.waives)
        return self._workers.run(pack(trial, attempt.source, attempt.seed))

    def collect(self, attempt: _Attempt, number: int, future: Future[Outcome]) -> None:
        if attempt.failed:
            return
        count = len(attempt.study.trials)
        try:
            attempt.outcomes[number] = future.result()
        except WorkersLost:
            raise
        except HarbenchError as error:
            attempt.failed = True
            self._expect(len(attempt.outcomes) - count)
            self._fail(Failure(attempt.label, str(error)))
            return
        attempt.saved.save(number, attempt.outcomes[number])
        self._bar.update()
        if self._bar.disable:
            _say(f"{attempt.label}: trial {len(attempt.outcomes)} of {count} done")
        self._record_if_complete(attempt)

    def _still_to_run(self, attempt: _Attempt) -> list[int]:
        numbers = range(len(attempt.study.trials))
        attempt.outcomes = {number: outcome for number in numbers if (outcome := attempt.saved.load(number))}
        if attempt.outcomes:
            _say(f"{attempt.label}: resuming after {len(attempt.outcomes)} of {len(numbers)} trials")
            self._record_if_complete(attempt)
        self._expect(len(numbers) - len(attempt.outcomes))
        self._bar.set_description(attempt.label)
        return [number for number in numbers if number not in attempt.outcomes]

    def _record_if_complete(self, attempt: _Attempt) -> None:
        if len(attempt.outcomes) < len(attempt.study.trials):
            return
        outcomes = [outcome for _, outcome in sorted(attempt.outcomes.items())]
        records, skipped = make_records(attempt.study, outcomes, self._protocol, attempt.source, attempt.seed)
        for reason in skipped:
            _say(f"{attempt.label}: left out {reason}")
        attempt.records += records
        if self._out:
            for record in records:
                self._out.write(record)

    def _expect(self, trials: int) -> None:
        self._bar.total = (self._bar.total or 0) + trials

    def _fail(self, failure: Failure) -> None:
        self.failures.append(failure)
        _say(f"failed: {failure.label}: {failure.cause}")


def _say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
