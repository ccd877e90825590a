"""Draws each form of list for a terminal, and wraps sentences."""

import re
import textwrap

from transcript_tools.render.terminal.grid import PIPE_WIDTH, Screen, grid, wrapped
from transcript_tools.reports.columns import Column
from transcript_tools.views.blocks import Cell, Item, Items
from transcript_tools.views.text import describe, last_component, one_line, short, shorten, who, width_of

_CODE = re.compile(r"`[^`]*`")
_HARD_SPACE = "\x00"  # Clean text has none.
_EVIDENCE_CELLS = 400
_FIX = "    fix: "
_LOG = (
    Column("when", drop_priority=1),
    Column("what", least=20, most=60),
    Column("cause", least=24, most=100),
    Column("outcome"),
)


def item_lines(screen: Screen, block: Items, advised: set[str]) -> list[str]:
    """`advised` has the fixes that were given before, and gets those given now."""
    items = [block.item(row) for row in block.rows[: block.most]]
    match block.form:
        case "advice":
            return [line for number, item in enumerate(items, 1) for line in ("", *_advice(screen, number, item))][1:]
        case "problems":
            return [line for item in items for line in _problem(screen, item)]
        case "log":
            return grid(screen, _LOG, [*map(_logged, items)])
        case "findings":
            return _findings(screen, items, advised)
        case "lines":
            texts = [(": ".join(filter(None, [item.title, item.text])), 4 if item.title else 2) for item in items]
            return [line for text, indent in texts for line in sentence(screen, text, "", "  ", indent)]


def sentence(
    screen: Screen, text: str, style: str = "", lead: str = "", indent: int | None = None, *, keep_code: bool = False
) -> list[str]:
    """Wrapped behind `lead`. With `keep_code`, a command in backticks stays on one line if it fits."""
    text = one_line(text)
    if keep_code:
        text = _CODE.sub(lambda code: code[0].replace(" ", _HARD_SPACE), text)
    width, below = max(screen.width, 30) if screen.width else len(lead + text) or 1, " " * (indent or len(lead))
    for room in (width, (width + len(below)) // 2):  # Some letters take two cells.
        lines = textwrap.wrap(text, room, initial_indent=lead, subsequent_indent=below, break_on_hyphens=False)
        lines = [line.replace(_HARD_SPACE, " ") for line in lines]
        if not screen.width or all(width_of(line) <= width for line in lines):
            break
    return [screen.paint(line, style) for line in lines]


def _advice(screen: Screen, number: int, item: Item) -> list[str]:
    """The line to paste is broken only at spaces, so that it still works."""
    assert item.amount
    lead, amount, share = item.amount
    title = f"{item.title}: {lead} {amount}" + (f" ({share})" if share else "")
    lines = sentence(screen, title, "bold", f"{number}. ", 3, keep_code=True)
    for text, style in ((item.text, ""), (item.remark, "dim"), (item.fix and f"{item.fix}:", "")):
        lines += sentence(screen, text, style, "   ", keep_code=True)
    width = max((screen.width or PIPE_WIDTH) - 5, 20)
    pasted = textwrap.wrap(item.line, width, break_long_words=False, break_on_hyphens=False)
    return lines + [screen.paint(f"     {line}", "green") for line in pasted]


def _what(item: Item) -> str:
    return f"{item.title}: {item.target.text}" if item.target else item.title


def _who(item: Item) -> str:
    return who(item.place.agent_id, item.place.agent_type) if item.place and item.place.agent_id else ""


def _problem(screen: Screen, item: Item) -> list[str]:
    """What failed, and below it why."""
    width = screen.width or PIPE_WIDTH
    remarks = [f"{item.times:,}×"] if item.times > 1 else []
    remarks += [] if _who(item) in ("", "main") else [_who(item)]
    aside = shorten(f"  {' · '.join(remarks)}", width // 2) if remarks else ""
    title = screen.paint(shorten(_what(item), width - width_of(aside)), "red") + screen.paint(aside, "dim")
    cause = wrapped(item.text, width - 2)
    return [title, *(shorten(f"  {line}", width) for line in (*cause[:1], " ".join(cause[1:])) if line)]


def _logged(item: Item) -> list[Cell]:
    """A terminal has a log only for one agent, so it does not say where."""
    when = describe("ts", item.place and item.place.ts)
    return [Cell(when), Cell(_what(item)), Cell(item.text), item.status or Cell("")]


def _findings(screen: Screen, items: list[Item], advised: set[str]) -> list[str]:
    """A line to paste gets a line of its own rather than be broken."""
    lines = []
    for item in items:
        about = [item.amount and item.amount.text]
        if place := item.place:
            about += [place.project and last_component(place.project), place.session_id and place.session_id[:8]]
            about += [place.agent_id] if place.agent_id != "main" else []
        where = " ".join(filter(None, about))
        lines += sentence(screen, short(item.text, _EVIDENCE_CELLS) + (f" [{where}]" if where else ""), "", "    - ")
        lines += sentence(screen, item.remark, "dim", "      ") if item.remark else []
    for item in items:
        if (whole := f"{item.fix}: `{item.line}`" if item.line else item.fix) not in advised:
            advised.add(whole)
            fix = sentence(screen, whole, "green", _FIX)
            if fix[1:] and item.line:
                fix = sentence(screen, f"{item.fix}:", "green", _FIX)
                fix += sentence(screen, f"`{item.line}`", "green", " " * len(_FIX))
            lines += fix
    return lines
