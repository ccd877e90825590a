"""The report file: the parts of the served pages, on one page."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views import (
    advice,
    agent_types,
    audit,
    checks,
    comparison,
    context,
    failures,
    files,
    overview,
    permissions,
    session,
    shipped,
    tools,
    tree,
)
from transcript_tools.views.blocks import (
    Blocks,
    Cell,
    Columns,
    Group,
    Link,
    Notes,
    Parts,
    Section,
    Text,
    Title,
    anchor,
    section,
)
from transcript_tools.views.table import chosen
from transcript_tools.views.text import headline, last_component, session_name, when
from transcript_tools.words import plural

_TREE_ROWS, _ONLY_TREE_ROWS = 40, 400


def page(parts: Parts, sessions: Sequence[Parts], selected: Mapping[str, Any], *, include_text: bool) -> Blocks:
    """From the results that `sharing.report_parts` gathers. `selected` are the resolved filters."""
    totals, changes = parts["totals"].table.first(), parts["advice"]
    only = None if "days" in parts else sessions[0]["summary"].table.first()
    private = "Prompts, commands, URLs and error text are left out."
    if include_text:
        private = "This report may hold prompts, commands, URLs and error text."
    return [
        session.title(only) if only else _title(parts["totals"], selected),
        *overview.conclusions(totals | (only or {}), parts),
        *(_of_one(sessions[0]) if only else [overview.spend(parts["days"])]),
        Section("advice", advice.TITLE, advice.changes(changes, totals, in_session=bool(only)), menu="Advice")
        if changes.count
        else None,
        Columns("money", [advice.split(changes), overview.shares("models", "Models", parts["models"], "model")]),
        *([] if only else _of_many(parts, sessions)),
        failures.in_report(parts["unresolved"], parts["failures"], only),
        audit.section_of(
            parts, in_session=bool(only), aside=audit.tally(parts["audit"]) if "audit" in parts else "", menu="Audit"
        ),
        permissions.in_report(parts["permissions"], with_text=include_text),
        tools.calls(parts["tools"], menu="Tools"),
        tools.by_type(parts["tools_by_type"]),
        tools.hooks(parts["hooks"]),
        files.listed(parts["files"], only, menu="Files"),
        context.compactions(parts["compactions"], of_many=not only),
        Notes([f"Made by transcript-tools. Costs are at list prices, and times are in {totals['zone']}.", private]),
    ]


def _title(totals: Result, selected: Mapping[str, Any]) -> Title:
    about = overview.extent(totals.table.first())
    for name, value in selected.items():
        text = ", ".join(value) if isinstance(value, list) else when(value) if isinstance(value, datetime) else value
        about.append(Cell(f"{name.replace('_', ' ')} {text}"))
    project = selected.get("project")
    return Title(Cell(f"Agents in {last_component(project[0])}" if project else "What the agents did"), about)


def _tree(own: Parts, most: int) -> Blocks:
    return tree.timeline(own["agents"], own["timeline"], own["summary"].table.first(), most, "cost")


def _of_one(own: Parts) -> Blocks:
    lanes = Section("timeline", "Agents and timeline", _tree(own, _ONLY_TREE_ROWS), menu="Timeline")
    ended = [checks.last(own["last_checks"]), shipped.listed(own["commits"], own["pull_requests"])]
    return [*ended, lanes, overview.main_context(own["context"])]


def _of_many(parts: Parts, sessions: Sequence[Parts]) -> Blocks:
    compared, listed = parts.get("compare"), parts["sessions"]
    change = None
    if compared and any(row["before"] for row in compared.table.dicts()):
        blocks = [*comparison.changed(compared), *comparison.moved_most(compared)]
        change = Section("compare", "What changed", blocks, menu="Change")
    most = _ONLY_TREE_ROWS if len(sessions) == 1 else _TREE_ROWS
    details = [_in_detail(own, parts["advice"], parts.get("audit"), most) for own in sessions]
    return [
        change,
        _sources(parts["sources"]) if "sources" in parts else None,
        overview.shares("projects", "Projects", parts["projects"], "project") if parts["projects"].count > 1 else None,
        Section("sessions", "Sessions", overview.sessions_table(listed, sort="cost_usd"), menu="Sessions"),
        Section("details", "The costliest sessions in detail", details, f"{len(sessions):,} of {listed.count:,}"),
        agent_types.listed("types", parts["types"], menu="Agents"),
    ]


def _sources(sources: Result) -> Section:
    findings = "audit_errors audit_warnings " if "audit_errors" in sources.table.columns else ""
    table = chosen(sources, "source cost_usd", f"{findings}sessions", "turns subagent_share ended_at", bars=True)
    return Section("sources", "Sources", [table], menu="Sources")


def _advised(row: Row) -> Cell:
    return Cell(f"{row['summary']}.", "prose", link=Link("advice"))


def _in_detail(own: Parts, changes: Result, audited: Result | None, most: int) -> Group:
    summary, failed = own["summary"].table.first(), own["failures"]
    id = summary["session_id"]
    best = [row for row in changes.table.dicts() if row["session_id"] == id]
    log = failures.log(failed, summary["folder"], most=10, within="session")
    sums = failures.sums(failed) if failed.count else ""
    found = audited and audit.findings(audited, id, most=5, in_session=True, session_id=id)
    blocks = [
        session.title(summary),
        Notes(own["summary"].caveats),
        *_tree(own, most),
        Section("", "The advice that saves the most here", [Text([*map(_advised, best)])]) if best else None,
        section("", "Failures", failed, lambda _: [log], failures.NONE_RECORDED, aside=sums),
        Section("", "Audit", found) if found else None,
    ]
    total = headline("cost_usd", summary)
    total += "" if summary["subagents"] is None else f", {plural(summary['subagents'], 'agent')}"
    return Group(anchor("session", id), session_name(id, summary["title"]), total, blocks, is_large=True)
