"""Where a name leads: to a page of the server, or to a place in the report file."""

from collections.abc import Collection, Mapping
from typing import Protocol
from urllib.parse import urlencode

from transcript_tools.views.blocks import Link, anchor

_OF_ONE_SESSION = ("session", "agent", "moment")  # These pages only carry the filters along.


class Links(Protocol):
    served: bool
    query: Mapping[str, str]

    def to(self, page: str, /, **query: object) -> str | None:
        """The link to a page, or None if there is no such place."""

    def here(self, **changes: object) -> str | None:
        """The link to this page with another query."""


class Addresses:
    """Links between served pages. They are relative, so the token is in no page. `query` is that of this `page`."""

    served = True

    def __init__(self, page: str, query: Mapping[str, str], filters: Mapping[str, str]) -> None:
        self.page, self.query, self.filters = page, query, filters

    def to(self, page: str, /, **query: object) -> str:
        """The filters are kept, but for one that is given as None. A list of all of one `session` has no others."""
        if page in _OF_ONE_SESSION:
            subject = ("session", "agent_type") if self.page == "type" else ("session",)
            return _address(page, query | {name: value for name, value in self.filters.items() if name not in subject})
        return _address(page, query if query.get("session") else {**self.filters, **query})

    def here(self, **changes: object) -> str:
        return _address(self.page, {**self.query, **changes})


class Anchors:
    """Links inside the report file, to those of its `places` that `anchor` names."""

    served = False

    def __init__(self, places: Collection[str]) -> None:
        self.query: Mapping[str, str] = {}
        self._places = places

    def to(self, page: str, /, **query: object) -> str | None:
        """An agent that has no row of its own leads to its session."""
        if page == "agent":
            wanted = [anchor(page, query["session"], query["id"]), anchor("session", query["session"])]
        else:
            wanted = [anchor(page, *query.values())]
        return next((f"#{place}" for place in wanted if place in self._places), None)

    def here(self, **changes: object) -> None:
        return None


def href(link: Link | None, links: Links) -> str | None:
    if link is None:
        return None
    address = links.to(link.page, **link.query) if link.page else links.here(**link.query) if link.query else ""
    return f"{address}#{link.anchor}" if link.anchor and address is not None and "#" not in address else address


def _address(page: str, query: Mapping[str, object]) -> str:
    given = urlencode({name: value for name, value in query.items() if value is not None}, safe="/:")
    return ("./" if page == "overview" else page) + (f"?{given}" if given else "")
