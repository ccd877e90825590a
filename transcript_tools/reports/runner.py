"""Runs a report of the catalogue."""

import os
from functools import cache
from pkgutil import resolve_name

from transcript_tools.errors import InvalidOption
from transcript_tools.reports.catalogue import REPORTS
from transcript_tools.reports.columns import UNMEASURED
from transcript_tools.reports.declaration import Chart, Report
from transcript_tools.reports.groupings import grouped, parse_by
from transcript_tools.reports.result import Request, Result, caveats_of, sorted_rows, totals_of
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Rows, Values, query
from transcript_tools.words import plural

_AGENTS = """
SELECT
    count(*) FILTER (delegated), count(*) FILTER (unmeasured),
    count(*) FILTER (billed AND kind = 'main' AND call_count IS NULL)
FROM selected_agents JOIN (SELECT session_id, billed FROM sessions) USING (session_id)
"""
# Every call that was read since 0.3.0 has this flag.
_OLDER = "SELECT count(DISTINCT session_id) FROM selected_calls WHERE unsandboxed IS NULL"
_PREVIEW_ROWS = 5
_ALL_ROWS = Request()


def run(connection: Connection, name: str, values: Values, request: Request = _ALL_ROWS) -> Result:
    """The report `name` on what the resolved filters in `values` select."""
    report = REPORTS[name]
    check(report, request)
    request = request._replace(arguments={p.name: p.default for p in report.parameters} | dict(request.arguments))
    build = resolve_name(f"transcript_tools.reports.{report.function}") if report.function else tabulate
    result: Result = build(connection, report, values, request)
    return result


def check(report: Report, request: Request) -> None:
    """Refuse what is wrong whatever the database holds, so that it need not wait for a sync."""
    parse_by(request.by, report.groupings)
    if request.sort and not report.sortable:
        raise InvalidOption(f"The rows of {report.name} cannot be sorted.")
    if request.limit is not None and request.limit < 0:
        raise InvalidOption("The limit cannot be negative.")


def tabulate(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    """The result of a report's SQL."""
    chosen = parse_by(request.by, report.groupings)
    by = chosen or ([] if report.sql_by else [*report.groupings[:1]])
    sql = sql_file(report.sql_by if by and report.sql_by else report.sql)
    table = query(connection, grouped(sql, by), {**values, **request.arguments, "groupings": by})
    if report.omit:
        table = table.without(report.omit({*by, *(name for name, value in request.arguments.items() if value)}))
    result = result_of(connection, report, values, request, table)
    if request.is_brief and not chosen:
        for grouping in report.previews:
            preview = Request(grouping, limit=_PREVIEW_ROWS, is_part=True)
            result.parts[grouping] = tabulate(connection, report, values, preview)
    return result


def result_of(connection: Connection, report: Report, values: Values, request: Request, table: Rows) -> Result:
    """Total all of `table`, say what it lacks, and then sort and cut it."""
    totals, count = totals_of(table), len(table.rows)
    agents, unrecorded = totals.get("agents") or 0, 0
    if not request.is_part and (report.lacks_unmeasured or (totals.get(UNMEASURED) and not agents)):
        agents, unmeasured, unrecorded = query(connection, _AGENTS, values).rows[0]
        totals.setdefault(UNMEASURED, unmeasured)
    if request.sort:
        table = sorted_rows(table, request.sort)
    limit = report.screen_rows if request.is_brief else request.limit
    table = table._replace(rows=table.rows[: limit or None])
    caveats = caveats_of(totals, agents)
    if unrecorded and report.lacks_unmeasured:
        caveats.append(f"The calls of {plural(unrecorded, 'headless run')} are unknown: only the result was saved.")
    return Result(report, request, values, table, count, totals, caveats)


def unknown_before_upgrade(connection: Connection, values: Values, what: str) -> list[str]:
    """A note if `what` was never read for some of the selected sessions, as when their transcripts have expired."""
    count = query(connection, _OLDER, values).rows[0][0]
    return [f"The {what} of {plural(count, 'session')} that only an older release read are unknown."] if count else []


def chart_data(connection: Connection, result: Result) -> tuple[Chart, list[Rows]]:
    """The chart that goes with a result, and its arguments. It follows the filters, but not the limit."""
    assert result.report.chart
    chart = result.report.chart(parse_by(result.request.by, result.report.groupings))
    return chart, [run(connection, name, result.values, Request(by)).table for name, *by in chart.data]


@cache
def sql_file(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), f"{name}.sql"), encoding="utf-8") as file:
        return file.read()
