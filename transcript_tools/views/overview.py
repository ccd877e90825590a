"""The pages that open with conclusions: those of a selection of sessions, and of one."""

from collections.abc import Mapping
from typing import Any

from transcript_tools.reports.result import Result, caveats_of
from transcript_tools.store.query import Row
from transcript_tools.views import advice, audit, checks, comparison, context, failures, session, shipped, tree
from transcript_tools.views.blocks import (
    Blocks,
    Card,
    Cards,
    Cell,
    Chart,
    Columns,
    Link,
    Notes,
    Pending,
    Section,
    Title,
    Tree,
    known,
    linked,
    say,
    section,
)
from transcript_tools.views.series import dated, period_for
from transcript_tools.views.table import chosen
from transcript_tools.views.text import figure, headline, last_component, one_line
from transcript_tools.words import plural

NO_SESSION = "No session matches the filters."
_AGENTS = 60
_LISTED = 10
_IN_CARDS_OR_PANELS = ("cost_usd", "input_tokens", "output_tokens", "peak_context_tokens")
_PAGES = {"cost": Link("compare"), "advice": Link("advice"), "unresolved": Link("failures"), "audit": Link("audit")}


def page(parts: Pending, project: str | None) -> Blocks:
    totals, sessions = known(parts, "totals").table.first(), known(parts, "sessions")
    folders = [Cell(one_line(folder)) for folder in sessions.values.get("project", ())]
    title = Title(Cell(last_component(project) if project else "Overview"), [*folders, *extent(totals)])
    if not totals["sessions"]:
        return [title, say(NO_SESSION)]
    latest = chosen(sessions, "title cost_usd", "ended_at", most=6)
    costliest = chosen(sessions, "title cost_usd", "project", most=6, sort="cost_usd")
    by_cost = linked("All by cost", "sessions", sort="cost_usd")
    return [
        title,
        *conclusions(totals, parts),
        spend(known(parts, "days"), more=linked("What changed", "compare")),
        Columns("session-lists", [
            Section("latest", "Latest sessions", [latest], more=linked("All sessions", "sessions")),
            Section("costliest", "Costliest sessions", [costliest], more=by_cost),
        ]),
        Columns("shares", [
            shares("projects", "Projects", parts["projects"], "project", 8, more=linked("All projects", "projects")),
            shares("types", "Agent types", parts["types"], "agent_type", 8, more=linked("All agents", "agents")),
            shares("models", "Models", parts["models"], "model", 8, more=linked("All models", "models")),
        ], 3),
    ]  # fmt: skip


def sessions_page(parts: Pending) -> Blocks:
    sessions = known(parts, "sessions")
    table = chosen(sessions, "title cost_usd", "project ended_at", "agents turns git_branch")
    listed = Section("sessions", "", [table, Notes(sessions.caveats)])
    return [
        Title(Cell("Sessions"), [Cell(plural(sessions.count, "session"))]),
        listed if sessions.count else say(NO_SESSION),
    ]


def shares_page(parts: Pending, by: str) -> Blocks:
    """All projects, or all models."""
    usage, name = known(parts, "usage"), f"{by}s"
    title = Title(Cell(name.capitalize()), [Cell(plural(usage.count, by))])
    return [title, shares(name, "", usage, by) or say("No turn matches the filters."), Notes(usage.caveats)]


