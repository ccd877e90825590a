"""Measures a first sync on a Dask cluster with one and two workers, and a sync of very many files.

    python -m transcript_tools.sample /tmp/history --gigabytes 1
    python benchmarks/scale.py /tmp/history

It prints two Markdown tables. Each row is the run with the median total. The cluster runs on this machine.
"""

import argparse
import os
import tempfile
import uuid
from collections.abc import Generator
from contextlib import closing
from importlib import import_module
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import orjson
from distributed import Client, LocalCluster
from timing import isolate

from transcript_tools.ingest.batch import Batch
from transcript_tools.ingest.pieces import Piece
from transcript_tools.store.database import Database
from transcript_tools.store.sync.run import ReadOptions

COLUMNS = ["total s", "MB/s", "files/s", "listing s", "waiting s", "loading s", "linking s", "in DuckDB", "database MB"]


class Run(NamedTuple):
    """Seconds on the coordinator: before the first batch, waiting for batches, between them, and after the last."""

    total: float
    listing: float
    waiting: float
    loading: float
    linking: float
    files: int
    size: int
    database: int
    turns: int

    def cells(self) -> list[str]:
        return [
            f"{self.total:.2f}",
            f"{self.size / 1e6 / self.total:.1f}",
            f"{self.files / self.total:,.0f}",
            *(f"{seconds:.2f}" for seconds in (self.listing, self.waiting, self.loading, self.linking)),
            f"{(self.loading + self.linking) / self.total:.0%}" if self.files else "",
            f"{self.database / 1e6:.1f}",
        ]


def timed_sync(root: Path, db: Path, scheduler: str | None = None) -> Run:
    marks: list[float] = []  # In turn: a batch is asked for, and it arrives.

    class Timed(ReadOptions):
        def run(self, work: list[list[Piece]]) -> Generator[Batch]:
            marks.append(perf_counter())
            with closing(super().run(work)) as batches:
                for batch in batches:
                    marks.append(perf_counter())
                    yield batch
                    marks.append(perf_counter())
            marks.append(perf_counter())

    started = perf_counter()
    database = Database([root], db, read_options=Timed(scheduler=scheduler))
    with database.open(sync=True) as connection:
        ended = perf_counter()
        turns = connection.execute("SELECT count(*) FROM turns").fetchall()[0][0]
    marks = marks or [ended, ended]
    waiting = sum(marks[1::2]) - sum(marks[::2])
    stages = marks[0] - started, waiting, marks[-1] - marks[0] - waiting, ended - marks[-1]
    return Run(ended - started, *stages, database.synced.files, database.synced.bytes, db.stat().st_size, turns)


def first_sync(root: Path, repeats: int, scheduler: str | None = None) -> Run:
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as scratch:
            runs.append(timed_sync(root, Path(scratch, "db.duckdb"), scheduler))
    return sorted(runs)[repeats // 2]


def on_cluster(root: Path, repeats: int, workers: int) -> Run:
    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        env={"POLARS_MAX_THREADS": "1"},
    )
    with cluster, Client(cluster) as client:
        client.run(_warm_up)
        return first_sync(root, repeats, cluster.scheduler_address)


def _warm_up() -> None:
    import_module("transcript_tools.ingest.cluster")


def write_session(root: Path, number: int, projects: int) -> None:
    """A session of one prompt and one turn."""
    session, project = str(uuid.UUID(int=number)), f"project-{number % projects}"
    shared = {"sessionId": session, "cwd": f"/srv/{project}", "timestamp": "2026-12-01T10:00:00.000Z"}
    usage = {"input_tokens": 100, "output_tokens": 10}
    reply = {"id": f"msg_{number:024}", "model": "claude-sonnet-4-6", "stop_reason": "end_turn", "usage": usage}
    records = [
        {"type": "user", "uuid": f"{session}-1", "message": {"content": "Describe the project."}},
        {
            "type": "assistant",
            "uuid": f"{session}-2",
            "message": reply | {"content": [{"type": "text", "text": "Hm."}]},
        },
    ]
    path = root / "projects" / project / f"{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(orjson.dumps(shared | record) + b"\n" for record in records))


def many_files(files: int, projects: int, repeats: int) -> dict[str, Run]:
    with tempfile.TemporaryDirectory() as scratch:
        root, db = Path(scratch, "root"), Path(scratch, "db.duckdb")
        for number in range(files):
            write_session(root, number, projects)
        first = first_sync(root, repeats)
        timed_sync(root, db)
        idle = sorted(timed_sync(root, db) for _ in range(repeats))[repeats // 2]
        added = []
        for number in range(files, files + repeats):
            write_session(root, number, projects)
            added.append(timed_sync(root, db))
    assert (first.turns, added[-1].turns) == (files, files + repeats)
    return {"first sync": first, "nothing new": idle, "one new file": sorted(added)[repeats // 2]}


def print_table(title: str, runs: dict[str, Run]) -> None:
    rows = [[title, *COLUMNS], ["---", *["---:"] * len(COLUMNS)], *([name, *run.cells()] for name, run in runs.items())]
    print(*(f"| {' | '.join(row)} |" for row in rows), "", sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="transcripts to read on the cluster")
    parser.add_argument("--files", type=int, default=100_000, help="how many small files to generate")
    parser.add_argument("--projects", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    runs = {f"Dask, workers: {workers}": on_cluster(args.folder, args.repeats, workers) for workers in (1, 2)}
    runs["no cluster"] = local = first_sync(args.folder, args.repeats)
    assert {run.turns for run in runs.values()} == {local.turns}
    print_table(f"{local.size / 1e6:,.0f} MB in {local.files:,} files, {os.cpu_count()} cores", runs)
    print_table(
        f"{args.files:,} files in {args.projects:,} projects", many_files(args.files, args.projects, args.repeats)
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        isolate(Path(home))
        main()
