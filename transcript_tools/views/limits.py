"""The windows of a plan's limits, and what used up the fullest."""

from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views.blocks import Blocks, Cell, Notes, Section, Table, say
from transcript_tools.views.table import fields_of, notes_of, with_cells
from transcript_tools.views.text import describe

_PARTS = {"session": ("title", "session"), "agent_type": ("agent_type", "agent type"), "model": ("model", "model")}


def limits_screen(result: Result) -> Blocks:
    if not result.count:
        return [say(" ".join(result.caveats) or "No window matches.")]
    table = Table(result, fields_of(result), narrow="window resets_at used_percent", medium="source locked_ms cost_usd")
    return [with_cells(table, locked_ms=_lockout), Notes(notes_of(result)), *_fullest(result)]


def _lockout(row: Row) -> Cell:
    if not row["hit"]:
        return Cell("no", "dim", value=0)
    return Cell("yes" if row["locked_ms"] is None else describe("locked_ms", row["locked_ms"]), "red")


def _fullest(result: Result) -> Blocks:
    sections: list[Section] = []
    for grouping, part in result.parts.items():
        name, words = _PARTS[grouping]
        until = describe("resets_at", part.table.first()["resets_at"])
        title, aside = (f"By {words}", "") if sections else (f"The fullest window, by {words}", f"up to {until}")
        fields = fields_of(part, ("session_id", name, "turns", "cost_usd", "cost_share"))
        table = Table(part, fields, len(part.table.rows), narrow=f"{name} cost_usd", medium="turns cost_share")
        sections.append(Section("", title, [table], aside))
    return sections
