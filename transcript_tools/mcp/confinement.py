"""A database that shows one project. It is enforced below the reports, so a report cannot leak what it cannot see."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from transcript_tools.errors import NotFound
from transcript_tools.store.connection import Connection
from transcript_tools.store.database import Database
from transcript_tools.store.schema import Table, public_tables
from transcript_tools.store.snapshot import refuse_snapshot

_OWN_SESSIONS = """
CREATE TEMP TABLE own_sessions AS SELECT session_id, folder, source FROM sessions
WHERE project IN (SELECT project_name(repository_folder(place)) FROM unnest($1::VARCHAR[]) AS places(place))
"""
_OWN = "IN (SELECT session_id FROM own_sessions)"
# What is left of a table, where its session's id does not settle that. `{}` is its FROM clause.
_SPECIAL = {
    "sessions": f"""SELECT * REPLACE (
            if(forked_from {_OWN}, forked_from, NULL) AS forked_from,
            if(continues_session_id {_OWN}, continues_session_id, NULL) AS continues_session_id
        ) {{}} WHERE session_id {_OWN}""",
    "definitions": """{} WHERE source IN (SELECT source FROM own_sessions)
        AND (project IS NULL OR project IN (SELECT folder FROM own_sessions))""",
    "prices": "{}",
}


class ProjectDatabase(Database):
    """Every connection sees only the sessions of the project in `folder`, which need not exist any more."""

    def __init__(self, folder: str, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.folder = os.path.abspath(folder)

    @contextmanager
    def open(self, **options: bool) -> Iterator[Connection]:
        with super().open(**options) as connection:
            refuse_snapshot(connection, "mcp")
            _confine(connection, [self.folder, os.path.realpath(self.folder), *checkouts(self.folder)])
            if not connection.execute("FROM sessions LIMIT 1").fetchall():
                raise NotFound(
                    f"The history has no session of the project {self.folder}. "
                    "The server sees other projects only if the user starts it with --all-projects."
                )
            yield connection


def _confine(connection: Connection, folders: list[str]) -> None:
    """A temporary view hides the table of its name, also from the views that are built on that."""
    database = connection.execute("SELECT current_database()").fetchall()[0][0].replace('"', '""')
    connection.execute(_OWN_SESSIONS, [folders])
    views = [
        f"CREATE TEMP VIEW {table.name} AS " + _rows(table).format(f'FROM "{database}".main.{table.name}')
        for table in public_tables()
    ]
    # What finds a thing unused in the whole history asks this variable whether it sees all of that.
    connection.execute(";".join([*views, "SET VARIABLE sees_one_project = true"]))


def _rows(table: Table) -> str:
    """A table that cannot be told apart by session is empty."""
    own = f"session_id {_OWN}" if "session_id" in table.columns else "false"
    return _SPECIAL.get(table.name, f"{{}} WHERE {own}")


def checkouts(folder: str) -> list[str]:
    """The main checkout and the worktrees of the git repository whose top is `folder`.

    A worktree and its repository name each other (https://git-scm.com/docs/gitrepository-layout). Both must agree, or a
    downloaded folder could claim any other project.
    """
    own = _entry_of(Path(folder))
    repository = own.parent.parent if own else Path(os.path.realpath(folder), ".git")
    found = [repository.parent] if repository.name == ".git" else []
    for pointer in repository.glob("worktrees/*/gitdir"):
        if (link := _target(pointer)) and _entry_of(link.parent) == pointer.parent:
            found.append(link.parent)
    return [str(path) for path in found]


def _entry_of(worktree: Path) -> Path | None:
    """Its folder in a repository's `worktrees`, if each points at the other."""
    link = Path(os.path.realpath(worktree), ".git")
    entry = _target(link)
    return entry if entry and entry.parent.name == "worktrees" and _target(entry / "gitdir") == link else None


def _target(pointer: Path) -> Path | None:
    with suppress(OSError, ValueError):
        if pointer.is_file():
            path = pointer.parent / os.fsdecode(pointer.read_bytes()).removeprefix("gitdir: ").strip()
            return Path(os.path.realpath(path.parent), path.name)
    return None
