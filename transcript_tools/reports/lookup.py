"""Finds the session, and the agent, that a user means."""

import os
from collections.abc import Mapping
from typing import Any

from transcript_tools.errors import NotFound
from transcript_tools.files.walk import storable
from transcript_tools.reports.resolving import session_id, some_of
from transcript_tools.reports.runner import sql_file, unknown_before_upgrade
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Values, execute, query
from transcript_tools.words import hinted

NO_SESSION = hinted("No session matches the filters.", " `tt sessions` lists what there is.")
# The whole id is the best match, then a name, and then the start of an id as a tree shows it.
_MATCHES = """
SELECT session_id, agent_id, if(agent_id = $given, 1, if(agent_name = $given, 2, 3)) AS fit FROM selected_agents
WHERE agent_name = $given OR starts_with(agent_id, $given) OR starts_with(agent_id, 'inline-' || $given)
ORDER BY session_id, tree_order
"""
# Git prints a short hash, and the one that is given may be shorter or longer.
_COMMITS = """
SELECT sha, session_id FROM commits SEMI JOIN selected_sessions USING (session_id)
WHERE starts_with(sha, $sha) OR starts_with($sha, sha) ORDER BY ts
"""
_FIRST_AGENT = (
    "SELECT agent_id FROM selected_agents WHERE kind <> 'internal' ORDER BY delegated, ended_at DESC, 1 LIMIT 1"
)


def choose_session(connection: Connection, values: Values) -> str:
    """The session that the filters name; else the latest of the project we stand in; else the latest."""
    if values.keys() == {"session"} and values["session"]:
        return str(values["session"])
    if not (found := _preferred(connection, values).fetchone()):
        raise NotFound(NO_SESSION)
    return str(found[0])


def choose(connection: Connection, values: Values, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The filters `session` and `agent` for the arguments `id`, `agent` and `commit`. `agent` may be None.

    An `id` that starts no session's id is taken for an agent's.
    """
    values = _of_commit(connection, values, arguments.get("commit"))
    given, agent = arguments.get("id"), arguments.get("agent")
    if given:
        ids = "SELECT session_id FROM sessions WHERE starts_with(session_id, $given) LIMIT 1"
        if agent or query(connection, ids, {"given": given}).rows or not _matches(connection, values, given):
            values = {**values, "session": session_id(connection, str(given))}
        else:
            agent = given
    if not agent:
        return {"session": choose_session(connection, values), "agent": None}
    if not (matches := _matches(connection, values, agent)):
        session = choose_session(connection, values)
        known = query(connection, "SELECT agent_id FROM selected_agents ORDER BY tree_order", {"session": session})
        raise NotFound(f"No agent matches {agent!r}. Session {session[:8]} has {some_of([a for (a,) in known.rows])}.")
    holders = {row[0] for row in matches}
    preferred = [row[0] for row in _preferred(connection, values).fetchall()] if len(holders) > 1 else []
    if preferred and preferred[0] in holders:
        matches = [row for row in matches if row[0] == preferred[0]]
    best = min(row[2] for row in matches)
    matches = [row for row in matches if row[2] == best]
    if len(agents := list(dict.fromkeys(row[1] for row in matches))) > 1:
        raise NotFound(f"{agent!r} fits {len(agents)} agents ({some_of(agents)}). Give more of its id.")
    holders = {row[0] for row in matches}
    return {"session": next((each for each in preferred if each in holders), matches[0][0]), "agent": agents[0]}


def choose_thread(connection: Connection, values: Values, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """As `choose`. With no agent named, it is the main thread, or the latest agent if the filters rule that out."""
    chosen = choose(connection, values, arguments)
    if chosen["agent"] is None:
        found = query(connection, _FIRST_AGENT, {**values, **chosen}).rows
        chosen["agent"] = found[0][0] if found else "main"
    return chosen


def _of_commit(connection: Connection, values: Values, sha: str | None) -> Values:
    """The filters, narrowed to the session that made the commit if one is given."""
    if not sha:
        return values
    found = query(connection, _COMMITS, {**values, "sha": sha.lower()}).rows
    if not found:
        text = f"No session is known to have made the commit {sha!r}. A rebase or a squash changes a hash."
        raise NotFound(" ".join([text, *unknown_before_upgrade(connection, values, "commits")]))
    if len(hashes := sorted({known[:7] for known, _ in found})) > 1:
        raise NotFound(f"{sha!r} fits {len(hashes)} commits ({some_of(hashes)}). Give more of its hash.")
    return {**values, "session": found[0][1]}


def _matches(connection: Connection, values: Values, given: str) -> list[tuple[Any, ...]]:
    return query(connection, _MATCHES, {**values, "given": given}).rows


def _preferred(connection: Connection, values: Values) -> Connection:
    return execute(connection, sql_file("sessions/latest"), {**values, "here": storable(os.getcwd())})
