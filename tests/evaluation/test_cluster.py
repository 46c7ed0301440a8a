"""A real Dask scheduler and two worker processes, all on loopback."""

import gc
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from distributed import Client, LocalCluster

import harbench
from harbench.evaluation import results_folder
from harbench.evaluation.backends import cluster as cluster_workers
from harbench.evaluation.backends import cluster_task
from tests.support.models import encoder_file, model_file
from tests.support.processes import eventually

# A fit announces itself, then waits for the file `go`. Its answers depend on the seed and on every value.
GATED = """
import os, pathlib, time
from neighbour import OFFSET

class Gated(Centroid):
    def fit(self, X, y):
        folder = pathlib.Path({folder!r})
        (folder / f"{{os.getpid()}}.started").touch()
        while not (folder / "go").exists():
            time.sleep(0.02)
        super().fit(X + np.random.normal(OFFSET, 0.01, X.shape), y)

    def figures(self):
        return {{"threads": int(os.environ["OPENBLAS_NUM_THREADS"])}}

model = Gated()
"""


class Cluster:
    def __init__(self, folder):
        gc.collect()  # or that could hold up Dask's new thread, which has ten seconds to start
        self.scheduler = LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            protocol="tcp://",
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        )
        self.address, self.folder, self.workers = self.scheduler.scheduler_address, folder, []

    def add_worker(self):
        options = "--host 127.0.0.1 --dashboard-address 127.0.0.1:0 --no-dashboard --no-nanny --nthreads 1"
        command = [sys.executable, "-m", "distributed.cli.dask_worker", self.address, *options.split()]
        settings = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
        settings |= {"HARBENCH_HOME": str(self.folder / "no-store"), "TMPDIR": str(self.folder)}
        self.workers.append(subprocess.Popen(command, cwd=self.folder, env=settings))

    def close(self):
        for worker in self.workers:
            worker.kill()
            worker.wait()
        self.scheduler.close()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    cluster.add_worker()
    yield cluster
    cluster.close()


@pytest.fixture
def empty_cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.close()


@pytest.fixture
def gated(tmp_path):
    folder = tmp_path / "code"
    folder.mkdir()
    (folder / "neighbour.py").write_text("OFFSET = 0")
    return model_file(folder, GATED.format(folder=str(tmp_path)), "gated")


def started(folder):
    return [int(path.stem) for path in folder.glob("*.started")]


def essence(records):
    return [(r.model, r.seed, r.predictions, r.metrics, r.interval, r.code, r.libraries) for r in records]


def test_a_probe_scores_as_it_does_here(cluster, easy, noise, tmp_path):
    path = encoder_file(tmp_path, "rate, pretrained_on, model = 30, ['pamap2'], Spreads()")
    asked = {"protocol": "probe", "sources": "easy", "targets": "noise"}
    there = harbench.evaluate(path, scheduler=cluster.address, **asked)
    assert essence(there) == essence(harbench.evaluate(path, **asked))
    assert there[0].declared.pretrained_on == ("pamap2",)


def test_scores_equal_local_ones_though_workers_come_late_and_die(
    empty_cluster, noise, gated, tmp_path, capsys
):
    cluster, models = empty_cluster, [gated, model_file(gated.parent, name="plain")]
    (tmp_path / "go").touch()
    local = harbench.evaluate(models, "noise")
    for path in [tmp_path / "go", *tmp_path.glob("*.started")]:
        path.unlink()
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(harbench.evaluate, models, "noise", scheduler=cluster.address)
        try:
            eventually(lambda: "Waiting for a worker" in capsys.readouterr().err or run.done())
            gated.parent.rename(tmp_path / "gone")
            for count in (1, 2):
                cluster.add_worker()
                eventually(lambda count=count: len(started(tmp_path)) == count or run.done())
            cluster.workers[0].kill()
            eventually(lambda: sum(map(psutil.pid_exists, started(tmp_path))) <= 1)
        finally:
            (tmp_path / "go").touch()
        remote = run.result()
    assert essence(remote) == essence(local)
    assert len(started(tmp_path)) == 5  # four folds, one of them twice, each in its own process
    assert remote[0].cost.figures == {"threads": 1}


def test_a_failing_model_fails_alone(cluster, easy, tmp_path):
    models = [
        model_file(tmp_path, "import os\nos.kill(os.getpid(), 9)", "dies"),
        model_file(tmp_path, "1 / 0", "raises"),
        model_file(tmp_path),
    ]
    with pytest.raises(harbench.EvaluationFailed) as failure:
        harbench.evaluate(models, "easy", scheduler=cluster.address)
    assert "dies on easy:activity: The model's process was killed" in str(failure.value)
    assert "ZeroDivisionError" in str(failure.value)
    assert [record.model for record in failure.value.records] == ["mine"]
    assert cluster.workers[0].poll() is None


def test_the_timeout_holds(cluster, easy, gated):
    with pytest.raises(harbench.EvaluationFailed, match=r"timeout of 0\.5 s"):
        harbench.evaluate(gated, "easy", scheduler=cluster.address, timeout=0.5)


