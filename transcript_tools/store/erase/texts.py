"""Changes text that is already stored. The declarations in `facts` say which columns hold it."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from transcript_tools.facts.tables import TABLES
from transcript_tools.facts.types import Field, Privacy
from transcript_tools.store.connection import Connection, quoted
from transcript_tools.store.derive.pending import mark_pending

FORGOTTEN = "REDACTED_forgotten"
# A record's columns are changed in groups: all its free text is one, and each name and each of these digests another.
FREE_TEXT = "text"
TEXT_DIGESTS = ("text_digest", "input_digest")
TEXT_FIELDS = ("description", "initial_prompt")  # Of a definition.

Change = Callable[[pl.Series], pl.Series]

_CHUNK_BYTES = 16 * 1024 * 1024
# These tell the rows of one record apart.
_ROW_KEYS = ("part", "kind", "tool_use_id", "about_agent", "evidence", "sha")


def text_columns(table: str) -> dict[str, Field]:
    """The columns that hold what someone wrote or named."""
    return {name: field for name, field in TABLES[table].items() if field.privacy is not Privacy.PLAIN}


def group_of(column: str, field: Field) -> str:
    return FREE_TEXT if field.chars else column


def changes(connection: Connection, table: str, column: str, change: Change) -> Iterator[pl.DataFrame]:
    """The rows whose value `change` alters, a chunk at a time: `rowid`, `file_id`, `pos` and the `new` value."""
    rows = f'SELECT rowid, file_id, pos, "{column}" AS old FROM _facts.{table} WHERE "{column}" IS NOT NULL'
    chunks = connection.execute(f"""
        SELECT min(rowid), max(rowid) FROM (
            SELECT rowid, sum(bytes) OVER (ORDER BY rowid) // {_CHUNK_BYTES} AS chunk
            FROM (SELECT rowid, strlen(old) + 32 AS bytes FROM ({rows}))
        ) GROUP BY chunk ORDER BY chunk
    """).fetchall()
    for first, last in chunks:
        chunk = pl.DataFrame(connection.sql(f"{rows} AND rowid BETWEEN {first} AND {last}"))
        changed = chunk.with_columns(new=change(chunk["old"])).filter(pl.col("new") != pl.col("old"))
        if changed.height:
            yield changed.drop("old")


def change_column(connection: Connection, table: str, column: str, change: Change) -> None:
    """Apply `change`, and have the sessions that it touches derived again. Call it in a transaction.

    The rows are deleted and inserted anew, since DuckDB holds all that an UPDATE writes in memory.
    """
    connection.execute(
        f"CREATE OR REPLACE TEMP TABLE new_rows AS SELECT rowid AS replaces, * FROM _facts.{table} LIMIT 0"
    )
    for changed in changes(connection, table, column, change):
        make_temporary(connection, "changed", changed.select(replaces="rowid", new="new"))
        connection.execute(f"""
            INSERT INTO new_rows SELECT replaces, t.* REPLACE (new AS "{column}")
            FROM _facts.{table} AS t JOIN changed ON t.rowid = replaces
        """)
    if connection.execute("SELECT replaces FROM new_rows LIMIT 1").fetchall():
        connection.execute(f"""
            DELETE FROM _facts.{table} WHERE rowid IN (SELECT replaces FROM new_rows);
            INSERT INTO _facts.{table} SELECT * EXCLUDE (replaces) FROM new_rows
        """)
        mark_pending(connection, "new_rows")


def change_definitions(connection: Connection, change: Callable[[dict[str, Any]], dict[str, Any]]) -> list[str]:
    """Apply `change` to the fields of each stored definition. Gives the digests of those that it alters."""
    altered = []
    for digest, stored in connection.execute("SELECT DISTINCT digest, fields FROM _facts.definitions").fetchall():
        if (fields := change(json.loads(stored))) != json.loads(stored):
            connection.execute(
                "UPDATE _facts.definitions SET fields = ? WHERE fields = ?", [json.dumps(fields), stored]
            )
            altered.append(digest)
    return altered


def overwrite(connection: Connection, table: str, target: str | None = None) -> None:
    """Give the records in the temporary table `overwritten` the text of other records.

    Each names the `groups` of columns to change, and the stored record at `source_file_id` and `source_pos` to take
    them from. Free text that has no source becomes a mask, and the rest NULL. `target` is a table to change in place
    of the stored one.
    """
    groups = {name: group_of(name, field) for name, field in text_columns(table).items()}
    groups |= {name: name for name in TEXT_DIGESTS if name in TABLES[table]}
    blanked, copied = [], []
    for name, group in groups.items():
        chosen = f"list_contains(groups, {quoted(group)})"
        blank = quoted(FORGOTTEN) if group == FREE_TEXT else "NULL"
        blanked.append(f'"{name}" = if({chosen} AND t."{name}" IS NOT NULL, {blank}, t."{name}")')
        copied.append(f'"{name}" = if({chosen}, coalesce(s."{name}", t."{name}"), t."{name}")')
    same_row = "".join(f" AND s.{key} IS NOT DISTINCT FROM t.{key}" for key in _ROW_KEYS if key in TABLES[table])
    update, same_record = f"UPDATE {target or f'_facts.{table}'} AS t", "t.file_id = o.file_id AND t.pos = o.pos"
    connection.execute(f"""
        {update} SET {", ".join(blanked)} FROM overwritten AS o WHERE {same_record};
        {update} SET {", ".join(copied)}
        FROM overwritten AS o JOIN _facts.{table} AS s ON s.file_id = source_file_id AND s.pos = source_pos
        WHERE {same_record} {same_row}
    """)


def make_temporary(connection: Connection, name: str, frame: pl.DataFrame) -> None:
    connection.register("incoming", frame.__arrow_c_stream__())
    connection.execute(f"CREATE OR REPLACE TEMP TABLE {name} AS FROM incoming")
    connection.unregister("incoming")
