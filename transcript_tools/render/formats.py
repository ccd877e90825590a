"""JSON, CSV and Markdown. Values are whole and exact; times are UTC."""

import csv
import io
import json
import math
import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any

from transcript_tools.reports.result import Result
from transcript_tools.store.query import Rows
from transcript_tools.views.text import clean, one_line, safe_json

_MARKUP = re.compile(r"[\\`*\[\]<>|~&$!]|(?<![0-9A-Za-z])_|_(?![0-9A-Za-z])")


def plain(value: Any) -> Any:
    """`value` as one of JSON's types."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat().replace("+00:00", "Z") if value.tzinfo else value.isoformat()
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, timedelta):
        return value / timedelta(milliseconds=1)
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.isoformat() if isinstance(value, date) else str(value)


def to_json(value: object) -> str:
    """An object, or an array with an item to a line."""
    if isinstance(value, list):
        text = "[" + ",\n ".join(json.dumps(plain(item), ensure_ascii=False) for item in value) + "]"
    else:
        text = json.dumps(plain(value), ensure_ascii=False, indent=1)
    return safe_json(text) + "\n"


def to_csv(result: Rows) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([map(_csv_cell, row) for row in [result.columns, *result.rows]])
    return out.getvalue()


def _csv_cell(value: object) -> object:
    if not isinstance(value, str):
        return _cell(value)
    text = clean(value)
    # A spreadsheet would run it as a formula.
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith("\t") else text


def to_markdown(result: Rows) -> str:
    rows = [[markdown_text(_cell(value)) for value in row] for row in [result.columns, *result.rows]]
    numeric = [
        any(isinstance(row[i], int | float | Decimal) for row in result.rows) for i in range(len(result.columns))
    ]
    rows.insert(1, ["---:" if is_number else "---" for is_number in numeric])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def _cell(value: object) -> str:
    value = plain(value)
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def render(result: Rows, format: str) -> str:
    """`result` as `json`, `csv` or `markdown`."""
    if format == "json":
        return to_json(result.dicts())
    return to_csv(result) if format == "csv" else to_markdown(result)


def result_text(result: Result, format: str) -> str:
    """As `render`. A report of one row and its parts is one JSON object, one Markdown page, or one of its tables."""
    if not result.document:
        return render(result.table, format)
    title, csv_part = result.document
    if format == "csv":
        return to_csv(result.parts[csv_part].table if csv_part else result.table)
    if format == "json":
        return to_json(result.table.first() | {name: part.table.dicts() for name, part in result.parts.items()})
    sections = [f"# {markdown_text(title)}\n", to_markdown(Rows(["figure", "value"], [*result.table.first().items()]))]
    sections += [f"{markdown_text(note)}\n" for note in result.caveats]
    sections += [
        f"## {name.capitalize()}\n\n{to_markdown(part.table)}" for name, part in result.parts.items() if part.count
    ]
    return "\n".join(sections)
