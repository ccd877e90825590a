"""The audit's findings as a result."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from transcript_tools.audit.engine import audit
from transcript_tools.audit.finding import SEVERITIES
from transcript_tools.audit.settings import Settings, with_file
from transcript_tools.errors import InvalidOption
from transcript_tools.reports.declaration import Report
from transcript_tools.reports.groupings import parse_by
from transcript_tools.reports.result import Request, Result
from transcript_tools.reports.runner import result_of
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Row, Rows, Values, typed_rows
from transcript_tools.words import plural


def build(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    """The rows are the findings, or their counts by group.

    Whatever the groups and the limit, the part `findings` has them all, and `checks` a row for each rule. `totals` has
    the number of each severity, and of those that a baseline has `accepted`.

    A caller that has read the settings already gives them as the argument `settings`. With `include_text` set to
    False, findings quote no command, URL or error.
    """
    settings = request.arguments.get("settings") or settings_of(request.arguments)
    found = audit(connection, values, settings, include_text=request.arguments.get("include_text", True))
    by = parse_by(request.by, report.groupings)
    # A screen and a summary apply the limit to each rule.
    uncut = request._replace(limit=0) if request.format in ("table", "markdown") and not by else request
    table = counted(found.findings, by, found.checks) if by else found.findings
    severities = Counter(row["severity"] for row in found.findings.dicts())
    parts = {"checks": found.checks, "findings": found.findings}
    return replace(
        result_of(connection, report, values, uncut, table),
        request=request._replace(arguments={**request.arguments, "settings": settings}),
        totals={severity: severities[severity] for severity in SEVERITIES} | {"accepted": found.accepted},
        caveats=[*filter(None, [found.no_sessions]), *found.failures],
        parts={name: Result(report, request, values, rows, len(rows.rows)) for name, rows in parts.items()},
    )


def counted(findings: Rows, by: list[str], checks: Rows) -> Rows:
    """The worst first. By rule alone, every rule has a row, which also says what it could not check."""
    groups: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
    for finding in findings.dicts():
        groups[tuple(finding[name] for name in by)].append(finding)
    states = {(check["rule"],): check for check in checks.dicts()} if by == ["rule"] else {}
    extra = ("status", "checked", "not_checked") if states else ()
    rows: list[tuple[Any, ...]] = []
    for key in {**groups, **states}:
        counts = Counter(finding["severity"] for finding in groups[key])
        wastes = [finding["waste_usd"] for finding in groups[key] if finding["waste_usd"] is not None]
        figures = len(groups[key]), *(counts[each] for each in SEVERITIES), round(sum(wastes), 6) if wastes else None
        rows.append((*key, *figures, *(states[key][name] for name in extra)))
    rows.sort(key=lambda row: ([-count for count in row[len(by) + 1 : len(by) + 4]], str(row[: len(by)])))
    types = dict.fromkeys(by, "VARCHAR") | dict.fromkeys(("findings", "errors", "warnings", "info"), "BIGINT")
    return typed_rows(types | {"waste_usd": "DOUBLE"} | dict.fromkeys(extra, "VARCHAR"), rows)


def settings_of(arguments: Mapping[str, Any]) -> Settings:
    """The report's arguments on top of the settings file."""
    rules, ignored, thresholds = (_split(arguments.get(name)) for name in ("rule", "ignore", "threshold"))
    agents, fail_on = arguments.get("agents") or (), arguments.get("fail_on")
    baseline = arguments.get("baseline") and os.path.expanduser(arguments["baseline"])
    given = Settings(rules, ignored, agents, dict(map(_threshold, thresholds)), fail_on, baseline=baseline)
    return with_file(given, arguments.get("config"))


def failing(result: Result, severity: str | None) -> list[Row]:
    """The findings that are that severe or worse, whatever the limit left out."""
    worse = next((SEVERITIES[: n + 1] for n, each in enumerate(SEVERITIES) if each == severity), ())
    return [finding for finding in result.parts["findings"].table.dicts() if finding["severity"] in worse]


def broken_rules(result: Result) -> list[str]:
    return [check["rule"] for check in result.parts["checks"].table.dicts() if check["status"] == "failed"]


def unchecked(result: Result) -> list[tuple[str, str]]:
    """Each rule that could not check all, with what it left. The result's caveats have those that broke."""
    checks = result.parts["checks"].table.dicts()
    return [(c["rule"], c["not_checked"]) for c in checks if c["not_checked"] and c["status"] != "failed"]


def tally(result: Result) -> str:
    counts = result.totals
    text = f"{plural(counts['error'], 'error')}, {plural(counts['warning'], 'warning')}, {counts['info']:,} info"
    text = text if result.parts["findings"].count else "No new findings" if counts["accepted"] else "No findings"
    return text + (f"; the baseline accepts {plural(counts['accepted'], 'finding')}" if counts["accepted"] else "")


def _split(values: list[str] | None) -> list[str]:
    return [part.strip() for value in values or () for part in value.split(",")]


def _threshold(text: str) -> tuple[str, float]:
    key, _, value = text.partition("=")
    try:
        return key.strip(), float(value)
    except ValueError:
        raise InvalidOption(f"{text!r} is not a threshold. Write it as retry-loop.failures=5.") from None
