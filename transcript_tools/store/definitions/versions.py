"""Which version of its definition an agent ran with: the rule, and the column `agents.definition_digest`."""

import json
from collections import defaultdict
from dataclasses import fields
from typing import Any, NamedTuple

from transcript_tools.claude_code.definitions.definition import Definition, Fault, type_key
from transcript_tools.claude_code.definitions.precedence import find, resolve
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import fetch

_NEWER = "judged by a definition that was saved after this run"
_CHANGED = "the definition changed around the time of this run"
_IN_WORKTREE = "judged by the repository's definition, which the worktree may have changed"
_FIELDS = [field.name for field in fields(Definition) if field.name not in ("mtime", "faults")]

# Each session's `Home`, its start in seconds, and whether it ran in a worktree.
HOMES = """
SELECT session_id, root, folder, epoch(started_at) AS started, start_cwd IS DISTINCT FROM folder AS in_worktree
FROM sessions
LEFT JOIN (SELECT session_id, min(root) AS root FROM _facts.files WHERE NOT superseded GROUP BY ALL) USING (session_id)
LEFT JOIN (SELECT session_id, start_cwd FROM agents WHERE kind = 'main') USING (session_id)
"""
# The agents that can have a definition. A fork has its parent's tools and model.
CAN_BE_DEFINED = "delegated AND kind <> 'fork'"
_VERSIONS = """
SELECT * EXCLUDE (valid_from, valid_until, last_seen_at, absent_at),
    epoch(valid_from) AS start, epoch(absent_at) AS absent,
    coalesce(epoch(valid_until), 'inf') AS "end", coalesce(epoch(last_seen_at), 'inf') AS last_seen
FROM definitions {which} ORDER BY path, valid_from
"""
_RUNS = f"""
SELECT session_id, agent_id, agent_type, epoch(started_at), root, folder, in_worktree, definition_digest
FROM agents JOIN ({HOMES}) USING (session_id)
WHERE {CAN_BE_DEFINED} AND agent_type IS NOT NULL
"""
_SET_DIGESTS = """
UPDATE agents SET definition_digest = run[3] FROM (SELECT unnest(from_json(?, '[["VARCHAR"]]')) AS run)
WHERE session_id = run[1] AND agent_id = run[2]
"""


class Home(NamedTuple):
    """What decides which definitions a session sees."""

    root: str | None
    project: str | None


class Version(NamedTuple):
    """A definition with its times, in seconds. They are those of the table `definitions`."""

    definition: Definition
    start: float
    end: float = float("inf")
    last_seen: float = float("inf")
    absent: float | None = None


class CapturedDefinitions:
    """The versions that syncs have found: of all definitions, or of those with these names."""

    def __init__(self, connection: Connection, names: list[str] | None = None) -> None:
        self._stored: dict[Home, list[Version]] = defaultdict(list)
        self._named: dict[Home, dict[str, list[Version]]] = {}
        if names is None:
            found = connection.execute(_VERSIONS.format(which=""))
        else:
            found = connection.execute(_VERSIONS.format(which="WHERE list_contains(?, name)"), [names])
        for row in fetch(found).dicts():
            version = Version(_definition(row), row["start"], row["end"], row["last_seen"], row["absent"])
            self._stored[Home(row["root"], row["project"])].append(version)

    def at(
        self, home: Home, agent_type: str, moment: float | None, *, in_worktree: bool
    ) -> tuple[Definition | None, str | None]:
        """The definition of a type at `moment`, and why it may not be the one that was used.

        Of each file, the version of that day counts, or else the first one after it. A file of this
        machine that a sync after the run did not find yet cannot have applied.
        """
        moment = moment or 0
        by_file: dict[str | None, Version] = {}
        for version in self._of_type(home, agent_type):
            too_new = version.absent and version.absent > moment and version.definition.scope != "cli"
            if version.end > moment and not too_new:
                by_file.setdefault(version.definition.path, version)
        found = find(resolve(version.definition for version in by_file.values()), agent_type)
        if found is None or found.path is None:
            return found, None
        version = by_file[found.path]
        if version.start > moment:
            return found, _NEWER
        if version.last_seen < moment:
            return found, _CHANGED
        return found, _IN_WORKTREE if in_worktree and found.scope == "project" else None

    def with_digest(self, digest: str) -> Definition:
        """The version that `agents.definition_digest` names."""
        return next(v.definition for stored in self._stored.values() for v in stored if v.definition.digest == digest)

    def _distinct(self, home: Home) -> Home:
        """Projects that add no definitions of their own are all alike."""
        return home if home in self._stored else Home(home.root, None)

    def _versions(self, home: Home) -> list[Version]:
        own = self._stored.get(home, []) if home.project else []
        nearest_first = sorted(own, key=lambda v: -(v.definition.path or "").rfind(".claude"))
        return [*nearest_first, *self._stored.get(Home(home.root, None), [])]

    def _of_type(self, home: Home, agent_type: str) -> list[Version]:
        home = self._distinct(home)
        if home not in self._named:
            self._named[home] = defaultdict(list)
            for version in self._versions(home):
                self._named[home][type_key(version.definition.name)].append(version)
        return self._named[home][type_key(agent_type)]


def set_definition_digests(connection: Connection, *, only_scope: bool = False) -> None:
    """Make `agents.definition_digest` agree with the captured definitions, in all sessions or those in `scope`.

    Call it in the transaction that derives agents or changes definitions. Most small syncs end at its first query.
    """
    which = " AND session_id IN (FROM scope)" if only_scope else ""
    query = f"SELECT DISTINCT agent_type, definition_digest FROM agents WHERE {CAN_BE_DEFINED}{which}"
    types = connection.execute(query).fetchall()
    if not types:
        return
    keys = {type_key(agent_type) for agent_type, _ in types if agent_type}
    captured = connection.execute("SELECT DISTINCT name FROM _facts.definitions").fetchall()
    names = [name for (name,) in captured if type_key(name) in keys]
    if not names and not any(digest for _, digest in types):
        return
    definitions, changes = CapturedDefinitions(connection, names), []
    runs = connection.execute(_RUNS + which).fetchall()
    for session_id, agent_id, agent_type, started, root, folder, in_worktree, stored in runs:
        definition, doubt = definitions.at(Home(root, folder), agent_type, started, in_worktree=in_worktree)
        digest = definition.digest if definition and not doubt else None
        if digest != stored:
            changes.append((session_id, agent_id, digest))
    if changes:
        connection.execute(_SET_DIGESTS, [json.dumps(changes)])


def _definition(row: dict[str, Any]) -> Definition:
    values: dict[str, Any] = {n: tuple(row[n]) if isinstance(row[n], list) else row[n] for n in _FIELDS}
    return Definition(**values, faults=tuple(Fault(**fault) for fault in row["faults"]))
