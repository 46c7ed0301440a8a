"""A frozen trial. The worker only embeds, and the probes are fitted here, so no label ever leaves."""

import time
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version

import numpy as np
from msgspec import structs

from harbench.evaluation.answers import Chances
from harbench.evaluation.embedding import Embedded
from harbench.evaluation.job import Answer, Job, Outcome
from harbench.evaluation.packing import in_test_order, pack, shuffle_order
from harbench.models.code import ModelCode
from harbench.models.probe import logistic_probe
from harbench.protocols.trials import Rows, Test, Trial


def frozen_trial(trial: Trial, code: ModelCode, seed: int, run: Callable[[Job], Outcome]) -> Outcome:
    targets = {
        test.cell.test: Test(test.cell, Rows.all(test.rows.dataset, test.rows.windows))
        for test in trial.tests
    }
    outcome = run(replace(pack(Trial(trial.train, tuple(targets.values())), code, seed), frozen=True))
    embedded = {
        view: one._replace(values=in_test_order(whole, one.values, seed))
        for (view, whole), one in zip(targets.items(), outcome.extra, strict=True)
    }
    answers = [_probed(test, embedded[test.cell.test], seed) for test in trial.tests]
    libraries = outcome.libraries | {"sklearn": version("scikit-learn")}
    return structs.replace(outcome, answers=answers, libraries=libraries, extra=None)


def _probed(test: Test, embedded: Embedded, seed: int) -> Answer:
    """In the shuffled order, as a worker's answer is."""
    assert test.adapt
    started = time.perf_counter()
    probe = logistic_probe().fit(embedded.values[test.adapt.index].astype(np.float64), test.adapt.y)
    seconds, every = time.perf_counter() - started, np.arange(len(test.rows))
    shuffled = test.rows.index[shuffle_order(test.rows, seed)]
    chances = Chances(probe, len(every), len(test.rows.windows.classes), test.adapt.y)
    return Answer(
        predicted=chances.predict(embedded.values[shuffled].astype(np.float64), every).tolist(),
        probabilities=chances.content(),
        no_probabilities=chances.problem,
        transductive=embedded.transductive,
        latency_ms=embedded.latency_ms,
        adapt_seconds=seconds,
    )
