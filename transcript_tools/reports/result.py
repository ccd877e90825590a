"""What is asked of a report, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, final

from transcript_tools.errors import InvalidOption
from transcript_tools.reports.columns import COLUMNS, UNFINALISED, UNMEASURED, UNPRICED, UNPRINTED, Column, column
from transcript_tools.reports.declaration import NOTHING, Report
from transcript_tools.reports.groupings import Names
from transcript_tools.store.query import Rows, Values
from transcript_tools.words import hinted, plural


class Request(NamedTuple):
    """`arguments` are for the report's own parameters. A `limit` of 0 is all rows.

    `format` lets a report leave out what that format does not show; `table` is a screen. A result that
    `is_part` of another leaves the caveats to that.
    """

    by: Names | None = None
    sort: str | None = None
    limit: int | None = None
    arguments: Mapping[str, Any] = NOTHING
    format: str = "json"
    is_part: bool = False

    @property
    def is_brief(self) -> bool:
        """Whether long lists are to be shortened."""
        return self.format == "table" and self.limit is None


class Document(NamedTuple):
    """Marks a result of one row and its parts, which in JSON is one object. CSV holds one part, or else that row."""

    title: str
    csv_part: str | None = None


@final
@dataclass
class Result:
    """`table` holds the rows that were asked for. `count`, `totals` and `caveats` are of all rows.

    `values` are the filters that it was made under, with the session and agent that it chose.
    """

    report: Report
    request: Request
    values: Values
    table: Rows
    count: int = 1
    totals: dict[str, Any] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    parts: dict[str, "Result"] = field(default_factory=dict)
    document: Document | None = None

    def shown_columns(self) -> dict[str, Column]:
        """The columns for people, by name."""
        shown = {}
        for name in self.table.columns:
            how = self.report.columns.get(name, COLUMNS.get(name, column(name)))
            if how and (not how.only_with or self.totals.get(how.only_with)):
                shown[name] = how
        return shown


def totals_of(table: Rows) -> dict[str, Any]:
    """A sum of nothing but unknown values is unknown."""
    totals: dict[str, Any] = {}
    for i, name in enumerate(table.columns):
        if column(name).summed:
            known = [row[i] for row in table.rows if row[i] is not None]
            totals[name] = sum(known) if known else None
    if UNMEASURED in totals and totals[UNMEASURED] and not totals.get("subagent_cost_usd", True):
        totals["subagent_cost_usd"] = None  # The zeros are those of rows without agents.
    for name in table.columns:
        if ratio := column(name).ratio:
            part, whole = map(totals.get, ratio)
            totals[name] = part / whole if whole and part is not None else None
    return totals


def caveats_of(totals: Mapping[str, Any], agents: int | None) -> list[str]:
    """What sums with these totals lack. `agents` is the number of delegations that they cover, if known."""
    notes = []
    if count := totals.get(UNMEASURED):
        who = plural(count, "agent") if agents is None else f"{count:,} of {plural(max(agents, count), 'agent')}"
        notes.append(f"{who} left no usage, and the sums lack their work.")
    if count := totals.get(UNFINALISED):
        notes.append(f"Output and cost are lower bounds: {plural(count, 'request')} had no final token count.")
    if totals.get(UNPRINTED):
        notes.append(
            "Tokens and cost include what a headless run was billed but did not print. No agent has that part."
        )
    if count := totals.get(UNPRICED):
        notes.append(hinted(f"Cost leaves out {plural(count, 'turn')} with no known price", "; see `tt doctor`", "."))
    return notes


def sorted_rows(table: Rows, sort: str) -> Rows:
    """By `COLUMN`, `COLUMN:asc` or `COLUMN:desc`. By default text ascends, and all else descends. Unknown is last."""
    given, _, direction = sort.lower().partition(":")
    given = given.strip().replace("-", "_").replace(" ", "_")
    sortable = [name for name, kind in zip(table.columns, table.types, strict=True) if not kind.endswith("]")]
    by_header = {column(name).header.replace(" ", "_"): name for name in reversed(sortable)}
    name = given if given in sortable else by_header.get(given)
    if name is None or direction not in ("", "asc", "desc"):
        raise InvalidOption(
            f"Cannot sort by {sort!r}. Choose one of: {', '.join(sortable)}. You can add :asc or :desc."
        )
    i = table.columns.index(name)
    is_text = table.types[i] == "VARCHAR"
    known = [row for row in table.rows if row[i] is not None]
    descending = direction == "desc" if direction else not is_text
    known.sort(key=lambda row: row[i].casefold() if is_text else row[i], reverse=descending)
    return table._replace(rows=known + [row for row in table.rows if row[i] is None])
