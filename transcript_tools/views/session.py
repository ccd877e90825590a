"""One session: what happened, on one screen or one page."""

import re
from collections.abc import Callable
from dataclasses import replace

from transcript_tools.reports.columns import Column
from transcript_tools.reports.failures.commands import in_short
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views import advice, checks, context, failures, files, shipped
from transcript_tools.views.blocks import (
    Blocks,
    Cell,
    Columns,
    Field,
    Figure,
    Figures,
    Notes,
    Pending,
    Section,
    Table,
    Title,
    linked,
    section,
    to,
)
from transcript_tools.views.table import bar_of, field, figure_of, project_cell, times, with_rows
from transcript_tools.views.text import between, describe, figure, one_line, session_name, when, who
from transcript_tools.views.tree import tree_notes, tree_of
from transcript_tools.words import count, plural

_AGENTS = 18
_LISTED = 5
# Each figure's label, that on a page, and how soon a narrow terminal drops it.
_FIGURES = {
    "cost_usd": ("cost", "cost", 0),
    "subagent_share": ("by agents", "of cost by agents", 3),
    "active_ms": ("active", "active", 0),
    "prompts": ("prompts", "prompts", 0),
    "turns": ("turns", "turns", 0),
    "subagents": ("agents", "agents", 0),
    "tool_calls": ("tools", "tool calls", 0),
    "errors": ("errors", "tool errors", 0),
    "compactions": ("compactions", "compactions", 0),
    "input_tokens": ("input", "input", 2),
    "output_tokens": ("output", "output", 1),
    "cache_hit_rate": ("cached", "of input cached", 1),
    "peak_context_tokens": ("peak context", "peak context", 4),
}


def session_screen(result: Result, listed: int = _LISTED, agents: int = _AGENTS) -> Blocks:
    """Without a limit, long lists are shortened."""
    summary, parts, whole = result.table.first(), result.parts, result.request.limit is not None
    most = None if whole else listed
    tree = tree_of(parts["agents"], None if whole else agents, summary)
    return [
        title(summary),
        left_failing(parts["unresolved"], summary, most),
        checks.last(parts["checks"]),
        figures(summary, without=() if summary["subagents"] else ("subagent_share",)),
        advice.in_brief(parts, summary["session_id"]),
        Section("agents", "Agents", [tree]),
        shipped.listed(parts["commits"], parts["pull_requests"], most),
        panels(parts, summary, most),
        Notes(_failed_agents(result) + result.caveats + parts["files"].caveats + tree_notes(tree)),
    ]


def title(summary: Row) -> Title:
    id, start, end, parent = (summary[name] for name in ("session_id", "started_at", "ended_at", "forked_from"))
    planned, continued = summary["continues_session_id"], summary["continued_in"]
    span = start and f"{start:%Y-%m-%d %H:%M} to {end:{'%H:%M' if end.date() == start.date() else '%Y-%m-%d %H:%M'}}"
    project = summary["project"] and project_cell(summary["project"])._replace(long=None)
    about = [
        Cell(describe("session_id", id)),
        project,
        Cell(span, long=between(start, end)) if span else None,
        parent and linked(f"fork of {describe('session_id', parent)}", "session", id=parent),
        planned and linked(f"planned in {describe('session_id', planned)}", "session", id=planned),
        continued and linked(f"continued in {describe('session_id', continued)}", "session", id=continued),
        summary["git_branch"] and Cell(one_line(summary["git_branch"])),
    ]
    untitled = "Headless run" if summary["printed"] else "Untitled session"
    name = Cell(one_line(summary["title"] or untitled), long=session_name(id, summary["title"]))
    return Title(name, about, path=project)


def figures(totals: Row, without: tuple[str, ...] = ()) -> Figures:
    """Of a session, or of any selection."""
    inputs = [totals[f"{kind}_tokens"] for kind in ("input", "cache_read", "cache_write")]
    totals = totals | {"input_tokens": None if None in inputs else sum(inputs)}
    shown = []
    for name, (label, long, drop_priority) in _FIGURES.items():
        if name in totals and name not in without:
            style = "red" if name == "errors" and totals[name] else ""
            value = figure_of(label, name, totals).value._replace(style=style)
            shown.append(Figure(Cell(label, long=long), value, drop_priority))
    return Figures(shown)


def left_failing(unresolved: Result, summary: Row, most: int | None, empty: str = "") -> Section | None:
    items = failures.left(unresolved, summary, most or len(unresolved.table.rows))
    more = linked("All failures", "failures", session=summary["session_id"])
    return section("unresolved", failures.LEFT_FAILING, unresolved, lambda _: [items], empty, more=more)


