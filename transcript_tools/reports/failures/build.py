"""The list of failures, its sums, and what of it was left failing."""

import json
from collections import defaultdict
from collections.abc import Hashable

from transcript_tools.claude_code.tools import SHELLS
from transcript_tools.reports.catalogue import REPORTS
from transcript_tools.reports.declaration import Report
from transcript_tools.reports.failures.calls import judge_calls
from transcript_tools.reports.failures.problems import COUNTS, by_problem, counts, summed
from transcript_tools.reports.groupings import GROUPINGS, PERIODS, grouped, parse_by
from transcript_tools.reports.result import Request, Result
from transcript_tools.reports.runner import result_of, sql_file, unknown_before_upgrade
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Row, Rows, Values, query, rows_from

_GROUPINGS = GROUPINGS | {
    "kind": {"kind": "kind"},
    "tool": {"kind": "kind", "tool": "tool"},
    "error": {"kind": "kind", "tool": "tool", "message": "error_cause[:160]"},
}
_TIME, _TEXT = "TIMESTAMP WITH TIME ZONE", "VARCHAR"
_WHAT = {
    "ts": _TIME,
    **dict.fromkeys(("session_id", "agent_id", "agent_type", "kind", "tool", "target", "outcome", "message"), _TEXT),
}
_WHERE = dict.fromkeys(("project", "tool_use_id", "command"), _TEXT)
_LISTED = _WHAT | {"recovered": "BOOLEAN", "unresolved": "BOOLEAN", "title": _TEXT} | _WHERE | {"ending": _TEXT}
_LISTED["problem_id"] = "BIGINT"  # The same in the rows of one problem.
_COUNTS = dict.fromkeys(COUNTS, "BIGINT")


def failures(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    """A row for each failure. A screen gets one for each problem, with those that were left failing first."""
    by = parse_by(request.by, report.groupings)
    keys, found = _judged(connection, values, by)
    if request.arguments["unresolved"]:
        found = [failure for failure in found if failure["unresolved"]]
    if by:
        table = _sums(keys, found, by)
    elif request.format == "table":
        table = rows_from(_LISTED | _COUNTS | {"targets": "BIGINT"}, by_problem(found))
    else:
        table = rows_from(_LISTED, found)
    result = result_of(connection, report, values, request, table)
    result.totals |= counts(found)
    if not request.is_part:
        result.caveats += unknown_before_upgrade(connection, values, "results of checks")
    if request.arguments.get("with_unresolved"):  # Saves judging them twice.
        result.parts["unresolved"] = result_of(connection, REPORTS["unresolved"], values, Request(), _left(found))
    return result


def unresolved(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    _, found = _judged(connection, {**values, "may_be_left": True}, [])
    return result_of(connection, report, values, request, _left(found))


def _left(found: list[Row]) -> Rows:
    """The last failure of each thing that was left failing, with its tries. What stopped a thread comes first."""
    last = summed((f for f in found if f["unresolved"]), lambda f: (f["session_id"], f["kind"], f["thing"]))
    for failure in last:
        if failure.get("hook_passed"):
            failure["message"] = f"Only a git hook's own run passed later. {failure['message'] or ''}".strip()
    last.sort(key=lambda failure: ("api", "agent", "tool", "hook").index(failure["kind"]))
    return rows_from(_WHAT | {"failures": "BIGINT"} | _WHERE, last)


def _judged(connection: Connection, values: Values, by: list[str]) -> tuple[dict[str, str], list[Row]]:
    """The types of the groupings' columns, and the selected failures, each with its `key` in those columns."""
    sql = sql_file("failures/failures")
    names = list({name: None for grouping in by for name in _GROUPINGS[grouping]})
    table = query(connection, grouped(sql, by, _GROUPINGS) if by else sql.replace("{by}, ", ""), values)
    columns = [name.rstrip("_") for name in table.columns[len(names) :]]
    found, by_kind = [], defaultdict(list)
    for row in table.rows:
        failure = dict(zip(columns, row[len(names) :], strict=True), command=None, unresolved=False)
        failure.update(key=dict(zip(names, row, strict=False)), thing=(failure["tool"], failure["target"]))
        failure["name"] = failure["target"]
        found.append(failure)
        by_kind[failure["kind"]].append(failure)
    judge_calls(connection, by_kind["tool"])
    _judge_hooks(connection, by_kind["hook"])
    # A request that was still being retried when the transcript ends has not failed for good.
    stopping = by_kind["agent"] + by_kind["api"]
    stopped = {
        (f["session_id"], f["agent_id"]) for f in stopping if f["outcome"] != "retried" and f["recovered"] is False
    }
    for failure in stopping:
        is_stopped = (failure["session_id"], failure["agent_id"]) in stopped
        failure.update(thing=failure["agent_id"], unresolved=is_stopped and failure["recovered"] is False)
    problems: dict[Hashable, int] = {}
    for failure in found:
        failure["problem_id"] = problems.setdefault(_problem(failure), len(problems) + 1)
        failure["ending"] = ending = _ending(failure)
        failure["recovered"] = None if ending == "unknown" else ending == "recovered"
    return dict(zip(names, table.types, strict=False)), found


def _judge_hooks(connection: Connection, found: list[Row]) -> None:
    sessions = sorted({failure["session_id"] for failure in found if failure["recovered"] is False})
    sql = sql_file("failures/may_have_run")
    unsure = set(query(connection, sql, {"sessions": json.dumps(sessions)}).rows if sessions else ())
    for failure in found:
        failure["unresolved"] = (
            failure["recovered"] is False and (failure["session_id"], *failure["thing"]) not in unsure
        )


def _ending(failure: Row) -> str:
    if failure["recovered"]:
        return "recovered"
    if failure["unresolved"]:
        return "unresolved"
    return "refused" if failure["outcome"] in ("denied", "blocked") else "unknown"


def _problem(failure: Row) -> Hashable:
    """An error's text tells it from others, unless it says no more than that something failed."""
    is_bare = failure["kind"] in ("hook", "agent") or (
        failure["tool"] in SHELLS and ":" not in (failure["problem"] or "")
    )
    return failure["kind"], failure["tool"], failure["problem"], failure["name"] if is_bare else None


def _sums(keys: dict[str, str], found: list[Row], by: list[str]) -> Rows:
    """Periods stay in order of time. Other groups go by their size. An error is shown as it was last worded."""
    groups = summed(found, lambda f: tuple(f["problem"] if name == "message" else f["key"][name] for name in keys))
    if set(by).isdisjoint(PERIODS):
        groups.sort(key=lambda group: -group["failures"])
    return rows_from(
        keys | _COUNTS | {"last_at": _TIME}, (group | group["key"] | {"last_at": group["ts"]} for group in groups)
    )
