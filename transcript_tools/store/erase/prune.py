"""When a file has been read again: drops the facts that the new reading replaces, and the text that was edited out.

Claude Code itself moves, trims and cuts files, and then nothing is lost and the database is not rewritten.
"""

from transcript_tools.facts.tables import TABLES
from transcript_tools.store.connection import Connection
from transcript_tools.store.derive.run import delete_facts, mark_pending
from transcript_tools.store.erase.rewrite import request_rewrite
from transcript_tools.store.erase.texts import FREE_TEXT, TEXT_DIGESTS, overwrite, text_columns

# Forks and backups hold copies of a record, and their files may be gone, where nobody can edit them.
_COPIES = """
CREATE OR REPLACE TEMP TABLE overwritten AS
WITH sources AS (
    SELECT digest, max((r.file_id, r.pos)) AS source
    FROM _facts.records AS r JOIN edited USING (digest) WHERE r.file_id = successor AND same_parser GROUP BY digest
)
SELECT file_id, pos, source[1] AS source_file_id, source[2] AS source_pos, $edited AS groups
FROM _facts.records JOIN sources USING (digest) WHERE file_id NOT IN (SELECT successor FROM edited)
UNION ALL
SELECT file_id, pos, NULL, NULL, $deleted FROM _facts.records
WHERE digest IN (SELECT digest FROM removed WHERE has_uuid)
"""


def prune(connection: Connection) -> None:
    """Act on the table `outdated`, which prune.sql has made."""
    connection.execute("""
        CREATE OR REPLACE TEMP TABLE edited AS SELECT digest, successor, same_parser FROM outdated LIMIT 0;
        CREATE OR REPLACE TEMP TABLE removed AS SELECT file_id, pos, digest, has_uuid FROM outdated LIMIT 0
    """)
    for table in TABLES:
        _find_lost_text(connection, table)
    # A record without a uuid is known by its content. If it was edited, the new reading has it as another record.
    connection.execute(
        "DELETE FROM outdated WHERE deleted AND (has_uuid OR digest NOT IN (SELECT digest FROM removed))"
    )
    mark_pending(connection, "removed")
    delete_facts(connection, "outdated")
    connection.execute(
        "DELETE FROM _facts.files WHERE superseded AND file_id NOT IN (SELECT file_id FROM _facts.records)"
    )
    if connection.execute("SELECT digest FROM edited UNION ALL SELECT digest FROM removed LIMIT 1").fetchall():
        connection.execute(_COPIES, {"edited": [FREE_TEXT, *TEXT_DIGESTS], "deleted": [FREE_TEXT]})
        for table in TABLES:
            overwrite(connection, table)
        request_rewrite(connection)


def _find_lost_text(connection: Connection, table: str) -> None:
    """Add the records with a text or name that their new reading lacks to `edited`, and deleted ones to `removed`."""
    columns = text_columns(table)
    hashes = ", ".join(f'if("{name}" IS NULL, NULL, hash("{name}"))' for name in columns)
    connection.execute(f"""
        INSERT INTO edited
        WITH
            old AS (
                SELECT outdated.digest, successor, same_parser, unnest([{hashes}]) AS value
                FROM _facts.{table} JOIN outdated USING (file_id, pos) WHERE replaced
            ),
            renewed AS (
                SELECT file_id, pos, digest FROM _facts.records WHERE file_id IN (SELECT successor FROM outdated)
            ),
            new AS (
                SELECT renewed.digest, file_id AS successor, unnest([{hashes}]) AS value
                FROM _facts.{table} JOIN renewed USING (file_id, pos)
            )
        SELECT DISTINCT digest, successor, same_parser FROM (FROM old WHERE value IS NOT NULL)
        ANTI JOIN (FROM new WHERE value IS NOT NULL) USING (digest, successor, value)
    """)
    if has_text := " OR ".join(f'"{name}" IS NOT NULL' for name, field in columns.items() if field.chars):
        connection.execute(f"""
            INSERT INTO removed SELECT file_id, pos, digest, has_uuid
            FROM outdated SEMI JOIN (FROM _facts.{table} WHERE {has_text}) USING (file_id, pos) WHERE deleted
        """)
