"""Puts values into words. Text from a transcript passes through `clean` before anything shows it."""

import re
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from transcript_tools.reports.columns import is_lower_bound
from transcript_tools.words import count, duration, money

# Control characters, and the marks that reorder or break a line.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# JSON may hold these as they are, but a terminal would act on them.
_UNESCAPED = re.compile("[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_HEX = re.compile("[0-9a-f]{8}")
_PART_OF_A_FOLDER = re.compile(r"^[^\s/\\]{1,12}(?=[/\\]\S+$)")
_TITLE_CELLS = 100
NOTHING = "-"


def clean(text: str) -> str:
    """`text` with nothing in it that a terminal would act on. Tabs and newlines stay."""
    if text.isprintable():
        return str(text)
    return _ACTIVE.sub("\ufffd", _COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def safe_json(text: str) -> str:
    """The same JSON, with nothing in it that a terminal would act on."""
    return _UNESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def shorten(text: str, width: int, *, keep_end: bool = False) -> str:
    if width_of(text) <= width:
        return text
    kept = text[::-1] if keep_end else text
    kept = kept[: max(width - 1, 0)]
    while kept and width_of(kept) >= width:
        kept = kept[:-1]
    return "…" + _PART_OF_A_FOLDER.sub("", kept[::-1]) if keep_end else kept + "…"


def short(text: str, cells: int) -> str:
    return shorten(one_line(text), cells)


def last_component(path: str) -> str:
    """Of a path from any system."""
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1] or path


def inside_folder(path: str, folder: str | None) -> str:
    """`path` from `folder` on, if it is in there."""
    is_inside = folder and path.replace("\\", "/").startswith(folder.replace("\\", "/") + "/")
    return path[len(folder) + 1 :] if folder and is_inside else path


def describe(column: str, value: object) -> str:
    """A value for a person, in the unit that its column's name ends in."""
    if value is None:
        return NOTHING
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float | Decimal):
        number = float(value)
        if column.endswith("_usd"):
            return money(number)
        if column.endswith("_ms"):
            return duration(number)
        if column.endswith(("_tokens", "_chars", "_per_minute")):
            return count(number)
        if column.endswith("_percent"):
            return f"{number:.0f}%"
        if column.endswith(("_rate", "_share")):
            return f"{number:.0%}"
        return f"{value:,}" if isinstance(value, int) else f"{number:,.1f}"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, date):
        return str(value)
    text = one_line(str(value))
    if column in ("session_id", "definition_digest"):
        return text[:8]
    return text.removeprefix("claude-") if column == "model" else text


def figure(column: str, row: Mapping[str, Any]) -> str:
    """A row's value for a person, with `+` if it is only a lower bound."""
    return describe(column, row[column]) + ("+" if is_lower_bound(column, row) else "")


def headline(column: str, row: Mapping[str, Any]) -> str:
    """As `figure`, where there is room to say that a cost or a share is not known."""
    unknown = row[column] is None and column.endswith(("_usd", "_share"))
    return "unknown" if unknown else figure(column, row)


def when(moment: date | None) -> str:
    if moment is None:
        return ""
    return f"{moment.day} {moment:%b %Y}" + (f", {moment:%H:%M}" if isinstance(moment, datetime) else "")


def between(first: date | None, last: date | None) -> str:
    if first is None or last is None or when(first) == when(last):
        return when(first)
    if isinstance(first, datetime) and isinstance(last, datetime) and first.date() == last.date():
        return f"{when(first)} to {last:%H:%M}"
    return f"{when(first)} to {when(last)}"


def short_id(agent_id: str) -> str:
    """As much of an id as tells agents apart. In `toolu_…` and in a named agent's id, that follows a prefix."""
    text = one_line(agent_id).removeprefix("inline-")
    prefix = 0 if _HEX.match(text) else max(text.rfind("_"), text.rfind("-")) + 1
    return text[: prefix + 8]


def who(agent_id: str, agent_type: str | None) -> str:
    """An agent's type, and the id that `tt` takes."""
    return "main" if agent_id == "main" else f"{one_line(agent_type or 'agent')} {short_id(agent_id)}"


def session_name(session_id: str, title: str | None) -> str:
    return shorten(one_line(title or "") or f"Session {describe('session_id', session_id)}", _TITLE_CELLS)
