"""The report on limits."""

from functools import partial
from operator import eq

from transcript_tools.reports.columns import GAPS
from transcript_tools.reports.declaration import Report
from transcript_tools.reports.groupings import grouped, parse_by
from transcript_tools.reports.result import Request, Result
from transcript_tools.reports.runner import result_of, sql_file, unknown_before_upgrade
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Row, Rows, Values, query

_HOW = (
    "No limit has been recorded. On a Pro or Max plan, `tt statusline install` records how full each window gets. "
    "Without it, transcripts show only a limit that was hit."
)
_OTHER_USE = (
    "The share used is the highest reading. It includes other devices and Claude's apps, and the cost does not."
)
_LOWER_BOUND = "A figure with + lacks some usage, or a price."
_ONE_PROJECT = "Only this project's readings and cost are seen here. Other projects count towards the same limits."
_ABOUT_ALL = "SELECT count(*), getvariable('sees_one_project') FROM limit_readings"
_KEY = ("source", "window", "resets_at")
_PREVIEWS, _PREVIEW_ROWS = ("session", "agent_type", "model"), 5


def build(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    """The dates and the source choose the windows. The other filters narrow what was spent in them."""
    period = {"from": values.get("since"), "to": values.get("until"), "since": None, "until": None}
    asked, by = {**values, **request.arguments, **period}, parse_by(request.by, report.groupings)
    table = _windows(connection, asked, by)
    result = result_of(connection, report, values, request, table if by else table.without(["cost_share"]))
    rows = table.dicts()
    # Windows overlap, so their sums do not add up.
    result.totals = {"other_sources": max(len({row["source"] for row in rows}) - 1, 0)}

    readings, sees_one_project = connection.execute(_ABOUT_ALL).fetchall()[0]
    notes = {
        _HOW: not readings,
        _OTHER_USE: rows,
        _LOWER_BOUND: any(row[gap] for row in rows for gap in GAPS),
        _ONE_PROJECT: sees_one_project,
    }
    result.caveats = [note for note, applies in notes.items() if applies]
    result.caveats += unknown_before_upgrade(connection, values, "lockouts")
    if request.format == "table" and not by and (spent := [row for row in rows if row["cost_usd"]]):
        fullest = max(spent, key=lambda row: row["used_percent"] or 0)
        for grouping in _PREVIEWS:
            part = _within(_windows(connection, asked, [grouping]), fullest)
            result.parts[grouping] = result_of(
                connection, report, values, Request(limit=_PREVIEW_ROWS, is_part=True), part
            )
    return result


def _windows(connection: Connection, values: Values, by: list[str]) -> Rows:
    sql = sql_file("limits/windows").replace("{by}", "{by}," if by else "").replace("{keys}", ", {keys}" if by else "")
    return query(connection, grouped(sql, by), {**values, "groupings": by})


def _within(table: Rows, window: Row) -> Rows:
    for name in _KEY:
        table = table.where(name, partial(eq, window[name]))
    return table
