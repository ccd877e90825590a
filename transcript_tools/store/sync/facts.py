"""Stores facts, whether they come from transcripts or from another database. What was forgotten stays out."""

import polars as pl

from transcript_tools.files.walk import text_digest
from transcript_tools.store.connection import Connection
from transcript_tools.store.erase.marks import has_marks
from transcript_tools.store.erase.masked_records import WITHHELD, store_withheld
from transcript_tools.store.erase.privacy import keeps_text
from transcript_tools.store.erase.texts import make_temporary
from transcript_tools.store.erase.tombstones import TOMBSTONES, without_forgotten

COMMIT_RECORDS = 122_880  # One of DuckDB's row groups. A few rows more would be merged and written again.
COMMIT_MESSAGE_BYTES = 32 * 1024 * 1024  # Messages are usually 3% of a transcript, but can be all of it.

_RETITLED = "INSERT INTO _facts.pending SELECT DISTINCT session_id FROM _facts.records WHERE uuid IN (SELECT unnest(?))"
_AS_THEY_ARE = """
DELETE FROM arriving WHERE digest IN (FROM masked_there) AND digest NOT IN (SELECT digest FROM _facts.records)
"""


def store_facts(connection: Connection, frames: dict[str, pl.DataFrame], masked: pl.Series | None = None) -> None:
    """Call it in a transaction. `masked` has the digests of records in which a forgotten string is masked already."""
    if not keeps_text(connection):
        frames["messages"] = frames["messages"].clear()
    if has_marks(connection, TOMBSTONES):
        _list_arriving(connection, frames)
        frames |= without_forgotten(connection, frames)
    insert(connection, "pending", frames["records"].select(pl.col("session_id").unique()))
    leaves = frames["notes"]["leaf_uuid"].drop_nulls().unique()
    if has_marks(connection, WITHHELD):
        _list_arriving(connection, frames)
        if masked is not None:
            make_temporary(connection, "masked_there", masked.to_frame())
            connection.execute(_AS_THEY_ARE)
        frames |= store_withheld(connection, frames)
    while frames:  # Each is freed as soon as DuckDB has it.
        insert(connection, *frames.popitem())
    if len(leaves):  # A summary may be the title of another session than the one whose file holds it.
        connection.execute(_RETITLED, [leaves.to_list()])


def insert(connection: Connection, table: str, frame: pl.DataFrame) -> None:
    if frame.height:
        connection.register("incoming", frame.with_columns(pl.col(pl.Null).cast(pl.String)).__arrow_c_stream__())
        connection.execute(f"INSERT INTO _facts.{table} BY NAME FROM incoming")
        connection.unregister("incoming")


def _list_arriving(connection: Connection, frames: dict[str, pl.DataFrame]) -> None:
    """Fill the table `arriving` with what records are recognised by. None of their text goes in."""
    records = frames["records"].select("file_id", "pos", "digest", "uuid", "copied_uuid", "session_id")
    sessions = records.select(pl.col("session_id").unique())
    digests = pl.Series(map(text_digest, sessions["session_id"]), dtype=pl.UInt64)
    leaves = frames["notes"].select("file_id", "pos", "leaf_uuid").drop_nulls()
    records = records.join(sessions.with_columns(session_digest=digests), on="session_id").drop("session_id")
    make_temporary(connection, "arriving", records.join(leaves, on=["file_id", "pos"], how="left"))
