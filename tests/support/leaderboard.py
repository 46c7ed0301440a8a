"""Generated, pinned datasets under real ids, and records of imaginary models on them."""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from msgspec import structs

from harbench.cli.main import main
from harbench.datasets import registry
from harbench.datasets.converter import Converter
from harbench.evaluation.assemble import make_record
from harbench.evaluation.packing import in_test_order
from harbench.evaluation.worker.job import Answer, Fitted, Outcome
from harbench.hub import store
from harbench.hub.convert import write_tables
from harbench.models.bundle import Bundle
from harbench.protocols.registry import PROTOCOLS
from harbench.results.recompute import predictions_by_group
from harbench.results.record import Hardware, encode_record
from harbench.results.run import Code
from harbench.results.scoring import pack_predictions, score
from harbench.schema import Counts, Subject
from tests.support import data
from tests.support.planning import plan

POOL = ("dsads", "hapt", "motionsense", "usc_had")
NAMES = ("hapt", "motionsense", "usc_had", "dsads", "aras_a", "aras_b", "uci_har", "by_checksum", "pamap2")
HOSTILE = '=1+1|<img src=x onerror="a">*[x](y)_\\&%$'


@pytest.fixture(scope="session")
def pinned_store(tmp_path_factory):
    """hapt publishes its number of subjects. by_checksum has no pinned fingerprint. pamap2 is longer."""
    folder, converters = tmp_path_factory.mktemp("pinned"), {}
    people = [Subject(str(n), ("male", "female")[n % 2], 14.0 + 8 * n) for n in range(1, 7)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HARBENCH_HOME", str(folder))
        for seed, name in enumerate(NAMES):
            description = data.imu_description(
                name,
                published=Counts(subjects=6 if name == "hapt" else None),
                file_checksums={"data.txt": "0" * 64},
                shares_recordings_with=("hapt",) * (name == "uci_har"),
            )
            with store.locked(name), store.staging(name) as tables:
                parts = [*people, *data.imu_recordings(seed=seed, seconds=18 if name == "pamap2" else 12)]
                manifest = write_tables(description, parts, Counter(), tables)
                store.commit(structs.replace(manifest, matched="files"))
            pin = None if name == "by_checksum" else manifest.fingerprint
            converters[name] = Converter(structs.replace(description, fingerprint=pin), None)
    return folder, converters


@pytest.fixture
def bench(pinned_store, home, tmp_path, monkeypatch, capsys):
    folder, converters = pinned_store
    monkeypatch.setattr(registry, "converters", lambda: converters)
    monkeypatch.setenv("HARBENCH_HOME", str(folder))
    monkeypatch.chdir(tmp_path)
    return Bench(monkeypatch, capsys, home)


class Bench:
    def __init__(self, monkeypatch, capsys, empty_store):
        self._monkeypatch, self._capsys, self._empty_store = monkeypatch, capsys, empty_store

    def run(self, *arguments, ok=True):
        """The command's stdout, or its stderr if it is to fail."""
        self._monkeypatch.setattr(sys, "argv", ["harbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = self._capsys.readouterr()
        assert (not ended.value.code) == ok, out + err
        return out if ok else err

    def submit(self, records, *flags, ok=True):
        return self.run("submit", *save(records), *flags, ok=ok)

    def without_data(self):
        self._monkeypatch.setenv("HARBENCH_HOME", str(self._empty_store))


def made(model="mine", datasets=("hapt",), protocol="self", errors=0.2, seed=0, overrides=None, **fields):
    """Records of a model that gets about the share `errors` wrong."""
    chosen, rng = PROTOCOLS[protocol], np.random.default_rng(list(model.encode()))
    choices = [store.load(name) for name in datasets]
    bundle = Bundle(name=model, kind="file", code={"model.py": f"{model}{errors}".encode()})

    def answer(test):
        y = (test.rows.y + (rng.random(len(test.rows)) < errors)) % len(test.rows.windows.classes)
        shuffled = np.empty_like(y)
        shuffled[in_test_order(test, list(range(len(y))), seed)] = y
        return Answer(shuffled.tolist(), latency_ms=len(model) ** 2 / 10)

    def outcome(trial):
        fitted = Fitted(
            answers=list(map(answer, trial.tests)),
            fit_seconds=1.0,
            fit_cpu_seconds=1.0,
            size_bytes=1000 * len(model) ** 3,
            figures={"parameters": 12345.0},
        )
        hardware = Hardware(system="Linux", cpu="Generated", threads=1)
        return Outcome(result=fitted, libraries={"python": "3.11"}, hardware=hardware)

    records, sources = [], choices if chosen.uses_sources else ()
    for split in plan(protocol, choices, sources, bundle=bundle, seed=seed, **overrides or {}):
        for run in split.runs:
            trials = split.trials_of(run)
            records.append(make_record(run, trials, list(map(outcome, trials))))
    return [structs.replace(record, **fields) for record in records]


def of_baseline(name, digest="b", version=1, **fields):
    """Generated records that claim to be of one of our baselines. Earlier releases gave one many digests."""
    entry, sha256 = f"harbench/baselines/{name.replace('-', '_')}.py", digest * 64
    code = Code(kind="baseline", entry=entry, version=version, sha256=sha256, base_sha256=sha256)
    return made(name, code=code, **fields)


def with_groups(record, keep):
    """A careful forgery: only some groups, with every score and prediction made to agree."""
    kept = [(g, p) for g, p in zip(record.groups, predictions_by_group(record), strict=True) if keep(g)]
    groups, predicted = zip(*kept, strict=True)
    return rescored(record, list(groups), np.concatenate(predicted))


def rescored(record, groups, predicted):
    scores = score(groups, record.classes, PROTOCOLS[record.protocol].scorer)
    return structs.replace(record, groups=groups, predictions=pack_predictions(predicted), **scores)


def save(records, folder="results"):
    Path(folder).mkdir(exist_ok=True)
    paths = [Path(folder, record.file_name) for record in records]
    for path, record in zip(paths, records, strict=True):
        path.write_bytes(encode_record(record))
    return paths


def tree(folder="leaderboards"):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def protocol_with_variants(variants, **fields):
    """`self`, with each test set scored once for each variant."""

    def trials(spec, rows):
        folds = PROTOCOLS["self"].within(spec, rows)
        return [
            replace(t, tests=tuple(replace(t.tests[0], variant=name) for name in variants)) for t in folds
        ]

    return replace(PROTOCOLS["self"], name="varied", variants=lambda *_: variants, within=trials, **fields)
