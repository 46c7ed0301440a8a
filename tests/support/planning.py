"""Plans protocols, and runs them in this process, which is much quicker than starting workers."""

import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from harbench.evaluation import environment
from harbench.evaluation.assemble import count_groups, groups_of
from harbench.evaluation.choose_data import choose_specs
from harbench.evaluation.choose_models import choose_bundle
from harbench.evaluation.plan import Data, protocol_runs
from harbench.evaluation.runner import run
from harbench.evaluation.worker.job import Outcome
from harbench.evaluation.worker.room import Room, unpack
from harbench.models.bundle import Bundle
from harbench.protocols.registry import PROTOCOLS
from harbench.results.scoring import score

NO_MODEL = Bundle(name="none", kind="memory")


class InProcess:
    """It does not enter the room, and so keeps nothing apart."""

    slots = 1
    software = dict

    def run(self, job):
        path, modules = list(sys.path), set(sys.modules)
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            room = Room(
                root=root, shared=root, original=job.bundle.folder, task_folder=job.folder or root / "task"
            )
            unpack(job.bundle, room)
            try:
                result = job.work(job.bundle, room)
            finally:
                sys.path[:] = path
                for name in set(sys.modules) - modules:
                    if str(vars(sys.modules[name]).get("__file__")).startswith(folder):
                        del sys.modules[name]
        libraries = environment.library_versions(job.bundle.libraries)
        return Outcome(result=result, libraries=libraries, hardware=environment.hardware())

    def warm(self, bundles):
        pass

    def close(self):
        pass


class Choice(NamedTuple):
    dataset: object
    task: str | None = None
    placement: str | None = None


def planned_runs(protocol, targets, sources=(), bundle=NO_MODEL, seed=0, **overrides):
    """The runs, their datasets and the failures of pairing. Each side holds datasets or choices."""
    sides = [[one if isinstance(one, Choice) else Choice(one) for one in side] for side in (sources, targets)]
    datasets = {choice.dataset.id: choice.dataset for side in sides for choice in side}
    names = [[(dataset.id, task, placement) for dataset, task, placement in side] for side in sides]
    specs, unfit = choose_specs(PROTOCOLS[protocol], names, datasets, overrides)
    runs, unpaired = protocol_runs([bundle], [seed], PROTOCOLS[protocol], *specs)
    return runs, datasets, unfit + unpaired


def plan(protocol, targets, sources=(), **options):
    """The failures and the splits, in the order in which they are met."""
    runs, datasets, found = planned_runs(protocol, targets, sources, **options)
    for split in Data(datasets).splits(runs, found.append):
        if split.runs:
            found.append(split)
    return found


def splits(protocol, dataset, task=None, **overrides):
    return plan(protocol, [Choice(dataset, task)], **overrides)


def results_of(model, protocol, targets, sources=(), seed=0, **overrides):
    """The records and failures. `model` is anything that `evaluate` takes."""
    bundle = choose_bundle(model)
    runs, datasets, failures = planned_runs(protocol, targets, sources, bundle, seed, **overrides)
    results = run(runs, [bundle], datasets, InProcess())
    results.failures[:0] = failures
    return results


def records(model, protocol, dataset, task=None, seed=0, **overrides):
    """By variant. `model` is a function from a task to an estimator."""
    results = results_of(model, protocol, [Choice(dataset, task)], seed=seed, **overrides)
    assert not results.failures
    return {record.variant: record for record in results.records}


def scored(protocol, split, answer):
    """The metrics of a split's one run, if each group's rows were answered by `answer(rows)`."""
    groups, scorer = groups_of(split.trials), PROTOCOLS[protocol].scorer
    counts = count_groups(groups, [answer(group.rows) for group in groups], scorer)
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
