"""Runs queries beside others. Much of a report is planning and Python, in which DuckDB's own threads are idle."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import TypeVar

from transcript_tools.store.connection import Connection, prepare

T = TypeVar("T")


@contextmanager
def beside(connection: Connection, job: Callable[[Connection], T]) -> Iterator[Future[T]]:
    """Run `job` during the block, on another connection to the same database and in the same zone.

    That one has no temporary view, so it sees all that those of `connection` hide.
    """
    # An export is seen through a database in memory.
    zone, tables = connection.execute("SELECT current_setting('TimeZone'), current_setting('search_path')").fetchall()[
        0
    ]
    with closing(prepare(connection.cursor())) as other, ThreadPoolExecutor(1) as pool:
        other.execute("SET SESSION TimeZone = ?", [zone]).execute("SET search_path = ?", [tables])
        yield pool.submit(job, other)
