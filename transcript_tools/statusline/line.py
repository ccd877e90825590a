"""Words the line, and fits it to the screen."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from transcript_tools.render.terminal.grid import Screen
from transcript_tools.statusline.client import Client
from transcript_tools.statusline.notes import SessionNote
from transcript_tools.views.text import shorten, width_of
from transcript_tools.words import duration, money, plural

_SEPARATOR = " · "
_STALE_SECONDS = 30


class _Part(NamedTuple):
    text: str
    drop_priority: int = 0  # On a narrow screen, the highest goes first; of equal ones, the first.
    style: str = ""


def line(screen: Screen, client: Client, note: SessionNote, today: str | None, lag_seconds: float) -> str:
    """`lag_seconds` is how long the note may have been behind the transcripts."""
    parts = [*_session(client, note), *_next_turn(client, note)]
    if today:
        parts.append(_Part(f"today {today}", 2))
    if not client.session:
        parts.append(_Part("no session on standard input", style="dim"))
    elif note.stamp is None:
        parts.append(_Part("not read" if note.failure else "not read yet", style="yellow" if note.failure else "dim"))
    elif lag_seconds > _STALE_SECONDS:
        parts.append(_Part(f"stale {duration(lag_seconds * 1000)}", style="yellow"))
    elif note.failure:
        parts.append(_Part("stale", style="yellow"))
    return _fitted(screen, parts or [_Part("no turns yet", style="dim")], note.failure)


def _session(client: Client, note: SessionNote) -> Iterator[_Part]:
    if note.cost:
        yield _Part(f"session {note.cost}", style="bold")
    elif client.cost_usd and 0 < client.cost_usd < 1e9:
        yield _Part(f"session ~{money(client.cost_usd)}")
    if note.agents_cost:
        yield _Part(f"agents {note.agents_cost}", 3)
    if running := sum(time.time() < until for until in note.running_until):
        yield _Part(f"{plural(running, 'agent')} running", 1, "cyan")
    if note.costliest:
        yield _Part(f"costliest {note.costliest}", 5)


def _next_turn(client: Client, note: SessionNote) -> Iterator[_Part]:
    model = client.model.lower().replace(".", "-")
    if not note.model or ("claude-" in model and note.model not in model):  # Its price and its cache are another's.
        return
    is_cold = note.cache_expires_at is not None and (
        time.time() > note.cache_expires_at if client.cache_is_warm is None else not client.cache_is_warm
    )
    if is_cold and note.next_cold:
        yield _Part(f"next turn ~{note.next_cold} (cache cold)", 4, "yellow")
    elif note.next_warm:
        yield _Part(f"next turn ~{note.next_warm}", 4)


def _fitted(screen: Screen, parts: list[_Part], failure: str | None) -> str:
    """A failure's cause gets the room that is left."""
    width = screen.width or 200

    def room() -> int:
        return width - sum(width_of(part.text) for part in parts) - len(_SEPARATOR) * (len(parts) - 1)

    while room() < 0 and parts[1:]:
        parts.remove(max(parts, key=lambda part: part.drop_priority))  # A figure never outlasts its `stale`.
    if failure and (left := room() - len(_SEPARATOR)) >= 20:
        parts.append(_Part(shorten(failure, left), style="dim"))
    return screen.paint(_SEPARATOR, "dim").join(screen.paint(shorten(p.text, width), p.style) for p in parts)
