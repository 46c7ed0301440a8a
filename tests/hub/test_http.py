import gzip
import hashlib

import pytest

from harbench.errors import DataError
from harbench.hub import http, unpack
from harbench.schema import Download
from tests.support import toy
from tests.support.server import Reply

BODY = toy.archive()
OTHER = BODY[::-1]
PINS = {"sha256": {"sha256": toy.sha256(BODY)}, "md5": {"md5": hashlib.md5(BODY).hexdigest()}, "none": {}}
CUT = 2**17


@pytest.fixture
def get(server, tmp_path):
    def download(*replies, pin="sha256", name="toy.zip"):
        server.script["/toy.zip"] += replies
        http.download_all("toy", {tmp_path / name: Download(name, f"{server.url}/toy.zip", **PINS[pin])})
        assert [path.name for path in tmp_path.iterdir()] == [name]
        return (tmp_path / name).read_bytes()

    return download


@pytest.mark.parametrize("pin", PINS)
def test_a_cut_download_resumes_where_it_stopped(get, server, pin):
    assert get(Reply(cut=CUT), Reply(cut=CUT), pin=pin) == BODY
    assert server.asked("Range") == [None, f"bytes={CUT}-", f"bytes={2 * CUT}-"]
    assert server.asked("User-Agent")[0].startswith("harbench/")


@pytest.mark.parametrize("pin", ["sha256", "none"])
@pytest.mark.parametrize(
    "replies",
    [
        [Reply(cut=CUT), Reply(ranges=False)],
        [Reply(length=False)],
        [Reply(length=False, cut=CUT)],
        [Reply(cut=CUT), Reply(length=False, cut=100)],
        [Reply(hang_up=True), Reply(status=503), Reply(status=429)],
        [Reply(headers=(("Content-Length", len(BODY) + 5),), cut=len(BODY))],
        [Reply(cut=CUT), Reply(headers=(("Content-Range", f"bytes 5-{len(BODY) - 1}/{len(BODY)}"),))],
        [Reply(body=OTHER, cut=CUT)],
        [Reply(body=OTHER, cut=CUT, tagged=False)],
        [Reply(body=gzip.compress(BODY), headers=(("Content-Encoding", "gzip"),))],
    ],
    ids=[
        "ignores range", "no length", "no length and cut", "part cut without length", "busy",
        "overstates length", "wrong part", "file changes", "file changes unannounced", "compresses unasked",
    ],
)  # fmt: skip
def test_the_right_bytes_arrive_from_a_bad_server(get, replies, pin):
    assert get(*replies, pin=pin) == BODY


def test_a_stalled_download_resumes(get, server, monkeypatch, capsys):
    monkeypatch.setattr(http, "STALL_SECONDS", 0.5)
    assert get(Reply(cut=CUT, stall=True)) == BODY
    assert f"bytes={CUT}-" in server.asked("Range")
    assert "stalled" in capsys.readouterr().err


def test_a_gz_file_declared_as_a_compressed_transfer_stays_compressed(get):
    body = gzip.compress(b"rows")
    assert get(Reply(body=body, headers=(("Content-Encoding", "gzip"),)), pin="none", name="a.tar.gz") == body


def test_attempts_that_make_progress_are_not_counted(get, server):
    server.usual = Reply(cut=20_000)
    assert get() == BODY
    assert len(server.requests) > 2 * len(http.PAUSES)


def test_pauses_grow_and_follow_retry_after_within_reason(get, server, monkeypatch):
    pauses = []
    monkeypatch.setattr(http, "PAUSES", (1, 2, 4, 8))
    monkeypatch.setattr(http.time, "sleep", pauses.append)
    server.usual = Reply(status=503)
    with pytest.raises(DataError, match="503"):
        get(*(Reply(status=429, headers=(("Retry-After", seconds),)) for seconds in (7, 99999)))
    assert pauses == [7, http.LONGEST_PAUSE, 4, 8]


def test_a_later_run_resumes_and_no_part_has_the_final_name(get, server, tmp_path):
    with pytest.raises(DataError, match="404"):
        get(Reply(cut=CUT), Reply(status=404))
    assert not (tmp_path / "toy.zip").exists()
    assert get() == BODY
    assert server.asked("Range") == [None, f"bytes={CUT}-", f"bytes={CUT}-"]


def test_a_server_that_always_cuts_and_ignores_range_is_given_up(get, server):
    server.usual = Reply(cut=CUT, ranges=False)
    with pytest.raises(DataError, match="was cut"):
        get()
    assert len(server.requests) == len(http.PAUSES) + 1


@pytest.mark.parametrize("page", [b"\n<!DOCTYPE html><p>Log in", b'<?xml version="1.0"?>\n<HTML lang="en">'])
def test_a_web_page_is_called_that(get, tmp_path, page):
    with pytest.raises(DataError, match=r"toy\.zip is an HTML page"):
        get(Reply(body=page))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("length", [True, False])
def test_a_download_past_the_limit_is_refused(get, tmp_path, monkeypatch, length):
    monkeypatch.setattr(unpack, "MAX_BYTES", 1000)
    with pytest.raises(DataError, match="limit"):
        get(Reply(length=length))
    assert not list(tmp_path.iterdir())


def test_a_refused_connection_is_not_retried(refusing_mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(http.time, "sleep", lambda seconds: pytest.fail("it paused"))
    with pytest.raises(DataError, match=r"cannot be reached \(Connection refused\)"):
        http.download_all("toy", {tmp_path / "a": Download("a", f"{refusing_mirror}/a")})


def test_many_files_share_a_connection_and_a_progress_bar(server, tmp_path, monkeypatch):
    bars, real = [], http.tqdm

    def watched(**options):
        bars.append(real(**options | {"disable": False}))
        return bars[-1]

    monkeypatch.setattr(http, "tqdm", watched)
    server.files |= {f"/{n}": b"rows" for n in range(40)}
    http.download_all(
        "toy", {tmp_path / f"{n}": Download(f"{n}", f"{server.url}/{n}", size=4) for n in range(40)}
    )
    assert len(server.clients) == 1
    assert [(bar.n, bar.total) for bar in bars] == [(160, 160)]
