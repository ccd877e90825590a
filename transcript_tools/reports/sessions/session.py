"""The session report."""

from functools import partial

from transcript_tools.reports.advice.build import in_brief
from transcript_tools.reports.catalogue import REPORTS
from transcript_tools.reports.declaration import Report
from transcript_tools.reports.lookup import choose
from transcript_tools.reports.result import Document, Request, Result, caveats_of
from transcript_tools.reports.runner import run, sql_file
from transcript_tools.store.beside import side_by_side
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
    listed = Request(limit=_LISTED if request.is_brief else request.limit, is_part=True)
    parts = {
        "unresolved": ("unresolved", listed),
        "checks": ("last_checks", Request(is_part=True)),
        "commits": ("commits", listed),
        "pull_requests": ("pull_requests", Request(is_part=True)),
        "agents": ("chains", Request(sort=request.sort, limit=request.limit, is_part=True)),
        "tools": ("tools", listed),
        "failures": ("tools", listed._replace(by="error")),
        "compactions": ("compactions", listed._replace(arguments={"contributors": False})),
        "files": ("files", listed),
        "hooks": ("hooks", listed),
    }
    jobs = {part: partial(run, name=name, values=only, request=asked) for part, (name, asked) in parts.items()}
    found = side_by_side(connection, {"summary": partial(_with_money, report, only, request), **jobs})
    result = found.pop("summary")
    result.parts = found | result.parts
    unjudged = result.parts["files"].totals["unjudged_commands"]
    result.table = result.table.with_column("unjudged_commands", "BIGINT", [unjudged])
    result.document = Document(result.table.first()["title"] or only["session"])
    return result


def _with_money(report: Report, only: Values, request: Request, connection: Connection) -> Result:
    result = summary(connection, report, only, request)
    result.parts = in_brief(connection, only, result.totals)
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
