"""Merges other databases. Their facts are stored as a sync stores those of transcripts, and derived with the rest."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from transcript_tools.errors import TranscriptToolsError
from transcript_tools.facts.tables import TABLES
from transcript_tools.store import notices
from transcript_tools.store.connection import Connection, transaction
from transcript_tools.store.definitions.versions import set_definition_digests
from transcript_tools.store.erase.marks import has_marks
from transcript_tools.store.erase.masked_records import WITHHELD, keep_definitions_masked
from transcript_tools.store.erase.texts import FORGOTTEN, make_temporary
from transcript_tools.store.merge.forgetting import adopt_marks
from transcript_tools.store.merge.source import read_marks, read_source
from transcript_tools.store.schema import set_meta
from transcript_tools.store.scripts import script
from transcript_tools.store.sync.facts import COMMIT_MESSAGE_BYTES, COMMIT_RECORDS, store_facts
from transcript_tools.store.sync.plan import MERGED, Merge
from transcript_tools.store.sync.run import Observer, Synced, remember_root

_THEIRS = {
    "their_files": """
        SELECT files.*, last_ts, coalesce(records, 0) AS records, coalesce(message_chars, 0) AS message_chars
        FROM _facts.files
        NATURAL LEFT JOIN (SELECT file_id, max(ts) AS last_ts, count(*) AS records FROM _facts.records GROUP BY 1)
        NATURAL LEFT JOIN (SELECT file_id, sum(strlen(text))::BIGINT AS message_chars FROM _facts.messages GROUP BY 1)
    """,
    "their_records": """
        SELECT file_id, digest, count(*) AS n, bool_or(uuid IS NOT NULL) AS has_uuid FROM _facts.records GROUP BY ALL
    """,
    "their_roots": """
        SELECT path, label FROM _facts.roots
        WHERE path IN (SELECT root FROM _facts.files UNION SELECT root FROM _facts.definitions)
    """,
    "their_problems": "FROM _facts.problems",
    "their_missing": "SELECT digest, false FROM _facts.missing",
    "their_spared": "FROM _facts.spared",  # Format 1 has these only once it is migrated.
}
_BATCHES = """
SELECT list(new_id) FROM (
    SELECT new_id, sum(records / $1 + message_chars / $2) OVER (ORDER BY new_id)::INTEGER AS batch FROM merged_files
    WHERE is_better OR new_id IN (SELECT new_id FROM wanted)
) GROUP BY batch ORDER BY batch
"""
_PLACES = """
CREATE OR REPLACE TEMP TABLE places AS
SELECT file_id, pos, new_id FROM _facts.records JOIN wanted USING (file_id, digest)
"""
_RELABEL = """
INSERT INTO _facts.pending SELECT DISTINCT session_id FROM _facts.records WHERE file_id IN (
    SELECT file_id FROM _facts.files JOIN _facts.roots ON roots.path = root
    WHERE roots.merged_from = getvariable('other') AND label <> getvariable('label')
);
UPDATE _facts.roots SET label = getvariable('label')
WHERE merged_from = getvariable('other') AND label <> getvariable('label')
"""
_LISTS = """
INSERT INTO _facts.missing FROM their_missing ANTI JOIN _facts.missing USING (digest);
INSERT INTO _facts.spared FROM their_spared EXCEPT FROM _facts.spared
"""


def merge(connection: Connection, merges: list[Merge], spill: str | None, observer: Observer) -> Synced:
    """What any of them has forgotten is barred first, so that it comes from none."""

    @contextmanager
    def going_on(due: Merge) -> Iterator[None]:
        """A root that the database only remembers must not stop every command."""
        try:
            yield
        except TranscriptToolsError as error:
            if due.is_given:
                raise
            observer.say(f"{due.root.path} was not merged. {error}")

    ready = []
    for due in merges:
        with going_on(due), read_marks(due.root.path) as other:
            adopt_marks(connection, other, due.root.path)
            ready.append((not has_marks(other, WITHHELD), due))
    done = []
    for _, due in sorted(ready):  # A record with a masked string goes first, and other copies then take its text.
        with going_on(due), read_source(due.root.path, spill) as (other, lost):
            _take(connection, other, due, observer)
            with transaction(connection):
                if lost:
                    text = f"{due.root.path} is damaged. All of it was taken, except: {'; '.join(lost)}."
                    notices.leave(connection, f"damage in {due.root.path}", text + _consequences(lost))
                remember_root(connection, due.root)
                set_meta(connection, MERGED + due.root.path, due.stamp)
            done.append(os.path.getsize(due.root.path))
    return Synced(len(done), sum(done))


def _consequences(lost: list[str]) -> str:
    text = (
        " Sessions whose transcripts still exist are whole once those are synced; the figures of others may be too low."
    )
    marks = any(part.endswith(("`tombstones`", "`withheld`")) for part in lost)
    return text + (" What it had forgotten may come back, so forget that again." if marks else "")


def _take(connection: Connection, other: Connection, due: Merge, observer: Observer) -> None:
    path, label, _ = due.root
    connection.execute("SET VARIABLE other = ?", [path])
    connection.execute("SET VARIABLE label = ?::VARCHAR", [None if label == path else label])
    for name, query in _THEIRS.items():
        make_temporary(connection, name, pl.DataFrame(other.sql(query)))
    with transaction(connection):
        connection.execute(_RELABEL)
        connection.execute(script("merge/files.sql"))
        connection.execute(_LISTS)
    masked = pl.DataFrame(other.sql("SELECT digest FROM _facts.withheld"))["digest"]
    batches = connection.execute(_BATCHES, [COMMIT_RECORDS, COMMIT_MESSAGE_BYTES]).fetchall()
    for n, (batch,) in enumerate(batches, 1):
        connection.execute("CREATE OR REPLACE TEMP TABLE batch AS SELECT unnest(?::INTEGER[]) AS new_id", [batch])
        make_temporary(other, "wanted", pl.DataFrame(connection.sql("FROM wanted SEMI JOIN batch USING (new_id)")))
        other.execute(_PLACES)
        with transaction(connection):
            store_facts(connection, {name: _facts(other, name) for name in TABLES}, masked)
            connection.execute(script("merge/batch.sql"))
        observer.advance("Merging", n, len(batches))
    _take_definitions(connection, other)


def _facts(other: Connection, table: str) -> pl.DataFrame:
    columns = ", ".join(f'"{name}"' for name in TABLES[table] if name != "file_id")
    query = f"SELECT new_id::INTEGER AS file_id, {columns} FROM _facts.{table} JOIN places USING (file_id, pos)"
    return pl.DataFrame(other.sql(query)).sort("file_id", "pos")


def _take_definitions(connection: Connection, other: Connection) -> None:
    theirs = pl.DataFrame(other.sql("FROM _facts.definitions"))
    if theirs.is_empty():
        return
    rows = theirs.select("digest", "fields").to_dicts()
    keep_definitions_masked(connection, [row for row in rows if FORGOTTEN not in row["fields"]])
    make_temporary(
        connection, "their_definitions", theirs.with_columns(fields=pl.Series(row["fields"] for row in rows))
    )
    with transaction(connection):
        connection.execute(script("merge/definitions.sql"))
        set_definition_digests(connection)
