"""Makes the records of a finished study."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate
from statistics import fmean, median

import numpy as np
from msgspec import structs

from harbench.datasets import registry
from harbench.errors import Failure
from harbench.evaluation.job import Answer, Outcome
from harbench.evaluation.model_files import carried_over, files_read, identify
from harbench.evaluation.packing import in_test_order
from harbench.evaluation.planning import describe
from harbench.hub import temporary
from harbench.hub.provenance import Provenance
from harbench.models.code import ModelCode
from harbench.models.declared import Declared
from harbench.protocols.protocol import Protocol
from harbench.protocols.scorers import Scorer
from harbench.protocols.trials import Cell, Rows, Study, Test, Trial
from harbench.results.calibration import calibration
from harbench.results.per_window import attach, window_table
from harbench.results.record import Calibration, Cost, Fit, GroupCounts, Record
from harbench.results.run import Run
from harbench.results.scoring import pack_predictions, score, sparse_confusion
from harbench.results.standard import departures
from harbench.schema.arrays import Ints
from harbench.schema.ids import natural_key
from harbench.tasks.lazy import missing_share
from harbench.text import listed


@dataclass(frozen=True, eq=False)
class TestGroup:
    """One group's share of a cell, as the protocol fixes it before any model runs."""

    __test__ = False

    id: str
    trial: Trial
    test: Test
    members: Ints  # of the test's rows
    commonest: int

    @property
    def rows(self) -> Rows:
        return self.test.rows.take(self.members)


def cell_groups(study: Study) -> dict[Cell, list[TestGroup]]:
    """Each cell's groups, in the order in which a record lists them."""
    cells: dict[Cell, list[TestGroup]] = {}
    for trial in study.trials:
        for test in trial.tests:
            commonest = int(np.bincount((trial.train if test.adapt is None else test.adapt).y).argmax())
            names, numbers = np.unique(test.rows.groups, return_inverse=True)
            cells.setdefault(test.cell, []).extend(
                TestGroup(name, trial, test, np.flatnonzero(numbers == number), commonest)
                for number, name in enumerate(names.tolist())
            )
    return {cell: sorted(groups, key=lambda group: natural_key(group.id)) for cell, groups in cells.items()}


def count_groups(
    cell: Cell, groups: Sequence[TestGroup], predicted: Sequence[Ints], scorer: Scorer
) -> list[GroupCounts]:
    dataset = cell.test.dataset
    people = dataset.subjects.to_pylist() if cell.test.grouped_by == "subject" else []
    about = {person["id"]: {"sex": person["sex"], "age": person["age"]} for person in people}
    return [
        GroupCounts(
            id=group.id,
            fold=group.test.fold,
            confusion=sparse_confusion(group.rows.y, answers),
            commonest=group.commonest,
            counts=scorer.count(group.rows, answers),
            **about.get(group.id, {}),
        )
        for group, answers in zip(groups, predicted, strict=True)
    ]


def make_records(
    study: Study, outcomes: Sequence[Outcome], protocol: Protocol, code: ModelCode, seed: int
) -> tuple[list[Record], list[Failure]]:
    """The records, and the cells that do not apply to this model."""
    outcome_of = dict(zip(study.trials, outcomes, strict=True))
    answer_of = {
        test: answer
        for trial, one in outcome_of.items()
        for test, answer in zip(trial.tests, one.answers, strict=True)
    }
    runs = describe(study, protocol, code, seed)
    reads = [own for outcome in outcomes for own in outcome.all_reads]
    whole_code, carried = identify(code, files_read(reads)), carried_over(reads)
    records, skipped = [], []
    for cell, groups in cell_groups(study).items():
        answers = {group.test: answer_of[group.test] for group in groups}
        if reason := next((a.not_applicable for a in answers.values() if a.not_applicable), None):
            skipped.append(Failure(cell.variant or cell.test.label, reason))
        else:
            fits = {group.trial: outcome_of[group.trial] for group in groups}
            run = structs.replace(runs[cell], code=whole_code)
            record = _record(run, cell, groups, answers, fits, protocol, carried)
            records.append(structs.replace(record, settings_beside=code.settings_beside))
    return records, skipped


