"""One request for a page: what its address asks for, and the way from reports to HTML."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any, cast

from transcript_tools.errors import InvalidOption
from transcript_tools.render.html.links import Addresses
from transcript_tools.render.html.page import page
from transcript_tools.reports.filters import FILTER_HELP, Filters
from transcript_tools.reports.resolving import ended_outside, resolve
from transcript_tools.reports.result import Result
from transcript_tools.store.connection import Connection
from transcript_tools.store.snapshot import is_snapshot
from transcript_tools.store.sync.plan import remembered_roots
from transcript_tools.web.results import Part, Results

_FILTERS = [name for name in FILTER_HELP if name != "tz"]
_LAST_STAGE = 99


class Unchanged(Exception):
    """The page that the browser has is up to date."""


class EmptyHistory(Exception):
    """There is no session yet. The message says where none was found."""


class Visit:
    """A report gets the filters, and only those arguments that its page names. So none can be made to read a file.

    A page asks for itself again with `stage`, to get its slow parts, or with `seen`, the stamp that it has.
    `frame` has the values for its navigation.
    """

    def __init__(
        self, results: Results, name: str, query: Mapping[str, str], frame: Mapping[str, object], *, filtered: bool
    ) -> None:
        self.results, self.name, self._frame = results, name, frame
        self.query = {key: value for key, value in query.items() if value}
        self.stage = _LAST_STAGE if "seen" in self.query else self.number("stage") or 0
        self._seen = self.query.pop("seen", None)
        self._is_follow_up = bool(self.query.pop("stage", None)) and not self._seen
        given = {key: self.query[key] for key in _FILTERS if key in self.query and (filtered or key != "session")}
        self.filters = cast(Filters, given if filtered else {})
        self.links = Addresses(name, self.query, given)
        self._ended_outside: datetime | None = None
        self.selected: dict[str, Any] = {}
        self.found: dict[str, Result | None] = {}
        self.later_stages: list[int] = []

    def text(self, key: str) -> str:
        if key not in self.query:
            raise InvalidOption(f"The address lacks its `{key}`.")
        return self.query[key]

    def number(self, key: str) -> int | None:
        given = self.query.get(key)
        if given and not (given.isdecimal() and len(given) < 10):
            raise InvalidOption(f"`{key}` must be a whole number, not {given[:40]!r}.")
        return int(given) if given else None

    @contextmanager
    def opened(self) -> Iterator[Connection]:
        """Render after the block: commands and hooks wait for as long as it lasts."""
        with self.results.opened(sync=not self._is_follow_up) as connection:
            self.stamp = self.results.stamp
            if self._seen == self.stamp:
                raise Unchanged
            self.is_export = is_snapshot(connection)
            if not connection.execute("FROM sessions LIMIT 1").fetchall():
                roots = self.results.database.roots or remembered_roots(connection)
                raise EmptyHistory(" or ".join(root.path for root in roots) or self.results.database.path)
            self.selected = resolve(connection, self.filters)
            self._ended_outside = ended_outside(connection, self.selected)
            yield connection

    def gather(self, connection: Connection, parts: Mapping[str, Part]) -> None:
        """Add the parts' results to `found`. An export has no audit."""
        parts = {name: part for name, part in parts.items() if not (self.is_export and part.report == "audit")}
        self.found |= self.results.gather(connection, parts, self.selected, self.stage)
        self.later_stages += [part.stage for name, part in parts.items() if self.found.get(name, True) is None]

    def result(self, name: str) -> Result:
        """That of a part of stage 0."""
        result = self.found[name]
        assert result
        return result

    def render(self, template: str = "page", **values: object) -> str:
        sessions, choices = self.found.get("sessions"), self.found.get("choices")
        return page(
            self.name,
            self.links,
            template,
            r=self.found,
            selected=self.selected,
            titles={session_id: title for session_id, title, *_ in sessions.table.rows} if sessions else {},
            stamp=self.stamp,
            ended_outside=self._ended_outside,
            next_stage=min(self.later_stages, default=None),
            **({"choices": choices.table.rows} if choices else {}),
            **self._frame,
            **values,
        )
