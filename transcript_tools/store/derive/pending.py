"""Which sessions must be derived again, and which others with them."""

import json
from collections import defaultdict
from collections.abc import Iterable

from transcript_tools.store.connection import Connection
from transcript_tools.store.scripts import script


def has_pending(connection: Connection) -> bool:
    return bool(connection.execute("FROM _facts.pending LIMIT 1").fetchall())


def set_scope(connection: Connection, sessions: Iterable[str]) -> None:
    connection.execute(
        """CREATE OR REPLACE TEMP TABLE scope AS SELECT unnest(from_json(?, '["VARCHAR"]')) AS session_id""",
        [json.dumps(list(sessions))],
    )


def mark_pending(connection: Connection, places: str) -> None:
    """Have the sessions derived again that the records in the table `places` belong to, or give a title to."""
    connection.execute(f"""
        INSERT INTO _facts.pending
        SELECT session_id FROM _facts.records SEMI JOIN {places} USING (file_id, pos)
        UNION
        SELECT session_id FROM _facts.records
        WHERE uuid IN (SELECT leaf_uuid FROM _facts.notes SEMI JOIN {places} USING (file_id, pos))
    """)


def remove_records(connection: Connection, places: str) -> None:
    """Delete the records in the table `places`, and have all that depends on them derived again."""
    mark_pending(connection, places)
    # What ties their sessions to others is about to go, so those are found first.
    tied = [session for family in families_of(connection, pending_sessions(connection)) for session in family]
    set_scope(connection, tied)
    connection.execute("INSERT INTO _facts.pending FROM scope")
    delete_facts(connection, places)


def delete_facts(connection: Connection, places: str) -> None:
    from transcript_tools.facts.tables import TABLES

    for name in TABLES:
        connection.execute(f"DELETE FROM _facts.{name} WHERE (file_id, pos) IN (SELECT (file_id, pos) FROM {places})")


def pending_sessions(connection: Connection) -> set[str]:
    return {session for (session,) in connection.execute("SELECT DISTINCT * FROM _facts.pending").fetchall()}


def families_of(connection: Connection, pending: set[str]) -> list[set[str]]:
    """The groups of tied sessions that have a member in `pending`."""
    ties: dict[str, set[str]] = defaultdict(set)
    seen, frontier = set(pending), pending
    while frontier:
        set_scope(connection, frontier)
        for one, other in connection.execute(script("derive/related_sessions.sql")).fetchall():
            ties[one].add(other)
            ties[other].add(one)
        frontier = ties.keys() - seen
        seen |= frontier
    families = []
    while seen:
        family, frontier = set(), {seen.pop()}
        while frontier:
            family |= frontier
            frontier = {other for one in frontier for other in ties[one]} - family
        seen -= family
        families.append(family)
    return families
