"""The definitions to judge by: the policy, and those that a session saw at the time of a run or today."""

import os
from collections.abc import Iterable

from transcript_tools.claude_code.definitions.definition import Definition
from transcript_tools.claude_code.definitions.discovery import Finder
from transcript_tools.claude_code.definitions.precedence import find, resolve, same_file
from transcript_tools.errors import NotFound
from transcript_tools.store.connection import Connection
from transcript_tools.store.definitions.versions import CapturedDefinitions, Home

OWN_SCOPES = ("cli", "project", "user")  # Those whose files a user can change.


class KnownDefinitions(CapturedDefinitions):
    """The captured definitions, and the policy: those named with `--agents`, which hold whatever their dates."""

    def __init__(self, connection: Connection, agents: Iterable[str] = ()) -> None:
        self.policy = [definition for definition in resolve(_load(list(agents))) if definition.path]
        self._policy_by_type: dict[str, Definition | None] = {}
        super().__init__(connection)

    def today(self, homes: Iterable[Home]) -> dict[Home, list[Definition]]:
        """The files in place for each home, highest priority first. The shadowed ones have that fault."""
        shared = {home: self._distinct(home) for home in homes}
        resolved = {home: [*self.policy, *self._in_place(home)] for home in set(shared.values())}
        return {home: resolved[shared[home]] for home in shared}

    def policy_for(self, agent_type: str) -> Definition | None:
        if agent_type not in self._policy_by_type:
            self._policy_by_type[agent_type] = find(self.policy, agent_type)
        return self._policy_by_type[agent_type]

    def first_saved(self, home: Home, definition: Definition) -> float:
        """When the earliest known version of a definition's file came into place."""
        return min(v.start for v in self._of_type(home, definition.name) if v.definition.path == definition.path)

    def _in_place(self, home: Home) -> list[Definition]:
        """Claude Code never saw the policy, so that shadows nothing. A file that is in both counts once."""
        stored = resolve(version.definition for version in self._versions(home) if version.end == float("inf"))
        given = {definition.name: definition for definition in self.policy}
        return [d for d in stored if d.path and not (d.name in given and same_file(d, given[d.name]))]


def _load(paths: list[str]) -> list[Definition]:
    if not paths:
        return []

    from transcript_tools.claude_code.definitions.loading import load

    paths = [os.path.expanduser(path) for path in paths]
    for path in paths:
        if not any(map(load, Finder(agents=[path]).candidates())):
            cause = "holds no definition" if os.path.exists(path) else "does not exist"
            raise NotFound(f"{path} {cause}. Give --agents a folder of definitions or a JSON file.")
    return [definition for file in Finder(agents=paths).candidates() for definition in load(file)]
