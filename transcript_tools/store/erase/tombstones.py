"""Keeps forgotten records out of the database, in whatever file and order their copies turn up."""

import polars as pl

from transcript_tools.store.connection import Connection
from transcript_tools.store.derive.pending import remove_records
from transcript_tools.store.erase.marks import STORED, spread
from transcript_tools.store.erase.rewrite import request_rewrite

TOMBSTONES = "_facts.tombstones"

# What a forgotten session records when it is resumed is forgotten too, since a later fork will copy it.
_BAR_RESUMED = """
INSERT INTO _facts.tombstones
FROM (
    SELECT unnest(list_append(_derived.names(uuid, copied_uuid), digest)) AS mark
    FROM arriving ANTI JOIN _facts.spared USING (digest) WHERE session_digest IN (FROM _facts.tombstones)
)
WHERE mark IS NOT NULL EXCEPT FROM _facts.tombstones
"""
_BARRED = """
FROM _derived.forgotten('_facts.tombstones', 'arriving', 'arriving')
UNION SELECT file_id, pos FROM arriving WHERE session_digest IN (FROM _facts.tombstones)
"""
_UNWANTED = """
CREATE OR REPLACE TEMP TABLE unwanted AS
FROM _derived.forgotten('_facts.tombstones', '_facts.records', '_facts.notes')
UNION SELECT file_id, pos FROM _facts.records WHERE session_id IN (SELECT unnest(?::VARCHAR[]))
"""


def without_forgotten(connection: Connection, frames: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """The facts that may be stored, of the records that the table `arriving` lists."""
    resumed = connection.execute(_BAR_RESUMED).fetchall()[0][0]
    if spread(connection, TOMBSTONES, "arriving") or resumed:
        # A copy may have been read before the record that shows it to be one.
        spread(connection, TOMBSTONES, "arriving", STORED)
        remove_forgotten(connection, [])
    places = pl.DataFrame(connection.sql(_BARRED))
    return {name: frame.join(places, on=["file_id", "pos"], how="anti") for name, frame in frames.items()}


def remove_forgotten(connection: Connection, sessions: list[str]) -> None:
    """Delete the stored records that have a tombstone, and all of these sessions."""
    connection.execute(_UNWANTED, [sessions])
    if connection.execute("FROM unwanted LIMIT 1").fetchall():
        remove_records(connection, "unwanted")
        request_rewrite(connection)
