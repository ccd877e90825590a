"""Search hits, a few at a time, so that any number of them fits in memory."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from transcript_tools.render.formats import render
from transcript_tools.render.terminal.grid import Screen
from transcript_tools.store.query import Rows
from transcript_tools.views.text import describe, last_component, one_line, shorten, width_of

_CHUNK = 200
_AGENT, _PLACE = 17, 13  # Column widths.
_ONE_LINE, _WIDE = 70, 110  # The least screen widths for a hit on one line, and for whole ids.
_HEADER_LINES = {"csv": 1, "markdown": 2}

Hits = Iterator[tuple[Any, ...]]


def hits_document(columns: list[str], hits: Hits, format: str) -> Iterator[str]:
    """The pieces of one JSON array, CSV file or Markdown table."""
    text = render(Rows(columns, list(islice(hits, _CHUNK))), format)
    while rows := list(islice(hits, _CHUNK)):
        more = render(Rows(columns, rows), format)
        if format == "json":
            yield text.removesuffix("]\n")
            text = ",\n " + more.removeprefix("[")
        else:
            yield text
            text = more.split("\n", _HEADER_LINES[format])[-1]
    yield text


def hits_screen(screen: Screen, columns: list[str], hits: Hits) -> Iterator[str]:
    """A line for each hit, under a heading for each session."""
    session = None
    for row in hits:
        hit = dict(zip(columns, row, strict=True))
        if hit["session_id"] != session:
            yield ("" if session is None else "\n") + _heading(screen, hit) + "\n"
            session = hit["session_id"]
        yield _lines(screen, hit) + "\n"
    if session is None:
        yield "Nothing matches.\n"


def _heading(screen: Screen, hit: dict[str, Any]) -> str:
    parts = [describe("session_id", hit["session_id"]), last_component(hit["project"] or ""), hit["title"] or ""]
    return screen.paint(shorten("  ".join(map(one_line, filter(None, parts))), screen.width or 120), "bold cyan")


def _lines(screen: Screen, hit: dict[str, Any]) -> str:
    """Where the hit is, and its snippet. On a small screen each has a line of its own."""
    when, agent = describe("ts", hit["ts"]), one_line(hit["agent_id"])
    place = one_line(f"{hit['tool'] or ''} {hit['kind']}")
    if not screen.width or screen.width >= _WIDE:
        lead = f"  {when:<16}  {agent:<{_AGENT}}  {place:<{_PLACE}}  "
    elif screen.width >= _ONE_LINE:
        lead = f"  {when:<16}  {shorten(place, _PLACE, keep_end=True):<{_PLACE}}  "
        lead += "" if agent == "main" else f"{agent[:8]}  "
    else:
        lead = f"{when:<16} {agent[:8]:<8} "
        lead = shorten(lead + shorten(place, max(screen.width - len(lead), 1), keep_end=True), screen.width)
        return f"{screen.paint(lead, 'dim')}\n  {_snippet(screen, hit, screen.width - 2)}"
    return screen.paint(lead, "dim") + _snippet(screen, hit, screen.width and max(screen.width - width_of(lead), 20))


def _snippet(screen: Screen, hit: dict[str, Any], room: int | None) -> str:
    snippet, match = one_line(hit["snippet"]), one_line(hit["match"])
    before, match, after = snippet.partition(match) if match else ("", "", snippet)
    if room:
        match = shorten(match, room - 2)
        room -= width_of(match)
        before = shorten(before, max(room // 3, room - width_of(after), 1), keep_end=True)
        after = shorten(after, room - width_of(before))
    return before + screen.paint(match, "bold red") + after
