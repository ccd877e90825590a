"""Writes batches of facts. Each commit holds the facts together with how far their files were read."""

import time
from collections.abc import Iterable
from typing import Any

import polars as pl

from transcript_tools.facts.tables import TABLES
from transcript_tools.files.walk import storable
from transcript_tools.ingest.batch import Batch, Problem, Progress
from transcript_tools.store.connection import Connection, transaction
from transcript_tools.store.erase.marks import has_marks
from transcript_tools.store.erase.tombstones import TOMBSTONES
from transcript_tools.store.sync.facts import COMMIT_MESSAGE_BYTES, COMMIT_RECORDS, insert, store_facts
from transcript_tools.store.sync.plan import File, Job

_COMMIT_BYTES = 1024 * 1024 * 1024
# A file that lost its end and is put back has only grown, and so would not be compared with its earlier reading.
_CAME_BACK = """
UPDATE _facts.files SET uncompared = true WHERE superseded AND file_id IN (
    WITH copies AS (FROM _facts.records SEMI JOIN _facts.missing USING (digest) JOIN _facts.files USING (file_id))
    SELECT file_id FROM copies SEMI JOIN (FROM copies WHERE NOT superseded) USING (lineage, digest)
)
"""
_HASHES = dict.fromkeys(("path_digest", "name_digest", "stamp", "fingerprint"), pl.UInt64)


class Loader:
    """Takes batches in the order of their pieces, and commits now and then."""

    def __init__(self, connection: Connection, jobs: Iterable[Job]) -> None:
        self._connection = connection
        self._jobs = {job.file.file_id: job for job in jobs}
        self._files = {file_id: job.file for file_id, job in self._jobs.items()}
        self._has_tombstones = has_marks(connection, TOMBSTONES)
        self._started: set[int] = set()
        self._failed: set[int] = set()
        self._touched: set[int] = set()
        self._frames: list[dict[str, pl.DataFrame]] = []
        self._problems: list[tuple[Any, ...]] = []
        self._bytes = self._records = self._message_bytes = 0
        self.problems = 0

    def add(self, batch: Batch) -> None:
        frames = batch.frames
        is_full = self._bytes >= _COMMIT_BYTES or self._message_bytes >= COMMIT_MESSAGE_BYTES
        if is_full or self._records + frames["records"].height > COMMIT_RECORDS:
            self.commit()
        for progress in batch.progress:
            if progress.piece.file_id not in self._failed:
                self._advance(progress)
        # Pieces behind a failed one are read again with it.
        if failed := [p.piece.file_id for p in batch.progress if p.piece.file_id in self._failed]:
            frames = {name: frame.filter(~pl.col("file_id").is_in(failed)) for name, frame in frames.items()}
        self._frames.append(frames)
        self._records += frames["records"].height
        self._message_bytes += int(frames["messages"]["text"].estimated_size())

    def _advance(self, progress: Progress) -> None:
        piece, owner = progress.piece, progress.owner
        entry, file = self._jobs[piece.file_id].entry, self._files[piece.file_id]
        problems = progress.problems
        if progress.error:
            self._failed.add(piece.file_id)
            problems = [Problem(file.read_to, None, "unreadable", progress.error)]
            file = file._replace(stamp=entry.stamp, error=progress.error)
        else:
            file = file._replace(
                stamp=entry.stamp if piece.end == piece.size else None,
                size=piece.size,
                inode=entry.inode,
                fingerprint=file.fingerprint if piece.start else progress.fingerprint,
                read_to=progress.offset or file.read_to,
                error=None,
            )
        if owner:
            file = file._replace(
                session_id=owner.session_id, agent_id=owner.agent_id, workflow_run=owner.workflow_run, flat=owner.flat
            )
        self._problems += [(file.file_id, p.pos, p.line and p.line + file.lines, *p[2:]) for p in problems]
        self._files[file.file_id] = file._replace(lines=file.lines + progress.lines, read_at=time.time())
        self._touched.add(file.file_id)
        self._bytes += piece.end - piece.start

    def commit(self) -> None:
        if not self._touched:
            return
        frames = {name: pl.concat([frames[name] for frames in self._frames]) for name in TABLES}
        self._frames = []
        had_records = frames["records"]["file_id"].unique()
        with transaction(self._connection):
            self._clear_the_way([self._jobs[file_id] for file_id in self._touched - self._started])
            store_facts(self._connection, frames)
            self._drop_paths(set(had_records))
            columns = ["file_id", "pos", "line", "kind", "detail"]
            insert(self._connection, "problems", _frame(self._problems, columns))
            self._connection.execute(f"DELETE FROM _facts.files WHERE file_id IN ({_listed(self._touched)})")
            insert(self._connection, "files", _frame([self._files[i] for i in sorted(self._touched)], [*File._fields]))
            if has_marks(self._connection, "_facts.missing"):
                self._connection.execute(_CAME_BACK)
        self.problems += len(self._problems)
        self._started |= self._touched
        for file_id in self._touched - self._failed:
            if self._files[file_id].stamp is not None:  # It has been read to its end.
                del self._files[file_id]
        self._touched, self._problems = set(), []
        self._bytes = self._records = self._message_bytes = 0

    def _clear_the_way(self, jobs: list[Job]) -> None:
        execute = self._connection.execute
        if replaced := [job.replaces for job in jobs if job.replaces]:
            execute(
                f"UPDATE _facts.files SET superseded = true, uncompared = true WHERE file_id IN ({_listed(replaced)})"
            )
        # A last line without a newline has just been read again. Its facts stay if that failed.
        for file in (job.file for job in jobs):
            tail = f"file_id = {file.file_id} AND pos >= {file.read_to}"
            if file.read_to < file.size and file.file_id not in self._failed:
                execute(f"INSERT INTO _facts.pending SELECT DISTINCT session_id FROM _facts.records WHERE {tail}")
                execute(";".join(f"DELETE FROM _facts.{name} WHERE {tail}" for name in TABLES))
            if file.read_to < file.size or file.error:
                execute(f"DELETE FROM _facts.problems WHERE {tail}")

    def _drop_paths(self, had_records: set[int]) -> None:
        """A file that holds nothing but forgotten records is remembered without its path."""
        if not self._has_tombstones:
            return
        query = f"SELECT DISTINCT file_id FROM _facts.records WHERE file_id IN ({_listed(self._touched)})"
        holding = {file_id for (file_id,) in self._connection.execute(query).fetchall()}
        for file_id in self._touched:
            file = self._files[file_id]
            if file_id in holding:
                self._files[file_id] = file._replace(path=storable(self._jobs[file_id].entry.path))
            elif file_id in had_records or file.path is None:
                self._files[file_id] = file._replace(path=None, session_id=None, agent_id=None, workflow_run=None)
        self._problems = [problem for problem in self._problems if self._files[problem[0]].path]


def _frame(rows: list[tuple[object, ...]] | list[File], columns: list[str]) -> pl.DataFrame:
    values = zip(columns, zip(*rows, strict=True), strict=False)
    return pl.DataFrame([pl.Series(name, column, _HASHES.get(name)) for name, column in values])


def _listed(numbers: Iterable[int]) -> str:
    """A query that gives `numbers`. DuckDB parses one literal many times as fast as a literal for each."""
    return f"SELECT unnest('{list(numbers)}'::INTEGER[])"
