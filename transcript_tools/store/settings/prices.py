"""Loads the price table that ships with the package, and the user's own on top of it."""

import csv
import json
import math
import os
from datetime import date

from transcript_tools.config import settings_file
from transcript_tools.errors import InvalidInput
from transcript_tools.store.connection import Connection

SHIPPED = os.path.join(os.path.dirname(os.path.dirname(os.path.dirname(__file__))), "prices.csv")
_REQUIRED = ("model", "input", "output")
_RATES = ("input", "output", "cache_write_5m", "cache_write_1h", "cache_read", "web_search")
_DEFAULTS = {"speed": "standard", "since": "2000-01-01", "above_tokens": "0", "us_only": "1", "regional": "1"}

# A later file replaces all of a model's rows at that speed.
_INSERT = """
INSERT INTO prices BY NAME
WITH given AS (
    SELECT * REPLACE (canonical_model(model) AS model)
    FROM (SELECT unnest(from_json(?, '[{
        "file": "INTEGER", "line": "INTEGER", "model": "VARCHAR", "speed": "VARCHAR", "since": "DATE",
        "above_tokens": "BIGINT", "input": "DOUBLE", "output": "DOUBLE", "cache_write_5m": "DOUBLE",
        "cache_write_1h": "DOUBLE", "cache_read": "DOUBLE", "web_search": "DOUBLE", "us_only": "DOUBLE",
        "regional": "DOUBLE"}]'), recursive := true))
), chosen AS (
    FROM given QUALIFY file = max(file) OVER (PARTITION BY model, speed)
        AND line = max(line) OVER (PARTITION BY file, model, speed, since, above_tokens)
)
SELECT
    * EXCLUDE (file, line),
    (SELECT min(since) FROM chosen WHERE (model, speed) = (p.model, p.speed) AND since > p.since) AS until,
    lead(above_tokens) OVER (PARTITION BY model, speed, since ORDER BY above_tokens) AS up_to_tokens
FROM chosen AS p ORDER BY model, speed, since, above_tokens
"""


def shipped_text() -> str:
    return _read(SHIPPED)


def own_rows() -> list[dict[str, object]]:
    """The rows of the user's prices.csv, if there is one."""
    path = settings_file("prices.csv")
    return _parse(path, _read(path)) if os.path.exists(path) else []


def load(connection: Connection, own: list[dict[str, object]]) -> None:
    rows = [{"file": n, **row} for n, file in enumerate([_parse(SHIPPED, shipped_text()), own]) for row in file]
    connection.execute(_INSERT, [json.dumps(rows)])


def _read(path: str) -> str:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read()


def _parse(path: str, text: str) -> list[dict[str, object]]:
    try:
        lines = [(n, [cell.strip() for cell in cells]) for n, cells in enumerate(csv.reader(text.splitlines()), 1)]
    except csv.Error as error:
        raise InvalidInput(f"{path} is not CSV: {error}.") from None
    lines = [(n, cells) for n, cells in lines if any(cells) and not cells[0].startswith("#")]
    if not lines:
        return []
    header = [name.lower() for name in lines[0][1]]
    if not {*_REQUIRED} <= {*header}:
        raise InvalidInput(
            f"{path}, line {lines[0][0]}: expected a comma-separated UTF-8 header with {', '.join(_REQUIRED)}, "
            f"and optionally {', '.join([*_RATES[2:], *_DEFAULTS])}."
        )
    _refuse_misspelt_rates(path, header)
    rows = []
    for n, cells in lines[1:]:
        try:
            if any(cells[len(header) :]):
                raise ValueError("it has more cells than the header")
            rows.append({"line": n, **_row(_DEFAULTS | {k: v for k, v in zip(header, cells, strict=False) if v})})
        except ValueError as error:
            raise InvalidInput(f"{path}, line {n}: {error}. Write numbers as 1.25 and days as 2026-06-01.") from None
    return rows


def _refuse_misspelt_rates(path: str, header: list[str]) -> None:
    """Other columns are passed over, but a rate that was would make costs wrong."""
    missing = [name for name in _RATES if name not in header]
    for name in (name for name in header if name not in ("model", *_RATES, *_DEFAULTS)):
        from difflib import get_close_matches

        if meant := get_close_matches(name, missing, cutoff=0.85):
            raise InvalidInput(f"{path}: there is no rate {name!r}. Name that column {' or '.join(sorted(meant))}.")


def _row(cells: dict[str, str]) -> dict[str, object]:
    numbers = {name: float(cells[name]) for name in (*_RATES, "us_only", "regional") if name in cells}
    if not all(math.isfinite(number) and 0 <= number < 1e6 for number in numbers.values()):
        raise ValueError("a price is out of range")
    if "model" not in cells or cells["speed"].lower() not in ("standard", "fast"):
        raise ValueError("it needs a model, and a speed of standard or fast")
    # Without a cache price of its own, cached input costs what input does.
    cache = dict.fromkeys(_RATES[2:5], numbers.get("input"))
    cache |= {"cache_write_1h": numbers["cache_write_5m"]} if "cache_write_5m" in numbers else {}
    key = {"model": cells["model"], "speed": cells["speed"].lower(), "since": str(date.fromisoformat(cells["since"]))}
    return {**key, "above_tokens": int(cells["above_tokens"].removesuffix(".0")), **cache, **numbers}