def _record(
    run: Run,
    cell: Cell,
    groups: list[TestGroup],
    answers: dict[Test, Answer],
    fits: dict[Trial, Outcome],
    protocol: Protocol,
    carried: Sequence[str],
) -> Record:
    outcomes = list(fits.values())
    by_test = {test: in_test_order(test, answer.predicted, run.seed) for test, answer in answers.items()}
    by_group = [by_test[group.test][group.members] for group in groups]
    counts, predicted = count_groups(cell, groups, by_group, protocol.scorer), np.concatenate(by_group)
    classes, declared = groups[0].test.rows.windows.classes, outcomes[0].declared
    loaded = list(
        dict.fromkeys(
            dataset for outcome in outcomes for own in outcome.all_reads for dataset in own.datasets
        )
    )
    unranked = [*_unpinned(cell), *departures(run, protocol), *_leaks(cell, loaded, declared, carried)]
    return Record(
        **structs.asdict(run),
        ranked=not unranked,
        unranked_because=unranked,
        transductive=any(answer.transductive for answer in answers.values()),
        random_predictions=any(answer.random for answer in answers.values()),
        loaded={dataset.id: dataset.fingerprint for dataset in loaded},
        declared=declared,
        waives=[*protocol.waives, *cell.waives],
        classes=list(classes),
        grouped_by=cell.test.grouped_by,
        groups=counts,
        predictions=pack_predictions(predicted),
        filled_share=missing_share([test.rows.lazy for test in answers]),
        calibration=_calibration(groups, answers, predicted, run.seed),
        fits=_fits(fits),
        cost=_cost(outcomes, list(answers.values())),
        libraries=outcomes[0].libraries,
        hardware=outcomes[0].hardware,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        **score(counts, classes, protocol.scorer),
    )


def _calibration(
    groups: list[TestGroup], answers: dict[Test, Answer], predicted: Ints, seed: int
) -> Calibration | None:
    if any(answer.probabilities is None for answer in answers.values()):
        return None
    rows, places = [group.rows for group in groups], defaultdict(list)
    for group, end in zip(groups, accumulate(map(len, rows)), strict=True):
        places[group.test].append((slice(end - len(group.members), end), group.members))
    # Class by class, so that the table's columns need no copy.
    values = temporary.zeros((len(rows[0].windows.classes), len(predicted))).T
    for test, answer in answers.items():  # only one test's are in order at a time, to spare memory
        given = np.frombuffer(answer.probabilities or b"", np.float32).reshape(len(test.rows), -1)
        ordered = in_test_order(test, given, seed)
        for place, members in places[test]:
            values[place] = ordered[members]
    found = calibration(np.concatenate([own.y for own in rows]), values)
    attach(found, window_table(rows, predicted, values))
    return found


def _fits(outcomes: dict[Trial, Outcome]) -> list[Fit]:
    fits = [
        Fit(fold=trial.fold, chosen=one.chosen, validation=one.validation, history=one.history)
        for trial, one in outcomes.items()
    ]
    return sorted(fits, key=lambda fit: fit.fold) if any(fit.chosen or fit.history for fit in fits) else []


def _unpinned(cell: Cell) -> list[str]:
    names = dict.fromkeys(view.dataset.id for view in (*cell.train, cell.test) if not view.dataset.ranked)
    return [f"this copy of {name} is not a pinned release" for name in names]


def _leaks(
    cell: Cell, loaded: Sequence[Provenance], declared: Declared, carried: Sequence[str]
) -> Iterator[str]:
    """The ways in which the model may have met its test data."""
    target = cell.test.dataset.provenance
    for dataset in filter(target.overlaps, loaded):
        yield f"the model loaded {dataset.id}, which holds its test data"
    holding = {*registry.same_recordings(target.id), *target.shares_recordings_with}
    for name in sorted(holding.intersection(declared.pretrained_on)):
        yield f"the model was pretrained on {name}, which holds its test data"
    if carried:
        yield f"the model read {listed(carried)}, which it also writes, so one fit can pass data to another"


def _cost(outcomes: list[Outcome], answers: list[Answer]) -> Cost:
    sizes = [outcome.size_bytes for outcome in outcomes if outcome.size_bytes is not None]
    return Cost(
        fit_seconds=round(fmean(outcome.fit_seconds for outcome in outcomes), 4),
        fit_cpu_seconds=round(fmean(outcome.fit_cpu_seconds for outcome in outcomes), 4),
        adapt_seconds=round(fmean(answer.adapt_seconds for answer in answers), 4),
        latency_ms=round(median(answer.latency_ms for answer in answers), 4),
        size_bytes=round(fmean(sizes)) if sizes else None,
        figures={
            name: fmean(outcome.figures[name] for outcome in outcomes if name in outcome.figures)
            for name in outcomes[0].figures
        },
    )
