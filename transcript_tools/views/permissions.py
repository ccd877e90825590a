"""What was denied or waited for, with the settings to paste."""

import json

from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views.blocks import Blocks, Cell, Notes, Paste, Pending, Section, Table, Title, say
from transcript_tools.views.table import fields_of, notes_of, project_cell, shortened, with_cells
from transcript_tools.views.text import figure, safe_json

_CHANGES = 5
_NONE = "No denial or wait was found."
_HOW = "Read these settings, then add them to `.claude/settings.local.json` in their project. Nothing was changed."


def permissions_screen(result: Result) -> Blocks:
    if not result.count:
        return [Notes([_NONE]), Notes(result.caveats)]
    rules = _changes(result, _CHANGES if result.request.is_brief else None)
    return [_table(result), Notes(_notes(result)), *(rules or [Notes(["There is nothing to suggest."])])]


def page(parts: Pending) -> Blocks:
    result = parts["permissions"]
    rules = result and _changes(result)
    blocks = result and [_table(result) if result.count else say(_NONE), Notes(_notes(result))]
    return [
        Title(Cell("Permissions"), [Cell("What was denied, and what waited for you")]),
        Section("allow", "Settings that would spare questions", rules) if rules else None,
        Section("permissions", "Denials and waits", blocks),
    ]


def in_report(result: Result, *, with_text: bool) -> Section | None:
    """Without commands and URLs, no rule can be suggested."""
    if not result.count:
        return None
    table, notes, rules = _table(result), _notes(result), _changes(result)
    if not with_text:
        table = table._replace(fields=[field for field in table.fields if field.name != "reason"])
        notes, rules = [*notes, "Commands are left out here, so some waits are missing."], []
    return Section("permissions", "Permissions", [table, Notes(notes), *rules], menu="Permissions")


def _table(result: Result) -> Table:
    projects = {row["project"] for row in result.table.dicts()}
    fields = fields_of(result, [name for name in result.table.columns if name != "project" or len(projects) > 1])
    table = Table(result, fields, total=True, narrow="rule waited_ms", medium="project calls denied reason")
    return with_cells(table, reason=_suggested, waited_ms=_waited)


def _suggested(row: Row) -> Cell:
    return (
        Cell("yes", "green", value="") if row["suggested"] else Cell(f"no: {row['reason']}", "dim", value=row["reason"])
    )


def _waited(row: Row) -> Cell:
    mark = "~" if row["inferred_waits"] else ""
    return Cell(mark + figure("waited_ms", row), "" if row["waited_ms"] else "dim", value=row["waited_ms"])


def _notes(result: Result) -> list[str]:
    return notes_of(result) + (["~ marks a time with inferred waits in it."] if result.totals["inferred_waits"] else [])


def _changes(result: Result, most: int | None = None) -> Blocks:
    changes = result.parts["changes"].table.dicts()
    shown = [
        Section(
            "",
            "Allow in" if change["rules"] else "Accept edits in",
            [say(change["evidence"]), Paste(_setting(change["rules"]))],
            name=project_cell(change["project"])._replace(long=None)
            if change["project"]
            else Cell("an unknown project"),
        )
        for change in changes[:most]
    ]
    return [*shown, Notes([*shortened(len(shown), len(changes), "suggestions"), _HOW])] if shown else []


def _setting(rules: list[str]) -> str:
    if not rules:
        return '{"permissions": {\n  "defaultMode": "acceptEdits"\n}}'
    lines = (f"  {safe_json(json.dumps(rule, ensure_ascii=False))}" for rule in rules)
    return '{"permissions": {"allow": [\n' + ",\n".join(lines) + "\n]}}"
