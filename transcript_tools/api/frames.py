"""Results as Polars frames, without pyarrow."""

import re
from typing import Any

import polars as pl

from transcript_tools.claude_code.tools import RENAMED
from transcript_tools.reports.catalogue import REPORTS
from transcript_tools.reports.result import Request
from transcript_tools.reports.runner import run, sql_file
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Rows, Values, parameters_of, select

# The types that Polars cannot take over Arrow, or takes as bare bytes.
_AS_TEXT = re.compile(r"\b(INTERVAL|UNION|VARIANT|BIT|BIGNUM|UHUGEINT|TIME WITH TIME ZONE)\b")
_DTYPES: dict[str, pl.DataType] = {
    "varchar": pl.String(),
    "boolean": pl.Boolean(),
    "integer": pl.Int32(),
    "bigint": pl.Int64(),
    "hugeint": pl.Int64(),
    "double": pl.Float64(),
    "date": pl.Date(),
}
_ALL_ROWS = Request()
# A report's column, and the column of the tables that has the same values. Their `model` and `tool` are as recorded.
KEYS = {"model": "model_name", "tool": "tool_name", "pr": "pull_request"}


def fetch_frame(connection: Connection, sql: str, parameters: object = None) -> pl.DataFrame:
    """A sum of integers comes as Int64, a DECIMAL as Float64 and an INTERVAL as Duration."""
    relation = connection.sql(sql, params=parameters)
    selected, typed = [], {}
    for number, (name, kind) in enumerate(zip(relation.columns, relation.types, strict=True), 1):
        while name in typed:
            name += "_"
        value, typed[name] = f"#{number}", pl.nth(number - 1)
        if kind.id == "interval":
            value, typed[name] = f"epoch_us({value})", typed[name].cast(pl.Duration("us"))
        elif kind.id in ("hugeint", "decimal"):
            value += "::BIGINT" if kind.id == "hugeint" else "::DOUBLE"
        elif _AS_TEXT.search(str(kind)):
            value += "::VARCHAR"
        selected.append(f"{value} AS c{number}")
    # Run first, because an error that arises while streaming would arrive as one of Polars'.
    return pl.DataFrame(relation.project(", ".join(selected)).materialize()).select(**typed)


def report_frame(connection: Connection, name: str, values: Values, request: Request = _ALL_ROWS) -> pl.DataFrame:
    """A report's rows. Those that its SQL alone settles go over Arrow, several times as fast as through Python."""
    report = REPORTS[name]
    if report.function or report.groupings or report.parameters or request != _ALL_ROWS:
        return to_frame(connection, run(connection, name, values, request).table)
    select(connection, values)
    sql = sql_file(report.sql)
    return _with_keys(fetch_frame(connection, sql, parameters_of(sql, values)))


def to_frame(connection: Connection, table: Rows) -> pl.DataFrame:
    """A report's rows, with times in the connection's zone."""
    zone = connection.execute("SELECT current_setting('TimeZone')").fetchall()[0][0]
    columns = zip(*table.rows, strict=True) if table.rows else [()] * len(table.columns)
    typed = zip(table.columns, columns, table.types, strict=True)
    series = [pl.Series(name, values, _dtype(connection.sqltype(kind), zone)) for name, values, kind in typed]
    return _with_keys(pl.DataFrame(series))


def _with_keys(frame: pl.DataFrame) -> pl.DataFrame:
    keys = {key: pl.col(name) for name, key in KEYS.items() if name in frame and key not in frame}
    if "tool_name" in keys:  # A list of single calls has them as recorded.
        keys["tool_name"] = keys["tool_name"].replace(RENAMED)
    return frame.with_columns(**keys)


def _dtype(kind: Any, zone: str) -> pl.DataType:
    if kind.id == "list":
        return pl.List(_dtype(kind.children[0][1], zone))
    if kind.id == "struct":
        return pl.Struct({name: _dtype(child, zone) for name, child in kind.children})
    return pl.Datetime("us", zone) if kind.id == "timestamp with time zone" else _DTYPES[kind.id]
