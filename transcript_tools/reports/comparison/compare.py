"""The comparison report."""

from transcript_tools.errors import InvalidOption
from transcript_tools.reports.comparison.periods import choose_periods, compare_periods
from transcript_tools.reports.comparison.runs import compare_runs
from transcript_tools.reports.comparison.sides import Comparison
from transcript_tools.reports.comparison.sources import compare_sources
from transcript_tools.reports.comparison.verdict import COLUMNS
from transcript_tools.reports.declaration import Report
from transcript_tools.reports.groupings import parse_by
from transcript_tools.reports.resolving import span
from transcript_tools.reports.result import Request, Result
from transcript_tools.reports.runner import result_of, tabulate
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Rows, Values, names_of, rows_from
from transcript_tools.words import hinted

_PREVIEW_ROWS = 3


def build(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    """A row for each metric; with a grouping, a row for each of its members, by how much its cost moved.

    The part `sides` says what was compared. For two periods on a screen, each preview is a part with its top movers.
    """
    at = span(connection, request.arguments["at"])[0] if request.arguments["at"] is not None else None
    if at and not (values.get("since", at) <= at <= values.get("until", at)):
        raise InvalidOption(
            hinted("The day to compare around must lie within the period", ": --at between --since and --until", ".")
        )
    by = parse_by(request.by, report.groupings)
    of_sources = len(names_of(values, "source") or ()) == 2 and not (at or by)
    if of_sources or (len(names_of(values, "agent_type") or ()) == 1 and not by):
        comparison = compare_sources(connection, values) if of_sources else compare_runs(connection, values, at)
        return _explained(result_of(connection, report, values, request, _table(comparison)), comparison)

    periods = choose_periods(connection, values, at)
    comparison, in_both = compare_periods(connection, values, periods), periods.selecting(values)
    if by:
        return _explained(tabulate(connection, report, in_both, request), comparison)
    result = result_of(connection, report, values, request, _table(comparison))
    if request.is_brief:
        for grouping in report.previews:
            part = tabulate(connection, report, in_both, Request(grouping, limit=_PREVIEW_ROWS))
            known = [
                row
                for row, named in zip(part.table.rows, part.table.dicts(), strict=True)
                if named["before"] or named["after"]
            ]
            part.table = part.table._replace(rows=known)
            result.parts[grouping] = _explained(part, comparison._replace(caveats=[]))
    return _explained(result, comparison)


def _table(comparison: Comparison) -> Rows:
    return rows_from(COLUMNS, comparison.rows)


def _explained(result: Result, comparison: Comparison) -> Result:
    """Each row names the sides too, so that a table that is passed on says what it compares."""
    before, after = comparison.before, comparison.after
    about = [
        ("per", "VARCHAR", comparison.per),
        ("before_label", "VARCHAR", before.label),
        ("after_label", "VARCHAR", after.label),
        ("before_sessions", "BIGINT", before.sessions),
        ("after_sessions", "BIGINT", after.sessions),
    ]
    for name, kind, value in about:
        if value is not None:
            result.table = result.table.with_column(name, kind, [value] * len(result.table.rows))
    result.caveats = comparison.caveats
    result.parts["sides"] = Result(result.report, result.request, result.values, comparison.sides(), count=2)
    return result
