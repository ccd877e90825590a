"""Deleted rows and replaced values stay in a DuckDB file's bytes. A copy of its tables never held them.

Whatever removes private text asks for a rewrite in the same transaction. The request goes only with the old file,
so after a kill the next command makes up for it.
"""

from transcript_tools.store.connection import Connection, quoted
from transcript_tools.store.schema import set_meta

_REQUEST = "rewrite"


def request_rewrite(connection: Connection) -> None:
    set_meta(connection, _REQUEST, True)


def needs_rewrite(connection: Connection) -> bool:
    return bool(connection.execute("FROM _facts.meta WHERE key = ?", [_REQUEST]).fetchall())


def copy_tables(connection: Connection, source: str) -> None:
    """Fill the connection's empty database from the file `source`."""
    name = connection.execute("SELECT current_database()").fetchall()[0][0]
    connection.execute(f'ATTACH {quoted(source)} AS _source (READ_ONLY); COPY FROM DATABASE _source TO "{name}"')
    connection.execute("DETACH _source")
    withdraw_request(connection)
    connection.execute("CHECKPOINT")


def withdraw_request(connection: Connection) -> None:
    connection.execute("DELETE FROM _facts.meta WHERE key = ?", [_REQUEST])
