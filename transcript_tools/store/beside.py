"""Runs queries beside others. Much of a report is planning and Python, in which DuckDB's own threads are idle."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from typing import TypeVar

from transcript_tools.store.connection import Connection, prepare

T = TypeVar("T")

# An export is seen through a database in memory, by the search path.
_STATE = """
SELECT current_setting('TimeZone'), current_setting('search_path'),
    EXISTS (FROM duckdb_views() WHERE temporary AND NOT internal)
"""


@contextmanager
def beside(connection: Connection, job: Callable[[Connection], T]) -> Iterator[Callable[[], T]]:
    """Run `job` during the block, on another connection to the same database. Gives a way to wait for its result.

    A job that outlasts the block is interrupted. Another connection would see what the temporary views of this one
    hide. If it has any, `job` runs here, and first.
    """
    zone, tables, is_covered = connection.execute(_STATE).fetchall()[0]
    if is_covered:
        result = job(connection)
        yield lambda: result
        return
    with closing(prepare(connection.cursor())) as other, ThreadPoolExecutor(1) as pool:
        other.execute("SET SESSION TimeZone = ?", [zone]).execute("SET search_path = ?", [tables])
        future = pool.submit(job, other)
        try:
            yield future.result
        finally:
            while not future.done():  # As after Ctrl-C. An interrupt that comes between two queries is lost.
                other.interrupt()
                wait([future], timeout=0.01)


def side_by_side(connection: Connection, jobs: Mapping[str, Callable[[Connection], T]]) -> dict[str, T]:
    """The result of each job. Two connections take them in order, so put the slowest first."""
    waiting = iter(jobs.items())

    def work(own: Connection) -> dict[str, T]:
        try:
            return {name: job(own) for name, job in waiting}
        finally:
            deque(waiting)  # After a failure or Ctrl-C, the other starts no more.

    if len(jobs) < 2:
        return work(connection)
    with beside(connection, work) as others:
        done = work(connection) | others()
    return {name: done[name] for name in jobs}
