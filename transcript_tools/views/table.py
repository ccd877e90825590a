"""Any result as a table."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import date
from functools import partial
from pkgutil import resolve_name
from typing import Any

from transcript_tools.reports.columns import Column, column
from transcript_tools.reports.filters import CUTTING
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row, Rows
from transcript_tools.views.blocks import (
    Blocks,
    Cell,
    Field,
    Figure,
    Link,
    Notes,
    Section,
    Table,
    joined,
    linked,
    say,
    to,
)
from transcript_tools.views.text import (
    describe,
    figure,
    headline,
    inside_folder,
    last_component,
    one_line,
    session_name,
    short,
    when,
)
from transcript_tools.words import hinted

_BAR_CELLS = 16
_NUMBER = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)")
# A page has room for what the terminal abbreviates.
_LABELS = {
    "title": "session", "max_turns": "turn limit", "unfinished": "unfinished", "median_turns": "median turns",
    "median_cost_usd": "median cost", "median_ms": "median time", "p95_ms": "p95 time", "subagent_share": "by agents",
    "duration_ms": "time",
}  # fmt: skip


def screen_of(result: Result) -> Blocks:
    """The view that a report declares. Only that one is imported."""
    blocks: Blocks = resolve_name(f"{__package__}.{result.report.screen}")(result)
    return blocks


def report_screen(result: Result) -> Blocks:
    """A report's rows, the total of all rows, and what those lack."""
    if not result.count:
        return [say("Nothing matches."), Notes(result.caveats)]
    previews = [
        Section(
            "",
            title,
            [Table(part, fields_of(part, _previewed(part)), len(part.table.rows))],
            hinted("", f"--by {grouping} shows all"),
            counted=False,
        )
        for grouping, title in result.report.previews.items()
        if (part := result.parts.get(grouping)) and part.count
    ]
    return [whole(result), Notes(notes_of(result)), *previews]


def _previewed(part: Result) -> list[str]:
    return [name for name in part.table.columns if name in ("calls", "errors") or not is_number(part.table, name)]


def whole(result: Result) -> Table:
    """With the columns, bar and total that its report declares."""
    fields = fields_of(result) + ([bar(result, result.report.bar)] if result.report.bar else [])
    return Table(result, fields, total=result.report.totals and any(result.totals.values()))


def chosen(result: Result, narrow: str, medium: str = "", wide: str = "", *, bars: bool = False, **more: Any) -> Table:
    """For a page, with the columns that each width adds. Those that are unknown throughout are left out."""
    first, *names = f"{narrow} {medium} {wide}".split()
    names = [first, *(name for name in dict.fromkeys(names) if name != first and _says_something(result, name))]
    fields = [field(result, name, how=column(name)) for name in names] + ([bar(result, names[1])] if bars else [])
    total = result.report.totals and not more.get("most")
    return Table(result, fields, total=total, narrow=narrow, medium=medium or "-", **more)


def fields_of(result: Result, names: Iterable[str] | None = None) -> list[Field]:
    """The columns for people, or those of them that are named."""
    shown = result.shown_columns()
    return [field(result, name, how=shown[name]) for name in (shown if names is None else names) if name in shown]


def field(result: Result, name: str, cell: Callable[[Row], Cell] | None = None, how: Column | None = None) -> Field:
    """One of a result's columns. Its name decides how it is shown, unless `cell` or `how` is given."""
    how = (how or column(name))._replace(right=is_number(result.table, name))
    if name == "project":
        cell = cell or partial(_project, project_names(result.table))
    return Field(name, how, cell or partial(_cell, name, how.alarm), _LABELS.get(name, ""))


def figure_of(label: str, name: str, row: Row, drop_priority: int = 0) -> Figure:
    return Figure(Cell(label), Cell(headline(name, row), long="unknown" if row[name] is None else None), drop_priority)


def with_cells(table: Table, **cells: Callable[[Row], Cell]) -> Table:
    return table._replace(fields=[each._replace(cell=cells.get(each.name, each.cell)) for each in table.fields])


def bar(result: Result, name: str) -> Field:
    i = result.table.columns.index(name)
    largest = max((row[i] or 0 for row in result.table.rows), default=0)
    return bar_of(lambda row: (row[name] or 0) / (largest or 1))


def bar_of(share: Callable[[Row], float], cells: int = _BAR_CELLS, drop_priority: int = 9) -> Field:
    return Field("bar", Column("", drop_priority=drop_priority, most=cells), lambda row: Cell("", bar=share(row)))


def times(name: str) -> Field:
    """A count that a terminal can show without its header."""
    return Field(name, Column(name, True), lambda row: Cell(f"{row[name]:,}×", long=f"{row[name]:,}", value=row[name]))


