"""The session report."""

from transcript_tools.reports.advice.build import in_brief
from transcript_tools.reports.catalogue import REPORTS
from transcript_tools.reports.declaration import Report
from transcript_tools.reports.lookup import choose
from transcript_tools.reports.result import Document, Request, Result, caveats_of
from transcript_tools.reports.runner import run, sql_file
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Rows, Values, query

_LISTED = 5
_ONLY_OF_MANY = "sessions, projects, first_day, last_day, compactions, zone"
# A headless run does not print its prompt, and a lone result has only the bill.
_UNKNOWN = """
if(printed, nullif(prompts, 0), prompts) AS prompts, if(printed, nullif(active_ms, 0), active_ms) AS active_ms,
if(printed AND turns = 0, nullif(subagents, 0), subagents) AS subagents
"""
_SESSIONS = """
SELECT
    one.*, outcome, failure,
    (SELECT arg_min(session_id, started_at) FROM sessions WHERE continues_session_id = one.session_id) AS continued_in
FROM _derived.selected_homes AS one JOIN agents USING (session_id) WHERE kind = 'main'
"""


def build(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    """The filters only choose the session, or the agent whose report stands in. `sort` orders each agent's children."""
    chosen = choose(connection, values, request.arguments)
    if chosen["agent"] not in (None, "main"):
        return run(connection, "agent", chosen, request)
    only = {"session": chosen["session"]}
    result = summary(connection, report, only, request)
    listed = Request(limit=_LISTED if request.is_brief else request.limit, is_part=True)
    result.parts = {
        "unresolved": run(connection, "unresolved", only, listed),
        "checks": run(connection, "last_checks", only, Request(is_part=True)),
        "commits": run(connection, "commits", only, listed),
        "pull_requests": run(connection, "pull_requests", only, Request(is_part=True)),
        "agents": run(connection, "chains", only, Request(sort=request.sort, limit=request.limit, is_part=True)),
        "tools": run(connection, "tools", only, listed),
        "failures": run(connection, "tools", only, listed._replace(by="error")),
        "compactions": run(connection, "compactions", only, listed._replace(arguments={"contributors": False})),
        "files": run(connection, "files", only, listed),
        "hooks": run(connection, "hooks", only, listed),
        **in_brief(connection, only, result.totals),
    }
    unjudged = result.parts["files"].totals["unjudged_commands"]
    result.table = result.table.with_column("unjudged_commands", "BIGINT", [unjudged])
    result.document = Document(result.table.first()["title"] or only["session"])
    return result


def summary(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    return _summary(report, request, _summaries(connection, values, "NULL"))


def summaries(connection: Connection, ids: list[str]) -> dict[str, Result]:
    """The `summary` of each of these sessions, from one query."""
    table = _summaries(connection, {"sessions": ids}, "each_session.session_id")
    found = (_summary(REPORTS["summary"], Request(), table._replace(rows=[row])) for row in table.rows)
    return {result.values["session"]: result for result in found}


def _summaries(connection: Connection, values: Values, one: str) -> Rows:
    totals = f"SELECT * EXCLUDE ({_ONLY_OF_MANY}) FROM ({sql_file('sessions/totals').replace('$one', one)})"
    return query(connection, f"SELECT * REPLACE ({_UNKNOWN}) FROM ({_SESSIONS}) AS each_session, ({totals})", values)


def _summary(report: Report, request: Request, table: Rows) -> Result:
    row = table.first()
    only = {"session": row["session_id"]}
    return Result(report, request, only, table, totals=row, caveats=caveats_of(row, row["subagents"]))
