"""Lays cells out in columns on a terminal.

Reports give up their least important columns on a narrow screen, which Rich's tables cannot do; those
would also take a fifth of a report's time to import and draw. Only its cell widths are used.
"""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from transcript_tools.render.names import distinct_cuts
from transcript_tools.reports.columns import Column
from transcript_tools.views.text import shorten, width_of

if TYPE_CHECKING:  # The status line needs no blocks.
    from transcript_tools.views.blocks import Cell

_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "magenta": "35", "cyan": "36"}
_GAP = "  "
_KEPT_LONGEST = ("cost", "repriced", "outcome")
PIPE_WIDTH = 120  # For a screen that needs a width, where there is no terminal to give one.


class Screen(NamedTuple):
    """Where text goes. `width` is None in a pipe, where lines may be of any length."""

    width: int | None = None
    colour: bool = False

    def paint(self, text: str, style: str = "") -> str:
        if not (self.colour and style and text):
            return text
        return f"\x1b[{';'.join(_STYLES[name] for name in style.split())}m{text}\x1b[0m"


def wrapped(text: str, width: int) -> list[str]:
    """The lines of clean `text`, none of which takes more than `width` cells."""
    lines = []
    for line in text.expandtabs(4).splitlines():
        most = max(width if width_of(line) <= max(len(line), width) else width // 2, 1)  # Some letters take two cells.
        # As many words as fit, or else a part of one. `textwrap` takes quadratic time on a long word.
        lines += re.findall(rf"(.{{0,{most - 1}}}[^ ](?= |$)|.{{1,{most}}}) *", line) or [""]
    return lines


def indented(screen: Screen, text: str, indent: int = 0) -> list[str]:
    """`text`, wrapped to the screen behind so many spaces. In a pipe it stays one line."""
    width = screen.width - indent if screen.width else width_of(text)
    return [" " * indent + line for line in wrapped(text, width)]


def shorten_all(texts: set[str], width: int, *, keep_end: bool = False) -> dict[str, str]:
    """Each text in `width` cells, with the part that tells it from the others."""
    return distinct_cuts(texts, lambda text, end: shorten(text, width, keep_end=end), keep_end=keep_end)


def _cuts(texts: set[str], width: int, column: Column) -> dict[str, str]:
    if column.is_prose:
        return {text: shorten(text, width) for text in texts}
    return shorten_all(texts, width, keep_end=column.keep_end)


def grid(
    screen: Screen, columns: Sequence[Column], rows: Sequence[Sequence["Cell"] | str], *, keep_all: bool = False
) -> list[str]:
    """The header and the rows as lines. A row that is a string is a finished line between the others.

    With `keep_all`, lines are wider than the screen rather than lack a column.
    """
    cells = [row for row in rows if not isinstance(row, str)]
    # Where some figures end in `+`, the others leave room for it.
    marked = {i for i, column in enumerate(columns) if column.right and any(row[i].text.endswith("+") for row in cells)}

    def text_of(row: Sequence["Cell"], i: int) -> str:
        return row[i].text + (" " if i in marked and not row[i].text.endswith("+") else "")

    widths = {}
    for i, column in enumerate(columns):
        longest = max((width_of(row[i].lead + text_of(row, i)) for row in cells), default=0)
        if longest or keep_all or not (i and cells):  # A column with nothing in it is left out.
            widths[i] = max(width_of(column.header), min(longest, column.most or longest))
    if screen.width:
        widths = _fit(columns, widths, screen.width, keep_all)
    short = {i: _cuts({text_of(row, i) for row in cells}, width, columns[i]) for i, width in widths.items()}

    def padded(i: int, text: str, style: str, lead: str = "") -> str:
        space = " " * (widths[i] - len(lead) - width_of(text))
        shown = screen.paint(lead, "dim") + screen.paint(text, style)
        return space + shown if columns[i].right else shown + space

    def line(row: Sequence["Cell"]) -> str:
        parts = []
        for i, width in widths.items():
            style, lead = row[i].style, row[i].lead
            text = short[i][text_of(row, i)]
            if lead:
                lead = lead[-max(width - 4, 2) :]
                text = shorten_all({row[i].text}, width - len(lead))[row[i].text]
            parts.append(padded(i, text, style, lead))
        return _GAP.join(parts).rstrip()

    header = _GAP.join(padded(i, shorten(columns[i].header, width), "dim") for i, width in widths.items()).rstrip()
    lines = [row if isinstance(row, str) else line(row) for row in rows]
    return [header, *lines] if any(column.header for column in columns) else lines


def _fit(columns: Sequence[Column], natural: dict[int, int], room: int, keep_all: bool) -> dict[int, int]:
    widths = {i: min(width, columns[i].least or width) for i, width in natural.items()}

    def left() -> int:
        return room - sum(widths.values()) - len(_GAP) * (len(widths) - 1)

    def narrow(to: int) -> None:
        while left() < 0 and (wide := [i for i in widths if columns[i].least and widths[i] > to]):
            widths[max(wide, key=lambda i: widths[i] / (columns[i].least or 1))] -= 1

    for i in sorted(widths, key=lambda i: (-columns[i].drop_priority, -i)):
        if left() < 0 and columns[i].drop_priority:
            del widths[i]
    narrow(8 if keep_all else 12)
    # The last resort: figures go first, then text, and last what a reader looks for first.
    for i in sorted(widths, key=lambda i: (columns[i].header in _KEPT_LONGEST, bool(columns[i].least), -i)):
        if columns[i].least:
            narrow(10)
        if left() < 0 and i and not keep_all:
            del widths[i]
    while left() > 0 and (cut := [i for i in widths if widths[i] < natural[i]]):
        widths[min(cut, key=widths.__getitem__)] += 1
    return widths
