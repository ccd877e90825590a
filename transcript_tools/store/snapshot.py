"""A snapshot is an exported database: it has the public tables, but no facts, roots or files."""

from transcript_tools.errors import InvalidInput
from transcript_tools.store.connection import Connection


def is_snapshot(connection: Connection) -> bool:
    return bool(connection.execute("FROM _facts.meta WHERE key = 'snapshot'").fetchall())


def refuse_snapshot(connection: Connection, command: str) -> None:
    if is_snapshot(connection):
        raise InvalidInput(f"That database is an export, and `tt {command}` needs the one that it was made from.")
