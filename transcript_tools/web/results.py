"""Runs the reports of a page, and remembers their results until the database changes."""

import os
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from xxhash import xxh64_hexdigest

from transcript_tools.config import settings_file
from transcript_tools.errors import InvalidOption, NotFound
from transcript_tools.reports.result import Request, Result
from transcript_tools.reports.runner import run
from transcript_tools.store.beside import side_by_side
from transcript_tools.store.connection import Connection
from transcript_tools.store.database import Database
from transcript_tools.store.query import Values

T = TypeVar("T")

_REMEMBERED = 100
_FRESH_SECONDS = 300  # Some results depend on the time of day.


class Part(NamedTuple):
    """A report on a page. `only` are filters of its own. One that is `optional` is left out if it refuses the filters.

    A page is sent with its parts of stage 0, and those that are remembered. It then asks for each later stage.
    """

    report: str
    request: Request = Request()
    stage: int = 0
    only: Values | None = None
    optional: bool = False


COMPACTIONS = Part("compactions", Request(arguments={"contributors": False}))
ADVICE, AUDIT = Part("advise", stage=2), Part("audit", stage=2)


class Results:
    """Threads may share one. `stamp` changes whenever a result might."""

    def __init__(self, database: Database, *, sync: bool) -> None:
        self.database, self.syncs, self.stamp = database, sync, ""
        self._syncs_with_news = 0
        self._remembered: OrderedDict[str, Any] = OrderedDict()
        self._lock = Lock()

    @contextmanager
    def opened(self, *, sync: bool) -> Iterator[Connection]:
        with self.database.open(sync=sync and self.syncs) as connection:
            if sync and self.syncs and self.database.synced.files:
                self._syncs_with_news += 1
            state: list[object] = [self._syncs_with_news, time.time() // _FRESH_SECONDS]
            for path in (self.database.path, settings_file("audit.toml")):
                with suppress(OSError):
                    status = os.stat(path)
                    state += [status.st_ino, status.st_size, status.st_mtime_ns]
            if (stamp := xxh64_hexdigest(repr(state).encode())) != self.stamp:
                with self._lock:
                    self.stamp = stamp
                    self._remembered.clear()
            yield connection

    def gather(
        self, connection: Connection, parts: Mapping[str, Part], values: Values, stage: int
    ) -> dict[str, Result | None]:
        """Each part's result, or None if it is of a later `stage` and is not remembered."""

        def answer(part: Part, now: bool, own: Connection) -> Result | None:
            arguments = part.report, values if part.only is None else part.only, part.request
            with suppress(InvalidOption, NotFound) if part.optional else nullcontext():
                return self.recall(arguments, partial(run, own, *arguments), now)
            return None

        found = {name: answer(part, False, connection) for name, part in parts.items()}
        due = {name: part for name, part in parts.items() if found[name] is None and part.stage <= stage}
        found |= side_by_side(connection, {name: partial(answer, part, True) for name, part in due.items()})
        refused = [name for name in due if found[name] is None]
        return {name: result for name, result in found.items() if name not in refused}

    def recall(self, question: object, answer: Callable[[], T], now: bool = True) -> T | None:
        """The remembered answer to a question. If there is none, it is worked out only `now`."""
        key = self.stamp + repr(question)
        with self._lock:
            found: T | None = self._remembered.pop(key, None)
        if found is None and now:
            found = answer()
        if found is not None:
            with self._lock:
                self._remembered[key] = found
                if len(self._remembered) > _REMEMBERED:
                    self._remembered.popitem(last=False)
        return found
