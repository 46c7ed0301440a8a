"""Windows neither deletes, renames nor replaces a file that is open or mapped. These tests simulate that."""

import errno
import os
import re
from contextlib import suppress
from pathlib import Path

import pytest

from harbench.errors import DataError, HarbenchError, StoreError
from harbench.hub import atomic, downloads, inventory, store, unpack
from harbench.hub.fetch import fetch
from tests.support import data, toy
from tests.support.server import Reply

pytestmark = pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="asks Linux what is open")

ACCESS_DENIED, SHARING_VIOLATION = 5, 32


def in_use(path):
    """Whether this process holds the file, or a file under the folder."""
    held = re.findall(r"(?m)\s(/.*)$", Path("/proc/self/maps").read_text())
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            held.append(descriptor.readlink())
    return any(Path(file).is_relative_to(path) and Path(file).is_file() for file in map(str, held))


def refusal(code, path, target=None):
    error = PermissionError(errno.EACCES, "In use", str(path), None, target and str(target))
    error.winerror = code
    return error


@pytest.fixture(autouse=True)
def windows(monkeypatch):
    unlink, replace = os.unlink, os.replace

    def strict_unlink(path, *, dir_fd=None):
        full = Path(path if dir_fd is None else f"/proc/self/fd/{dir_fd}/{path}").resolve()
        if in_use(full):
            raise refusal(SHARING_VIOLATION, full)
        unlink(path, dir_fd=dir_fd)

    def strict_replace(source, target):
        if in_use(source) or in_use(target) or Path(target).is_dir():
            raise refusal(ACCESS_DENIED, source, target)
        replace(source, target)

    monkeypatch.setattr(os, "unlink", strict_unlink)
    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, strict_replace)
    monkeypatch.setattr(atomic, "RENAME_PAUSES", (0.0,) * len(atomic.RENAME_PAUSES))


@pytest.fixture(autouse=True)
def registered(register, server, toy_fingerprint):
    register(sources=(toy.source(f"{server.url}/toy.zip", toy.archive()),), fingerprint=toy_fingerprint)


def copies(name="toy"):
    return len(list(store.dataset_folder(name).glob("tables-*")))


@pytest.mark.parametrize("local", [False, True])
def test_fetching_does_not_itself_hold_the_copy_that_it_replaces(excerpt, tmp_path, local):
    fetch("toy", source=excerpt)
    nested = toy.write(tmp_path, {"a.zip": toy.zipped({"b.zip": toy.archive()})}) / "a.zip"
    assert fetch("toy", source=nested if local else None).ranked
    assert (copies(), downloads.size_on_disk()) == (1, 0)


def test_a_copy_in_use_is_replaced_now_and_freed_later(excerpt):
    old = fetch("toy", source=excerpt)
    assert fetch("toy").ranked
    assert (len(old.samples()), copies()) == (400, 2)
    del old
    assert fetch("toy").ranked and copies() == 1


@pytest.mark.parametrize("name", ["toy", "mine"])
def test_a_copy_in_use_is_removed_now_and_freed_later(name, capsys):
    held = (
        fetch(name)
        if name == "toy"
        else data.put_in_store(data.imu_description(name), data.imu_recordings(1))
    )
    inventory.remove(name, even_irreplaceable=True)
    assert store.stored_ids() == [] and len(held.samples())
    assert f"`harbench remove {name}` again" in capsys.readouterr().err
    size = sum(file.size for file in held.manifest.files.values())
    del held
    assert [inventory.remove(member) for member in store.expand(name)] == [size]
    assert not store.dataset_folder(name).exists()


def test_a_reader_of_the_manifest_is_waited_for_and_then_named(excerpt, monkeypatch):
    fetch("toy", source=excerpt)
    with (store.dataset_folder("toy") / "manifest.json").open() as reader:
        for change in (fetch, inventory.remove):
            with pytest.raises(StoreError, match=r"in use, .*manifest\.json.*unchanged"):
                change("toy")
        assert len(store.load("toy").samples()) == 400
        monkeypatch.setattr(atomic.time, "sleep", lambda seconds: reader.close())
        assert fetch("toy").ranked


def test_a_download_past_the_limit_is_closed_and_deleted(server, monkeypatch):
    monkeypatch.setattr(unpack, "MAX_BYTES", 100_000)
    server.usual = Reply(length=False)
    with pytest.raises(DataError, match="larger than the limit"):
        fetch("toy")
    assert downloads.size_on_disk() == 0


@pytest.mark.parametrize(
    "content", [toy.zipped(toy.files(seed=1)), toy.zipped({"../s1.txt": b""})], ids=["edited", "bad"]
)
def test_a_refused_download_is_set_aside_or_else_named_where_it_is(server, content):
    def refused():
        with pytest.raises(HarbenchError, match="knowingly") as caught:
            fetch("toy")
        return Path(re.search(r'--from "(.+)"', str(caught.value))[1]) / "toy.zip"

    server.files["/toy.zip"] = content
    first = refused()
    assert first.parent.name.startswith("refused")
    with first.open():
        assert refused().read_bytes() == content


def test_what_a_kill_left_open_neither_stops_nor_enters_the_next_copy():
    root = toy.write(store.dataset_folder("toy"), {"scratch/s9.txt": b"1 2 3", ".a.part": b""})
    with (root / "scratch/s9.txt").open(), (root / ".a.part").open():
        assert fetch("toy").ranked
    fetch("toy")
    assert len(list(root.iterdir())) == 2
