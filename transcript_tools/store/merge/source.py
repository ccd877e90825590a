"""Reads another database into a copy in memory, in today's format. The file itself is only read.

Damage costs DuckDB a whole block, which holds some columns of some rows. The rest of those rows is still taken.
"""

from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import duckdb

from transcript_tools.errors import DatabaseUnusable, InvalidInput
from transcript_tools.facts.tables import TABLES
from transcript_tools.store import schema
from transcript_tools.store.connection import Connection, attach, connect, is_damage
from transcript_tools.store.erase import privacy
from transcript_tools.store.locations import MEMORY
from transcript_tools.store.scripts import script

_COLUMNS = """
SELECT table_name, map(list(column_name ORDER BY column_index), list(data_type ORDER BY column_index))
FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid)
WHERE database_name = 'other' AND schema_name = '_facts' AND regexp_full_match(table_name || column_name, '\\w+')
GROUP BY table_name ORDER BY table_name
"""
_LEAST_ROWS = 2048  # DuckDB reads no fewer at a time.
# Without one of these a fact would be taken for another one. Any other value may be unknown.
_IDENTITY = {"file_id", "pos", "part", "kind"}
_RECORD_IDENTITY = {"digest", "session_id", "agent_id", "origin"}
# Records whose file's row was lost get one of their own.
_FILES = """
INSERT INTO _facts.files BY NAME
SELECT
    file_id, file_id AS lineage, false AS superseded, min(session_id) AS session_id, count(*) AS lines, 0 AS size,
    $1 || '#' || file_id AS path, md5_number_lower(path) AS path_digest, path_digest AS name_digest
FROM _facts.records ANTI JOIN _facts.files USING (file_id) GROUP BY file_id
"""
_NAMED = 6
_MARKS = ("tombstones", "spared", "withheld")


class Source(NamedTuple):
    """`lost` names each part that could not be read."""

    connection: Connection
    lost: list[str]


@contextmanager
def read_marks(path: str) -> Iterator[Connection]:
    """A copy with only the marks of what was forgotten. It refuses a file that cannot be merged."""
    with closing(connect(MEMORY, write=True)) as connection:
        tables = _open(connection, path)
        connection.execute(script("sql/bookkeeping.sql"))
        for name in tables.keys() & _MARKS:
            _copy(connection, name, tables[name])
        yield connection


@contextmanager
def read_source(path: str, spill: str | None) -> Iterator[Source]:
    with closing(connect(MEMORY, write=True, spill=spill)) as connection:
        tables, lost = _open(connection, path), []
        connection.execute("CREATE SCHEMA _facts")
        for name, columns in tables.items():
            declared = ", ".join(f'"{column}" {kind}' for column, kind in columns.items())
            connection.execute(f"CREATE TABLE _facts.{name} ({declared})")
            lost += _copy(connection, name, columns)
        connection.execute("DETACH other")
        meta = dict(connection.execute("FROM _facts.meta").fetchall())
        schema.migrate(connection, int(meta.get("format") or 1 + ("spared" in tables) + ("missing" in tables)))
        connection.execute(_FILES, [path])
        privacy.update(connection, meta, None)
        if lost or not privacy.keeps_text(connection):  # Any other copy of these transcripts is the better one.
            poor = 0 if lost else privacy.NO_MESSAGES
            connection.execute("UPDATE _facts.files SET parser = least(abs(parser), ?)", [poor])
        yield Source(connection, lost)


def _open(connection: Connection, path: str) -> dict[str, dict[str, str]]:
    """Attach the file as `other`. Gives each table of facts with its columns' types."""
    try:
        attach(connection, path, "other")
        tables = dict(connection.execute(_COLUMNS).fetchall())
    except (duckdb.Error, DatabaseUnusable) as error:
        if is_damage(error.__cause__ or error):
            raise DatabaseUnusable(
                f"Nothing can be read from {path}: its list of tables is damaged. Only a backup has its history."
            ) from error
        if isinstance(error.__cause__, duckdb.Error):
            raise DatabaseUnusable(f"{path} cannot be merged: {str(error.__cause__).splitlines()[0]}") from error
        raise
    connection.execute("USE other")
    try:
        meta = schema.read_meta(connection, path, "Name another with --root.")
    except duckdb.Error as error:
        if not is_damage(error):
            raise
        meta = {}
    connection.execute("USE memory")
    if "snapshot" in meta or "records" not in tables:
        raise InvalidInput(
            f"{path} is an export. It lacks the records by which copies are told apart, and so cannot be merged. "
            "Name the database that it was made from, or query it with --db."
        )
    return tables


def _copy(connection: Connection, table: str, columns: Collection[str]) -> list[str]:
    """Copy what can be read, and name the rest."""
    if _attempt(connection, f"INSERT INTO _facts.{table} BY NAME FROM other._facts.{table}"):
        return []
    if not (counted := _attempt(connection, f"SELECT count(*), max(rowid) + 1 FROM other._facts.{table}")):
        return [f"all rows of `{table}`"]
    rows, end = counted[0], counted[1] or 0
    needed = {*columns} if table not in TABLES else _IDENTITY | (_RECORD_IDENTITY if table == "records" else set())
    gaps = {column: set(_gaps(connection, table, column, 0, end)) for column in columns}
    whole, partial, unknown = 0, 0, dict[str, None]()
    for start in range(0, end, _LEAST_ROWS):
        bad = [column for column in columns if start in gaps[column]]
        readable = ", ".join(f'"{column}"' for column in columns if column not in bad)
        select = (
            f"SELECT {readable} FROM other._facts.{table} WHERE rowid BETWEEN {start} AND {start + _LEAST_ROWS - 1}"
        )
        if needed.isdisjoint(bad) and (copied := _attempt(connection, f"INSERT INTO _facts.{table} BY NAME {select}")):
            whole, partial = (whole, partial + copied[0]) if bad else (whole + copied[0], partial)
            unknown |= dict.fromkeys(bad)
    named = ", ".join(unknown) if len(unknown) <= _NAMED else f"{len(unknown)} columns"
    parts = {"": rows - whole - partial, f"{named} in ": partial}
    return [f"{what}{count:,} of {rows:,} rows of `{table}`" for what, count in parts.items() if count]


def _gaps(connection: Connection, table: str, column: str, start: int, end: int) -> Iterator[int]:
    """Where each stretch of rows starts in which the column cannot be read."""
    scan = f'SELECT max(hash("{column}")) FROM other._facts.{table} WHERE rowid >= {start} AND rowid < {end}'
    if _attempt(connection, scan):
        return
    if end - start <= _LEAST_ROWS:
        yield start
        return
    middle = start + ((end - start - 1) // _LEAST_ROWS + 1) // 2 * _LEAST_ROWS
    yield from _gaps(connection, table, column, start, middle)
    yield from _gaps(connection, table, column, middle, end)


def _attempt(connection: Connection, statement: str) -> tuple[Any, ...] | None:
    """The statement's one row, or None if it meets damage."""
    try:
        return connection.execute(statement).fetchall()[0]
    except duckdb.Error as error:
        if not is_damage(error):
            raise
        return None
