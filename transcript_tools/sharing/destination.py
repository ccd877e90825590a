"""Where an export, a report or a chart may go, and how it gets there whole or not at all."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from transcript_tools.config import StrPath
from transcript_tools.errors import ExportFailed, InvalidOption
from transcript_tools.store.connection import Connection, log_of
from transcript_tools.store.database import Database
from transcript_tools.store.locations import default_roots
from transcript_tools.store.scratch import database_scratch, export_scratch
from transcript_tools.store.snapshot import is_snapshot
from transcript_tools.store.sync.plan import remembered_roots


def allowed_path(given: StrPath, database: Database, connection: Connection) -> str:
    """The real path of an output. Refuses the database's own files, and any place in a root."""
    if os.fspath(given) in ("", "-"):
        raise InvalidOption("Give a path to write to; this output cannot go to a pipe.")
    path = os.path.realpath(os.path.expanduser(given))
    places = [path, *map(str, Path(path).parents)]
    own = (database.path, log_of(database.path), database.path + ".lock", database_scratch(database.path))
    if any(_same(place, name) for place in places for name in own):
        raise ExportFailed(f"{path} belongs to the database that is being read. Name another path.")
    remembered = [] if is_snapshot(connection) else remembered_roots(connection)
    for root in (*database.roots, *remembered, *default_roots()):
        if any(_same(place, root.path) for place in places):
            raise ExportFailed(f"{path} is in the root {root.path}, which is never written to. Name a path outside it.")
    return path


def _same(one: str, other: str) -> bool:
    return one == other or (os.path.exists(one) and os.path.exists(other) and os.path.samefile(one, other))


@contextmanager
def staged(path: str, replaceable: Callable[[str], bool], *, folder: bool = False) -> Iterator[str]:
    """A scratch name for a file or `folder`, which takes the place of `path` if the block succeeds.

    An existing folder stays, with whatever else it holds. A file is replaced only if it is empty or `replaceable`.
    """
    merging = folder and os.path.isdir(path)
    if not merging:
        _check(path, None if folder else replaceable)
    with export_scratch(path if merging else os.path.dirname(path)) as scratch:
        new = os.path.join(scratch, os.path.basename(path))
        yield new
        if not merging:
            os.replace(new, path)
            return
        names = os.listdir(new)
        for name in names:
            _check(os.path.join(path, name), replaceable)
        with ExitStack() as undo:  # Tables of two exports must never be mixed.
            for name in names:
                target, old = os.path.join(path, name), os.path.join(new, name + ".old")
                if os.path.lexists(target):
                    os.replace(target, old)
                    undo.callback(os.replace, old, target)
                os.replace(os.path.join(new, name), target)
                undo.callback(os.remove, target)
            undo.pop_all()


def write_file(path: str, content: bytes, replaceable: Callable[[str], bool]) -> None:
    """Put `content` at an allowed path, whole or not at all."""
    try:
        with staged(path, replaceable) as scratch:
            Path(scratch).write_bytes(content)
    except OSError as error:
        raise ExportFailed(f"Cannot write {path}: {error.strerror}. Check the disk, or name another path.") from error


def _check(path: str, replaceable: Callable[[str], bool] | None) -> None:
    if not os.path.exists(path):
        return
    if not (replaceable and os.path.isfile(path) and (not os.path.getsize(path) or replaceable(path))):
        raise ExportFailed(f"{path} exists, and is not an export of this kind. Remove it, or name another path.")


def starts_with(path: str, opening: bytes) -> bool:
    with open(path, "rb") as file:
        return file.read(len(opening)) == opening
