"""Lets a command that waits for a database show how far the sync that holds it has got."""

import os
from contextlib import suppress

from transcript_tools.store.scratch import database_scratch
from transcript_tools.store.sync.run import Observer


class Unattended(Observer):
    """Notes the progress of a sync that nobody watches, in the folder that lasts as long as its lock."""

    def __init__(self, database: str) -> None:
        self._database = database

    def advance(self, stage: str, done: int, total: int) -> None:
        with suppress(OSError), open(_note(self._database), "w", encoding="ascii") as file:
            file.write(f"{stage} {done} {total} .")


def relay(database: str, observer: Observer) -> None:
    with suppress(OSError, ValueError), open(_note(database), encoding="ascii") as file:
        stage, done, total, _ = file.read().split()  # The last word shows that it is whole.
        observer.advance(stage, int(done), int(total))


def _note(database: str) -> str:
    return os.path.join(database_scratch(database), "progress")
