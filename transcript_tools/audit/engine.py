"""Runs the rules, and turns what they yield into rows."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import chain
from typing import Any, NamedTuple

from transcript_tools.audit.baseline import accepted_ids
from transcript_tools.audit.blind_spots import blind_spots
from transcript_tools.audit.definitions import KnownDefinitions
from transcript_tools.audit.finding import SEVERITIES, Checked, Finding, Unchecked
from transcript_tools.audit.fixes import merged_fixes
from transcript_tools.audit.history import History
from transcript_tools.audit.rules import Rule
from transcript_tools.audit.settings import Settings
from transcript_tools.claude_code.definitions.definition import type_key
from transcript_tools.errors import InvalidInput, NotFound
from transcript_tools.store.connection import Connection
from transcript_tools.store.database import stops_all_work
from transcript_tools.store.query import Row, Rows, names_of, query, typed_rows
from transcript_tools.store.snapshot import refuse_snapshot
from transcript_tools.words import hinted, join, plural

# Each column with its DuckDB type.
FINDING_COLUMNS = {
    **dict.fromkeys(("rule", "severity", "project", "session_id", "agent_id", "agent_type"), "VARCHAR"),
    "ts": "TIMESTAMPTZ",
    "tool_use_id": "VARCHAR",
    "waste_usd": "DOUBLE",
    **dict.fromkeys(("evidence", "fix", "id", "source", "prompt"), "VARCHAR"),
}
CHECK_COLUMNS = {
    **dict.fromkeys(("rule", "summary", "status"), "VARCHAR"),
    "findings": "INTEGER",
    **dict.fromkeys(("checked", "not_checked"), "VARCHAR"),
}
_DEFAULTS = Settings()
_LATEST = "SELECT coalesce(max(last_active(started_at, ended_at)), max(ended_at)) FROM selected_sessions"


class Audit(NamedTuple):
    """`findings` come worst first. `checks` has a row for each rule that ran.

    Its status is `found`, `passed`, `unknown` (nothing could be checked), `idle` (nothing to check) or `failed`.
    `no_sessions` says so if the filters select none, and `failures` names each rule that broke. The findings that a
    baseline has `accepted` are left out.
    """

    findings: Rows
    checks: Rows
    no_sessions: str | None = None
    failures: tuple[str, ...] = ()
    accepted: int = 0


class _Outcome(NamedTuple):
    """What one rule found, and in words what it checked and what it could not."""

    findings: dict[str, Finding]  # By id.
    checked: str | None
    not_checked: str | None
    failed: bool = False

    def status(self, has_new: bool) -> str:
        if self.failed or has_new:
            return "failed" if self.failed else "found"
        return "passed" if self.checked else "unknown" if self.not_checked else "idle"


def audit(
    connection: Connection, filters: Mapping[str, object], settings: Settings = _DEFAULTS, *, include_text: bool = True
) -> Audit:
    """Audit what the resolved `filters` select.

    Without `include_text`, no command, URL, prompt or error text is in the result. The rules read them
    all the same, so give a connection that sees them.
    """
    settings.check()
    refuse_snapshot(connection, "audit")
    accepted = accepted_ids(settings.baseline) if settings.baseline else set()
    history = History(connection, filters, settings)
    unseen = blind_spots(history)
    outcomes = [(rule, _run(rule, history, settings, include_text, unseen[rule.name])) for rule in settings.chosen()]
    if not history.sessions:
        _refuse_unknown(connection, filters, history.definitions)
    found = [(rule, id, finding) for rule, outcome in outcomes for id, finding in outcome.findings.items()]
    fixes = merged_fixes([finding for *_, finding in found], history.tools_seen)
    sources = dict(connection.execute("SELECT session_id, source FROM sessions").fetchall()) if found else {}
    rows = [
        _row(rule, finding, settings, include_text)
        | {"id": id, "fix": fix, "source": sources.get(finding.subject.session_id, finding.source)}
        for (rule, id, finding), fix in zip(found, fixes, strict=True)
        if id not in accepted
    ]
    new = Counter(row["rule"] for row in rows)
    checks = [(r.name, r.summary, o.status(r.name in new), new[r.name], o.checked, o.not_checked) for r, o in outcomes]
    return Audit(
        typed_rows(FINDING_COLUMNS, [tuple(map(row.get, FINDING_COLUMNS)) for row in sorted(rows, key=_rank)]),
        typed_rows(CHECK_COLUMNS, checks),
        None if history.sessions else _no_sessions(connection, filters),
        tuple(f"{rule.name} was not checked: {outcome.not_checked}" for rule, outcome in outcomes if outcome.failed),
        len(found) - len(rows),
    )


def _run(rule: Rule, history: History, settings: Settings, include_text: bool, unseen: list[Unchecked]) -> _Outcome:
    ignored = settings.ignored_types(rule)
    findings = []
    checked: Counter[str] = Counter()
    unchecked: Counter[tuple[str, str]] = Counter()
    try:
        for result in chain(unseen, rule.check(history, **settings.thresholds_of(rule))):
            if isinstance(result, Checked):
                checked[result.noun] += result.number
            elif isinstance(result, Unchecked):
                unchecked[result.noun, result.why] += result.number
            elif not ignored or type_key(result.subject.agent_type or "?") not in ignored:
                findings.append(result)
    except Exception as error:
        if stops_all_work(error):
            raise
        why = _why_failed(rule, error, include_text)
        return _Outcome(_by_id(rule, findings), None, why, failed=True)
    done = ", ".join(plural(number, noun) for noun, number in checked.items() if number)
    left = join("; ", (f"{plural(number, noun)} " + why for (noun, why), number in sorted(unchecked.items()) if number))
    return _Outcome(_by_id(rule, findings), done or None, left or None)


def _why_failed(rule: Rule, error: Exception, include_text: bool) -> str:
    """The error's own message may quote a command."""
    message = str(error).partition("\n")[0]
    if rule.is_own and isinstance(error, InvalidInput):
        return message if include_text else "its query has a mistake, which `tt audit` names"
    cause = f"{type(error).__name__}: {message[:200]}" if include_text else type(error).__name__
    return f"the rule failed, which is a bug in transcript-tools ({cause})"