def test_ctrl_c_stops_the_remote_trial_and_the_run_resumes(cluster, easy, gated, tmp_path, capsys):
    out = tmp_path / "out"
    arguments = [model_file(tmp_path), gated, "-d", "easy", "--scheduler", cluster.address, "--out", out]
    with subprocess.Popen([sys.executable, "-m", "harbench", "evaluate", *arguments]) as command:
        try:
            eventually(lambda: (started(tmp_path) and list(out.glob("*.json"))) or command.poll() is not None)
        finally:
            command.send_signal(signal.SIGINT)
    assert command.returncode == 130
    eventually(lambda: not any(map(psutil.pid_exists, started(tmp_path))))
    harbench.evaluate(tmp_path / "mine.py", "easy", out=out, scheduler=cluster.address)
    assert "keeping 1 of 1 run" in capsys.readouterr().err


@pytest.mark.parametrize("shared_disk", [True, False])
def test_declared_files_reach_the_worker(cluster, easy, tmp_path, monkeypatch, shared_disk):
    for name in ("code/parts/1.txt", "code/parts/2.txt", "code/parts/empty", "lib/far.py", "given.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("1" * (name != "code/parts/empty"))
    body = """
        import pathlib, sys
        files = ["parts", "../lib/far.py"]
        HERE = pathlib.Path(__file__).parent
        sys.path.append(str(HERE.parent / "lib"))
        import far
        class Model(Centroid):
            def figures(self):
                pathlib.Path("log.txt").write_text("fitted")
                paths = [*HERE.glob("parts/*.txt"), self.given]
                return {"total": sum(int(path.read_text()) for path in paths)}
        def build(task, given):
            Model.given = pathlib.Path(given)
            return Model()
    """
    path, asked = (
        model_file(tmp_path / "code", body),
        {"params": {"given": tmp_path / "given.txt"}, "test_groups": 1},
    )
    (local,) = harbench.evaluate(path, "easy", **asked)
    if not shared_disk:  # the worker is on this machine, so it is given a folder that it cannot see
        monkeypatch.setattr(results_folder, "new_folder", lambda wanted: wanted)
    (remote,) = harbench.evaluate(path, "easy", scheduler=cluster.address, out=tmp_path / "out", **asked)
    assert (remote.code, remote.cost.figures, remote.outside_files) == (local.code, {"total": 3}, [])
    assert len(local.code.files) == 5
    logs = tmp_path / "out" if shared_disk else cluster.folder / cluster_task.OUTPUTS
    assert [log.read_text() for log in logs.rglob("log.txt")] == ["fitted"]


def test_other_software_is_refused(cluster, easy, monkeypatch):
    monkeypatch.setattr(cluster_workers, "_essentials", lambda: {"harbench": "0.0.1"})
    with pytest.raises(harbench.HarbenchError, match=r"has harbench .* and this run uses 0\.0\.1"):
        harbench.evaluate("majority", "easy", scheduler=cluster.address)


def test_losing_the_scheduler_keeps_finished_work(empty_cluster, easy, gated, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_workers, "CONNECT_SECONDS", 2)
    empty_cluster.add_worker()
    models, out = [model_file(tmp_path), gated], tmp_path / "out"
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(harbench.evaluate, models, "easy", out=out, scheduler=empty_cluster.address)
        try:
            eventually(lambda: (started(tmp_path) and list(out.glob("*.json"))) or run.done())
        finally:
            empty_cluster.scheduler.close()
        with pytest.raises(harbench.HarbenchError, match="Lost the Dask scheduler"):
            run.result()
    assert [path.name.split(".")[0] for path in out.glob("*.json")] == ["mine"]


def test_an_unreachable_scheduler(easy, refusing_mirror, monkeypatch):
    monkeypatch.setattr(cluster_workers, "CONNECT_SECONDS", 0.2)
    for address in (refusing_mirror.replace("http", "tcp"), refusing_mirror, "tcp://127.0.0.1:port"):
        with pytest.raises(harbench.HarbenchError, match="Cannot reach a Dask scheduler"):
            harbench.evaluate("majority", "easy", scheduler=address)


def test_a_missing_dask_names_its_extra(easy, cluster, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(harbench.HarbenchError, match=r"harbench\[cluster\]"):
        harbench.evaluate("majority", "easy", scheduler=cluster.address)


def test_a_worker_gets_each_recording_once_and_keeps_none(cluster, noise, tmp_path, monkeypatch):
    sent, messages = [], cluster_workers.messages
    monkeypatch.setattr(cluster_workers, "messages", lambda arrays: sent.extend(arrays) or messages(arrays))
    assert len(harbench.evaluate(model_file(tmp_path), "noise", seeds=2, scheduler=cluster.address)) == 2
    assert len(sent) == len(set(sent)) == noise.manifest.recordings
    with Client(cluster.address, set_as_default=False) as client:
        assert not any(
            client.run(eval, f"len(__import__('sys').modules[{cluster_task.__name__!r}]._commands)").values()
        )
