"""How the last sync of the SessionEnd hook went: a line in a file, whose date is that of the sync.

The lines after it name the hook's Python and package. A hook that has lost one of them cannot say so itself.
"""

import os
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from transcript_tools.config import data_folder


def log_path() -> Path:
    return Path(data_folder(), "hook.log")


def record(outcome: str) -> None:
    os.makedirs(data_folder(), 0o700, exist_ok=True)
    line = " ".join(outcome.split()).encode(errors="replace")
    log_path().write_bytes(b"\n".join([line, os.fsencode(sys.executable), os.fsencode(__file__), b""]))


def last_outcome() -> tuple[datetime, str] | None:
    path = log_path()
    if not path.is_file():
        return None
    outcome, *needed = path.read_bytes().splitlines() or [b""]
    # The Python that is running this has the package, even if an upgrade has moved it.
    if os.fsencode(sys.executable) not in needed and (gone := [part for part in needed if not os.path.exists(part)]):
        outcome = b"failed to start: %s is gone. Run `tt hook install` again." % gone[0]
    return datetime.fromtimestamp(path.stat().st_mtime), outcome.decode(errors="replace")


def unreported_failure() -> tuple[datetime, str] | None:
    """The last outcome if it is a failure, for the first caller only."""
    last, told = last_outcome(), log_path().with_suffix(".told")
    if not last or not last[1].startswith("failed"):
        return None
    with suppress(OSError):  # On a full disk, every caller hears.
        if told.exists() and told.read_bytes() == str(last[0]).encode():
            return None
        told.write_bytes(str(last[0]).encode())
    return last
