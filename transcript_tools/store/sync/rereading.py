"""What becomes of a file's earlier reading once it has been read again.

A record that comes back replaces the stored one, text and all. Damage erases nothing. A record that is merely missing
is kept, and unless Claude Code trimmed it away, the person is told how to erase it.
"""

from transcript_tools.facts.tables import TABLES
from transcript_tools.store import notices
from transcript_tools.store.connection import Connection, transaction
from transcript_tools.store.derive.pending import delete_facts, mark_pending
from transcript_tools.store.erase.rewrite import request_rewrite
from transcript_tools.store.erase.texts import FORGOTTEN, FREE_TEXT, TEXT_DIGESTS, overwrite, text_columns
from transcript_tools.store.scripts import script
from transcript_tools.words import plural

_BATCH_LINES = 240_000
# The files that have been read again to their end, as many as fit in a batch.
_LINEAGES = """
CREATE OR REPLACE TEMP TABLE lineages AS
SELECT lineage FROM _facts.files
WHERE lineage IN (SELECT lineage FROM _facts.files WHERE uncompared)
    AND NOT superseded AND error IS NULL AND (stamp IS NOT NULL OR merged_from IS NOT NULL)
QUALIFY sum(lines) OVER (ORDER BY file_id) - lines < ?
"""
# Forks and backups hold copies of a record, and their files may be gone, where nobody can edit them.
_COPIES = """
CREATE OR REPLACE TEMP TABLE overwritten AS
WITH sources AS (
    SELECT digest, max((r.file_id, r.pos)) AS source
    FROM _facts.records AS r JOIN edited USING (digest) WHERE r.file_id = successor AND same_parser GROUP BY digest
)
SELECT file_id, pos, source[1] AS source_file_id, source[2] AS source_pos, ? AS groups
FROM _facts.records JOIN sources USING (digest) WHERE file_id NOT IN (SELECT successor FROM edited)
"""
# Without text, a line that is only known by its content was not reworded, but is another event.
_REPLACED = """
CREATE OR REPLACE TEMP TABLE replaced AS
SELECT file_id, pos FROM outdated WHERE fate = 'renewed'
UNION SELECT file_id, pos FROM garbled
UNION SELECT file_id, pos FROM _facts.records WHERE digest IN (SELECT digest FROM worded WHERE fate = 'reworded')
"""
_TIDY = """
DELETE FROM _facts.missing WHERE digest IN (
    SELECT digest FROM held ANTI JOIN garbled USING (file_id, pos) WHERE NOT superseded
    EXCEPT SELECT digest FROM outdated WHERE fate = 'missing'
);
UPDATE _facts.files SET uncompared = false WHERE uncompared AND lineage IN (FROM lineages);
DELETE FROM _facts.files WHERE superseded AND NOT uncompared AND file_id NOT IN (SELECT file_id FROM _facts.records);
DELETE FROM _facts.problems WHERE file_id NOT IN (SELECT file_id FROM _facts.files);
"""
_NEWLY_MISSING = """
SELECT session_id, count(DISTINCT digest)
FROM _facts.records SEMI JOIN (FROM _facts.missing WHERE is_new) USING (digest)
WHERE file_id IN (SELECT file_id FROM _facts.files WHERE superseded) GROUP BY 1 ORDER BY 1
"""


def compare_readings(connection: Connection) -> None:
    while connection.execute(_LINEAGES, [_BATCH_LINES]).fetchall()[0][0]:
        with transaction(connection):
            connection.execute(script("sync/rereading.sql"))
            _compare_texts(connection)
            _replace(connection)
            _tell_of_missing(connection)
            connection.execute(_TIDY)


def _compare_texts(connection: Connection) -> None:
    """Fill `edited` with the renewed records whose text or names changed, and `worded` with others that have text."""
    connection.execute("""
        CREATE OR REPLACE TEMP TABLE edited AS SELECT digest, successor, same_parser FROM outdated LIMIT 0;
        CREATE OR REPLACE TEMP TABLE worded AS SELECT digest, fate FROM outdated LIMIT 0
    """)
    for table in filter(text_columns, TABLES):
        columns = text_columns(table)
        hashes = ", ".join(f'if("{name}" IS NULL, NULL, hash("{name}"))' for name in columns)
        connection.execute(f"""
            INSERT INTO edited
            WITH
                old AS (
                    SELECT outdated.digest, successor, same_parser, unnest([{hashes}]) AS value
                    FROM _facts.{table} JOIN outdated USING (file_id, pos) WHERE fate = 'renewed'
                ),
                new AS (
                    SELECT held.digest, file_id AS successor, unnest([{hashes}]) AS value
                    FROM _facts.{table} JOIN held USING (file_id, pos) WHERE NOT superseded
                )
            SELECT DISTINCT digest, successor, same_parser FROM (FROM old WHERE value IS NOT NULL)
            ANTI JOIN (FROM new WHERE value IS NOT NULL) USING (digest, successor, value)
        """)
        if has_text := " OR ".join(f"\"{name}\" <> '{FORGOTTEN}'" for name, field in columns.items() if field.chars):
            connection.execute(f"""
                INSERT INTO worded SELECT digest, fate FROM (FROM outdated WHERE fate <> 'renewed')
                SEMI JOIN (FROM _facts.{table} WHERE {has_text}) USING (file_id, pos)
            """)


def _replace(connection: Connection) -> None:
    connection.execute(_REPLACED)
    mark_pending(connection, "replaced")
    delete_facts(connection, "replaced")
    if connection.execute("SELECT 1 FROM edited UNION ALL SELECT 1 FROM worded WHERE fate = 'reworded'").fetchone():
        connection.execute(_COPIES, [[FREE_TEXT, *TEXT_DIGESTS]])
        for table in TABLES:
            overwrite(connection, table)
        mark_pending(connection, "overwritten")
        request_rewrite(connection)


def _tell_of_missing(connection: Connection) -> None:
    found = "SELECT DISTINCT digest, true FROM worded ANTI JOIN _facts.missing USING (digest) WHERE fate = 'missing'"
    if not connection.execute(found).fetchone():
        return
    if not notices.withdraw(connection, "missing"):
        connection.execute("UPDATE _facts.missing SET is_new = false")
    connection.execute(f"INSERT INTO _facts.missing {found}")
    counts = dict(connection.execute(_NEWLY_MISSING).fetchall())
    if len(counts) == 1:
        (session,) = counts
        where, option = f"The transcript of session {session[:8]} has", f" --session {session}"
    else:
        where, option = f"The transcripts of {len(counts):,} sessions have", ""
    notices.leave(
        connection,
        "missing",
        f"{where} lost {plural(sum(counts.values()), 'record')}, which the database keeps. "
        f"If that was on purpose, erase the text with `tt forget --missing{option} {{db}}`.",
    )
