"""Draws blocks as lines for a terminal."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from transcript_tools.render.terminal.grid import PIPE_WIDTH, Screen, grid, indented, wrapped
from transcript_tools.render.terminal.items import item_lines, sentence
from transcript_tools.reports.columns import Column
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views.blocks import (
    ALL_TEXT,
    Block,
    Blocks,
    Cell,
    Chart,
    Columns,
    Facts,
    Figures,
    Group,
    Items,
    Notes,
    Paste,
    Quote,
    Section,
    Sizes,
    Table,
    Text,
    Title,
    Tree,
    walk,
)
from transcript_tools.views.table import screen_of
from transcript_tools.views.text import clean, one_line, shorten, width_of
from transcript_tools.words import count, plural

_PROSE_WIDTH = 100
_SIDE_BY_SIDE = 130
_GUTTER = 4
_CHART_ROWS = 6
_AXIS = 7
_EIGHTHS = " ▁▂▃▄▅▆▇█"


def result_screen(screen: Screen, result: Result) -> list[str]:
    return paint(screen, screen_of(result))


def paint(screen: Screen, blocks: Blocks) -> list[str]:
    first, *rest = filter(None, blocks)
    layout = first.layout if isinstance(first, Title) else ""
    if layout == "sheet":
        screen = screen._replace(width=screen.width or PIPE_WIDTH)
    elif layout == "prose":
        screen = screen._replace(width=min(screen.width or _PROSE_WIDTH, _PROSE_WIDTH))
    is_cut = any(_quoted(screen, block)[1] for block in walk(rest) if isinstance(block, Quote))
    if is_cut and isinstance(notes := rest[-1], Notes) and ALL_TEXT not in notes.notes:
        rest[-1] = Notes([*notes.notes, ALL_TEXT])
    return _lines(screen, first) + _spaced(screen, rest) if layout == "plain" else _spaced(screen, [first, *rest])


def heading(screen: Screen, title: str, aside: str = "") -> str:
    fits = aside and len(f"{title}  {aside}") <= (screen.width or len(title + aside) + 2)
    return screen.paint(title, "bold cyan") + (screen.paint(f"  {aside}", "dim") if fits else "")


def counted(title: str, shown: int, total: int) -> str:
    return f"{title} ({shown} of {total:,})" if shown < total else title


def footnotes(screen: Screen, notes: Iterable[str]) -> list[str]:
    lines = [line for note in notes for line in textwrap.wrap(one_line(note), screen.width or len(note))]
    return [screen.paint(line, "dim") for line in lines]


def _spaced(screen: Screen, blocks: Blocks) -> list[str]:
    return _joined(_lines(screen, block) for block in filter(None, blocks))


def _joined(paragraphs: Iterable[list[str]]) -> list[str]:
    return [line for lines in paragraphs if lines for line in ("", *lines)][1:]


def _lines(screen: Screen, block: Block) -> list[str]:
    match block:
        case Title():
            return _title(screen, block)
        case Figures(figures):
            columns = [Column(each.label.text, drop_priority=each.drop_priority) for each in figures]
            values = [Cell(each.value.text, f"bold {each.value.style}") for each in figures]
            return grid(screen, columns, [values])[::-1]
        case Facts(facts):
            left = max(map(len, facts)) + 2
            return [
                screen.paint(f"{'' if i else label:{left}}", "dim") + screen.paint(line[left:], cell.style)
                for label, cell in facts.items()
                for i, line in enumerate(indented(screen, cell.text, left))
            ]
        case Table():
            return _table(screen, block)
        case Tree():
            rows: list[list[Cell] | str] = []
            for branch in block.branches:
                if branch.heading:
                    rows += ["", screen.paint(shorten(branch.heading, screen.width or 200), "bold")]
                rows.append([branch.cells[name] for name in block.columns])
            return grid(screen, [*block.columns.values()], rows)
        case Items():
            return item_lines(screen, block, set())
        case Text(sentences):
            return [line for cell in sentences for line in sentence(screen, cell.text, cell.style, keep_code=True)]
        case Notes(notes):
            return footnotes(screen, notes)
        case Quote():
            kept, more = _quoted(screen, block)
            lines = [f"  {screen.paint(line, block.text.style)}".rstrip() for line in kept]
            return lines + ([screen.paint(f"  … {plural(more, 'more line')}", "dim")] if more else [])
        case Paste(text):
            return text.split("\n")
        case Chart("context", turns):
            return _chart(screen, screen.width or PIPE_WIDTH, turns.table.dicts())
        case Section():
            return _section(screen, block)
        case Group():
            return _group(screen, block, "", set())
        case Columns():
            return _columns(screen, [*filter(None, block.blocks)])
    return []  # It is only for pages.


def _title(screen: Screen, title: Title) -> list[str]:
    if title.layout != "sheet":
        return sentence(screen, title.name.text, "bold")
    width = screen.width or PIPE_WIDTH
    about = [
        shorten(cell.text, width // 3, keep_end=True) if cell is title.path else cell.text
        for cell in filter(None, title.about)
    ]
    return [
        screen.paint(shorten(title.name.text, width), "bold"),
        screen.paint(shorten(" · ".join(about), width), "dim"),
    ]


def _section(screen: Screen, section: Section) -> list[str]:
    title, blocks = section.title, section.blocks or ()
    match blocks:
        case [Table(result, most=most), *_] if section.counted:
            title = counted(title, len(result.table.rows[:most]), result.count)
        case [Tree(result), *_] if section.counted:
            title = counted(title, len(result.table.rows), result.count)
        case [Items(rows=rows, total=total, most=most), *_] if section.counted:
            title = counted(title, len(rows[:most]), total)
    if section.name:
        room = (screen.width or 200) - len(f"{title} {section.aside}") - (2 if section.aside else 0)
        title += f" {shorten(section.name.text, max(room, 12), keep_end=not section.aside)}"
    return [heading(screen, title, section.aside), *_spaced(screen, blocks)]


def _group(screen: Screen, group: Group, lead: str, advised: set[str]) -> list[str]:
    """Its total stands behind its title, or below that where there is no room. Each fix in it is given once."""
    title = f"{group.status.text} {group.title}" if group.status else group.title
    style = f"bold {group.status.style}" if group.status else "bold"
    lines = [f"{lead}{screen.paint(title, style)}  {group.total}".rstrip()] if title else []
    if title and screen.width and width_of(f"{lead}{title}  {group.total}".rstrip()) > screen.width:
        lines = sentence(screen, title, style, lead) + sentence(screen, group.total, "", f"{lead}  ")
    lead += "  "
    lines += sentence(screen, group.summary, "dim", lead)
    for block in filter(None, group.blocks):
        if isinstance(block, Group):
            lines += _group(screen, block, lead, advised)
        elif isinstance(block, Items):
            lines += item_lines(screen, block, advised)
        else:
            inner = screen._replace(width=screen.width and screen.width - len(lead))
            lines += [lead + line for line in _lines(inner, block)]
    return lines


def _columns(screen: Screen, blocks: Sequence[Block]) -> list[str]:
    width = screen.width or PIPE_WIDTH
    if width < _SIDE_BY_SIDE:
        return _spaced(screen, blocks)
    half = (width - _GUTTER) // 2
    panels = [_lines(screen._replace(width=half), block) for block in blocks]
    return _joined(
        [
            (one + " " * (half + _GUTTER - width_of(clean(one))) + other).rstrip()
            for one, other in zip_longest(left, right, fillvalue="")
        ]
        for left, right in zip_longest(panels[::2], panels[1::2], fillvalue=[""])
    )


def _table(screen: Screen, table: Table) -> list[str]:
    def drawn(cell: Cell, column: Column) -> Cell:
        return cell if cell.bar is None else Cell("━" * round((column.most or 0) * cell.bar), "cyan")

    result, rows, group = table.result, list[list[Cell] | str](), ""
    for row in result.table._replace(rows=result.table.rows[: table.most]).dicts():
        if table.group and group != (group := table.group(row)):
            rows += ["", screen.paint(shorten(group, screen.width or 400, keep_end=True), "bold")]
        rows.append([drawn(field.cell(row), field.column) for field in table.fields])
        rows += [_sizes(screen, each) for each in (table.below(row) if table.below else ()) if each.sizes]
    if table.total and result.count > 1:
        sums = [field.cell(result.totals).text if field.name in result.totals else "" for field in table.fields[1:]]
        labels = ["", "total"] if table.fields[0].column.drop_priority and sums[:1] == [""] else ["total"]
        rows.append([Cell(text, "bold") for text in (*labels, *sums[len(labels) - 1 :])])
    columns = [field.column._replace(header="") if table.bare else field.column for field in table.fields]
    return grid(screen, columns, rows)


def _sizes(screen: Screen, remark: Sizes) -> str:
    """The longest names are cut until all fit on one line."""
    for most in range(60, 7, -1):
        line = f"  {remark.lead} " + ", ".join(f"{shorten(name, most)} {size}" for name, size in remark.sizes)
        if (fitted := shorten(line, screen.width or PIPE_WIDTH)) == line:
            break
    return screen.paint(fitted, "dim")


def _quoted(screen: Screen, quote: Quote) -> tuple[list[str], int]:
    """The lines that are shown, and the number of those that are not."""
    lines = wrapped(quote.text.text, (screen.width or PIPE_WIDTH) - 2)
    kept = lines if quote.lines is None or len(lines) <= quote.lines + 1 else lines[: quote.lines]
    return kept, len(lines) - len(kept)


def _chart(screen: Screen, width: int, turns: list[Row]) -> list[str]:
    """A bar per turn or, where they do not fit, per run of turns, as high as the largest of them."""
    room = max(width - _AXIS, 1)
    bars, thickness = min(len(turns), room), min(max(room // len(turns), 1), 4)
    runs = [turns[i * len(turns) // bars : (i + 1) * len(turns) // bars] for i in range(bars)]
    sizes = [max(turn["context_tokens"] or 0 for turn in run) for run in runs]
    peak = max(sizes)
    heights = [-(-size * _CHART_ROWS * 8 // peak) for size in sizes]
    lines = []
    for level in reversed(range(_CHART_ROWS)):
        label = count(peak * (level + 1) / _CHART_ROWS) if (level + 1) % 3 == 0 else ""
        row = "".join(_EIGHTHS[min(max(height - 8 * level, 0), 8)] * thickness for height in heights)
        lines.append(screen.paint(f"{label:>5} {'┤' if label else '│'}", "dim") + screen.paint(row.rstrip(), "cyan"))
    marks = "".join(("▲" if any(turn["compacted"] for turn in run) else "─").ljust(thickness, "─") for run in runs)
    legend = shorten(f"turns 1 to {len(turns):,}" + ("; ▲ follows a compaction" if "▲" in marks else ""), room)
    return [*lines, screen.paint("└".rjust(_AXIS) + marks, "dim"), screen.paint(" " * _AXIS + legend, "dim")]
