"""Carries out a plan: reads what is new, and loads it."""

import sys
from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

from transcript_tools.errors import SyncFailed
from transcript_tools.ingest.pieces import BATCH_BYTES, Piece, batches
from transcript_tools.store.connection import Connection, memory_limit, transaction
from transcript_tools.store.locations import Root
from transcript_tools.store.sync.plan import Plan, inside

if TYPE_CHECKING:
    from transcript_tools.ingest.batch import Batch

_LOADING_MEMORY = "128MB"  # More would only cache what was written, while the workers need the room.


class Observer:
    """Hears how a sync is going. This one says nothing."""

    reaches_person = False  # Whether a notice that is given only once can be left to it.

    def say(self, message: str) -> None:
        """Something that the person waiting should know."""

    def advance(self, stage: str, done: int, total: int) -> None:
        """A stage has got this far."""

    def finish(self) -> None:
        """The sync has ended, well or not."""


class Printer(Observer):
    """Says what there is to say on standard error."""

    reaches_person = True

    def say(self, message: str) -> None:
        print(message, file=sys.stderr)


class ReadOptions(NamedTuple):
    """How to read: with how many processes (None chooses) or on which Dask cluster, and how much at a time."""

    workers: int | None = None
    batch_bytes: int = BATCH_BYTES
    scheduler: str | None = None

    def run(self, work: list[list[Piece]]) -> Generator["Batch"]:
        if self.scheduler:
            from transcript_tools.ingest.cluster import read_on_cluster

            return read_on_cluster(work, self.scheduler)
        from transcript_tools.ingest.pool import read_batches

        return read_batches(work, self.workers)


class Synced(NamedTuple):
    """What a sync read: how many files and bytes, and how many problems it found in them."""

    files: int = 0
    bytes: int = 0
    problems: int = 0


def run_plan(connection: Connection, plan: Plan, read_options: ReadOptions, observer: Observer) -> Synced:
    if not plan.jobs:
        return Synced()
    pieces = [Piece(j.file.file_id, j.entry.path, j.file.read_to, j.entry.size, j.entry.size) for j in plan.jobs]
    errors = {job.file.file_id: job.entry.error for job in plan.jobs if job.entry.error}
    work = list(batches((piece for piece in pieces if piece.file_id not in errors), read_options.batch_bytes))
    done, total = 0, sum(piece.end - piece.start for piece in pieces)

    from transcript_tools.ingest.batch import unreadable
    from transcript_tools.store.sync.load import Loader

    loader = Loader(connection, plan.jobs)
    if errors:
        loader.add(unreadable({piece: errors[piece.file_id] for piece in pieces if piece.file_id in errors}))
    with memory_limit(connection, _LOADING_MEMORY), closing(read_options.run(work)) as results:
        try:
            for batch in results:
                loader.add(batch)
                done += sum(progress.piece.end - progress.piece.start for progress in batch.progress)
                observer.advance("Reading", done, total)
        except SyncFailed:
            loader.commit()
            raise
    loader.commit()
    return Synced(len(plan.jobs), total, loader.problems)


def remember_root(connection: Connection, root: Root) -> None:
    connection.execute("DELETE FROM _facts.roots WHERE path = ?", [root.path])
    connection.execute("INSERT INTO _facts.roots VALUES (?, ?, ?, NULL)", root)
    connection.execute(  # It takes its files over from a root around it.
        "UPDATE _facts.files SET root = $1 "
        "WHERE starts_with(path, $2) AND length(root) < length($1) AND merged_from IS NULL",
        [root.path, inside(root.path)],
    )
    connection.execute(
        "INSERT INTO _facts.pending SELECT DISTINCT session_id FROM _facts.files "
        "WHERE root = ? AND session_id IS NOT NULL",
        [root.path],
    )


def update_roots(connection: Connection, plan: Plan) -> None:
    if not plan.roots and not plan.healed:
        return
    with transaction(connection):
        for root in plan.roots:
            remember_root(connection, root)
        if plan.healed:
            healed = "file_id IN (SELECT unnest(?))"
            connection.execute(f"DELETE FROM _facts.problems WHERE kind = 'unreadable' AND {healed}", [plan.healed])
            connection.execute(f"UPDATE _facts.files SET error = NULL, stamp = NULL WHERE {healed}", [plan.healed])
