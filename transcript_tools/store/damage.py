"""Finds damage in a database before anything is written to it.

DuckDB checks a block's checksum only when it reads that block, so finding damage means reading every table. That is
skipped while the file has the digest that it had after our last write, which is kept in the cache folder.
"""

import os
from contextlib import suppress

import xxhash

from transcript_tools.config import cache_folder
from transcript_tools.files.walk import text_digest
from transcript_tools.store.connection import Connection, has_log

_HASHED_BYTES = 256 * 1024 * 1024  # Hashing more would slow a small sync. Size and date stand for the rest.
_CHUNK_BYTES = 1024 * 1024
_SCANS = """
SELECT format('SELECT max(hash(COLUMNS(*))) FROM "{}"."{}"', schema_name, replace(table_name, '"', '""'))
FROM duckdb_tables() WHERE NOT temporary
"""


def read_every_table(connection: Connection) -> None:
    for (scan,) in connection.execute(_SCANS).fetchall():
        connection.execute(scan).fetchall()


def is_verified(database: str) -> bool:
    """Call this and `note_sound` with no connection open: closing a file drops DuckDB's lock on it."""
    try:
        with open(_note(database), encoding="ascii", errors="replace") as file:
            return not has_log(database) and file.read() == _digest(database)
    except OSError:
        return False


def note_sound(database: str) -> None:
    with suppress(OSError):  # Then the next write reads every table again.
        os.makedirs(cache_folder(), 0o700, exist_ok=True)
        os.makedirs(os.path.dirname(_note(database)), exist_ok=True)
        with open(_note(database), "w", encoding="ascii") as file:
            file.write(_digest(database))


def _note(database: str) -> str:
    return os.path.join(cache_folder(), "checked", f"{text_digest(database):016x}")


def _digest(database: str) -> str:
    digest = xxhash.xxh3_64()
    with open(database, "rb") as file:
        status = os.fstat(file.fileno())
        while file.tell() < _HASHED_BYTES and (chunk := file.read(_CHUNK_BYTES)):
            digest.update(chunk)
    return f"{status.st_size} {status.st_mtime_ns} {digest.hexdigest()}"
