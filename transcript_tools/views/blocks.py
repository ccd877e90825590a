"""The blocks that views are made of. `render/terminal/painter.py` and `render/html/templates/blocks.html` draw them.

Where a list of blocks holds None, there is nothing to show. A sentence may have `code` in backticks.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from transcript_tools.reports.columns import Column
from transcript_tools.reports.declaration import NOTHING
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.words import hinted

ALL_TEXT = hinted("", "--limit 0 shows all of the text.")  # The note for quotes that are cut or left out.

Blocks = Sequence["Block | None"]
Parts = Mapping[str, Result]
Pending = Mapping[str, Result | None]  # A served page is sent before its slow parts, which are then None.


class Link(NamedTuple):
    """To a page and a place on it. Without a `page`, it is this one with its `query` changed."""

    page: str = ""
    query: Mapping[str, object] = NOTHING
    anchor: str = ""


class Cell(NamedTuple):
    """Clean text on one line.

    Attributes:
        style: Of `bold`, `dim`, `red`, `yellow`, `green` and `cyan`.
        lead: Drawn dim before it, such as a tree's branches.
        long: What a page says in its place, having more room.
        value: What it is sorted by.
        parts: On a page it is drawn as these, each with a style and a link of its own. They may also be `code`.
        bar: The length of a bar, from 0 to 1, which is drawn in place of text.
    """

    text: str
    style: str = ""
    lead: str = ""
    link: Link | None = None
    long: str | None = None
    value: Any = None
    parts: Sequence[Any] = ()
    bar: float | None = None


class Title(NamedTuple):
    """What a screen or a page opens with. `path` is that one of the cells `about` it whose end matters most.

    On a terminal it sets the layout of all below it. A `sheet` has a width also in a pipe, `prose` is never wide, and
    a `plain` title heads the next block.
    """

    name: Cell
    about: Sequence[Cell | None] = ()
    layout: Literal["sheet", "prose", "plain"] = "sheet"
    path: Cell | None = None
    above: Cell | None = None
    status: Cell | None = None
    action: Cell | None = None


class Figure(NamedTuple):
    label: Cell
    value: Cell
    drop_priority: int = 0


class Figures(NamedTuple):
    figures: Sequence[Figure]


class Facts(NamedTuple):
    """Values by their labels."""

    facts: Mapping[str, Cell]


class Field(NamedTuple):
    """A column of a table. It can be sorted if the rows have a value of its `name`. `label` is its header on a page."""

    name: str
    column: Column
    cell: Callable[[Row], Cell]
    label: str = ""


class Sizes(NamedTuple):
    """A remark below a row: some names, each with its size."""

    lead: str
    sizes: Sequence[tuple[str, str]]


class Table(NamedTuple):
    """A result's rows. Cells are made only for those that are drawn.

    Attributes:
        most: Only so many rows are shown. Otherwise a page can be sorted, and has the rest on further pages.
        total: Whether it ends with the total of all rows.
        bare: Whether a terminal does without its headers.
        narrow: The fields that a page always shows, first the one that names a row. Default: the first two.
        medium: Those that it adds on a screen of medium width. Default: the next two. The rest need a wide one.
        group: Gives the heading that a row stands under.
        below: Gives the remarks under a row.
    """

    result: Result
    fields: Sequence[Field]
    most: int | None = None
    sort: str | None = None
    total: bool = False
    bare: bool = False
    narrow: str = ""
    medium: str = ""
    group: Callable[[Row], str] | None = None
    below: Callable[[Row], Sequence[Sizes]] | None = None


class Branch(NamedTuple):
    """A row of a tree: one agent, several that are `folded`, or none. It may have a `heading` above it."""

    agents: list[Row]
    folded: bool
    level: int
    cells: dict[str, Cell]
    heading: str = ""


class Tree(NamedTuple):
    """Who delegated to whom. With the `events` of its session, a page gives each agent a lane in time."""

    result: Result
    columns: Mapping[str, Column]
    branches: Sequence[Branch]
    events: Result | None = None
    folder: str | None = None
    order: str = "time"


class Place(NamedTuple):
    """When and where something happened."""

    ts: datetime | None
    project: str | None
    session_id: str | None
    agent_id: str | None
    agent_type: str | None
    tool_use_id: str | None

    @classmethod
    def of(cls, row: Row) -> "Place":
        return cls._make(map(row.get, cls._fields))


class Amount(NamedTuple):
    """As in `saves about`, `$1.20` and `12%` of the cost."""

    lead: str
    text: str
    share: str = ""


class Item(NamedTuple):
    """One thing in a list.

    Attributes:
        target: What it acted on: a command, a path or a task.
        text: What is known of it.
        remark: What that rests on.
        fix: What to do. With a `line` to paste, it leads up to that.
        times: How often it happened.
    """

    title: str = ""
    target: Cell | None = None
    text: str = ""
    remark: str = ""
    fix: str = ""
    line: str = ""
    amount: Amount | None = None
    status: Cell | None = None
    times: int = 1
    place: Place | None = None


class Items(NamedTuple):
    """Some `rows` of `total`, and how to make an item of each. `most` is as in a table.

    The `form` is `advice` for changes by rank, `problems` for things with their causes, `log` for those in order of
    time, `findings` for sentences with fixes, and `lines` for short ones. What is `within` one session or agent does
    not name it.
    """

    form: Literal["advice", "problems", "log", "findings", "lines"]
    rows: Sequence[Row]
    item: Callable[[Row], Item]
    total: int
    most: int | None = None
    within: Literal["", "session", "agent"] = ""


class Text(NamedTuple):
    """Sentences to be read first. A page sets them as what stands in for an empty list."""

    sentences: Sequence[Cell]


class Notes(NamedTuple):
    """The small print."""

    notes: Sequence[str]


class Quote(NamedTuple):
    """Someone's words, of any length. A terminal shows the first `lines`."""

    text: Cell
    lines: int | None = None


