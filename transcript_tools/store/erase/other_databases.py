"""The places beside a database that may hold the same history. Every kind of `forget` goes through `clear_caches`."""

import os
from collections.abc import Callable
from contextlib import suppress

from transcript_tools.errors import TranscriptToolsError
from transcript_tools.store.connection import Connection, log_of
from transcript_tools.store.database import Database
from transcript_tools.store.locations import database_exists, disposable_databases, is_database
from transcript_tools.store.scratch import clear_status_notes
from transcript_tools.store.sync.plan import remembered_roots


def clear_caches(clear: Callable[[Database], object], database: Database | None = None) -> list[str]:
    """Call `clear` for each cache other than `database`. Gives a sentence for each one that could not be cleared."""
    clear_status_notes()
    left = []
    for cache in other_caches(database):
        try:
            clear(cache)
        except TranscriptToolsError as error:
            left.append(f"A cache was not cleared; `tt forget --cache` deletes it. {error}")
    return left


def other_caches(database: Database | None) -> list[Database]:
    own = database and os.path.realpath(database.path)
    return [Database(db=path) for path in disposable_databases() if os.path.realpath(path) != own]


def discard(cache: Database) -> None:
    """Delete a whole database, once no other command is using it."""
    with cache.lock():
        for name in filter(os.path.exists, (log_of(cache.path), cache.path)):
            os.remove(name)


def left_elsewhere(database: Database, holds: Callable[[Connection], object]) -> list[str]:
    """A sentence for the databases that were merged into this one, and one if the user's own history holds it too."""
    with database.open(despite_settings=True) as connection:
        merged = [root.path for root in remembered_roots(connection) if is_database(root.path)]
    more = f" and {len(merged) - 1:,} more" if merged[1:] else ""
    left = [f"A database that was merged in is not changed: {merged[0]}{more}."] if merged else []
    history = Database()
    with suppress(TranscriptToolsError):
        if history.path != database.path and database_exists(history.path):
            with history.open(despite_settings=True) as connection:
                if holds(connection):
                    left.append(f"{history.path} holds it too. Run the same again without --root and --db.")
    return left