def session_page(parts: Pending, *, all_agents: bool, order: str) -> Blocks:
    summary, agents, changes = known(parts, "summary").table.first(), known(parts, "agents"), parts["advice"]
    id = summary["session_id"]
    lanes = tree.timeline(agents, known(parts, "timeline"), summary, None if all_agents else _AGENTS, order)
    is_folded = any(tree.folded_agents(block) for block in lanes if isinstance(block, Tree))
    unfold = Cell(f"Show all {agents.count:,}", link=Link(query={"agents": "all"}, anchor="timeline"))
    places = {card: Link(anchor="timeline" if card == "cost" else card) for card in _PAGES}
    files = parts["files"]
    return [
        session.title(summary)._replace(action=linked("Read the conversation", "agent", session=id, id="main")),
        *conclusions(summary, parts, places),
        Section("timeline", "Agents and timeline", lanes, more=unfold if is_folded else None),
        Columns(
            "context-panels",
            [main_context(known(parts, "context")), context.filled(parts["filled"], summary["folder"])],
        ),
        session.left_failing(known(parts, "unresolved"), summary, _LISTED, failures.NONE_LEFT),
        checks.last(parts["checks"]),
        shipped.listed(parts["commits"], parts["pull_requests"]),
        Section(
            "advice",
            advice.TITLE,
            changes and advice.changes(changes, summary, in_session=True),
            more=linked("Where the money went", "advice", session=id),
        ),
        audit.section_of(parts, in_session=True),
        session.panels(parts, summary, _LISTED),
        Notes(files.caveats if files else []),
    ]


def extent(totals: Row) -> list[Cell]:
    return [
        Cell(f"{plural(totals['sessions'], 'session')} in {plural(totals['projects'], 'project')}"),
        Cell(advice.period(totals)),
    ]


def conclusions(row: Row, parts: Pending, places: Mapping[str, Link] = _PAGES) -> Blocks:
    """Of totals. `parts` has `advice`, `unresolved`, perhaps `compare` and `audit`. Cards lead to `places`."""
    cards = [
        Card("cost", Cell("Cost", link=places["cost"]), Cell(headline("cost_usd", row)), _about_cost(row, parts)),
        advice.card(parts["advice"], row, places["advice"]),
        failures.card(parts["unresolved"], places["unresolved"]),
        audit.card(parts, places["audit"]),
    ]
    notes = caveats_of(row, row["subagents"])
    notes += ["A + marks a lower bound."] if notes else []
    if row["internal_turns"]:
        notes.append(f"The cost includes {plural(row['internal_turns'], 'request')} of Claude Code's own.")
    return [Cards(cards), session.figures(row, _IN_CARDS_OR_PANELS), Notes(notes)]


def main_context(turns: Result) -> Section:
    return Section("context", "Context of the main thread", context.curve(turns), "tokens")


def spend(days: Result, **more: Any) -> Section | None:
    """From `usage` by day and model."""
    rows = dated(days.table.dicts())
    if not any(row["cost_usd"] for row in rows):
        return None
    title = f"Cost by {period_for([row['day'] for row in rows]).name}"
    return Section("spend", title, [Chart("spend", days, f"{title} and model")], **more)


def shares(id: str, title: str, usage: Result | None, by: str, most: int | None = None, **more: Any) -> Section | None:
    columns = f"{by} cost_usd", "turns subagent_share", "output_tokens cache_read_tokens cache_write_tokens"
    return section(id, title, usage, lambda it: [chosen(it, *columns, bars=True, most=most)], **more)


def sessions_table(sessions: Result, **more: Any) -> Blocks:
    return [chosen(sessions, "title cost_usd", "project started_at", "agents turns prompts", **more)]


def _about_cost(totals: Row, parts: Pending) -> Cell | None:
    if "compare" in parts:
        if (compared := parts["compare"]) is None:
            return None
        if change := comparison.change_in_cost(compared):
            return Cell(change)
    if totals["subagents"] is None:
        return Cell("Only the result was saved, so it is unknown what was delegated.")
    agents = plural(totals["subagents"], "agent")
    if not totals["subagents"]:
        text = "Nothing was delegated."
    elif totals["subagent_share"] is None:
        text = f"The share of {agents} is unknown."
    else:
        text = f"{figure('subagent_share', totals)} of it by {agents}."
    for row in changes.parts["split"].table.dicts()[:1] if (changes := parts["advice"]) else ():
        text += f" The largest part, {figure('cost_share', row)}, was for {row['kind']}."
    return Cell(text)
