"""Standard output for results, standard error for all else."""

import errno
import io
import os
import shutil
import sys
from collections.abc import Iterable
from typing import TextIO

from transcript_tools.errors import TranscriptToolsError
from transcript_tools.render.terminal.grid import Screen
from transcript_tools.views.text import one_line


def prepare_streams() -> None:
    """Make both outputs UTF-8, whatever the locale. A stream that was closed, as by `>&-`, becomes the null device."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # Opening fills the free descriptor, which a database could otherwise get.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def reader_has_gone(error: OSError) -> bool:
    """Whether a write failed because the other end of its pipe is closed. Windows calls that an invalid argument."""
    return isinstance(error, BrokenPipeError) or (os.name == "nt" and error.errno == errno.EINVAL)


def can_draw() -> bool:
    """Whether standard output is a terminal that acts on escape codes."""
    # The old Windows console shows colour codes as text; its successors set one of these.
    capable = os.name != "nt" or any(map(os.environ.get, ("WT_SESSION", "TERM_PROGRAM", "TERM")))
    return sys.stdout.isatty() and capable and os.environ.get("TERM") != "dumb"


def screen() -> Screen:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() or os.environ.get("COLUMNS") else None
    colour = can_draw() or bool(os.environ.get("FORCE_COLOR"))
    return Screen(width, colour and not os.environ.get("NO_COLOR"))


def write(text: str) -> None:
    """Print a result. A reader that has gone away ends the command quietly."""
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        _discard(sys.stdout)
        if reader_has_gone(error):
            sys.exit(0)
        raise TranscriptToolsError(f"Cannot write to standard output: {error.strerror}.") from error


def write_lines(lines: Iterable[str]) -> None:
    write("".join(f"{line}\n" for line in lines))


def say(message: str) -> None:
    try:
        print(one_line(message), file=sys.stderr, flush=True)
    except OSError:  # The work goes on unheard.
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Python would otherwise try the unwritten text again when it exits, and report that."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
