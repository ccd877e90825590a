"""Makes our own commands take turns at a database."""

import errno
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 1.0
_POLL_SECONDS = 0.02

# The system drops these locks when their process dies, so none is ever stale. The libraries for this
# take a tenth of a report's time to import.
if sys.platform == "win32":
    import msvcrt

    def _take(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError:  # With valid arguments it fails only because the lock is held.
            return False
        return True
else:
    import fcntl

    def _take(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return False
        return True


@contextmanager
def lock_database(
    database: str, say: Callable[[str], None], waiting: Callable[[], None] = lambda: None
) -> Iterator[None]:
    """Hold the lock file beside `database`, waiting as long as it takes. `waiting` is called now and then meanwhile."""
    descriptor = _open(database + ".lock")
    if descriptor is None:
        yield
        return
    try:
        say_at: float | None = time.monotonic() + _QUIET_SECONDS
        while not _take(descriptor):
            if say_at and time.monotonic() > say_at:
                say(f"Waiting for another transcript-tools command to finish with {database}.")
                say_at = None
            waiting()
            time.sleep(_POLL_SECONDS)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def lock_if_free(path: str) -> Iterator[bool]:
    """Whether the lock file beside `path` could be taken at once. If so, it is held for the block."""
    with open(os.open(path + ".lock", os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
        yield _take(file.fileno())


def _open(path: str) -> int | None:
    """None in a folder that is read-only, where none of our commands can be writing."""
    try:
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        refused = error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)
        # On Windows `os.access` calls every folder writable, so the refusal is all there is to go by.
        if refused and (os.name == "nt" or not os.access(os.path.dirname(path), os.W_OK)):
            return None
        raise


def is_locked(path: str) -> bool:
    """Whether a running command holds the lock file beside `path`."""
    try:
        with open(path + ".lock", "r+b") as file:
            return not _take(file.fileno())
    except PermissionError:
        return True
    except FileNotFoundError:
        return False
