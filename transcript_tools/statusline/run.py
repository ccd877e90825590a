"""One run of the status line. Claude Code may kill it at any moment, and blanks the line unless it exits with 0."""

import os
import sys
from contextlib import suppress

from transcript_tools.config import status_folder
from transcript_tools.hook.process import detach
from transcript_tools.render.terminal.grid import Screen
from transcript_tools.statusline import ARGUMENTS, notes
from transcript_tools.statusline.client import Client, parse
from transcript_tools.statusline.limits import keep_reading
from transcript_tools.statusline.line import line
from transcript_tools.statusline.notes import DayNote, SessionNote
from transcript_tools.store.lock import lock_if_free

REFRESH = "--refresh"
_PAUSE_SECONDS = 10  # From the start of a session's refresh to that of its next.
_PAUSE_AFTER_FAILURE_SECONDS = 60
_DAY_SECONDS = 300  # Sessions without a status line spend too, and change nothing that is looked at here.
_MARGIN = 4  # Claude Code indents the line.


def print_line() -> None:
    client = parse(sys.stdin.buffer.read() if sys.stdin else b"")
    path = notes.session_path(client.session)
    note, day = notes.read(path, SessionNote), notes.read(notes.day_path(), DayNote)
    is_behind = True
    with suppress(OSError, ValueError):
        keep_reading(client)
    with suppress(OSError, ValueError):  # Such as a path with a NUL in it.
        is_behind = note.stamp != notes.files_stamp(client.transcript)
        if not is_behind:
            os.utime(path)
    cost_today = day.cost if day.day == notes.today() else None
    text = line(_screen(), client, note, cost_today, notes.age(path) if is_behind else 0)
    with suppress(OSError):
        os.write(1, f"{text}\n".encode(errors="replace"))
    if client.session and (is_behind or note.failure or _is_due(day)):
        with suppress(OSError, ValueError):
            _start_refresh(client, _PAUSE_AFTER_FAILURE_SECONDS if note.failure else _PAUSE_SECONDS)


def _screen() -> Screen:
    columns = os.environ.get("COLUMNS", "")
    width = max(int(columns) - _MARGIN, 1) if columns.isdecimal() and int(columns) else None
    return Screen(width, colour=not os.environ.get("NO_COLOR"))  # The output is a pipe, and shown in colour.


def _is_due(day: DayNote) -> bool:
    return (day.day, day.stamp) != (notes.today(), notes.database_stamp()) or notes.age(notes.day_path()) > _DAY_SECONDS


def _start_refresh(client: Client, pause: float) -> None:
    """Unless any session's refresh is at work, or this one's last was lately. Even one that dies counts as that."""
    started = notes.session_path(client.session) + ".started"
    if notes.age(started) < pause:
        return
    os.makedirs(os.path.dirname(status_folder()), 0o700, exist_ok=True)
    with lock_if_free(status_folder()) as is_free:
        if is_free and notes.age(started) >= pause:
            notes.touch(started)
            detach([*ARGUMENTS, REFRESH, client.session, client.transcript and os.path.abspath(client.transcript)])