class Paste(NamedTuple):
    """Lines that are never cut or broken."""

    text: str


class Chart(NamedTuple):
    """`context` draws `context_turns`. Only pages draw `spend`, from `usage` by day and model, and `runs`."""

    kind: Literal["context", "spend", "runs"]
    result: Result
    label: str


class Card(NamedTuple):
    """A conclusion at the top of a page. `big` or `text` is None while it is still to come."""

    id: str
    title: Cell
    big: Cell | None = None
    text: Cell | None = None


class Cards(NamedTuple):
    cards: Sequence[Card]


class DayChoice(NamedTuple):
    """On a served page, a form that sets one day in its address."""

    name: str
    label: str
    button: str


class Section(NamedTuple):
    """Blocks under a heading. They are None while they are still to come.

    Attributes:
        id: Its place in a page, if it needs one.
        name: A path that ends the heading.
        more: Leads to all of what it shows a part of.
        counted: Whether a terminal's heading says how many of its rows are shown.
        menu: Its entry in the navigation of the report file.
    """

    id: str
    title: str
    blocks: Blocks | None
    aside: str = ""
    name: Cell | None = None
    more: Cell | None = None
    counted: bool = True
    menu: str = ""


class Group(NamedTuple):
    """Blocks under a line that sums them up. A page shows only that line until it is opened."""

    id: str
    title: str
    total: str
    blocks: Blocks
    status: Cell | None = None
    summary: str = ""
    is_open: bool = False
    is_large: bool = False
    more: Cell | None = None


class Columns(NamedTuple):
    """Sections that stand side by side where there is room."""

    id: str
    blocks: Blocks
    most: int = 2


Block = (
    Title | Figures | Facts | Table | Tree | Items | Text | Notes | Quote | Paste | Chart | Cards | DayChoice
    | Section | Group | Columns
)  # fmt: skip


def known(parts: Pending, name: str) -> Result:
    """A part that a page is never sent without."""
    result = parts[name]
    assert result
    return result


def say(sentence: str, style: str = "") -> Text:
    return Text([Cell(sentence, style)])


def to(page: str, **query: object) -> Link:
    return Link(page, query)


def linked(text: str, page: str, **query: object) -> Cell:
    return Cell(text, link=Link(page, query))


def joined(*parts: Cell | str | None, style: str = "") -> Cell:
    cells = [part if isinstance(part, Cell) else Cell(part) for part in parts if part]
    return Cell("".join(cell.text for cell in cells), style, parts=cells)


def section(
    id: str, title: str, result: Result | None, blocks: Callable[[Result], Blocks], empty: str = "", **more: Any
) -> Section | None:
    """The section for a result that may be still to come. One with no rows says `empty`, or else is left out."""
    if result is None or result.count:
        return Section(id, title, result and blocks(result), **more)
    return Section(id, title, [say(empty)], **more) if empty else None


def walk(blocks: Blocks | None) -> Iterator[Block]:
    """These blocks, and all inside them."""
    for block in filter(None, blocks or ()):
        yield block
        if isinstance(block, Section | Group | Columns):
            yield from walk(block.blocks)


def anchor(*parts: object) -> str:
    """An id, made from any text."""
    return ":".join(quote(str(part), safe="") for part in parts)