def with_rows(result: Result, rows: list[tuple[Any, ...]]) -> Result:
    """Some of its rows, as if they were all."""
    return replace(result, table=result.table._replace(rows=rows), count=len(rows))


def is_number(table: Rows, name: str) -> bool:
    return bool(_NUMBER.fullmatch(table.types[table.columns.index(name)]))


def shortened(shown: int, total: int, what: str = "rows") -> list[str]:
    """The note for a list that is cut, if it is."""
    return [hinted(f"Showing {shown:,} of {total:,} {what}", "; --limit 0 shows all", ".")] if shown < total else []


def notes_of(result: Result) -> list[str]:
    return shortened(len(result.table.rows), result.count) + result.caveats + whole_totals_notes(result)


def whole_totals_notes(result: Result) -> list[str]:
    note = "An agent is listed with its whole totals, also where the filters select only a part of it."
    is_cut = result.values.keys() & (set(CUTTING) - {"agent_type"})
    return [note] if is_cut and result.report.name in ("agents", "chains") else []


def project_names(table: Rows) -> dict[str, str]:
    """Each project's last component. Namesakes also get the nearest folder above it that tells them apart."""
    i, namesakes = table.columns.index("project"), defaultdict(list)
    for project in {row[i] for row in table.rows if row[i]}:
        namesakes[last_component(project)].append(project)
    names = {}
    for name, projects in namesakes.items():
        folders = {project: re.split(r"[/\\]", project.rstrip("/\\"))[-2::-1] for project in projects}
        for project, own in folders.items():
            others = [folders[other] for other in projects if other != project]
            depth = next(
                (n for n, _ in enumerate(own) if all(other[: n + 1] != own[: n + 1] for other in others)), None
            )
            names[project] = project if depth is None else f"{own[depth]}/{'…/' if depth else ''}{name}"
        repeated = Counter(names[project] for project in projects)
        names |= {
            each: each if projects[1:] else name for each in projects if repeated[names[each]] > 1 or not projects[1:]
        }
    return names


def project_cell(project: str) -> Cell:
    return Cell(one_line(project), link=to("overview", project=project), long=last_component(project))


def file_cell(row: Row, folder: str | None) -> Cell:
    name = one_line(inside_folder(row["file"], folder))
    return Cell(name, link=to("file", path=row["path"]), value=name)


def moment(row: Row) -> Link | None:
    """To a row's place in its conversation."""
    if not (row.get("ts") and row.get("agent_id")):
        return None
    where = {"session": row["session_id"], "id": row["agent_id"]}
    return to("moment", **where, call=row.get("tool_use_id"), ts=row["ts"].timestamp())


def _says_something(result: Result, name: str) -> bool:
    """An unknown cost is worth saying. Other columns that are unknown throughout are not."""
    i, only_with = result.table.columns.index(name), column(name).only_with
    if only_with and not result.totals.get(only_with):
        return False
    return name == "cost_usd" or any(row[i] is not None for row in result.table.rows)


def _project(names: dict[str, str], row: Row) -> Cell:
    if not (project := row["project"]):
        return _cell("project", "", row)
    name = one_line(names[project])
    return Cell(name, link=to("overview", project=project), value=name)


def _cell(name: str, alarm: str, row: Row) -> Cell:
    value, text, long = row[name], figure(name, row), None
    if name == "title":
        value = long = session_name(row["session_id"], value)
    elif name == "description":
        value = long = one_line(value or "") or f"Agent {row['agent_id']}"
    elif value is None:
        return Cell(text, "dim", long="unknown" if name == "cost_usd" else None)
    elif name == "agent_types":
        first, *others = (linked(short(each, 24), "type", agent_type=each) for each in value.split(", "))
        parts = joined(first, *((", ", others[0]) if others else ()), ", …" if others[1:] else "").parts
        return Cell(text, value=value, parts=parts)
    elif isinstance(value, date):
        long = when(value)
    style = alarm if row[name] and name != "session_id" else "dim"
    return Cell(
        text, style, link=_link(name, row), long=long, value=describe(name, value) if name == "model" else value
    )


def _link(name: str, row: Row) -> Link | None:
    if name in ("title", "session_id"):
        return to("session", id=row["session_id"])
    if name in ("description", "agent_id"):
        return to("agent", session=row["session_id"], id=row["agent_id"])
    if name == "agent_type":
        return to("type", agent_type=row[name])
    if name == "model" and "definition_digest" not in row:  # A definition may say `inherit`.
        return to("overview", model=row[name])
    if name in ("file", "path"):
        return to("file", path=row["path"])
    if name in ("errors", "denied", "blocked") and row[name] and row.get("tool"):
        return to("failures", tool=row["tool"], outcome=name.removesuffix("s"))
    return moment(row) if name == "prompt" else None
