"""A Dask cluster gives the tables of a local run, or a clear error."""

# ruff: noqa: F811

import socket
from contextlib import closing

import pytest
from builder import public_rows
from servers import SAMPLE, Cluster, closed_port, s3, s3_server  # noqa: F401

from transcript_tools.errors import InvalidOption, SyncFailed
from transcript_tools.ingest import cluster as running
from transcript_tools.ingest.pieces import Piece
from transcript_tools.store.database import Database
from transcript_tools.store.sync.run import Observer, ReadOptions

ROOT = f"a={SAMPLE}"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, s3_server):
    with closing(Cluster(tmp_path_factory.mktemp("cluster"))) as started:
        started.workers = started.add_workers(2)
        yield started


@pytest.fixture
def expected():
    return public_rows(ROOT, read_options=ReadOptions(1))


def on(cluster):
    return ReadOptions(batch_bytes=60_000, scheduler=cluster.address)


class AfterBatches(Observer):
    def __init__(self, count, act):
        self.left, self.act = count, act

    def advance(self, stage, done, total):
        self.left -= stage == "Reading"
        if self.left == 0 and stage == "Reading":
            assert done < total / 2
            self.act()


def test_a_folder_and_a_bucket_give_the_tables_of_a_local_run(cluster, s3, expected, tt, tmp_path):
    done = tt("sync", "--root", ROOT, "--db", tmp_path / "db", "--scheduler", cluster.address)
    assert [line.split()[0] for line in done.stderr.splitlines()] == ["Created", "Read"]
    assert public_rows(ROOT, tmp_path / "db") == expected
    assert public_rows(f"a={s3.upload(SAMPLE)}", read_options=ReadOptions(None, 2_000_000, cluster.address)) == expected


def test_work_in_flight_is_bounded(cluster):
    from distributed import Client

    held = []
    with Client(cluster.address, set_as_default=False) as client:
        look = AfterBatches(
            3, lambda: held.append(client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks))
        )
        before = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
        public_rows(ROOT, read_options=on(cluster), observer=look)
    assert 3 <= held[0] - before <= 3 + 4 * 2


def test_a_killed_worker_loses_and_doubles_nothing(cluster, expected):
    victim = cluster.workers.pop()
    assert public_rows(ROOT, read_options=on(cluster), observer=AfterBatches(2, victim.kill)) == expected
    assert victim.wait(10) != 0
    cluster.workers += cluster.add_workers(1)


def test_a_folder_that_workers_cannot_see_or_see_otherwise(cluster, history, monkeypatch):
    main = history.session()
    main.say()
    monkeypatch.chdir(history.write())  # The workers stand elsewhere, so a relative path is another file there.
    size = main.path.stat().st_size
    work = [[Piece(1, "projects/shop/s1.jsonl", 0, size, size)]]
    with pytest.raises(SyncFailed, match=r"A worker cannot see projects/shop/s1\.jsonl .*: No such file"):
        list(on(cluster).run(work))

    stale = cluster.folder / "projects/shop/s1.jsonl"
    stale.parent.mkdir(parents=True)
    stale.write_bytes(main.path.read_bytes().replace(b"Done", b"Gone"))
    with pytest.raises(SyncFailed, match="it holds other bytes there"):
        list(on(cluster).run(work))


def test_a_bucket_that_only_workers_are_denied(cluster, s3, history):
    history.session().say()
    url = s3.upload(history.write())
    s3.interfere = lambda request: "app/worker" in request.user_agent.string and (403, "AccessDenied")
    with pytest.raises(SyncFailed, match=r"A worker cannot see s3://.*: Forbidden"):
        public_rows(url, read_options=on(cluster))


def test_a_worker_of_another_version(cluster, tmp_path):
    (tmp_path / "transcript_tools-99.0.dist-info").mkdir()
    (tmp_path / "transcript_tools-99.0.dist-info/METADATA").write_text("Name: transcript-tools\nVersion: 99.0\n")
    [stranger] = cluster.add_workers(1, PYTHONPATH=str(tmp_path))
    try:
        with pytest.raises(SyncFailed, match=r"A worker has transcript-tools 99\.0, .* but this machine has"):
            public_rows(ROOT, read_options=on(cluster))
    finally:
        cluster.remove(stranger)


def test_a_cluster_without_workers_and_one_that_is_lost_midway(tmp_path, expected, monkeypatch):
    monkeypatch.setattr(running, "WORKER_SECONDS", 0)
    monkeypatch.setattr(running, "CONNECT_SECONDS", 2)
    with closing(Cluster(tmp_path)) as own:
        with pytest.raises(SyncFailed, match="has had no worker"):
            public_rows(ROOT, tmp_path / "db", read_options=on(own))
        own.add_workers(1)
        with pytest.raises(SyncFailed, match="Lost the cluster"):
            public_rows(ROOT, tmp_path / "db", read_options=on(own), observer=AfterBatches(5, own.close))
    assert 0 < Database([ROOT], tmp_path / "db").sync().bytes < Database([ROOT], ":memory:").sync().bytes
    assert public_rows(ROOT, tmp_path / "db") == expected


def test_an_unreachable_scheduler_is_one_line(tt):
    with closed_port() as port:
        done = tt("sync", "--root", ROOT, "--scheduler", f"tcp://127.0.0.1:{port}", status=1)
    assert done.stderr.startswith(f"error: Cannot reach a scheduler at tcp://127.0.0.1:{port}")
    assert done.stderr.count("\n") == 1


def test_a_port_that_is_open_and_silent(monkeypatch):
    monkeypatch.setattr(running, "CONNECT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(SyncFailed, match="no answer in 1 s"):
        public_rows(ROOT, read_options=ReadOptions(scheduler=f"127.0.0.1:{silent.getsockname()[1]}"))


@pytest.mark.parametrize(
    "address", ["tcp://me:hunter2@127.0.0.1:1", "s3://127.0.0.1:1", "127.0.0.1", "127.0.0.1:99999"]
)
def test_a_wrong_address_is_refused_and_not_repeated(address):
    with pytest.raises(
        InvalidOption, match=r"^Give the scheduler as tcp://HOST:PORT or tls://HOST:PORT, and nothing else\.$"
    ):
        public_rows(ROOT, read_options=ReadOptions(scheduler=address))
