"""Rows into Polars frames: types are checked, secrets masked, and only then is text cut."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import polars as pl

from transcript_tools.facts.notes import KINDS, Secret
from transcript_tools.facts.rows import Facts, Scanned
from transcript_tools.facts.tables import OWN_TABLES, TABLES, Place
from transcript_tools.facts.types import Field, fields_of
from transcript_tools.secrets import masking

# Each DuckDB type as JSON has it, and as Polars takes that.
_TYPES: dict[str, tuple[type, pl.DataType]] = {
    "VARCHAR": (str, pl.String()),
    "TIMESTAMPTZ": (str, pl.String()),
    "BOOLEAN": (bool, pl.Boolean()),
    "INTEGER": (int, pl.Int32()),
    "BIGINT": (int, pl.Int64()),
    "UBIGINT": (int, pl.UInt64()),
}
# Claude Code's own form parses seven times as fast as any ISO time does.
_TIME_FORMATS = ("%Y-%m-%dT%H:%M:%S.%3fZ", "%Y-%m-%dT%H:%M:%S%.f%#z")
_TIMES = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC))
_MAX_COUNT = 2**31 - 1
_NO_NOTES = pl.DataFrame(schema={name: _TYPES[field.type][1] for name, field in TABLES["notes"].items()})


def to_frames(facts: Facts) -> dict[str, pl.DataFrame]:
    """A frame for each table of facts. A value of the wrong type becomes NULL and a problem."""
    scanned = _frame(facts, Scanned)
    for file_id, pos, place, call_id, kind in masking.find(scanned).iter_rows():
        facts.add((file_id, pos), Secret(kind, place, call_id))
    frames = {name: _frame(facts, fact) for name, fact in OWN_TABLES.items()}
    frames["notes"] = _notes(facts)
    frames["records"] = _with_times(facts, frames["records"])
    return {name: masked(frame, TABLES[name]) for name, frame in frames.items()}


def masked(frame: pl.DataFrame, fields: dict[str, Field]) -> pl.DataFrame:
    """`frame` with its free text masked and cut. A column `X_cut` learns whether `X` was cut."""
    limits = {name: field.chars for name, field in fields.items() if field.chars and frame[name].count()}
    if not limits:
        return frame
    columns, together = [], masking.mask(pl.concat([frame[name] for name in limits]))
    for number, (name, chars) in enumerate(limits.items()):
        texts = together.slice(number * frame.height, frame.height).alias(name)
        columns.append(texts.str.head(chars))
        if f"{name}_cut" in fields:
            columns.append((texts.str.len_chars() > chars).alias(f"{name}_cut"))
    return frame.with_columns(columns)


def _notes(facts: Facts) -> pl.DataFrame:
    """All kinds of note in one frame, with NULL for the fields that a kind lacks."""
    kinds = [_frame(facts, note).with_columns(kind=pl.lit(kind)) for note, kind in KINDS.items() if facts.cells[note]]
    return pl.concat([_NO_NOTES, *kinds], how="diagonal").rechunk()


def _with_times(facts: Facts, records: pl.DataFrame) -> pl.DataFrame:
    texts = records["ts"]
    for pattern in _TIME_FORMATS:
        times = texts.str.to_datetime(pattern, time_unit="us", time_zone="UTC", strict=False, cache=False)
        if times.null_count() == texts.null_count():
            break
    valid = times.is_between(*_TIMES).fill_null(False)
    if valid.sum() < texts.count():
        for at in records.filter(texts.is_not_null() & ~valid).select("file_id", "pos").iter_rows():
            facts.wrong_type(at, "timestamp")
        times = times.set(~valid, None)
    return records.with_columns(ts=times)


def _frame(facts: Facts, fact: type) -> pl.DataFrame:
    fields = fields_of(Place) | fields_of(fact)
    columns = {name: facts.cells[fact][i :: len(fields)] for i, name in enumerate(fields)}
    return pl.DataFrame([_series(facts, columns, name, field) for name, field in fields.items()])


def _series(facts: Facts, columns: dict[str, list[Any]], name: str, field: Field) -> pl.Series:
    """Checks a whole column at once, and looks at single values only if that fails."""
    values, (wanted, dtype) = columns[name], _TYPES[field.type]
    with suppress(TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        series = pl.Series(name, values, dtype)
        # Polars takes `true` for 1.
        if field.type != "INTEGER" or not (bool in set(map(type, values)) or (series.min() or 0) < 0):  # type: ignore[operator]
            return series
    checked = []
    for file_id, pos, value in zip(columns["file_id"], columns["pos"], values, strict=True):
        if wanted is int and type(value) is float and (value.is_integer() or name == "duration_ms"):
            value = round(value)
        if value is not None and (type(value) is not wanted or (type(value) is int and not 0 <= value <= _MAX_COUNT)):
            facts.wrong_type((file_id, pos), name)
            value = None
        checked.append(value)
    return pl.Series(name, checked, dtype)
