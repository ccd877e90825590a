"""The files that were changed, and the changes of one."""

from functools import partial
from typing import Any

from transcript_tools.reports.columns import Column
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views.blocks import (
    Blocks,
    Cell,
    Field,
    Item,
    Items,
    Notes,
    Pending,
    Place,
    Section,
    Table,
    Title,
    say,
    section,
)
from transcript_tools.views.table import chosen, field, file_cell, notes_of, times, whole, with_cells, with_rows
from transcript_tools.views.text import describe, last_component, one_line, short, who

TITLE = "Files changed"
_NONE = "No change is recorded."


def files_screen(result: Result) -> Blocks:
    path = result.request.arguments["path"]
    if not result.count:
        return [Notes([f"No change of {path} is recorded." if path else _NONE, *result.caveats])]
    return [_changes(result) if path else _from_projects(whole(result)), Notes(notes_of(result))]


def page(parts: Pending) -> Blocks:
    files = parts["files"]
    title = Title(Cell("Files"), [Cell("What was changed, with an editing tool or through a shell")])
    return [title, say(_NONE), Notes(files.caveats)] if files and not files.count else [title, listed(files)]


def page_of_one(parts: Pending, path: str) -> Blocks:
    def item(row: Row) -> Item:
        other = Cell(one_line(row["path"]), "code") if row["path"] != path else None
        commit = Cell(f"next commit {row['commit']}", "dim") if row["commit"] else None
        purpose = short(row["task"] or row["prompt"] or "", 200)
        return Item(_how(row), other, purpose, status=commit, place=Place.of(row))

    changes = parts["changes"]
    blocks = changes and [
        Items("log", changes.table.dicts(), item, changes.count) if changes.count else say(_NONE),
        Notes(changes.caveats),
    ]
    return [Title(Cell(last_component(path)), [Cell(path)]), Section("file", "Who changed it, and for what", blocks)]


def listed(files: Result | None, session: Row | None = None, **more: Any) -> Section | None:
    """All of them. `session` is the summary of the one that they are all from."""

    def blocks(files: Result) -> Blocks:
        table = chosen(files, "file edits", "agent_types", "ts" if session else "sessions ts")
        return [_from_projects(table), Notes(files.caveats)]

    return section("files", TITLE, files, blocks, **more)


def in_brief(files: Result, folder: str | None, most: int | None, *, by_whom: bool = True) -> Table:
    """As a part of a session or an agent."""
    types = field(files, "agent_types", how=Column("agent types", least=16))
    fields = [
        times("edits"),
        Field("file", Column("file", least=30, keep_end=True), partial(file_cell, folder=folder)),
        types._replace(cell=lambda row: types.cell(row)._replace(text=one_line(row["agent_types"] or ""), style="dim")),
    ]
    return Table(files, fields if by_whom else fields[:2], most, bare=True, narrow="file edits")


def _from_projects(table: Table) -> Table:
    """Paths start inside their project's folder, or with its name if there are several."""
    several = len({row["folder"] for row in table.result.table.dicts()}) > 1

    def cell(row: Row) -> Cell:
        folder = row["folder"] or ""
        return file_cell(row, folder.removesuffix(last_component(folder))[:-1] if several else folder)

    return with_cells(table, file=cell)


def _how(change: Row) -> str:
    return one_line(change["how"] if change["how"] == change["tool"] else f"{change['tool']} {change['how']}")


def _changes(changes: Result) -> Table:
    """Under the name of each file, its changes. An agent's are for its task, and the main thread's for a prompt."""
    path = changes.table.columns.index("path")
    order = {name: i for i, name in enumerate(dict.fromkeys(row[path] for row in changes.table.rows))}
    fields = [
        field(changes, "ts"),
        field(changes, "session_id", how=Column("session", drop_priority=1)),
        Field("agent", Column("agent", least=16, most=32), lambda row: Cell(who(row["agent_id"], row["agent_type"]))),
        Field("how", Column("how", drop_priority=2, most=16), lambda row: Cell(_how(row))),
        Field("for", Column("for", least=20, most=80), lambda row: Cell(describe("", row["task"] or row["prompt"]))),
        *([field(changes, "commit")] if any(row["commit"] for row in changes.table.dicts()) else []),
    ]
    by_path = with_rows(changes, sorted(changes.table.rows, key=lambda row: order[row[path]]))
    return Table(by_path, fields, group=lambda row: one_line(row["path"]))
