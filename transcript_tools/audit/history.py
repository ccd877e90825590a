"""What the rules look at: the selected history, and each delegated agent with its definition and grant."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import duckdb

from transcript_tools.audit.definitions import KnownDefinitions
from transcript_tools.audit.finding import Checked, Finding, Result, Severity, Subject, ToolsChange, Unchecked
from transcript_tools.claude_code.definitions.definition import Definition
from transcript_tools.claude_code.definitions.grant import Grant
from transcript_tools.claude_code.definitions.tool_lists import ToolEntry, is_grantable
from transcript_tools.claude_code.tools import BASH_SHELLS, EDITORS, SHELLS, SPAWNERS, canonical_tool
from transcript_tools.claude_code.writes import files_written
from transcript_tools.shell.verdict import Verdict
from transcript_tools.shell.writes import without_scratch
from transcript_tools.store.connection import Connection
from transcript_tools.store.definitions.versions import CAN_BE_DEFINED, HOMES, Home
from transcript_tools.store.query import fetch, query, select
from transcript_tools.store.user_sql import user_query
from transcript_tools.words import hinted

if TYPE_CHECKING:
    from transcript_tools.audit.settings import Settings

NO_DEFINITION = hinted("no definition", " (see --agents)")

_NEVER_RAN = re.compile(r"(?:Error: )?(?:No such tool available|InputValidationError)")
_FATES = {
    "denied": "was refused",
    "blocked": "was blocked by a hook",
    "interrupted": "was interrupted",
    "pending": "has no result",
}
_HOMES = f"FROM ({HOMES}) SEMI JOIN selected_sessions USING (session_id)"
_RUNS = f"""
SELECT project, session_id, agent_id, agent_type, kind, epoch(started_at), has_transcript, limits
FROM selected_agents LEFT JOIN (
    SELECT session_id, agent_id, arg_max(tool_limits, seq) AS limits
    FROM turns WHERE tool_limits IS NOT NULL GROUP BY ALL
) USING (session_id, agent_id)
WHERE {CAN_BE_DEFINED}
"""
_DELEGATED_CALLS = """
FROM selected_calls JOIN (SELECT turn_id, tool_limits FROM turns WHERE agent_id <> 'main') USING (turn_id)
WHERE agent_id <> 'main' AND tool IS NOT NULL AND NOT server_side
"""
_CALLS = f"""
SELECT session_id, agent_id, tool_limits, tool, tool_use_id, ts, target, target_cut, cwd, outcome, error_text
{_DELEGATED_CALLS} AND (session_id, agent_id, tool) IN (
    SELECT (key[1], key[2], key[3]) FROM (SELECT unnest(from_json($keys, '[["VARCHAR"]]')) AS key)
)
"""


class Session(NamedTuple):
    home: Home
    started: float | None
    in_worktree: bool


class Run(NamedTuple):
    """A delegated agent. `doubt` says why `definition` may not be the one that it ran with.

    With `by_policy`, the definition was named with `--agents`, and holds whatever the run was given.
    """

    subject: Subject
    kind: str
    has_transcript: bool
    definition: Definition | None
    doubt: str | None
    limits: str | None
    folder: str | None
    by_policy: bool

    def under(self, limits: str | None) -> "Run":
        """As it was in one of its turns: an agent that is resumed may get another grant."""
        return self._replace(limits=limits) if limits and limits != self.limits else self

    @property
    def grant(self) -> Grant | None:
        """As the policy has it, or else as the transcript records it, or else as the definition has it."""
        if not self.by_policy and self.recorded_grant:
            return self.recorded_grant
        return _declared(self.definition) if self.definition else None

    @property
    def recorded_grant(self) -> Grant | None:
        return _recorded(self.limits) if self.limits else None

    @property
    def grant_doubt(self) -> str | None:
        return None if self.limits else self.doubt

    def allows(self, tool: str) -> bool:
        """Whether nothing that is known speaks against `tool`."""
        servers = self.definition.mcp_servers if self.definition else ()
        return self.grant is None or _allows(self.grant, tool, self.kind == "teammate", servers)

    def shell_entries(self, tool: str) -> tuple[ToolEntry, ...]:
        """The entries that limit the commands of `tool`. Monitor's commands follow the rules for Bash."""
        if (grant := self.grant) is None or tool not in BASH_SHELLS:
            return ()
        shells = dict.fromkeys(("Bash", tool))
        return tuple(ToolEntry(shell, text) for shell in shells for text in grant.command_patterns(shell) or ())

    def patterns(self, tool: str) -> tuple[str, ...]:
        return tuple(entry.argument for entry in self.shell_entries(tool) if entry.argument)

    @property
    def path(self) -> str | None:
        return self.definition.path if self.definition else None

    @property
    def listed_tools(self) -> tuple[str, ...] | None:
        """The `tools` that a user could change; None if the agent inherits them or is built in."""
        if self.definition:
            listed = self.definition.tools if self.path else None
        else:
            listed = tuple(map(str, self.grant.allowed)) if self.grant and self.grant.allowed is not None else None
        return None if listed is None or "*" in listed else listed

    def offer(self, tool: str, advice: str) -> ToolsChange | None:
        """The change that grants `tool`, if that would work and would not let a read-only agent write."""
        grant = _declared(self.definition) if self.path else self.grant
        if grant is None or grant.denies(tool) or not is_grantable(tool):
            return None
        if grant.read_only and tool in (*EDITORS, *SHELLS, *SPAWNERS):
            return None
        return ToolsChange(advice, self.path, self.listed_tools, add=(canonical_tool(tool),))


