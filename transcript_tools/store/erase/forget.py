"""Removes sessions for good: from the tables, from the file's bytes, from caches and from later syncs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple

import polars as pl

from transcript_tools.config import status_folder
from transcript_tools.files.opening import is_url
from transcript_tools.files.walk import native, shown, text_digest
from transcript_tools.store.connection import Connection, transaction
from transcript_tools.store.database import Database
from transcript_tools.store.derive.pending import set_scope
from transcript_tools.store.derive.run import derive
from transcript_tools.store.erase.marks import STORED, spread
from transcript_tools.store.erase.other_databases import clear_caches, left_elsewhere
from transcript_tools.store.erase.rewrite import request_rewrite
from transcript_tools.store.erase.texts import make_temporary
from transcript_tools.store.erase.tombstones import TOMBSTONES, remove_forgotten
from transcript_tools.store.scratch import clear_status_notes
from transcript_tools.store.scripts import script

_MARKS = """
CREATE OR REPLACE TEMP TABLE marks AS
FROM (
    SELECT DISTINCT unnest(list_append(_derived.names(uuid, copied_uuid), if(produced, digest, NULL))) AS digest
    FROM old WHERE produced OR is_link
)
WHERE digest IS NOT NULL
"""
# All of a related session is spared, since the forgotten file may be an unfinished copy of it.
_SPARE = """
INSERT INTO _facts.spared
SELECT digest FROM _facts.records
WHERE session_id IN (SELECT session_id FROM _facts.records SEMI JOIN old USING (digest) EXCEPT FROM chosen)
UNION SELECT digest FROM old WHERE NOT produced EXCEPT FROM _facts.spared
"""
# The paths of emptied sessions' files, and the definitions that no remaining session ran with.
_TIDY = """
CREATE OR REPLACE TEMP TABLE emptied AS FROM chosen EXCEPT SELECT session_id FROM _facts.records;
UPDATE _facts.files SET path = NULL, session_id = NULL, agent_id = NULL, workflow_run = NULL
WHERE session_id IN (FROM emptied) AND file_id NOT IN (SELECT file_id FROM _facts.records);
DELETE FROM _facts.problems WHERE file_id IN (SELECT file_id FROM _facts.files WHERE path IS NULL);

DELETE FROM _facts.definitions
WHERE valid_until < getvariable('before')
    AND project IN (SELECT folder FROM sessions SEMI JOIN chosen USING (session_id));
CREATE OR REPLACE TEMP TABLE folders AS
SELECT folder FROM sessions WHERE folder IS NOT NULL AND session_id IN (SELECT session_id FROM _facts.records);
DELETE FROM _facts.definitions WHERE project IS NOT NULL AND project NOT IN (FROM folders);
DELETE FROM _facts.looks WHERE project IS NOT NULL AND project NOT IN (FROM folders);
"""
_HOLDS = """
FROM _derived.forgotten('marks', '_facts.records', '_facts.notes')
UNION ALL SELECT file_id, pos FROM _facts.records WHERE session_id IN (FROM scope) LIMIT 1
"""
_FORKS = "SELECT session_id FROM sessions WHERE forked_from IN (FROM scope) EXCEPT FROM scope ORDER BY 1"
_BELOW = r"""
SELECT DISTINCT below.project FROM sessions AS below
JOIN (SELECT DISTINCT folder FROM sessions WHERE project = $1) AS top
    ON starts_with(replace(below.folder, '\', '/'), rtrim(replace(top.folder, '\', '/'), '/') || '/')
WHERE below.project <> $1 AND coalesce(below.started_at < getvariable('before'), true) ORDER BY 1
"""
_FILES = "SELECT DISTINCT path FROM _facts.files WHERE session_id IN (FROM chosen) AND path IS NOT NULL ORDER BY 1"


class ForgetScope(NamedTuple):
    """What to forget: these sessions, or only what they recorded before an instant. `project` is what chose them."""

    sessions: list[str]
    before: datetime | None = None
    project: str | None = None


def forget(database: Database, scope: ForgetScope) -> list[str]:
    """Gives a sentence for each thing that is left. Caches go first, so that a killed run can be repeated."""
    with database.open(despite_settings=True) as connection:
        _choose(connection, scope)
        marks = pl.DataFrame(connection.sql("FROM marks"))
        left = _left(connection, scope)

    def holds(connection: Connection) -> bool:
        set_scope(connection, [] if scope.before else scope.sessions)
        make_temporary(connection, "marks", marks)
        return bool(connection.execute(_HOLDS).fetchall())

    def clear(cache: Database) -> None:
        with cache.open(despite_settings=True) as connection:
            held = holds(connection)
        if held:
            _remove(cache, scope, marks)

    left += clear_caches(clear, database)
    _remove(database, scope, marks)
    return left + left_elsewhere(database, holds)


@contextmanager
def removing(database: Database) -> Iterator[Connection]:
    """A connection for taking private text out of the facts. Afterwards it is out of the tables and the bytes too."""
    with database.open(despite_settings=True):  # Its format and its tables are brought up to date.
        pass
    with database.lock():
        with database.connect(write=True) as connection:
            yield connection
            derive(connection, lambda done, total: None)
        clear_status_notes()  # A refresh may have run since the caches were cleared.
        database.rewrite()


def _choose(connection: Connection, scope: ForgetScope) -> None:
    set_scope(connection, scope.sessions)
    connection.execute("SET VARIABLE before = ?::TIMESTAMPTZ", [scope.before])
    connection.execute(script("erase/forget.sql") + _MARKS)
    spread(connection, "marks", STORED)


def _remove(database: Database, scope: ForgetScope, marks: pl.DataFrame) -> None:
    """`marks` are those that the named database found. A cache may hold a copy of a session without the session."""
    with removing(database) as connection, transaction(connection):
        _choose(connection, scope)
        make_temporary(connection, "given", marks)
        connection.execute(f"INSERT INTO {TOMBSTONES} (FROM marks UNION FROM given) EXCEPT FROM {TOMBSTONES}")
        spread(connection, TOMBSTONES, STORED)
        if scope.before:  # Such a session may yet be resumed, so only its records are barred.
            remove_forgotten(connection, [])
        else:
            chosen = [name for (name,) in connection.execute("FROM chosen").fetchall()]
            connection.execute(f"INSERT INTO {TOMBSTONES} SELECT unnest(?::UBIGINT[])", [[*map(text_digest, chosen)]])
            connection.execute(_SPARE)
            remove_forgotten(connection, chosen)
        connection.execute(_TIDY)
        request_rewrite(connection)


def _left(connection: Connection, scope: ForgetScope) -> list[str]:
    def column(query: str, *parameters: object) -> list[str]:
        return [value for (value,) in connection.execute(query, parameters).fetchall()]

    transcripts = [path for path in column(_FILES) if not path.startswith(native(status_folder()))]
    kinds = {
        "Forks keep their own part, which may speak of what they copied": [id[:8] for id in column(_FORKS)],
        "Sessions that started in a folder below the project are other projects, and stay": column(
            _BELOW, scope.project
        ),
        "The transcripts stay": [shown(path) for path in transcripts if is_url(path) or os.path.exists(path)],
    }
    return [f"{what}: {_listed(names)}." for what, names in kinds.items() if names]


def _listed(names: list[str]) -> str:
    """The first, and as many more as fit on a line."""
    most = max(sum(length <= 120 for length in accumulate(len(name) + 2 for name in names)), 1)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
