"""When much is unread, answers a question about one session from that session alone, and reads the rest afterwards."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from transcript_tools.cli import console
from transcript_tools.cli.opening import opened
from transcript_tools.cli.options import Source
from transcript_tools.files.walk import storable
from transcript_tools.reports.filters import Filters
from transcript_tools.reports.lookup import choose_session
from transcript_tools.store.connection import Connection
from transcript_tools.store.database import Database
from transcript_tools.store.locations import MEMORY
from transcript_tools.store.sync.plan import is_partial

if TYPE_CHECKING:
    from transcript_tools.claude_code.glimpses import Glimpses

_TRIES = 3
# As sessions/latest.sql orders them, the session in `$chosen` among those that have only been glimpsed.
_RANKED = """
SELECT session_id FROM (
    SELECT
        session_id, nearness(repository_folder(cwd), $here) AS near,
        last_active(to_timestamp(first), to_timestamp(last)) AS active
    FROM (SELECT unnest(from_json(
        $glimpses, '[{"session_id": "VARCHAR", "cwd": "VARCHAR", "first": "DOUBLE", "last": "DOUBLE"}]'
    ), recursive := true))
    UNION ALL
    SELECT session_id, nearness(folder, $here), last_active(started_at, ended_at) FROM sessions
    WHERE session_id = $chosen
)
GROUP BY session_id ORDER BY max(near) DESC, max(active) DESC, session_id
"""
_ANSWERED = "FROM agents WHERE session_id = ? AND kind <> 'internal' AND turn_count > 0"


class _Question:
    """Which session is meant: one whose id starts with `prefix`, or without that the latest."""

    def __init__(self, prefix: str | None) -> None:
        self._prefix = prefix
        self._glimpses: Glimpses | None = None
        self._family: set[str] = set()

    def files(self, connection: Connection, paths: list[str]) -> set[str] | None:
        """The files to read first, or None for all. Each call adds the session that seems the latest of the rest."""
        from transcript_tools.claude_code.glimpses import Glimpses

        if not self._glimpses and is_partial(connection):  # Only one answer goes without the rest.
            return None
        self._glimpses = glimpses = self._glimpses or Glimpses(paths)
        if self._prefix:
            meant = {session for session in glimpses.sessions if session.startswith(self._prefix)}
        else:
            meant = {latest} if (latest := self._latest(connection, None)) else set()
        self._family |= glimpses.family(meant)
        return glimpses.files(self._family) if meant else None

    def is_settled(self, connection: Connection) -> bool:
        """Whether what has been read holds the session that a full sync would lead to."""
        if self._prefix:
            return bool(connection.execute("FROM sessions WHERE starts_with(session_id, ?)", [self._prefix]).fetchall())
        if not connection.execute("FROM sessions LIMIT 1").fetchall():
            return False
        chosen = choose_session(connection, {})
        is_sound = chosen in self._family and connection.execute(_ANSWERED, [chosen]).fetchall()
        return bool(is_sound) and self._latest(connection, chosen) == chosen

    def _latest(self, connection: Connection, chosen: str | None) -> str | None:
        assert self._glimpses
        sessions = self._glimpses.sessions
        glimpsed = [
            {"session_id": session, "cwd": cwd, "first": glimpse.first, "last": glimpse.last}
            for session in sessions.keys() - self._family
            for glimpse in sessions[session]
            for cwd in glimpse.cwds or [None]
        ]
        given = {"glimpses": json.dumps(glimpsed), "here": storable(os.getcwd()), "chosen": chosen}
        ranked = (session for (session,) in connection.execute(_RANKED, given).fetchall())
        return next((each for each in ranked if each == chosen or any(g.opening[1] for g in sessions[each])), None)


@contextmanager
def opened_for_one_session(
    source: Source, database: Database, filters: Filters, arguments: Mapping[str, Any]
) -> Iterator[Connection]:
    """As `opened`, for a command whose `arguments` and `filters` choose a session."""
    given = {name: value for name, value in {**filters, **arguments}.items() if value and name != "tz"}
    prefix = given.pop("id", None)
    if not prefix and len(given.get("session", ())) == 1:
        (prefix,) = given.pop("session")
    needs_all = given.keys() & {*filters, "commit"} or ("agent" in given and not prefix)  # To choose from.
    if not needs_all and database.path != MEMORY:
        question = _Question(prefix)
        database.first = question.files
        for _ in range(1 if prefix else _TRIES):
            with opened(source, database) as connection:
                if not database.unread or question.is_settled(connection):
                    yield connection
                    break
        else:
            database.first = None
    if not database.first:
        with opened(source, database) as connection:
            yield connection
    elif database.unread and database.keeps_history:
        from transcript_tools.hook.background import sync_in_background

        sync_in_background(database)
        console.say("The rest of your history is being read in the background. Any advice has to wait for it.")
    elif database.unread:
        console.say("Only this session has been read. Any advice waits for the next command, which reads the rest.")
