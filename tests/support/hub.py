"""Fixtures for tests of fetching. A conftest or a test module imports those that it needs."""

from collections import Counter

import pytest

from harbench.datasets import registry
from harbench.datasets.files import Files
from harbench.hub import http
from harbench.hub.convert import write_tables
from tests.support import toy
from tests.support.server import serving


@pytest.fixture
def register(monkeypatch):
    """`register("toy", fingerprint=...)` adds a toy dataset to a registry that holds no others."""
    known = {}
    monkeypatch.setattr(registry, "converters", lambda: known)

    def add(name="toy", **fields):
        known[name] = toy.converter(name, **fields)
        return known[name].description

    return add


@pytest.fixture
def server(monkeypatch, register):
    """Serves the toy archive at /toy.zip. No real dataset is registered, so none can be reached."""
    monkeypatch.delenv("HARBENCH_MIRROR")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(http, "PAUSES", (0.0,) * len(http.PAUSES))
    monkeypatch.setattr(http, "THROTTLED_PAUSES", (0.0,) * len(http.THROTTLED_PAUSES))
    with serving() as running:
        running.files["/toy.zip"] = toy.archive()
        yield running


@pytest.fixture(scope="session")
def toy_fingerprint(tmp_path_factory):
    folder, repairs = toy.write(tmp_path_factory.mktemp("toy"), toy.files()), Counter()
    parts = toy.parse(Files([folder]), repairs)
    return write_tables(toy.converter().description, parts, repairs, tmp_path_factory.mktemp("t")).fingerprint


@pytest.fixture
def excerpt(tmp_path):
    """A folder with two of the toy dataset's three subjects."""
    return toy.write(tmp_path / "excerpt", toy.files(subjects=2))
