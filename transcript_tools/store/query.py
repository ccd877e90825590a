"""Runs SQL on the rows that the filters select."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    from duckdb import Statement

    from transcript_tools.store.connection import Connection

# Resolved filters by name, and any `$parameters` of a query. `selection.sql` says what the filters mean.
Values = Mapping[str, Any]
Row = dict[str, Any]

_FILTERS = {
    **dict.fromkeys(("session", "agent"), "VARCHAR"),
    **dict.fromkeys(("sessions", "source", "project", "agent_type", "model", "groupings"), "VARCHAR[]"),
    **dict.fromkeys(("since", "until"), "TIMESTAMPTZ"),
}
_SELECT = (
    "SET VARIABLE selection = {" + ", ".join(f"'{name}': ${name}::{kind}" for name, kind in _FILTERS.items()) + "}"
)
_IN_FORCE: WeakKeyDictionary["Connection", str] = WeakKeyDictionary()  # Most reports run several queries.
_PARSED: dict[str, list["Statement"]] = {}
_MOST_PARSED = 500


class Rows(NamedTuple):
    """`types` are DuckDB's, as in `BIGINT`."""

    columns: list[str]
    rows: list[tuple[Any, ...]]
    types: Sequence[str] = ()

    def dicts(self) -> list[Row]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def first(self) -> Row:
        return dict(zip(self.columns, self.rows[0], strict=True))

    def with_column(self, name: str, kind: str, values: Sequence[Any]) -> "Rows":
        rows = [(*row, value) for row, value in zip(self.rows, values, strict=True)]
        return Rows([*self.columns, name], rows, [*self.types, kind])

    def where(self, name: str, passes: Callable[[Any], bool]) -> "Rows":
        i = self.columns.index(name)
        return self._replace(rows=[row for row in self.rows if passes(row[i])])

    def without(self, names: Collection[str]) -> "Rows":
        kept = [i for i, name in enumerate(self.columns) if name not in names]
        rows = [tuple([row[i] for i in kept]) for row in self.rows] if len(kept) < len(self.columns) else self.rows
        return Rows([self.columns[i] for i in kept], rows, [self.types[i] for i in kept])


def typed_rows(types: Mapping[str, str], rows: list[tuple[Any, ...]]) -> Rows:
    """Rows that were made in Python. `types` has each column with its type."""
    return Rows([*types], rows, [*types.values()])


def rows_from(types: Mapping[str, str], dicts: Iterable[Mapping[str, Any]]) -> Rows:
    """As `typed_rows`, from rows that have these columns by name, and perhaps others."""
    return typed_rows(types, [tuple([row[name] for name in types]) for row in dicts])


def select(connection: "Connection", values: Values) -> None:
    """Put these filters in force for the views `selected_*`, and no others."""
    given = {
        name: names_of(values, name) if kind.endswith("]") else values.get(name) for name, kind in _FILTERS.items()
    }
    if types := names_of(values, "agent_type"):
        given["agent_type"] = [name.lower() for name in types]
    if _IN_FORCE.get(connection) != repr(given):
        connection.execute(_SELECT, given)
        _IN_FORCE[connection] = repr(given)


def names_of(values: Values, name: str) -> list[str] | None:
    """The names in a filter that takes one or several. None if it is not in force."""
    given: str | list[str] | None = values.get(name)
    return [given] if isinstance(given, str) else given


def execute(connection: "Connection", sql: str, values: Values) -> "Connection":
    select(connection, values)
    *before, last = parsed(connection, sql)
    for statement in before:
        connection.execute(statement)
    return connection.execute(last, parameters_of(sql, values))


def parsed(connection: "Connection", sql: str) -> list["Statement"]:
    """Parsing is a tenth of a small query's time, and its result serves any connection."""
    if (statements := _PARSED.get(sql)) is None:
        if len(_PARSED) >= _MOST_PARSED:
            _PARSED.clear()
        statements = _PARSED[sql] = connection.extract_statements(sql)
    return statements


def parameters_of(sql: str, values: Values) -> dict[str, Any]:
    """The value of each `$parameter` in `sql`; None for those that are not given."""
    return {name: values.get(name) for name in re.findall(r"(?<![\w'$])\$([a-z_]+)", _code(sql))}


def query(connection: "Connection", sql: str, values: Values) -> Rows:
    return fetch(execute(connection, sql, values))


def fetch(cursor: "Connection", limit: int | None = None) -> Rows:
    """The rows of the statement that `cursor` last ran."""
    types: dict[str, str] = {}
    for name, kind, *_ in cursor.description:
        while name in types:  # A JSON object would keep only one of them.
            name += "_"
        types[name] = str(kind)
    return typed_rows(types, cursor.fetchmany(limit) if limit else cursor.fetchall())


def _code(sql: str) -> str:
    return re.sub(r"(?m)(^|\s)-- .*", "", sql)