class RunCall(NamedTuple):
    run: Run
    tool: str
    tool_use_id: str | None
    ts: datetime | None
    target: str | None
    target_cut: bool
    cwd: str | None
    outcome: str
    error_text: str | None

    @property
    def ran(self) -> bool:
        return has_run(self.outcome, self.error_text)

    def written(self, excused: tuple[str, ...] = ()) -> Verdict:
        """What it was asked to write, apart from memory, plans and temporary files."""
        verdict = files_written(self.tool, self.target, self.cwd, target_cut=self.target_cut, excused=excused)
        return without_scratch(verdict, self.run.folder)

    def account(self, did: str, do: str) -> str:
        """What the call `did`, or that it tried to `do` so and how that ended."""
        if self.outcome == "ok":
            return did
        return f"tried to {do}, and the call {fate(self.outcome, self.error_text)}"

    def finding(self, happened: bool, evidence: str, fix: str, doubt: str | None, remark: str = "") -> Finding:
        """An error if it `happened`, else a warning. It quotes the call's target, and `remark` behind it."""
        severity: Severity = "error" if happened else "warning"
        quote = self.target and f"{self.target[:300]}{'…' if len(self.target) > 300 else ''}{remark}"
        return Finding(severity, self.run.subject, evidence, fix, self.ts, self.tool_use_id, quote, doubt)


