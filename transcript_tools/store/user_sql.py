"""Runs SQL that a user wrote. DuckDB itself sees to it that the SQL changes nothing and touches no file."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from transcript_tools.errors import InvalidInput
from transcript_tools.store.connection import Connection, can_use_files, is_storage_error

# A PIVOT is a MULTI. The type is no proof of reading: a SELECT can hold a COPY or a DELETE.
_QUERIES = (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN, duckdb.StatementType.MULTI)

# A query could turn on logs or profiles, which go to files or to standard output. The other settings stay open,
# because a database in memory is used again.
_OPEN_SETTINGS = """
SELECT list(name) FROM duckdb_settings() WHERE NOT regexp_matches(name, 'log|profil|allow|lock_configuration')
"""


@contextmanager
def user_query(connection: Connection, sql: str) -> Iterator[None]:
    """Run `sql` on `connection` inside the block, and its errors become `InvalidInput` with one line.

    The connection is good only for reading afterwards. DuckDB cannot give back access to files, so a database in
    memory stays without it.
    """
    try:
        sql.encode()
        statements = connection.extract_statements(sql)
        if len(statements) != 1 or statements[0].type not in _QUERIES:
            raise InvalidInput("The database is read-only: give one SELECT, PIVOT, DESCRIBE, SUMMARIZE or EXPLAIN.")
        _confine(connection)
        yield
    except UnicodeEncodeError:
        raise InvalidInput("The query is not UTF-8 text.") from None
    except duckdb.PermissionException as error:
        raise InvalidInput(
            "A query is read-only, and cannot use files. To save its rows, use --format csv; "
            "to join other data, open a snapshot from `tt export --as duckdb` in DuckDB."
        ) from error
    except (MemoryError, duckdb.OutOfMemoryException) as error:
        raise InvalidInput("The query ran out of memory. Ask for fewer rows or columns.") from error
    except OverflowError as error:
        raise InvalidInput(f"A value is too large for Python ({error}). Cast it to VARCHAR.") from error
    except duckdb.Error as error:
        if is_storage_error(error) or isinstance(error, duckdb.InterruptException):
            raise
        cause = " ".join(str(error).partition("\n\nLINE")[0].split())
        raise InvalidInput(f"{cause} (`tt schema` lists the tables and columns.)") from error


def _confine(connection: Connection) -> None:
    connection.execute("RESET threads")  # A query on few records can still be a long one.
    if can_use_files(connection):
        connection.execute("RESET memory_limit")  # Not all that a user may ask for can spill.
        connection.execute("SET allowed_configs = ?", connection.execute(_OPEN_SETTINGS).fetchall()[0])
        connection.execute("SET enable_external_access = false; SET lock_configuration = true")
    connection.execute("BEGIN TRANSACTION READ ONLY")
