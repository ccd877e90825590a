"""The types of agents side by side, and one of them with its definition and its runs."""

from typing import Any

from transcript_tools.claude_code.definitions.definition import BUILT_IN, type_key
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views import audit, comparison
from transcript_tools.views.blocks import (
    Blocks,
    Cell,
    Chart,
    Columns,
    Facts,
    Figure,
    Figures,
    Notes,
    Pending,
    Section,
    Title,
    joined,
    known,
    say,
    section,
)
from transcript_tools.views.table import chosen, figure_of, whole_totals_notes, with_cells
from transcript_tools.views.text import one_line
from transcript_tools.views.tree import outcome_cell
from transcript_tools.words import plural

_DEFINITIONS = 4
_FRONTMATTER = {
    "description": "description", "tools": "tools", "disallowed_tools": "disallowedTools", "model": "model",
    "effort": "effort", "max_turns": "maxTurns", "permission_mode": "permissionMode", "skills": "skills",
    "mcp_servers": "mcpServers", "hooks": "hooks", "memory": "memory", "background": "background",
    "isolation": "isolation", "cache_ttl": "experimental.cacheTtl", "auto_compact_window": "autoCompactWindow",
}  # fmt: skip


def page(parts: Pending) -> Blocks:
    types = known(parts, "types")
    about = f"{plural(types.totals['agents'] or 0, 'agent')} of {plural(types.count, 'type')}"
    title = Title(Cell("Agents"), [Cell(about)])
    if not types.count:
        return [title, say("No agent matches the filters.")]
    columns = "description cost_usd", "agent_type started_at", "turns duration_ms title"
    costliest = section(
        "runs", "Costliest agents", parts["runs"], lambda it: [chosen(it, *columns, sort="cost_usd", most=15)]
    )
    return [title, listed("agents", types), costliest]


def listed(id: str, types: Result, **more: Any) -> Section | None:
    columns = "agent_type cost_usd agents", "measured_agents median_cost_usd failed max_turns"
    note = "Main threads are not in this table. Medians are of the agents that left usage."
    notes = Notes([*types.caveats, note, *whole_totals_notes(types)])
    wide = "interrupted unfinished median_turns median_ms"
    return section(id, "Agent types", types, lambda it: [chosen(it, *columns, wide, bars=True), notes], **more)


def page_of_one(parts: Pending, name: str) -> Blocks:
    """There are `totals` for main threads and Claude Code's own requests, which are no delegations."""
    types, versions, runs = (known(parts, part) for part in ("types", "versions", "runs"))
    totals = parts.get("totals")
    is_internal = bool(totals and totals.table.first()["internal_turns"])
    is_built_in = any(type_key(definition.name) == type_key(name) for definition in BUILT_IN)
    about = [Cell("Requests that Claude Code made for itself" if is_internal else "Agent type")]
    about += [Cell("built into Claude Code")] if is_built_in and not versions.count else []
    definitions = _definitions(versions)
    if not (definitions or name == "main" or is_internal or is_built_in):
        definitions = [Section("definition", "Definition", [say("No file that defines this type was found.")])]
    costs = [row["cost_usd"] for row in runs.table.dicts() if row["cost_usd"] is not None and row["started_at"]]
    chart = Section("costs", "Cost of each run", [Chart("runs", runs, "Cost of each run")])
    compared = parts.get("compare")
    return [
        Title(Cell(name), about),
        *(_sums(types) if types.count else _totals(totals)),
        Columns("about", [*definitions, chart if costs[1:] and any(costs) else None]),
        _versions(versions, known(parts, "by_version")) if versions.count else None,
        Section("compare", "Did it change?", compared and comparison.changed(compared)) if runs.count else None,
        audit.section_of(parts),
        section("runs", "Runs", runs, lambda it: _runs(it, "title" if name == "main" else "description")),
        None if runs.count or is_internal else say("No run of this type matches the filters."),
    ]


def _sums(types: Result) -> Blocks:
    row = types.table.first()
    measured = f" ({row['measured_agents']:,} measured)" if row["unmeasured_agents"] else ""
    turns = Cell("unknown" if row["median_turns"] is None else f"{row['median_turns']:g}")
    before = {"cost_usd": "cost", "agents": "agents", "median_cost_usd": f"median cost{measured}"}
    after = {"median_ms": "median time", "completed": "done", "failed": "failed", "max_turns": "at the turn limit"}
    figures = [figure_of(label, name, row) for name, label in (before | after).items()]
    figures.insert(len(before), Figure(Cell("median turns"), turns))
    return [Figures(figures), Notes(types.caveats + whole_totals_notes(types))]


def _totals(totals: Result | None) -> Blocks:
    if not totals or not (turns := ((row := totals.table.first())["turns"] or 0) + row["internal_turns"]):
        return []
    figures = [figure_of("cost", "cost_usd", row), Figure(Cell("turns"), Cell(f"{turns:,}"))]
    return [Figures([*figures, figure_of("sessions", "sessions", row)]), Notes(totals.caveats)]


def _definitions(versions: Result) -> list[Section]:
    """Those in force, or else the last one."""
    rows = versions.table.dicts()
    current = [row for row in rows if not row["valid_until"]] or rows[:1]
    return [
        Section(
            f"definition-{i}",
            "Definition",
            [_frontmatter(row)],
            f"version {row['definition_digest'][:8]}" + (", removed" if row["valid_until"] else ""),
        )
        for i, row in enumerate(current[:_DEFINITIONS], 1)
    ]


def _frontmatter(version: Row) -> Facts:
    facts = {"File": joined(one_line(version["path"]), Cell(f" ({version['scope']})", "dim"))}
    for name, key in _FRONTMATTER.items():
        if (value := version[name]) not in (None, [], False):
            facts[key] = Cell(one_line(", ".join(value) if isinstance(value, list) else str(value)))
    return Facts(facts)


def _versions(versions: Result, runs: Result) -> Columns:
    columns = "definition_digest agents median_cost_usd", "cost_usd failed", "max_turns median_turns"
    note = Notes(["A run's version is known only if a sync had found the file before the run began."])
    return Columns("version-panels", [
        Section("versions", "Versions", [chosen(versions, "definition_digest saved_at", "model max_turns", "scope")]),
        section("by-version", "Runs by version", runs, lambda it: [chosen(it, *columns), note]),
    ])  # fmt: skip


def _runs(runs: Result, name: str) -> Blocks:
    table = chosen(runs, f"{name} cost_usd", "outcome started_at", "turns duration_ms title")
    return [with_cells(table, outcome=outcome_cell)]
