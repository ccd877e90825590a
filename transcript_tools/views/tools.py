"""Tool calls and hooks, for pages."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

from transcript_tools.claude_code.tools import SPAWNERS
from transcript_tools.reports.columns import Column
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row, typed_rows
from transcript_tools.views import context, failures
from transcript_tools.views.blocks import (
    Blocks,
    Cell,
    Field,
    Notes,
    Pending,
    Section,
    Table,
    Title,
    known,
    linked,
    say,
    section,
)
from transcript_tools.views.table import chosen, field, with_rows
from transcript_tools.views.text import one_line, shorten
from transcript_tools.words import plural

_TOOLS, _TYPES = 7, 20


def page(parts: Pending) -> Blocks:
    tools = known(parts, "tools")
    return [
        Title(Cell("Tools"), [Cell(plural(tools.totals["calls"] or 0, "recorded call"))]),
        calls(tools, more=linked("Failures", "failures")) or say("No call matches the filters."),
        by_type(known(parts, "tools_by_type")),
        hooks(known(parts, "hooks")),
        context.compactions(parts["compactions"]),
    ]


def calls(tools: Result, **more: Any) -> Section | None:
    columns = "tool calls errors", "median_ms", "error_rate denied blocked interrupted p95_ms"
    return section(
        "tools", "Tool calls", tools, lambda it: [chosen(it, *columns, bars=True), Notes(it.caveats)], **more
    )


def failures_page(parts: Pending, tool: str, outcome: str | None) -> Blocks:
    """The page of one tool's rows of `failures`. A call that started an agent which failed is listed as that agent."""

    def is_its(row: Row) -> bool:
        if tool in SPAWNERS:
            return row["kind"] == "agent" or (row["kind"] == "tool" and row["tool"] in SPAWNERS)
        return (row["kind"], row["tool"]) == ("tool", tool) and outcome in (None, row["outcome"])

    title = {"denied": "Denied calls", "blocked": "Blocked calls"}.get(outcome or "", "Failed calls")
    listed, more = parts["failures"], linked("All failures", "failures")
    own = listed and with_rows(listed, [tuple(row.values()) for row in listed.table.dicts() if is_its(row)])
    calls = section("failures", title, own, lambda it: [failures.log(it)], failures.NONE_RECORDED, more=more)
    return [Title(Cell(f"Failures of {one_line(tool)}")), calls]


def hooks(result: Result) -> Section | None:
    name = "command" if result.table.where("command", bool).rows else "event"
    columns = f"{name} runs total_ms", "errors event", "blocked median_ms"
    return section("hooks", "Hooks", result, lambda it: [chosen(it, *columns)])


def by_type(result: Result) -> Section | None:
    """For the busiest agent types, their calls of each of the most used tools, and of all others."""
    tools, types, counts = Counter[str](), Counter[str](), Counter[tuple[str, str]]()
    for row in result.table.dicts():
        tools[row["tool"]] += row["calls"]
        types[row["agent_type"]] += row["calls"]
        counts[row["agent_type"], row["tool"]] = row["calls"]
    if len(types) < 2:
        return None
    top = [tool for tool, _ in tools.most_common(_TOOLS)]

    def cell(i: int, row: Row) -> Cell:
        own = [counts[row["agent_type"], tool] for tool in top]
        number = [*own, row["calls"] - sum(own)][i]
        return Cell(f"{number:,}", f"heat-{int(3.99 * number / row['calls'])}" if number else "dim")

    rows = typed_rows({"agent_type": "VARCHAR", "calls": "BIGINT"}, [*types.most_common(_TYPES)])
    busiest = replace(result, table=rows, count=len(rows.rows))
    headers = [*(shorten(one_line(tool or "unknown"), 16, keep_end=True) for tool in top), "others"]
    fields = [field(busiest, "agent_type")]
    fields += [Field(str(i), Column(header, True), partial(cell, i)) for i, header in enumerate(headers)]
    table = Table(busiest, fields, busiest.count, narrow="agent_type 0 1", medium="2 3 4")
    return Section("tools-by-type", "Calls by agent type", [table], "the busiest types")
