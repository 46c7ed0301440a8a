"""Plans protocols, and runs them in this process, which is much quicker than starting workers."""

from harbench.evaluation.assembly import cell_groups, count_groups
from harbench.evaluation.choosing import choose_model
from harbench.evaluation.execute import execute
from harbench.evaluation.runner import run
from harbench.protocols.protocol import Choice, Request
from harbench.protocols.registry import PROTOCOLS
from harbench.results.scoring import score


class InProcess:
    slots = 1
    run = staticmethod(execute)
    software = dict

    def close(self):
        pass


def plan(protocol, targets, sources=(), **overrides):
    """The failures of pairing, then the studies. Each side holds datasets or choices."""
    sides = (
        tuple(one if isinstance(one, Choice) else Choice(one) for one in side) for side in (targets, sources)
    )
    pairings, failures = PROTOCOLS[protocol].pairings(Request(*sides, overrides))
    return [*failures, *PROTOCOLS[protocol].studies(pairings)]


def studies(protocol, dataset, task=None, **overrides):
    return plan(protocol, [Choice(dataset, task)], **overrides)


def results_of(model, protocol, targets, sources=(), seed=0, **overrides):
    """The records and failures. `model` is anything that `evaluate` takes."""
    planned = plan(protocol, targets, sources, **overrides)
    return run([choose_model(model)], PROTOCOLS[protocol], planned, InProcess(), [seed])


def records(model, protocol, dataset, task=None, seed=0, **overrides):
    """By variant. `model` is a function from a task to an estimator."""
    results = results_of(model, protocol, [Choice(dataset, task)], seed=seed, **overrides)
    assert not results.failures
    return {record.variant: record for record in results.records}


def scored(protocol, study, answer):
    """The metrics of a study's one cell, if each group's rows were answered by `answer(rows)`."""
    ((cell, groups),), scorer = cell_groups(study).items(), PROTOCOLS[protocol].scorer
    counts = count_groups(cell, groups, [answer(group.rows) for group in groups], scorer)
    return score(counts, groups[0].rows.windows.classes, scorer)["metrics"]


class Spread:
    """Nearest class mean of the accelerometer's total variance, which no rotation changes."""

    def __init__(self, task):
        pass

    def fit(self, X, y):
        self.labels = sorted(set(y.tolist()))
        self.centres = [self.feature(X[y == label]).mean() for label in self.labels]

    def feature(self, X):
        return X[:, :3].var(axis=2).sum(axis=1) ** 0.5

    def predict(self, X):
        return [self.labels[index] for index in abs(self.feature(X)[:, None] - self.centres).argmin(axis=1)]