def _by_id(rule: Rule, findings: list[Finding]) -> dict[str, Finding]:
    """Baselines hold these ids, so what goes into one must not change. Findings with the same key are numbered."""
    by_id = {}
    seen: Counter[str] = Counter()
    for finding in sorted(findings, key=lambda f: (f.ts.timestamp() if f.ts else 0, str(f.subject), f.evidence)):
        _, session_id, agent_id, _ = finding.subject
        key = finding.key or (finding.tool_use_id or f"{session_id}/{agent_id}", finding.ts)
        text = json.dumps([rule.name, *(k.astimezone(UTC) if isinstance(k, datetime) else k for k in key)], default=str)
        seen[text] += 1
        by_id[hashlib.sha256(f"{text} {seen[text]}".encode()).hexdigest()[:16]] = finding
    return by_id


def _no_sessions(connection: Connection, filters: Mapping[str, object]) -> str:
    """Names the latest session that other dates would select, or else the latest of all."""
    undated = {name: value for name, value in filters.items() if name not in ("since", "until")}
    for wider in (undated, {}):
        if latest := query(connection, _LATEST, wider).rows[0][0]:
            return f"No session is selected, so no run was checked. The latest one ended on {latest:%Y-%m-%d at %H:%M}."
    return "The history has no session, so no run was checked."


def _refuse_unknown(connection: Connection, filters: Mapping[str, object], definitions: KnownDefinitions) -> None:
    """A mistyped filter selects nothing, which must not pass for a clean audit."""
    if filters.get("model") == []:
        raise NotFound(hinted("No model matches the filter.", " `tt turns --by model` lists what there is."))
    known = (
        "FROM (SELECT agent_type AS name FROM agents UNION SELECT name FROM definitions) WHERE lower(name) = lower(?)"
    )
    for name in names_of(filters, "agent_type") or ():
        if not definitions.policy_for(name) and not connection.execute(known, [name]).fetchall():
            raise NotFound(hinted(f"No agent type matches {name!r}.", " `tt agents` lists what there is."))


def _row(rule: Rule, finding: Finding, settings: Settings, include_text: bool) -> Row:
    evidence = finding.evidence
    if finding.doubt:
        evidence += f" ({finding.doubt})"
    if finding.quote and include_text:
        evidence += f": {finding.quote}"
    severity = "warning" if finding.doubt and finding.severity == "error" else finding.severity
    if rule.name != "risky-command":  # That rule applies the policy itself, by kind.
        severity = settings.severities.get(rule.name, severity)
    return {
        **finding.subject._asdict(),
        "rule": rule.name,
        "severity": severity,
        "ts": finding.ts,
        "tool_use_id": finding.tool_use_id,
        "waste_usd": finding.waste_usd and round(finding.waste_usd, 6),
        "evidence": hinted("", f"{finding.ts:%Y-%m-%d %H:%M:%S} " if finding.ts else "", evidence),
        "prompt": finding.prompt if include_text else None,
    }


def _rank(row: Row) -> tuple[Any, ...]:
    """By severity; within it, waste comes last and dearest first, and all else by rule and latest first."""
    waste, when = row["waste_usd"], -row["ts"].timestamp() if row["ts"] else 0
    ties = str([row[name] for name in ("project", "session_id", "agent_id", "tool_use_id", "evidence")])
    return SEVERITIES.index(row["severity"]), waste is not None, -(waste or 0), row["rule"], when, ties