class History:
    """The selected rows of one database. What several rules need is fetched once."""

    def __init__(self, connection: Connection, filters: Mapping[str, Any], settings: "Settings") -> None:
        self._connection = connection
        self.filters = filters
        self.settings = settings
        self.definitions = KnownDefinitions(connection, settings.agents)

    def rows(self, sql: str, **parameters: object) -> list[dict[str, Any]]:
        """Run SQL on the views `selected_*`. Rows with a subject's columns also get `subject`."""
        found = query(self._connection, sql, {**self.filters, **parameters})
        rows = found.dicts()
        if set(Subject._fields) <= set(found.columns):
            for row in rows:
                row["subject"] = Subject(*map(row.get, Subject._fields))
        return rows

    def user_rows(self, sql: str, most: int) -> list[dict[str, Any]]:
        """Run a user's SQL, within the limits of `tt sql`."""
        select(self._connection, self.filters)
        try:
            with user_query(self._connection, sql):
                return fetch(self._connection.execute(sql), most).dicts()
        finally:
            with suppress(duckdb.TransactionException):  # Later reports on this connection make temporary tables.
                self._connection.execute("ROLLBACK")

    def count(self, noun: str, relation: str) -> Checked:
        return Checked(noun, self.rows(f"SELECT count(*) AS n FROM {relation}")[0]["n"])

    def _tuples(self, sql: str, **parameters: object) -> list[tuple[Any, ...]]:
        return query(self._connection, sql, {**self.filters, **parameters}).rows

    @cached_property
    def sessions(self) -> dict[str, Session]:
        return {row[0]: Session(Home(*row[1:3]), *row[3:]) for row in self._tuples(_HOMES)}

    @cached_property
    def definitions_today(self) -> dict[Home, list[Definition]]:
        # Those of `--agents` are there even if no session is.
        return self.definitions.today({session.home for session in self.sessions.values()} or {Home(None, None)})

    @cached_property
    def tools_seen(self) -> frozenset[str]:
        """The tools that worked anywhere in the history. They exist, even if they are newer than our list."""
        return frozenset(row[0] for row in self._tuples("SELECT DISTINCT tool FROM tool_calls WHERE outcome = 'ok'"))

    @cached_property
    def runs(self) -> dict[tuple[str, str], Run]:
        """By session and agent."""
        runs = {}
        for project, session_id, agent_id, agent_type, kind, started, has_transcript, limits in self._tuples(_RUNS):
            session = self.sessions.get(session_id)
            definition = self.definitions.policy_for(agent_type) if agent_type else None
            by_policy, doubt = definition is not None, None
            if session and agent_type and not by_policy:
                definition, doubt = self.definitions.at(
                    session.home, agent_type, started, in_worktree=session.in_worktree
                )
            subject = Subject(project, session_id, agent_id, agent_type)
            folder = session.home.project if session else None
            runs[session_id, agent_id] = Run(
                subject, kind, has_transcript, definition, doubt, limits, folder, by_policy
            )
        return runs

    @cached_property
    def uses(self) -> list[tuple[Run, str]]:
        """Each tool that each run called."""
        rows = self._tuples(f"SELECT DISTINCT session_id, agent_id, tool_limits, tool {_DELEGATED_CALLS}")
        return [(run.under(row[2]), row[3]) for row in rows if (run := self.runs.get(row[:2]))]

    def calls(self, wanted: Callable[[Run, str], object]) -> list[RunCall]:
        """The calls of the runs and tools that are wanted."""
        keys = [(run.subject.session_id, run.subject.agent_id, tool) for run, tool in self.uses if wanted(run, tool)]
        rows = self._tuples(_CALLS, keys=json.dumps(keys)) if keys else []
        calls = (RunCall(self.runs[row[:2]].under(row[2]), *row[3:]) for row in rows)
        return [call for call in calls if wanted(call.run, call.tool)]

    def coverage(self, concerned: Callable[[Grant], object]) -> Iterator[Result]:
        """For a rule about grants: the runs that it concerns, and those of which that cannot be told."""
        for run in self.runs.values():
            if (grant := run.grant) is None:
                yield Unchecked("run", "with no recorded list of tools and " + NO_DEFINITION)
            elif concerned(grant):
                yield Checked("run") if run.has_transcript else Unchecked("run", "with no transcript")


def has_run(outcome: str, error_text: str | None) -> bool:
    """Whether a tool is known to have been carried out, well or not. Of an error, only its text tells."""
    return outcome == "ok" or (outcome == "error" and error_text is not None and not _NEVER_RAN.match(error_text))


def fate(outcome: str, error_text: str | None) -> str:
    """How a call that did not succeed ended, to follow "the call"."""
    return _FATES.get(outcome) or ("was refused" if _NEVER_RAN.match(error_text or "") else "failed")


@cache
def _recorded(limits: str) -> Grant | None:
    value = json.loads(limits)
    return Grant.from_tool_limits(value) if isinstance(value, dict) else None


_declared = cache(Grant.from_definition)


@cache
def _allows(grant: Grant, tool: str, teammate: bool, servers: tuple[str, ...]) -> bool:
    # A recorded grant does not list the servers that the definition brings along.
    return replace(grant, mcp_servers=servers).allows(tool, teammate=teammate)
