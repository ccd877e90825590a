"""The permissions report: a row for each project and rule."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from transcript_tools.audit.settings import Settings, with_file
from transcript_tools.reports.declaration import Report
from transcript_tools.reports.permissions.needs import NeededRule, narrowest
from transcript_tools.reports.permissions.prompts import (
    LEAST_APPROVALS,
    Prompt,
    Rule,
    changes,
    judge_rules,
    read_prompts,
)
from transcript_tools.reports.permissions.safety import objection
from transcript_tools.reports.result import Request, Result
from transcript_tools.reports.runner import result_of
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Values, query, rows_from, typed_rows
from transcript_tools.words import plural

_COUNTS = ("calls", "approved", "denied", "blocked", "waited_ms", "inferred_waits", "untimed_waits")
_COLUMNS = {"rule": "VARCHAR", "project": "VARCHAR", **dict.fromkeys(_COUNTS, "BIGINT")}
_COLUMNS |= {"suggested": "BOOLEAN", "reason": "VARCHAR"}
_UNRECORDED = """
SELECT count(*) FROM selected_calls
WHERE decided_by IS NULL AND mode_asks(permission_mode) AND outcome IN ('ok', 'error')
    AND (is_editor(tool) OR is_shell(tool) OR tool IN ('WebFetch', 'WebSearch') OR mcp_server IS NOT NULL)
"""


def build(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    """The totals count each call once. Whatever the limit, the part `changes` has all that is suggested.

    A change without `rules` is the mode `acceptEdits`.
    """
    risky = with_file(Settings(), request.arguments["config"]).risky
    prompts = read_prompts(connection, values)
    reasons = judge_rules(connection, prompts, risky)
    rows = sorted(_rows(prompts, reasons), key=_rank)
    table = rows_from(_COLUMNS, rows)
    result = result_of(connection, report, values, request, table)
    result.totals = _figures([(prompt, 1) for prompt in prompts])
    result.caveats += _caveats(result.totals, query(connection, _UNRECORDED, values).rows[0][0], prompts)
    found = [(change.project, change.rules, change.evidence) for change in changes(prompts, reasons)]
    part = typed_rows({"project": "VARCHAR", "rules": "VARCHAR[]", "evidence": "VARCHAR"}, found)
    result.parts["changes"] = Result(report, request, values, part, len(found))
    return result


def _rows(prompts: list[Prompt], reasons: dict[Rule, str | None]) -> Iterator[dict[str, Any]]:
    for project, need, group in _by_rule(prompts):
        reason = reasons[project, need] if (project, need) in reasons else objection(need, ())
        if need.parts[:1] != ("",):  # One refused edit says little about all the others in the project.
            reason = _refusal([prompt.decision for prompt, _ in group]) or reason
        yield {"rule": need.rule, "project": project, **_figures(group), "suggested": not reason, "reason": reason}


def _rank(row: dict[str, Any]) -> tuple[Any, ...]:
    return not row["suggested"], -(row["waited_ms"] or 0), -row["calls"], row["rule"], row["project"] or ""


def _by_rule(prompts: list[Prompt]) -> Iterator[tuple[str | None, NeededRule, list[tuple[Prompt, float]]]]:
    """Each project's rules, with their prompts and the share of each wait.

    A command that was approved often enough has a rule of its own, and the rest of its family share one.
    """
    approvals = Counter((p.call.project, need) for p in prompts if p.decision == "approved" for need in p.needs)
    groups: dict[object, list[tuple[Prompt, NeededRule]]] = defaultdict(list)
    for prompt in prompts:
        project = prompt.call.project
        for need in prompt.needs:
            alone = need.tool == "Bash" and need.whole and approvals[project, need] >= LEAST_APPROVALS
            groups[project, alone, need if alone else need.family].append((prompt, need))
    for group in groups.values():
        counts = Counter(prompt.number for prompt, _ in group)
        members = {prompt.number: (prompt, counts[prompt.number] / len(prompt.needs)) for prompt, _ in group}
        yield group[0][0].call.project, narrowest([need for _, need in group]), [*members.values()]


def _figures(group: Sequence[tuple[Prompt, float]]) -> dict[str, Any]:
    """The values of `_COUNTS`. A call that was refused without a wait leaves the wait unknown, not zero."""
    decisions = [prompt.decision for prompt, _ in group]
    waits = [prompt.waited_ms * share for prompt, share in group if prompt.waited_ms is not None]
    return {
        "calls": len(group),
        "approved": decisions.count("approved") + decisions.count("saved"),
        "denied": decisions.count("denied"),
        "blocked": decisions.count("blocked"),
        "waited_ms": round(sum(waits)) if waits else None,
        "inferred_waits": sum(prompt.inferred is True for prompt, _ in group),
        "untimed_waits": sum(prompt.inferred is False and prompt.waited_ms is None for prompt, _ in group),
    }


def _refusal(decisions: list[str | None]) -> str | None:
    return "was denied" if "denied" in decisions else "was blocked" if "blocked" in decisions else None


def _caveats(totals: dict[str, Any], unrecorded: int, prompts: list[Prompt]) -> list[str]:
    notes = []
    if count := totals["inferred_waits"]:
        notes.append(f"{plural(count, 'wait')} inferred from a delay that the tool itself does not explain.")
    if count := totals["untimed_waits"]:
        waits = plural(count, "wait")
        notes.append(f"The total lacks {waits} that cannot be told apart from the time that the tool ran.")
    if unrecorded:
        notes.append(
            f"No decision is recorded for {plural(unrecorded, 'call')} that may have needed one. Quick approvals "
            "among them go unseen, and so do waits before a command that can be slow."
        )
    if count := sum(p.call.target is None and p.needs[0].tool in ("Bash", "WebFetch") for p in prompts):
        notes.append(f"The command or address of {plural(count, 'call')} is hidden, so only the tool is named.")
    return notes