def panels(parts: Pending, summary: Row, most: int | None) -> Columns:
    """A table for each of these parts that there is."""

    def panel(name: str, title: str, table: Callable[[Result], Table], page: str = "") -> Section | None:
        def blocks(result: Result) -> Blocks:
            return [table(result)._replace(most=most or len(result.table.rows))]

        more = linked(f"All {page}", page, session=summary["session_id"]) if page else None
        return section(name, title, parts[name], blocks, more=more) if name in parts else None

    return Columns("work-panels", [
        panel("tools", "Tools", _tools, "tools"),
        panel("failures", "Failures", _failures, "failures"),
        panel("files", files.TITLE, lambda result: files.in_brief(result, summary["folder"], most), "files"),
        panel("hooks", "Hooks", _hooks),
        panel("compactions", "Compactions", lambda result: _compactions(result, most)),
    ])  # fmt: skip


def _failed_agents(result: Result) -> list[str]:
    """Why agents failed that are not listed as left failing."""
    listed = {row["agent_id"] for row in result.parts["unresolved"].table.dicts() if row["kind"] == "agent"}
    return [
        f"{who(row['agent_id'], row['agent_type'])} failed: {row['failure']}"
        for row in result.parts["agents"].table.dicts()
        if row["failure"] and row["kind"] != "main" and row["agent_id"] not in listed
    ][:_LISTED]


def _tool(row: Row) -> Cell:
    return Cell(one_line(row["tool"] or "unknown"))


def _tools(tools: Result) -> Table:
    def errors(row: Row) -> Cell:
        link = to("failures", session=tools.values["session"], tool=row["tool"], outcome="error")
        return Cell(f"{row['errors']:,}", "red", link=link) if row["errors"] else Cell("0", "dim")

    def refused(row: Row) -> Cell:
        return Cell(f"{(calls := row['denied'] + row['blocked']):,}", "yellow" if calls else "dim")

    most_calls = tools.table.first()["calls"]
    fields = [
        Field("tool", Column("tool", least=14, most=40), _tool),
        Field("calls", Column("calls", True), lambda row: Cell(f"{row['calls']:,}")),
        bar_of(lambda row: max(row["calls"] / most_calls, 1 / 14), 14, 1),
        Field("errors", Column("errors", True), errors),
        Field("refused", Column("refused", True), refused),
        field(tools, "median_ms", lambda row: Cell(describe("_ms", row["median_ms"])), Column("median")),
        field(tools, "p95_ms", lambda row: Cell(describe("_ms", row["p95_ms"])), Column("p95")),
    ]
    return Table(tools, fields, narrow="tool calls errors", medium="median_ms")


def _failures(errors: Result) -> Table:
    def message(row: Row) -> Cell:
        text = row["message"] or ""
        if re.fullmatch(r"Exit code \d+", text) and row["last_target"]:
            text += f"{', last' if row['calls'] > 1 else ''} from {in_short(row['last_target'], None)}"
        return Cell(one_line(text))

    fields = [
        times("calls"),
        Field("tool", Column("tool", least=12, most=24), _tool),
        Field(
            "outcome",
            Column("outcome"),
            lambda row: Cell(row["outcome"], "red" if row["outcome"] == "error" else "yellow"),
        ),
        Field("message", Column("message", least=20, is_prose=True), message),
    ]
    return Table(errors, fields, bare=True, narrow="message calls", medium="tool outcome")


def _hooks(hooks: Result) -> Table:
    def failed(row: Row) -> Cell:
        return Cell(f"{row['errors']:,} failed" if row["errors"] else "", "red", long=f"{row['errors'] or ''}")

    fields = [
        times("runs"),
        Field("total_ms", Column("time", True), lambda row: Cell(figure("total_ms", row))),
        Field("event", Column("event", drop_priority=1), lambda row: Cell(describe("", row["event"]))),
        Field(
            "command",
            Column("command", least=16),
            lambda row: Cell(describe("", row["command"]), "dim", long=row["command"] or row["event"]),
        ),
        Field("errors", Column("errors"), failed),
    ]
    return Table(hooks, fields, bare=True, narrow="command runs total_ms")


def _compactions(compactions: Result, most: int | None) -> Table:
    """The latest ones, in their order."""

    def sizes(row: Row) -> Cell:
        return Cell(" → ".join("?" if row[n] is None else count(row[n]) for n in ("pre_tokens", "post_tokens")))

    fields = [
        Field("ts", Column("when"), lambda row: Cell(f"{row['ts']:%H:%M}" if row["ts"] else "", long=when(row["ts"]))),
        Field("agent", Column("agent", least=12), lambda row: Cell(one_line(row["agent_type"] or row["agent_id"]))),
        Field("trigger", Column("trigger"), context.trigger),
        Field("sizes", Column("tokens", True), sizes),
        Field(
            "turns",
            Column("since the last", drop_priority=1),
            lambda row: Cell(f"after {plural(row['turns_since_last'], 'turn')}", "dim"),
        ),
    ]
    latest = replace(with_rows(compactions, compactions.table.rows[:most][::-1]), count=compactions.count)
    return Table(latest, fields, bare=True, narrow="agent sizes", medium="ts trigger")
