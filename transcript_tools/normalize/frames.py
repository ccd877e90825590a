"""Rows into Polars frames: types are checked, secrets masked, and only then is text cut."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import polars as pl

from transcript_tools.normalize import secrets
from transcript_tools.normalize.facts import SCHEMAS, Facts, Note, Row

EXCERPT_CHARS = 500
TARGET_CHARS = 16 * 1024
_TIMES = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC))
_PYTHON_TYPES: dict[object, type] = {pl.String(): str, pl.Boolean(): bool, pl.Int32(): int}
_MAX_COUNT = 2**31 - 1


def to_frames(facts: Facts) -> dict[str, pl.DataFrame]:
    """A frame for each table of facts. A value of the wrong type becomes NULL and a problem."""
    for file_id, pos, place, call_id, kind in secrets.find(_frame(facts, "texts")).iter_rows():
        facts.note((file_id, pos), Note("secret", kind, tool_use_id=call_id, ref=place))
    frames = {name: _frame(facts, name) for name in ("records", "responses", "calls", "results", "notes")}

    records = frames["records"]
    times = records["ts"].str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="us", strict=False, cache=False)
    valid = times.is_between(*_TIMES).fill_null(False)
    for at in records.filter(records["ts"].is_not_null() & ~valid).select("file_id", "pos").iter_rows():
        facts.wrong_type(at, "timestamp")
    frames["records"] = records.with_columns(ts=pl.when(valid).then(times))

    targets = secrets.mask(frames["calls"]["target"])
    frames["calls"] = frames["calls"].with_columns(
        target=targets.str.head(TARGET_CHARS), target_cut=targets.str.len_chars() > TARGET_CHARS
    )
    for name, column in (("results", "error_text"), ("notes", "text")):
        frames[name] = frames[name].with_columns(secrets.mask(frames[name][column]).str.head(EXCERPT_CHARS))
    return frames


def _frame(facts: Facts, name: str) -> pl.DataFrame:
    rows: list[Row] = getattr(facts, name)
    if not rows:
        return pl.DataFrame(schema=SCHEMAS[name])
    columns = zip(SCHEMAS[name].items(), zip(*rows, strict=True), strict=True)
    return pl.DataFrame([_series(facts, rows, column, dtype, values) for (column, dtype), values in columns])


def _series(facts: Facts, rows: list[Row], name: str, dtype: pl.DataType, values: Sequence[Any]) -> pl.Series:
    """Checks a whole column at once, and looks at single values only if that fails."""
    wanted = _PYTHON_TYPES.get(dtype)
    if wanted is None:
        return pl.Series(name, values, dtype)
    if set(map(type, values)) <= {wanted, type(None)}:
        if wanted is not int:
            return pl.Series(name, values, dtype)
        counts: set[Any] = set(values) - {None}
        if not counts or (min(counts) >= 0 and max(counts) <= _MAX_COUNT):
            return pl.Series(name, values, dtype)
    checked = []
    for row, value in zip(rows, values, strict=True):
        if wanted is int and type(value) is float and (value.is_integer() or name == "duration_ms"):
            value = round(value)
        if value is not None and (type(value) is not wanted or (wanted is int and not 0 <= value <= _MAX_COUNT)):
            facts.wrong_type((row[0], row[1]), name)
            value = None
        checked.append(value)
    return pl.Series(name, checked, dtype)
