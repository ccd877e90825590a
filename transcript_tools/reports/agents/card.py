"""One agent: what it was asked, did and answered, and whether delegating paid."""

from typing import Any

from transcript_tools.reports.columns import GAPS
from transcript_tools.reports.declaration import Report
from transcript_tools.reports.result import Document, Request, Result, caveats_of
from transcript_tools.reports.runner import result_of, run, sql_file
from transcript_tools.store.connection import Connection
from transcript_tools.store.definitions.versions import HOMES, CapturedDefinitions, Home
from transcript_tools.store.query import Rows, Values, query, typed_rows

_LISTED = 5
_DEFINITION = dict.fromkeys(("scope", "path", "digest", "model"), "VARCHAR") | {
    "tools": "VARCHAR[]",
    "disallowed_tools": "VARCHAR[]",
    "max_turns": "INTEGER",
}
_MARGIN = 1.25  # The estimate is rough: within this factor, neither way is called cheaper.
_UNRECORDED = 0.1  # The share of its cost that an agent's placeholder output may hide.


def build(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    """`values` name the session and the agent. `sort` orders the agents below it."""
    table = query(connection, sql_file("agents/card"), values)
    agent = table.first()
    facts = {"has_transcript": agent["has_transcript"], "measured": not agent["unmeasured_agents"]}
    runs = query(connection, sql_file("agents/runs"), {**values, **facts})
    tasks, answers = ([row[name] for row in runs.dicts()] or [None] for name in ("task", "answer"))
    table = table.with_column("task", "VARCHAR", [next(filter(None, tasks), None)])
    table = table.with_column("answer", "VARCHAR", answers[-1:])
    table = _beside(table, _definition(connection, agent), _payoff(connection, values, agent, runs))

    listed = Request(limit=_LISTED if request.is_brief else request.limit, is_part=True)
    parts = {
        "runs": result_of(connection, report, values, Request(is_part=True), runs),
        "children": _children(connection, report, values, request),
        "tools": run(connection, "tools", values, listed),
        "failures": run(connection, "failures", values, listed._replace(format=request.format)),
        "checks": run(connection, "last_checks", values, Request(is_part=True)),
        "commits": run(connection, "commits", values, listed),
        "files": run(connection, "files", values, listed),
    }
    table = table.with_column("unjudged_commands", "BIGINT", [parts["files"].totals["unjudged_commands"]])
    row = table.first()
    caveats = caveats_of({gap: row[gap] for gap in GAPS if gap != "unmeasured_agents"}, 1)
    title = ": ".join(filter(None, [row["agent_type"] or row["agent_id"], row["description"]]))
    return Result(report, request, values, table, totals=row, caveats=caveats, parts=parts, document=Document(title))


def _beside(*tables: Rows) -> Rows:
    """Tables of one row, as one."""
    types = {name: kind for table in tables for name, kind in zip(table.columns, table.types, strict=True)}
    return typed_rows(types, [tuple(value for table in tables for value in table.rows[0])])


def _definition(connection: Connection, agent: dict[str, Any]) -> Rows:
    """The version that it ran with, or else the nearest one that a sync has found."""
    found = doubt = None
    if agent["agent_type"] and agent["kind"] not in ("main", "fork", "internal"):
        home = query(
            connection, f"FROM ({HOMES}) WHERE session_id = $session", {"session": agent["session_id"]}
        ).first()
        started = agent["started_at"] and agent["started_at"].timestamp()
        found, doubt = CapturedDefinitions(connection).at(
            Home(home["root"], home["folder"]), agent["agent_type"], started, in_worktree=home["in_worktree"]
        )
    types = {f"definition_{name}": kind for name, kind in _DEFINITION.items()} | {"definition_is_certain": "BOOLEAN"}
    if not found:
        return typed_rows(types, [(None,) * len(types)])
    return typed_rows(types, [(*(getattr(found, name) for name in _DEFINITION), not doubt)])


def _children(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    """All agents below this one, depth first."""
    tree = run(connection, "chains", {"session": values["session"]}, Request(is_part=True)).table
    path = tree.columns.index("path")
    below = tree._replace(rows=[row for row in tree.rows if values["agent"] in row[path].split("/")[:-1]])
    return result_of(connection, report, values, Request(sort=request.sort, limit=request.limit, is_part=True), below)


def _payoff(connection: Connection, values: Values, agent: dict[str, Any], runs: Rows) -> Rows:
    """`answer_chars` is of the last run alone, and is there even if no text is."""
    stored = sum(row["answer_chars"] or 0 for row in runs.dicts())
    asked = {
        "parent": agent["parent_agent_id"],
        "started": agent["started_at"],
        "ended": agent["ended_at"],
        "returned_chars": stored or (agent["answer_chars"] if agent["run_count"] == 1 else None),
    }
    payoff = query(connection, sql_file("agents/payoff"), {**values, **asked})
    return payoff.with_column("payoff", "VARCHAR", [_verdict(agent, payoff.first())])


def _verdict(agent: dict[str, Any], payoff: dict[str, Any]) -> str | None:
    """Only finished work with a known cost can be compared, and only if the parent did not do much of it again."""
    if agent["outcome"] != "completed":
        return None
    if payoff["reread_files"] > 1 and payoff["reread_files"] * 2 >= payoff["read_files"]:
        return "read again"
    cost_usd, inline_usd = agent["cost_usd"], payoff["inline_cost_usd"]
    if (
        agent["unpriced_turns"]
        or None in (inline_usd, cost_usd)
        or payoff["unrecorded_cost_usd"] > cost_usd * _UNRECORDED
    ):
        return None
    if cost_usd * _MARGIN < inline_usd:
        return "paid"
    return "cost more" if cost_usd / _MARGIN > inline_usd else "even"
