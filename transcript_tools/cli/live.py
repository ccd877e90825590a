"""Redraws the session report when transcripts change. The database is open only during a refresh."""

import os
import re
import shutil
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import timedelta

import watchfiles

from transcript_tools.cli import console
from transcript_tools.cli.opening import database_of, opened, selected
from transcript_tools.cli.options import Source
from transcript_tools.errors import DatabaseBusy, InvalidOption, NotFound
from transcript_tools.files.opening import is_url
from transcript_tools.render.terminal.painter import result_screen
from transcript_tools.reports.filters import Filters
from transcript_tools.reports.lookup import choose_session
from transcript_tools.reports.resolving import resolve
from transcript_tools.reports.result import Request, Result
from transcript_tools.reports.runner import run
from transcript_tools.store.connection import Connection
from transcript_tools.store.snapshot import refuse_snapshot
from transcript_tools.store.sync.plan import remembered_roots
from transcript_tools.store.sync.run import Observer
from transcript_tools.views.text import one_line, shorten

_TICK_MS = 1000
_QUIET = timedelta(minutes=10)
_ENTER, _LEAVE = "\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h\x1b[?1049l"  # Own screen, no cursor, no wrap.


def follow(source: Source, filters: Filters) -> None:
    """Runs until Ctrl-C. In a terminal, the last report stays; in a pipe, each new one is printed."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    database = database_of(source)
    with opened(source, database, empty=True) as connection:
        refuse_snapshot(connection, "watch")
        remembered = remembered_roots(connection)
        if all(is_url(root.path) for root in database.roots or remembered):
            raise InvalidOption("Only local folders and files can be watched. Name one with --root.")
        selected(connection, filters)  # A wrong filter is an error, not something to wait out.
        report = next_report(connection, filters, None)

    def roots() -> list[str]:
        """Where the roots are now: a link to one may have been pointed elsewhere."""
        nonlocal database
        with suppress(NotFound):  # It is between two places.
            if (now := database_of(source)).roots not in ([], database.roots):
                database = now
        return [root.path for root in database.roots or remembered]

    with _Display() as display, suppress(KeyboardInterrupt):
        display.show(report)
        trouble = ""
        for changed in changes(roots):
            if changed or trouble:
                database.observer = Observer()  # Its messages would land in the middle of the report.
                try:
                    with database.open(sync=True) as connection:
                        report, trouble = next_report(connection, filters, report), ""
                except DatabaseBusy as error:
                    trouble = str(error)
            display.show(report, trouble)


def next_report(connection: Connection, filters: Filters, shown: Result | None) -> Result | None:
    """The report to show now. Two sessions that run side by side do not take turns on the screen:
    the latest takes over only if it began later, or the one shown has long been quiet."""
    try:
        latest = choose_session(connection, resolve(connection, filters))
    except NotFound:
        return None
    current = shown.values["session"] if shown else latest
    stays = connection.execute(
        "FROM sessions AS old, sessions AS new WHERE old.session_id = ? AND new.session_id = ? "
        "AND new.started_at <= old.started_at AND new.ended_at < old.ended_at + ?",
        [current, latest, _QUIET],
    ).fetchall()
    return run(connection, "session", {"session": current if stays else latest}, Request(format="table"))


def changes(roots: Callable[[], list[str]]) -> Iterator[bool]:
    """About once a second, whether anything may have changed below the roots, which need not exist yet."""

    def folders() -> dict[str, tuple[int, int]]:
        """A watch stays with a folder, not with its name. A new folder may get the inode of one that was removed."""
        found = {}
        for root in filter(os.path.exists, roots()):
            folder = root if os.path.isdir(root) else os.path.dirname(root)
            with suppress(OSError):
                status = os.stat(folder)
                found[folder] = status.st_ino, status.st_ctime_ns
        return found

    def matters(_: watchfiles.Change, path: str) -> bool:
        return bool(re.search(r"\.(?:(?:nd)?json|log)", os.path.basename(path))) or os.path.isdir(path) or path in named

    while True:
        named = set(roots())  # A run's log may have any name.
        if not (watched := folders()):
            time.sleep(_TICK_MS / 1000)
            yield False
            continue
        ticks = watchfiles.watch(
            *watched,
            watch_filter=matters,
            debounce=_TICK_MS,
            step=_TICK_MS // 4,
            rust_timeout=_TICK_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        with suppress(FileNotFoundError), closing(ticks):  # A folder may go before its watch begins.
            for tick, found in enumerate(ticks):
                yield bool(found) or not tick  # What was written before the watch began raised no event.
                if folders() != watched:
                    break


class _Display:
    def __init__(self) -> None:
        self._in_place = console.can_draw()
        self._state: object = None
        self._lines: list[str] = []

    def __enter__(self) -> "_Display":
        console.write(_ENTER * self._in_place)
        return self

    def __exit__(self, *_: object) -> None:
        if self._in_place:
            console.write(_LEAVE)
            console.write_lines(self._lines)

    def show(self, report: Result | None, trouble: str = "") -> None:
        size = shutil.get_terminal_size()
        state = report, trouble, size, time.time() // 60  # With time, a silent agent stops being "running".
        if state == self._state:
            return
        screen, before, self._state = console.screen(), self._lines, state
        self._lines = result_screen(screen, report) if report else ["Waiting for a session."]
        if self._in_place:
            shown = self._lines[: max(size.lines - 1, 0)]
            hidden = f"{len(self._lines) - len(shown)} more lines below. " if shown != self._lines else ""
            status = shorten(one_line(trouble) or f"{hidden}Watching; Ctrl-C stops.", size.columns)
            shown.append(screen.paint(status, "yellow" if trouble else "dim"))
            console.write("\x1b[H" + "\n".join(f"\x1b[2K{line}" for line in shown) + "\x1b[J")
        elif self._lines != before:
            console.write_lines([*self._lines, ""])
        elif trouble:
            console.say(trouble)
