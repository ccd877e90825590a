"""Derives the public rows of the sessions whose facts changed, and of those tied to them."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from transcript_tools.store.connection import Connection, transaction
from transcript_tools.store.scripts import derive_scripts, script

_BATCH_RECORDS = 240_000  # About what the steps can hold without spilling.


def has_pending(connection: Connection) -> bool:
    return bool(connection.execute("FROM _facts.pending LIMIT 1").fetchall())


def derive(connection: Connection, advance: Callable[[int, int], None]) -> list[str]:
    """Work off `_facts.pending`, committing batch by batch, and give the sessions that were in it.

    `advance` hears sessions done, and of how many.
    """
    derived: set[str] = set()
    while pending := _pending(connection):  # Pruning one session's file can take away the title of another.
        _derive(connection, pending, advance)
        derived |= pending
    return list(derived)


def _derive(connection: Connection, pending: set[str], advance: Callable[[int, int], None]) -> None:
    from transcript_tools.store.definitions.versions import set_definition_digests

    steps = "\n".join(derive_scripts())
    targets = dict.fromkeys(re.findall(r"^INSERT INTO ([\w.]+)", steps, re.MULTILINE))
    scratch = re.findall(r"^CREATE TEMP TABLE (\w+)", steps, re.MULTILINE)
    clear = [f"DELETE FROM {name} WHERE session_id IN (FROM scope);" for name in targets if name not in scratch]
    drop = [f"DROP TABLE temp.{name};" for name in scratch]
    families = _families(connection, pending)
    done, total = 0, sum(map(len, families))
    for batch in _batches(connection, families):
        with transaction(connection):
            set_scope(connection, batch)
            _prune(connection)
            connection.execute("\n".join([*clear, steps, *drop]))
            set_definition_digests(connection, only_scope=True)
            connection.execute("DELETE FROM _facts.pending WHERE session_id IN (FROM scope)")
        done += len(batch)
        advance(done, total)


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
    tied = [session for family in _families(connection, _pending(connection)) for session in family]
    set_scope(connection, tied)
    connection.execute("INSERT INTO _facts.pending FROM scope")
    delete_facts(connection, places)


def delete_facts(connection: Connection, places: str) -> None:
    from transcript_tools.facts.tables import TABLES

    for name in TABLES:
        connection.execute(f"DELETE FROM _facts.{name} WHERE (file_id, pos) IN (SELECT (file_id, pos) FROM {places})")


def _pending(connection: Connection) -> set[str]:
    return {session for (session,) in connection.execute("SELECT DISTINCT * FROM _facts.pending").fetchall()}


def _prune(connection: Connection) -> None:
    if connection.execute("FROM _facts.files WHERE superseded LIMIT 1").fetchall():
        connection.execute(script("erase/prune.sql"))
        if connection.execute("FROM outdated LIMIT 1").fetchall():
            from transcript_tools.store.erase.prune import prune

            prune(connection)


def _families(connection: Connection, pending: set[str]) -> list[set[str]]:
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


def _batches(connection: Connection, families: list[set[str]]) -> Iterator[list[str]]:
    """Whole families, in the order in which they were stored, so that each batch scans one stretch."""
    if len(families) == 1:
        yield list(families[0])
        return
    set_scope(connection, (session for family in families for session in family))
    query = (
        "SELECT session_id, min(file_id), count(*) FROM _facts.records SEMI JOIN scope USING (session_id) GROUP BY 1"
    )
    stored = defaultdict(lambda: (0, 0), {row[0]: row[1:] for row in connection.execute(query).fetchall()})
    batch: list[str] = []
    records = 0
    for family in sorted(families, key=lambda family: min(stored[session] for session in family)):
        size = sum(stored[session][1] for session in family)
        if batch and records + size > _BATCH_RECORDS:
            yield batch
            batch, records = [], 0
        batch += family
        records += size
    yield batch
