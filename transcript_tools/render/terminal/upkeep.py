"""The screens of `sql`, `doctor` and `schema`, whose rows are no result of a report."""

from itertools import groupby

from transcript_tools.render.formats import plain
from transcript_tools.render.terminal.grid import Screen, grid, indented
from transcript_tools.render.terminal.painter import counted, footnotes, heading
from transcript_tools.reports.columns import Column
from transcript_tools.store.query import Row, Rows
from transcript_tools.views.blocks import Cell
from transcript_tools.views.table import is_number, shortened
from transcript_tools.views.text import NOTHING, describe, one_line, width_of

_CHECKS = ("unknown record type", "damage", "unlinked agents", "missing transcripts", "unpriced model")
_LISTED = 8
_TYPE_CELLS = 13
_MEANING_CELLS = 28


def exact_table(screen: Screen, table: Rows, most: int | None = None) -> list[str]:
    """Rows whose meaning is unknown: every column, with values as they are."""
    columns = [
        Column(one_line(name), right=True) if is_number(table, name) else Column(one_line(name), least=36)
        for name in table.columns
    ]
    rows = [
        [Cell(NOTHING, "dim") if value is None else Cell(one_line(str(plain(value)))) for value in row]
        for row in table.rows[:most]
    ]
    return grid(screen, columns, rows, keep_all=True) + _notes(screen, shortened(len(rows), len(table.rows)))


def _notes(screen: Screen, notes: list[str]) -> list[str]:
    return ["", *footnotes(screen, notes)] if notes else []


def doctor_screen(screen: Screen, result: Rows, limit: int | None = None) -> list[str]:
    """The observations by topic: `limit` of each, or all if it is 0."""
    lines, listed = [], 0
    for topic, group in groupby(result.rows, lambda row: row[0]):
        rows = list(group)
        shown = rows[: _LISTED if limit is None else limit or None]
        listed += len(shown)
        lines += ["", heading(screen, counted(topic.capitalize(), len(shown), len(rows)))]
        lines += _observations(screen, [(one_line(subject or ""), _detail(n, text)) for _, subject, n, text in shown])
    passed = [topic for topic in _CHECKS if all(row[0] != topic for row in result.rows)]
    notes = [f"None found: {', '.join(passed)}."] if passed else []
    return lines[1:] + _notes(screen, shortened(listed, len(result.rows)) + notes)


def _detail(count: int | None, text: str) -> str:
    return one_line(text if count is None else f"{describe('', count)} {text}")


def _observations(screen: Screen, rows: list[tuple[str, str]]) -> list[str]:
    """Each detail beside its subject if all fit, else under it. Nothing is cut: paths are there to be opened."""
    left, right = (max(map(width_of, column)) for column in zip(*rows, strict=True))
    if not screen.width or left + 2 + right <= screen.width:
        return grid(screen, [Column(""), Column("")], [[Cell(subject), Cell(text, "dim")] for subject, text in rows])
    lines = []
    for subject, text in rows:
        lines += indented(screen, subject) + [screen.paint(line, "dim") for line in indented(screen, text, 2)]
    return lines


def schema_screen(screen: Screen, result: Rows) -> list[str]:
    lines = []
    for table, group in groupby(result.dicts(), lambda row: row["table"]):
        columns = list(group)
        lines += ["", heading(screen, one_line(table)), *indented(screen, columns[0]["table_comment"] or "")]
        left = 2 + max(len(column["column"]) for column in columns) + 2
        for column in columns:
            lines += _described(screen, column, left)
    return lines[1:]


def _described(screen: Screen, column: Row, left: int) -> list[str]:
    """A column's meaning stands beside its name and type if there is room, and else under them."""
    name, meaning = f"  {column['column']}", column["comment"] or "-"
    kind = column["type"].replace("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ").partition("(")[0]
    if column["type"].endswith(")[]"):
        kind += "[]"
    indent = left + _TYPE_CELLS
    if not screen.width or screen.width - indent >= _MEANING_CELLS:
        first, *rest = indented(screen, meaning, indent)
        return [name.ljust(left) + screen.paint(kind.ljust(_TYPE_CELLS), "dim") + first.lstrip(), *rest]
    return [f"{name}  {screen.paint(kind, 'dim')}", *indented(screen, meaning, 4)]
