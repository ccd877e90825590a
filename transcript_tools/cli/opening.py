"""Opens the database for a command."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from transcript_tools.cli import console
from transcript_tools.cli.options import Source
from transcript_tools.config import settings_file
from transcript_tools.errors import InvalidOption, NotFound
from transcript_tools.hook.log import unreported_failure
from transcript_tools.reports.filters import Filters
from transcript_tools.reports.resolving import resolve, selection_notes
from transcript_tools.store.connection import Connection
from transcript_tools.store.database import Database
from transcript_tools.store.locations import MEMORY, is_own
from transcript_tools.store.sync.plan import has_held_sessions, is_partial, remembered_roots
from transcript_tools.store.sync.run import Observer, ReadOptions
from transcript_tools.words import plural

if TYPE_CHECKING:
    from rich.progress import Progress

_BAR_AFTER_SECONDS = 0.7


class _Terminal(Observer):
    """Shows a progress bar once a sync has taken long enough to wonder about."""

    reaches_person = True

    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._started = time.monotonic()

    def say(self, message: str) -> None:
        console.say(message)

    def advance(self, stage: str, done: int, total: int) -> None:
        if self._bar is None:
            if done == total or not sys.stderr.isatty() or time.monotonic() - self._started < _BAR_AFTER_SECONDS:
                return
            from rich.console import Console
            from rich.progress import Progress

            self._bar = Progress(console=Console(stderr=True), transient=True)
            self._bar.add_task(stage)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], description=stage, completed=done, total=total)

    def finish(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None


def database_of(source: Source, *, create: bool = False) -> Database:
    """Without `create` or --root, a --db that does not exist is taken for a typo."""
    read_options = ReadOptions(source.workers, scheduler=source.scheduler)
    return Database(source.root or (), source.db, create=create, observer=_Terminal(), read_options=read_options)


def choose_keep_text(database: Database, keep_text: bool) -> None:
    if is_own(database.path):
        line = f"keep_text = {str(keep_text).lower()}"
        raise InvalidOption(f"For your own databases, that is a setting. Put `{line}` at the top of {settings_file()}.")
    database.keep_text = keep_text


@contextmanager
def opened(
    source: Source,
    database: Database | None = None,
    *,
    empty: bool = False,
    all_projects: bool = False,
    despite_settings: bool = False,
) -> Iterator[Connection]:
    """The synced database. Print after the block: other commands wait for as long as it lasts.

    Unless `empty` is allowed, a database that has never held a session is an error.
    """
    database = database or database_of(source)
    if failure := unreported_failure():
        when, outcome = failure
        console.say(f"The hook's last sync, at {when:%Y-%m-%d %H:%M}, {outcome}")
    with database.open(
        sync=not source.no_sync, all_projects=all_projects, despite_settings=despite_settings
    ) as connection:
        if database.created and source.db:
            console.say(f"Created the database {database.path}.")
            database.created = False
        if not empty and not database.unread and not has_held_sessions(connection):
            if unread := connection.execute("SELECT path, detail FROM problems ORDER BY ALL").fetchone():
                raise NotFound("Nothing could be read from {}. {}.".format(*unread))
            if source.db == MEMORY and source.root and not any(os.path.isdir(root.path) for root in database.roots):
                raise NotFound("That is neither a transcript nor what `claude -p` prints with a JSON --output-format.")
            places = " or ".join(root.path for root in database.roots or remembered_roots(connection))
            raise NotFound(f"No transcripts in {places}. Name their folder with --root, or try `tt demo`.")
        if source.no_sync and is_partial(connection):
            console.say("Only a part of the transcripts has been read so far. `tt sync` reads the rest.")
        if found := database.synced.problems:
            console.say(f"Found {plural(found, 'problem')} in the transcripts; `tt doctor` has more.")
        yield connection


def selected(connection: Connection, filters: Filters) -> dict[str, Any]:
    """Resolve the filters, and say what is worth knowing about that."""
    values = resolve(connection, filters)
    for note in selection_notes(values):
        console.say(note)
    return values
