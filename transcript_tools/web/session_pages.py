"""The pages about one session: its timeline, and each agent's card and conversation."""

import re
from bisect import bisect_right
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from transcript_tools.render.html.conversation import passages
from transcript_tools.reports.conversation.review import Review, review
from transcript_tools.reports.lookup import choose
from transcript_tools.reports.resolving import session_id
from transcript_tools.reports.result import Request, Result
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Values
from transcript_tools.views.agent import page as agent_page
from transcript_tools.views.overview import session_page
from transcript_tools.web.results import ADVICE, AUDIT, COMPACTIONS, Part
from transcript_tools.web.visit import Visit

_TURNS_A_PAGE = 100
_LIVE_FOR = timedelta(minutes=30)
_POLL_SECONDS, _IDLE_POLL_SECONDS = 2, 20

_OF_A_SESSION = {
    "summary": Part("summary"),
    "agents": Part("chains"),
    "timeline": Part("timeline"),
    "unresolved": Part("unresolved"),
    "checks": Part("last_checks", stage=1),
    "commits": Part("commits", stage=1),
    "pull_requests": Part("pull_requests", stage=1),
    "files": Part("files", stage=1),
    "tools": Part("tools", stage=1),
    "hooks": Part("hooks", stage=1),
    "compactions": COMPACTIONS._replace(stage=1),
    "filled": Part("context", Request("target", limit=6), stage=1),
    "advice": ADVICE,
    "audit": AUDIT,
}
_OF_AN_AGENT = {"card": Part("agent"), "timeline": Part("timeline"), "context": Part("context_turns")}


class ConversationPart(NamedTuple):
    """The `current` one of the parts that begin at `starts`. The address names the places `at` and `whole`."""

    starts: list[int]
    current: int
    at: int | None
    whole: list[int]


def session(visit: Visit) -> str:
    with visit.opened() as connection:
        visit.selected = {"session": session_id(connection, visit.text("id"))}
        main = {**visit.selected, "agent": "main"}
        visit.gather(connection, _OF_A_SESSION | {"context": Part("context_turns", only=main)})
    order = "cost" if visit.query.get("order") == "cost" else "time"
    blocks = session_page(visit.found, all_agents=visit.query.get("agents") == "all", order=order)
    return visit.render(blocks=blocks, **_liveness(visit, visit.result("summary")))


def agent(visit: Visit) -> str:
    with visit.opened() as connection:
        visit.selected = choose(connection, {}, {"id": visit.text("session"), "agent": visit.text("id")})
        visit.gather(connection, _OF_AN_AGENT)
        part = _part(visit)
        said = None
        if not visit.is_export:
            part, said = _read(connection, visit.selected, part)
    card = visit.result("card")
    around = agent_page(card, visit.result("context"))
    laid_out = said and passages(said, visit.result("timeline"), part.at, part.whole, card.table.first()["folder"])
    return visit.render("agent", around=around, review=said, passages=laid_out, part=part, **_liveness(visit, card))


def _part(visit: Visit) -> ConversationPart:
    """A part begins with a prompt or a turn, so that a call stays with its result, and stays as the thread grows."""
    timeline, at, start = visit.result("timeline"), visit.number("at"), visit.number("from")
    seq, kind = (timeline.table.columns.index(name) for name in ("seq", "kind"))
    turns = sorted({row[seq] for row in timeline.table.rows if row[kind] in ("prompt", "turn")})
    starts = [0, *turns[_TURNS_A_PAGE::_TURNS_A_PAGE]]
    index = bisect_right(starts, (start or 0) if at is None else at) - 1
    return ConversationPart(starts, index, at, [*map(int, re.findall("[0-9]{1,9}", visit.query.get("whole", "")))])


def _read(connection: Connection, thread: Values, part: ConversationPart) -> tuple[ConversationPart, Review]:
    """A place that shows nothing leads to the next one that does, which may be in a later part."""
    first, later = part.starts[part.current], part.starts[part.current + 1 :]
    said = review(connection, thread["session"], thread["agent"], first, later[0] - 1 if later else None)
    if later and part.at and all(entry.seq < part.at for entry in (*said.conversation.entries, *said.incidents)):
        return _read(connection, thread, part._replace(current=part.current + 1))
    return part, said


def _liveness(visit: Visit, result: Result) -> dict[str, Any]:
    """A quiet session may be resumed, so its page looks too, though less often."""
    if visit.is_export:
        return {"is_live": False}
    ended = result.table.first()["ended_at"]
    is_live = visit.results.syncs and ended is not None and abs(datetime.now(UTC) - ended) < _LIVE_FOR
    return {"is_live": is_live, "poll_seconds": _POLL_SECONDS if is_live else _IDLE_POLL_SECONDS}
