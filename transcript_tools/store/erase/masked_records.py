"""Keeps a forgotten string masked when the records that held it are read again or copied.

Neither the string nor a hash of it is stored, so it cannot be looked for. Instead such a record is marked, and takes
its text from the masked copy that is already stored.
"""

import json
from typing import Any

import polars as pl

from transcript_tools.facts.tables import TABLES
from transcript_tools.files.walk import text_digest
from transcript_tools.store.connection import WORKING_MEMORY, Connection, memory_limit
from transcript_tools.store.derive.pending import mark_pending
from transcript_tools.store.erase.marks import STORED, spread
from transcript_tools.store.erase.rewrite import request_rewrite
from transcript_tools.store.erase.texts import FORGOTTEN, TEXT_FIELDS, make_temporary, overwrite

WITHHELD = "_facts.withheld"

_ORIGINALS = f"SELECT original FROM {WITHHELD} WHERE original IS NOT NULL"


def mark_records(connection: Connection, records: str) -> None:
    """Mark the stored records that the query `records` gives: their `digest`, and the `columns` that held it."""
    connection.execute(f"INSERT INTO {WITHHELD} SELECT digest, digest, columns FROM ({records}) EXCEPT FROM {WITHHELD}")
    spread(connection, WITHHELD, STORED, with_digests=True)


def mark_definitions(connection: Connection, digests: list[str]) -> None:
    marks = [text_digest(digest) for digest in digests if digest]
    connection.execute(f"INSERT INTO {WITHHELD} (digest) SELECT unnest(?::UBIGINT[])", [marks])


def store_withheld(connection: Connection, frames: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """Store the facts of the marked records that the table `arriving` lists, masked, and give the rest."""
    if spread(connection, WITHHELD, "arriving", with_digests=True):
        # A copy may have been read before the record that shows it to be one.
        spread(connection, WITHHELD, "arriving", STORED, with_digests=True)
        connection.execute(f"CREATE OR REPLACE TEMP VIEW copied AS FROM {STORED} WHERE digest NOT IN ({_ORIGINALS})")
        if not _choose(connection, "copied").is_empty():
            for table in TABLES:
                overwrite(connection, table)
            mark_pending(connection, "overwritten")
            request_rewrite(connection)
    places = _choose(connection, "arriving")
    if places.is_empty():
        return frames
    with memory_limit(connection, WORKING_MEMORY):  # Long messages do not fit in what is enough for loading.
        for table, frame in frames.items():
            make_temporary(connection, "staged", frame.join(places, on=places.columns, how="semi"))
            overwrite(connection, table, "staged")
            connection.execute(f"INSERT INTO _facts.{table} BY NAME FROM staged")
    return {table: frame.join(places, on=places.columns, how="anti") for table, frame in frames.items()}


def keep_definitions_masked(connection: Connection, definitions: list[dict[str, Any]]) -> None:
    """Change the `fields` of those that are marked."""
    marks = {mark for (mark,) in connection.execute(f"SELECT digest FROM {WITHHELD} WHERE original IS NULL").fetchall()}
    for definition in (found for found in definitions if text_digest(found["digest"] or "") in marks):
        fields = json.loads(definition["fields"])
        query = "SELECT fields FROM _facts.definitions WHERE digest = ? AND contains(fields, ?) LIMIT 1"
        if stored := connection.execute(query, [definition["digest"], FORGOTTEN]).fetchall():
            masked = {name: value for name, value in json.loads(stored[0][0]).items() if FORGOTTEN in str(value)}
        else:
            masked = {name: FORGOTTEN for name in TEXT_FIELDS if fields[name]}
        definition["fields"] = json.dumps(fields | masked)


def _choose(connection: Connection, records: str) -> pl.DataFrame:
    """Fill the table `overwritten` with the marked ones of `records`, and give their places."""
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE overwritten AS
        WITH sources AS (
            SELECT digest AS original, min((file_id, pos)) AS source FROM {STORED}
            WHERE digest IN ({_ORIGINALS}) GROUP BY digest
        )
        SELECT file_id, pos, source[1] AS source_file_id, source[2] AS source_pos, groups FROM (
            SELECT file_id, pos, arg_min(source, original <> digest) AS source, list(DISTINCT mark.columns) AS groups
            FROM _derived.marked('{WITHHELD}', '{records}') LEFT JOIN sources ON original = mark.original
            GROUP BY file_id, pos
        )
    """)
    return pl.DataFrame(connection.sql("SELECT file_id, pos FROM overwritten"))
