"""Leads to a place in a conversation, which a link knows only by what happened there."""

from flask import redirect
from werkzeug import Response

from transcript_tools.errors import InvalidOption
from transcript_tools.reports.lookup import choose
from transcript_tools.reports.runner import sql_file
from transcript_tools.store.query import query
from transcript_tools.web.visit import Visit


def moment(visit: Visit) -> Response:
    """To an agent's `call`, where it started a `child`, what made its context grow at a `turn`, or the time `ts`."""
    try:
        at = round(float(visit.query["ts"]) * 1e6) if "ts" in visit.query else None
    except (ValueError, OverflowError):
        raise InvalidOption("`ts` must be a number of seconds.") from None
    asked = {"call": visit.query.get("call"), "child": visit.query.get("child"), "turn": visit.number("turn"), "at": at}
    with visit.opened() as connection:
        thread = choose(connection, {}, {"id": visit.text("session"), "agent": visit.text("id")})
        found = [] if visit.is_export else query(connection, sql_file("sessions/moment"), thread | asked).rows
    seq = found[0][0] if found else None
    address = visit.links.to("agent", session=thread["session"], id=thread["agent"], at=seq)
    return redirect(address if seq is None else f"{address}#at-{seq}")
