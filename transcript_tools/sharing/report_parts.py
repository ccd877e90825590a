"""The reports behind the report file."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial

from transcript_tools.errors import InvalidOption, NotFound
from transcript_tools.reports.failures.problems import counts
from transcript_tools.reports.filters import CUTTING
from transcript_tools.reports.lookup import NO_SESSION
from transcript_tools.reports.result import Request, Result, totals_of
from transcript_tools.reports.runner import run
from transcript_tools.reports.sessions.session import summaries
from transcript_tools.sharing.incidents import without_text
from transcript_tools.sharing.policy import without_private_text
from transcript_tools.store.beside import beside
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Values, query
from transcript_tools.store.snapshot import is_snapshot
from transcript_tools.views.table import with_rows

Parts = dict[str, Result]

_COSTLIEST, _DETAILED = 12, 20
# Each part's report, and its groupings.
_ALWAYS = {
    "advice": "advise",
    "models": "usage model",
    "permissions": "permissions",
    "tools": "tools",
    "tools_by_type": "tools tool,agent_type",
    "hooks": "hooks",
    "compactions": "compactions",
    "files": "files",
}
_OF_MANY = {"types": "agents", "projects": "usage project", "days": "usage day,model"}
_OF_EACH_SESSION = {"agents": "chains", "timeline": "timeline"}


def report_parts(connection: Connection, values: Values, *, include_text: bool) -> tuple[Parts, list[Parts]]:
    """The parts of the whole selection, and those of each session that is shown in detail.

    There are no `days` if the selection is one whole session.
    """
    first_two = query(connection, "SELECT session_id FROM selected_sessions LIMIT 2", values).rows
    if not first_two:
        raise NotFound(NO_SESSION)
    is_one = len(first_two) == 1 and values.keys().isdisjoint(CUTTING)
    if is_one:
        values = {"session": first_two[0][0]}
    private = nullcontext() if include_text else without_private_text(connection)
    with beside(connection, partial(_judged, values, include_text)) as judged, private:
        parts = _run(connection, _ALWAYS if is_one else _ALWAYS | _OF_MANY, values)
        parts["sessions"] = run(connection, "sessions", values, Request(sort="cost_usd"))
        parts["totals"] = parts["advice"].parts["summary"]
        if not is_one:
            with suppress(InvalidOption):  # The period is too long, or lies ahead.
                parts["compare"] = run(connection, "compare", values, Request(format="table"))
        details = _in_detail(connection, _detailed(connection, parts["sessions"]))
        if is_one:
            details[0]["context"] = run(connection, "context_turns", {**values, "agent": "main"})
            details[0] |= _run(connection, {name: name for name in ("last_checks", "commits", "pull_requests")}, values)
        parts |= judged()
        if len({row["source"] for row in parts["sessions"].table.dicts()}) > 1:
            parts["sources"] = _sources(run(connection, "usage", values, Request("source")), parts)
    for own in details:
        own["failures"] = _failures_in(parts["failures"], own["summary"].values["session"])
    return parts, details


def _judged(values: Values, include_text: bool, connection: Connection) -> Parts:
    """These judge commands, so they must see them to agree with every other screen."""
    failures = run(connection, "failures", values, Request(arguments={"with_unresolved": True}))
    parts = {"unresolved": failures.parts.pop("unresolved"), "failures": failures}
    if not is_snapshot(connection):
        parts["audit"] = run(connection, "audit", values, Request(arguments={"include_text": include_text}))
    return parts if include_text else without_text(connection, parts)


def _in_detail(connection: Connection, ids: list[str]) -> list[Parts]:
    """Each question is asked once for all of these sessions."""
    details = {id: {"summary": summary} for id, summary in summaries(connection, ids).items()}
    for part, name in _OF_EACH_SESSION.items():
        result, rows = run(connection, name, {"sessions": ids}, Request(is_part=True)), defaultdict(list)
        session_id = result.table.columns.index("session_id")
        for row in result.table.rows:
            rows[row[session_id]].append(row)
        for id, own in details.items():
            own[part] = replace(with_rows(result, rows[id]), values={"session": id})
    return [details[id] for id in ids]


def _run(connection: Connection, wanted: Mapping[str, str], values: Values) -> Parts:
    parts = {}
    for part, asked in wanted.items():
        name, *by = asked.split()
        parts[part] = run(connection, name, values, Request(by, arguments={"contributors": False}))
    return parts


def _sources(usage: Result, parts: Parts) -> Result:
    """With each source's sessions, its last activity and, if there is an audit, its errors and warnings."""
    table, sources = usage.table, [row["source"] for row in usage.table.dicts()]
    ends = defaultdict(list)
    for session in parts["sessions"].table.dicts():
        ends[session["source"]].append(session["ended_at"])
    table = table.with_column("sessions", "BIGINT", [len(ends[source]) for source in sources])
    latest = [max(filter(None, ends[source]), default=None) for source in sources]
    table = table.with_column("ended_at", "TIMESTAMP WITH TIME ZONE", latest)
    if "audit" in parts:
        found = Counter((row["source"], row["severity"]) for row in parts["audit"].table.dicts())
        for severity in ("error", "warning"):
            table = table.with_column(f"audit_{severity}s", "BIGINT", [found[source, severity] for source in sources])
    return replace(usage, table=table, totals=totals_of(table))


def _detailed(connection: Connection, sessions: Result) -> list[str]:
    """The costliest sessions, and then those whose agents cost most. `sessions` are sorted by cost."""
    by_cost = [row["session_id"] for row in sessions.table.dicts()]
    by_agents = run(connection, "agents", sessions.values, Request("session")).table.dicts()
    chosen = [*dict.fromkeys([*by_cost[:_COSTLIEST], *(row["session_id"] for row in by_agents), *by_cost])][:_DETAILED]
    return [session_id for session_id in by_cost if session_id in chosen]


def _failures_in(failures: Result, session_id: str) -> Result:
    own = failures.table.where("session_id", lambda each: each == session_id)
    return replace(failures, table=own, count=len(own.rows), totals=counts(own.dicts()))
