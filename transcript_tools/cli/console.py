"""Standard output for results, standard error for all else."""

import io
import os
import shutil
import sys
from collections.abc import Iterable

from transcript_tools.present.grid import Screen
from transcript_tools.present.text import one_line


def screen() -> Screen:
    terminal = sys.stdout.isatty()
    width = shutil.get_terminal_size().columns if terminal or os.environ.get("COLUMNS") else None
    # The old Windows console shows colour codes as text; its successors set one of these.
    capable = os.name != "nt" or any(map(os.environ.get, ("WT_SESSION", "TERM_PROGRAM", "TERM")))
    colour = (terminal and capable and os.environ.get("TERM") != "dumb") or bool(os.environ.get("FORCE_COLOR"))
    return Screen(width, colour and not os.environ.get("NO_COLOR"))


def write(text: str) -> None:
    """Print a result as UTF-8, whatever the locale. A reader that has gone away ends the command quietly."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)


def write_lines(lines: Iterable[str]) -> None:
    write("".join(f"{line}\n" for line in lines))


def say(message: str) -> None:
    print(one_line(message), file=sys.stderr)
