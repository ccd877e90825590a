"""Lays a table out for a page. A served one is sorted and paged by its address."""

from datetime import datetime
from typing import NamedTuple

from transcript_tools.errors import InvalidOption
from transcript_tools.render.html.links import Links
from transcript_tools.render.html.prose import cut
from transcript_tools.reports.result import sorted_rows
from transcript_tools.store.query import Row, Rows
from transcript_tools.views.blocks import Cell, Field, Item, Items, Table

_PAGE_ROWS, _PANEL_ROWS, _FILE_ROWS = 50, 20, 100
_FIRST_CELLS, _OTHER_CELLS = 160, 28
_CELLS = {"project": 48, "git_branch": 18}  # A project may need the folder that tells it from a namesake.
_PLACING = ("project", "agent_type", "started_at", "ended_at", "ts")


class Heading(NamedTuple):
    """`classes` say how the column is aligned, and how much room it needs. `sort` is what a click asks for."""

    name: str
    text: str
    classes: str
    order: str | None
    sort: str | None


class Line(NamedTuple):
    """`bar` is the length of that in its second cell."""

    cells: list[Cell]
    bar: float | None


class Pager(NamedTuple):
    """One page of `rows_in_all` rows. `parameter` is its name in the address."""

    parameter: str
    number: int
    size: int
    rows_in_all: int

    @property
    def pages(self) -> int:
        return -(-self.rows_in_all // self.size)

    @property
    def start(self) -> int:
        return (self.number - 1) * self.size

    @property
    def end(self) -> int:
        return min(self.start + self.size, self.rows_in_all)


def pager(count: int, links: Links, prefix: str = "", most: int | None = None) -> Pager:
    """The page that the address asks for. With `most`, and in the file, there is only a first one."""
    size = most or (_FILE_ROWS if not links.served else _PANEL_ROWS if prefix else _PAGE_ROWS)
    asked = links.query.get(f"{prefix}page", "1")
    number = int(asked) if asked.isdecimal() and len(asked) < 9 and not most else 1
    return Pager(f"{prefix}page", max(min(number, -(-count // size)), 1), size, count)


class Layout(NamedTuple):
    """`placing` are the columns that say where and when, which a narrow screen has below each row's name."""

    headings: list[Heading]
    lines: list[Line]
    total: list[Cell] | None
    placing: list[int]
    pager: Pager
    sort_parameter: str
    order: str


def layout(table: Table, links: Links, prefix: str) -> Layout:
    """The address knows the table's order and page by `prefix`."""
    result, by_name = table.result, {field.name: field for field in table.fields}
    bar = by_name.pop("bar", None)
    rooms = dict.fromkeys(table.narrow.split() or [*by_name][:2], "")
    for room, names in (("medium", table.medium.split() or [*by_name][2:4]), ("wide", [*by_name])):
        rooms |= {name: room for name in names if name not in rooms}
    first = by_name.pop(next(name for name in rooms if name in by_name))
    others = [*by_name.values()]
    fields = [first, *others]
    sort = table.sort if table.most else links.query.get(f"{prefix}sort", table.sort)
    whole = _sorted(result.table, sort)
    paging = pager(result.count, links, prefix, table.most)

    def line(row: Row) -> Line:
        name = cut(first.cell(row), _FIRST_CELLS, keep_end=first.column.keep_end)
        if row.get(first.name, "") is None and name.long is None:
            name = name._replace(long="unknown")
        cells = [
            cut(field.cell(row), _CELLS.get(field.name, _OTHER_CELLS), keep_end=field.column.keep_end)
            for field in others
        ]
        return Line([name, *cells], bar and bar.cell(row).bar)

    lines = [line(row) for row in whole._replace(rows=whole.rows[paging.start : paging.end]).dicts()]
    total = None
    if table.total and result.count > 1:
        total = [Cell(f"Total of all {result.count:,}" if paging.pages > 1 else "Total")]
        total += [field.cell(result.totals) if field.name in result.totals else Cell("") for field in others]
    headings = [_heading(table, field, rooms[field.name], sort) for field in fields]
    placing = [i for i, field in enumerate(fields) if rooms[field.name] == "medium" and field.name in _PLACING]
    order = "" if links.served or paging.pages < 2 else _order(whole, others)
    return Layout(headings, lines, total, placing, paging, f"{prefix}sort", order)


def page_of(items: Items, paging: Pager) -> list[Item]:
    return [items.item(row) for row in items.rows[paging.start : paging.end]]


def sort_key(cell: Cell) -> object:
    """What the report file sorts a cell by."""
    return cell.value.timestamp() if isinstance(cell.value, datetime) else cell.value


def _sorted(rows: Rows, sort: str | None) -> Rows:
    try:
        return sorted_rows(rows, sort) if sort else rows
    except InvalidOption:
        raise InvalidOption(f"This table cannot be sorted by {sort!r}.") from None


def _order(rows: Rows, fields: list[Field]) -> str:
    """What the first rows are, going by the first column that never rises."""
    for field in (field for field in fields if field.name in rows.columns):
        i = rows.columns.index(field.name)
        values = [row[i] for row in rows.rows if row[i] is not None]
        falls = values and not isinstance(values[0], str) and values[0] > values[-1]
        if falls and values == sorted(values, reverse=True):
            return "latest" if isinstance(values[0], datetime) else f"highest in {field.label or field.column.header}"
    return "first"


def _heading(table: Table, field: Field, room: str, sort: str | None) -> Heading:
    rows, name, header = table.result.table, field.name, field.label or field.column.header
    classes = f"{'number' if field.column.right else ''} {room}".strip()
    if table.most or name not in rows.columns:
        return Heading(name, header, classes, None, None)
    sorted_by, _, direction = (sort or "").partition(":")
    first = "asc" if rows.types[rows.columns.index(name)] == "VARCHAR" else "desc"
    now = (direction or first) if sorted_by == name else None
    then = {"asc": "desc", "desc": "asc", None: first}.get(now, first)
    return Heading(name, header, classes, now and {"asc": "ascending"}.get(now, "descending"), f"{name}:{then}")
