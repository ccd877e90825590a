"""Keeps forgotten records out of the database, in whatever file and order their copies turn up."""

import polars as pl

from transcript_tools.store.connection import Connection
from transcript_tools.store.derive.run import remove_records
from transcript_tools.store.erase.marks import NAMES, STORED, marked, spread
from transcript_tools.store.erase.rewrite import request_rewrite

TOMBSTONES = "_facts.tombstones"

_IS_BARRED = f"session_digest IN (FROM {TOMBSTONES})"
# What a forgotten session records when it is resumed is forgotten too, since a later fork will copy it.
_BAR_RESUMED = f"""
INSERT INTO {TOMBSTONES}
FROM (SELECT unnest([digest, {NAMES}]) AS mark FROM arriving ANTI JOIN _facts.spared USING (digest) WHERE {_IS_BARRED})
WHERE mark IS NOT NULL EXCEPT FROM {TOMBSTONES}
"""


def forgotten(marks: str, records: str, notes: str) -> str:
    """A query for the places of marked records. A summary of one tells of the conversation all the same."""
    return f"""
        SELECT file_id, pos FROM ({marked(marks, records)})
        UNION SELECT file_id, pos FROM {notes} WHERE md5_number_lower(leaf_uuid) IN (FROM {marks})
    """


def without_forgotten(connection: Connection, frames: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """The facts that may be stored, of the records that the table `arriving` lists."""
    resumed = connection.execute(_BAR_RESUMED).fetchall()[0][0]
    if spread(connection, TOMBSTONES, "arriving") or resumed:
        # A copy may have been read before the record that shows it to be one.
        spread(connection, TOMBSTONES, "arriving", STORED)
        remove_forgotten(connection)
    barred = f"SELECT file_id, pos FROM arriving WHERE {_IS_BARRED}"
    places = pl.DataFrame(connection.sql(f"{forgotten(TOMBSTONES, 'arriving', 'arriving')} UNION {barred}"))
    return {name: frame.join(places, on=["file_id", "pos"], how="anti") for name, frame in frames.items()}


def remove_forgotten(connection: Connection, also: str = "") -> None:
    """Delete the stored records that have a tombstone, and those that the query `also` gives."""
    places = " UNION ".join(filter(None, [forgotten(TOMBSTONES, STORED, "_facts.notes"), also]))
    connection.execute(f"CREATE OR REPLACE TEMP TABLE unwanted AS {places}")
    if connection.execute("FROM unwanted LIMIT 1").fetchall():
        remove_records(connection, "unwanted")
        request_rewrite(connection)
