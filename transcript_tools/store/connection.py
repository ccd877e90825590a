"""Opens DuckDB files, and names what goes wrong with them."""

import os
import re
import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Lock

import duckdb

from transcript_tools.errors import DatabaseBusy, DatabaseUnusable
from transcript_tools.store.scratch import database_scratch

Connection = duckdb.DuckDBPyConnection

STORAGE_VERSION = "v2.0.0"
WORKING_MEMORY = "512MB"  # Past this DuckDB spills to disk.
_READER_THREADS = 4  # Each thread needs its share of that memory.
_FEW_RECORDS = 50_000
_WAIT_SECONDS = 3.0
_HELD = re.compile(
    r"Could not set lock|used by another process|Sharing violation|already (?:open|attached)|different configuration"
)
_HOLDER = re.compile(r"(?:held|open) in (.*?\(PID \d+\))", re.DOTALL)
# On Windows, reading past the end of a file that was cut short is an error of ReadFile.
_DAMAGE = re.compile(r"Corrupt database file|Could not read (all|enough) bytes|error in ReadFile|Serialization Error")
_BAD_LOG = re.compile(r"replaying WAL|WAL checkpoint iteration|WAL does not match")


def connect(path: str, *, write: bool, storage: str = STORAGE_VERSION, spill: str | None = None) -> Connection:
    """Open `path`, waiting briefly for a program that holds it. Nothing is fetched from the network.

    Memory is limited only if there is a folder to `spill` to.
    """
    config: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "storage_compatibility_version": storage,
        "temp_directory": spill or "",
    }
    if spill:
        config["memory_limit"] = WORKING_MEMORY
        if not write:
            config["threads"] = min(os.cpu_count() or 1, _READER_THREADS)
    return _patiently(path, lambda: prepare(duckdb.connect(path, read_only=not write, config=config)))


def attach(connection: Connection, path: str, name: str) -> None:
    """Add another file to the connection, for reading."""
    _patiently(path, lambda: connection.execute(f"ATTACH {quoted(path)} AS {name} (TYPE duckdb, READ_ONLY)"))


def _patiently(path: str, open_it: Callable[[], Connection]) -> Connection:
    give_up = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            return open_it()
        except duckdb.Error as error:
            if not _HELD.search(str(error)):
                raise unusable(path, error) from error
            if time.monotonic() > give_up:
                holder = found[1].strip() if (found := _HOLDER.search(str(error))) else "another program"
                raise DatabaseBusy(
                    f"{path} is held by {holder}. Close it there; for other tools, "
                    "make a snapshot with `tt export --as duckdb`."
                ) from error
            time.sleep(0.1)


def prepare(connection: Connection) -> Connection:
    connection.execute("SET python_enable_replacements = false")
    # In a notebook without ipywidgets the bar is off, and setting it is an error.
    if connection.execute("SELECT current_setting('enable_progress_bar')").fetchall()[0][0]:
        connection.execute("SET enable_progress_bar = false")
    if os.environ.get("TZ") and not knows_zone(connection):  # Such as PST, which only DuckDB takes for a name.
        connection.execute(f"SET SESSION TimeZone = 'Etc/GMT{-time.localtime().tm_gmtoff // 3600:+}'")
    return connection


def fit_threads(connection: Connection, records: int) -> None:
    """Keep a job on this many records to one thread, if handing out its parts would take longer than doing them."""
    if records < _FEW_RECORDS:
        connection.execute("SET threads = 1")


def knows_zone(connection: Connection) -> bool:
    """Whether times can be fetched in the connection's zone."""
    try:
        return bool(connection.execute("SELECT now()").fetchall())
    except duckdb.InvalidInputException:
        return False


def can_use_files(connection: Connection) -> bool:
    """False once a user's own SQL has run on the database."""
    return bool(connection.execute("SELECT current_setting('enable_external_access')").fetchall()[0][0])


def log_of(path: str) -> str:
    """DuckDB's write-ahead log, which holds the latest commits until the database is closed."""
    return path + ".wal"


def has_log(path: str) -> bool:
    return os.path.exists(log_of(path))


def is_storage_error(error: BaseException) -> bool:
    """Whether the file, the disk or the memory is at fault, and not the SQL."""
    kinds = (duckdb.IOException, duckdb.FatalException, duckdb.SerializationException, duckdb.OutOfMemoryException)
    # A wrong checksum has no class of its own.
    return isinstance(error, kinds) or (type(error) is duckdb.Error and bool(_DAMAGE.search(str(error))))


def is_damage(error: BaseException) -> bool:
    return bool(_DAMAGE.search(str(error)))


def unusable(path: str, error: BaseException) -> DatabaseUnusable:
    """`error` as one line, with the way out."""
    cause = getattr(error, "strerror", None) or str(error).splitlines()[0].rstrip(".!")
    if _DAMAGE.search(cause):
        aside = path.removesuffix(".duckdb") + "-damaged.duckdb"
        problem = (
            f"it is damaged. To save all that can be read, rename it to {aside}, and at once run "
            f"`tt sync --root {shlex.quote(aside)} --db {shlex.quote(path)}`."
        )
    elif _BAD_LOG.search(cause):
        problem = (
            f"{log_of(path)} is damaged, or is left from a killed sync of another copy. "
            "Move that file away, and sync again."
        )
    elif isinstance(error, duckdb.OutOfMemoryException) and "temp_directory" not in cause:
        problem = "out of memory. Close other programs, or for a report select less, as with --since."
    else:
        problem = f"{cause}. Check the disk, or name another with --db."
    return DatabaseUnusable(f"Cannot use the database {path}: {problem}")


_umask_lock = Lock()
_umasks: list[int] = []  # A umask is the whole process's, so the last thread to finish restores the first one.


@contextmanager
def private_files() -> Iterator[None]:
    """DuckDB makes its database, log and spill files readable by all, and has no setting for that."""
    with _umask_lock:
        _umasks.append(os.umask(0o077))
    try:
        yield
    finally:
        with _umask_lock:
            os.umask(_umasks.pop())


@contextmanager
def memory_limit(connection: Connection, limit: str) -> Iterator[None]:
    """Lower the working memory of a file's writer for a while. A database in memory has no such limit."""
    lowered = connection.execute("SELECT current_setting('temp_directory') <> ''").fetchall()[0][0]
    if lowered:
        connection.execute(f"SET memory_limit = '{limit}'")
    yield
    if lowered:
        connection.execute(f"SET memory_limit = '{WORKING_MEMORY}'")


@contextmanager
def transaction(connection: Connection) -> Iterator[None]:
    connection.begin()
    try:
        yield
    except BaseException:
        with suppress(duckdb.Error):
            connection.rollback()
        raise
    connection.commit()


@contextmanager
def replacing(path: str) -> Iterator[str]:
    """A scratch name for a new database, which takes the place of `path` if the block succeeds. Hold the lock."""
    try:
        os.makedirs(database_scratch(path), 0o700, exist_ok=True)  # If the lock could not make it, this says why.
    except OSError as error:
        raise unusable(path, error) from error
    scratch = os.path.join(database_scratch(path), "new.duckdb")
    yield scratch
    os.replace(scratch, path)


def quoted(text: str) -> str:
    """`text` as an SQL literal, for the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"
