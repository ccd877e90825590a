"""What a user's options for `forget` select, for the command line and for Python."""

from typing import NamedTuple

from transcript_tools.errors import InvalidOption
from transcript_tools.reports.filters import Filters, Moment
from transcript_tools.reports.resolving import resolve, span
from transcript_tools.store.connection import Connection
from transcript_tools.store.database import Database
from transcript_tools.store.erase.forget import ForgetScope, forget
from transcript_tools.store.erase.forget_text import find_text, forget_text
from transcript_tools.store.snapshot import refuse_snapshot

_SESSIONS = """
SELECT session_id FROM sessions
WHERE ($1 IS NULL OR session_id = $1) AND ($2 IS NULL OR project = $2) AND ($3::TIMESTAMPTZ IS NULL OR started_at < $3)
ORDER BY session_id
"""


class Forgotten(NamedTuple):
    """What `forget` did.

    Attributes:
        sessions: The ids of the sessions that were removed, in whole or in part.
        records: How many records and definitions had the text.
        left: A sentence for each thing that stays, such as the transcripts.
    """

    sessions: list[str]
    records: int
    left: list[str]


def choose_scope(connection: Connection, filters: Filters, before: Moment | None) -> ForgetScope:
    """Of `filters`, the session, the project and the zone count."""
    found = resolve(connection, filters, one_project=True)
    if "sessions" in found or len(found.get("project", [None])) != 1:
        raise InvalidOption("Forget one session or project at a time.")
    session, (project,) = found.get("session"), found.get("project", [None])
    cut = None if before is None else span(connection, before)[0]
    rows = connection.execute(_SESSIONS, [session, project, cut]).fetchall()
    return ForgetScope([row[0] for row in rows], cut, None if session else project)


def forget_now(
    database: Database, filters: Filters, before: Moment | None, text: str | None, *, sync: bool
) -> Forgotten:
    names = (filters.get("session"), filters.get("project"))
    if any(value is not None for value in (*names, before)) == (text is not None) or "" in names:
        raise InvalidOption("Say what to forget: session, project or before, or else text.")
    with database.open(sync=sync, despite_settings=True) as connection:
        refuse_snapshot(connection, "forget")
        scope = choose_scope(connection, filters, before)
    if text is not None:
        found = find_text(database, text)
        return Forgotten([], found.records, forget_text(database, found))
    return Forgotten(scope.sessions, 0, forget(database, scope) if scope.sessions else [])
