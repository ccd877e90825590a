"""Erases the text of the records that transcripts have lost. Their figures stay."""

from transcript_tools.facts.tables import TABLES
from transcript_tools.store.connection import Connection, transaction
from transcript_tools.store.database import Database
from transcript_tools.store.derive.pending import mark_pending
from transcript_tools.store.erase import masked_records
from transcript_tools.store.erase.forget import removing
from transcript_tools.store.erase.other_databases import clear_caches, left_elsewhere
from transcript_tools.store.erase.rewrite import request_rewrite
from transcript_tools.store.erase.texts import FREE_TEXT, TEXT_DIGESTS, overwrite

_MISSING = """
SELECT session_id, list(DISTINCT digest) FROM _facts.records SEMI JOIN _facts.missing USING (digest)
WHERE file_id IN (SELECT file_id FROM _facts.files WHERE superseded)
    AND ($1 IS NULL OR session_id = $1 OR session_id IN (SELECT agent_id FROM agents WHERE session_id = $1))
GROUP BY 1 ORDER BY 1
"""
_HOLDS = "FROM _facts.records WHERE digest IN (SELECT unnest(?::UBIGINT[])) LIMIT 1"
_LOST = """
CREATE OR REPLACE TEMP TABLE lost AS
FROM (SELECT unnest(?::UBIGINT[]) AS digest), (SELECT unnest(?::VARCHAR[]) AS columns)
"""
_COPIES = """
CREATE OR REPLACE TEMP TABLE overwritten AS
SELECT DISTINCT file_id, pos, NULL::INTEGER AS source_file_id, NULL::BIGINT AS source_pos, ? AS groups
FROM _derived.marked('_facts.withheld', '_facts.records') WHERE mark.original IN (SELECT digest FROM lost)
"""


def find_missing(connection: Connection, session: str | None) -> dict[str, list[int]]:
    """The digests of those records, by session."""
    return dict(connection.execute(_MISSING, [session]).fetchall())


def forget_missing(database: Database, digests: list[int]) -> list[str]:
    """Gives a sentence for each thing that is left."""

    def holds(connection: Connection) -> bool:
        return bool(connection.execute(_HOLDS, [digests]).fetchall())

    def clear(database: Database) -> None:
        with database.open(despite_settings=True) as connection:
            if not holds(connection):
                return
        with removing(database) as connection, transaction(connection):
            _erase(connection, digests)

    left = clear_caches(clear, database)
    clear(database)
    return left + left_elsewhere(database, holds)


def _erase(connection: Connection, digests: list[int]) -> None:
    groups = [FREE_TEXT, *TEXT_DIGESTS]
    connection.execute(_LOST, [digests, groups])
    masked_records.mark_records(connection, "FROM lost")
    connection.execute(_COPIES, [groups])
    for table in TABLES:
        overwrite(connection, table)
    mark_pending(connection, "overwritten")
    connection.execute("DELETE FROM _facts.missing WHERE digest IN (SELECT digest FROM lost)")
    request_rewrite(connection)
