"""The screens of `doctor` and `schema`."""

import textwrap
from itertools import groupby

from transcript_tools.present.grid import Cell, Column, Screen, grid
from transcript_tools.present.table import footnotes, heading
from transcript_tools.present.text import describe, one_line
from transcript_tools.queries.runner import Rows

_CHECKS = ("unknown record type", "damage", "unlinked agents", "missing transcripts", "unpriced model")
_LISTED = 8


def doctor_screen(screen: Screen, result: Rows, *, whole: bool) -> list[str]:
    lines = []
    for topic, group in groupby(result.rows, lambda row: row[0]):
        rows = list(group)
        shown = rows if whole else rows[:_LISTED]
        more = f" ({len(shown)} of {len(rows):,}; --limit 0 shows all)" * (len(shown) < len(rows))
        lines += heading(screen, topic.capitalize() + more)
        lines += grid(
            screen,
            [Column("", least=40, keep_end=True), Column("", least=30)],
            [
                [
                    Cell(one_line(subject or "")),
                    Cell(one_line(detail if n is None else f"{describe('', n)}  {detail}"), "dim"),
                ]
                for _, subject, n, detail in shown
            ],
        )
    passed = [topic for topic in _CHECKS if all(row[0] != topic for row in result.rows)]
    return lines[1:] + footnotes(screen, [f"None found: {', '.join(passed)}."] * bool(passed))


def schema_screen(screen: Screen, result: Rows) -> list[str]:
    lines = []
    for table, group in groupby(result.dicts(), lambda row: row["table"]):
        columns = list(group)
        lines += heading(screen, one_line(table)) + textwrap.wrap(
            columns[0]["table_comment"] or "", screen.width or 999
        )
        left = max(len(column["column"]) for column in columns) + 2
        for column in columns:
            kind = column["type"].replace("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ")
            first, *rest = textwrap.wrap(column["comment"] or "-", max((screen.width or 999) - left - 15, 20))
            lines.append(f"  {column['column']:<{left}}{screen.paint(f'{kind:<13}', 'dim')}{first}")
            lines += [" " * (left + 15) + line for line in rest]
    return lines[1:]
