"""Derives the public rows of the sessions whose facts changed, and of those tied to them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from transcript_tools.store.connection import Connection, fit_threads, transaction
from transcript_tools.store.derive.pending import families_of, pending_sessions, set_scope
from transcript_tools.store.query import parsed
from transcript_tools.store.scripts import derive_scripts

_BATCH_RECORDS = 240_000  # About what the steps can hold without spilling.


def derive(connection: Connection, advance: Callable[[int, int], None]) -> list[str]:
    """Work off `_facts.pending`, committing batch by batch, and give the sessions that were in it.

    `advance` hears sessions done, and of how many.
    """
    if not (pending := pending_sessions(connection)):
        return []
    from transcript_tools.store.definitions.versions import set_definition_digests

    steps = "\n".join(derive_scripts())
    targets = dict.fromkeys(re.findall(r"^INSERT INTO ([\w.]+)", steps, re.MULTILINE))
    scratch = re.findall(r"^CREATE TEMP TABLE (\w+)", steps, re.MULTILINE)
    clear = [f"DELETE FROM {name} WHERE session_id IN (FROM scope);" for name in targets if name not in scratch]
    drop = [f"DROP TABLE temp.{name};" for name in scratch]
    families = families_of(connection, pending)
    done, total = 0, sum(map(len, families))
    advance(done, total)
    stored = _stored(connection, families)
    fit_threads(connection, sum(records for _, records in stored.values()))
    for batch in _batches(families, stored):
        with transaction(connection):
            set_scope(connection, batch)
            for statement in parsed(connection, "\n".join([*clear, steps, *drop])):
                connection.execute(statement)
            set_definition_digests(connection, only_scope=True)
            connection.execute("DELETE FROM _facts.pending WHERE session_id IN (FROM scope)")
        done += len(batch)
        advance(done, total)
    return list(pending)


def _stored(connection: Connection, families: list[set[str]]) -> dict[str, tuple[int, int]]:
    """Each session's first file, and its number of records."""
    set_scope(connection, (session for family in families for session in family))
    query = (
        "SELECT session_id, min(file_id), count(*) FROM _facts.records SEMI JOIN scope USING (session_id) GROUP BY 1"
    )
    return defaultdict(lambda: (0, 0), {row[0]: row[1:] for row in connection.execute(query).fetchall()})


def _batches(families: list[set[str]], stored: dict[str, tuple[int, int]]) -> Iterator[list[str]]:
    """Whole families, in the order in which they were stored, so that each batch scans one stretch."""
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
