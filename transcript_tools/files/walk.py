"""Lists files without opening them. This runs before every command, so it imports little."""

import os
import re
import stat
import sys
from collections.abc import Iterator
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

# Folders that hold many files and no transcripts.
PASSED_OVER = frozenset({".git", "node_modules", "tool-results"})


class Entry(NamedTuple):
    """A file as listed, or a place that could not be listed. `stamp` changes whenever the file does."""

    path: str
    stamp: int
    size: int = 0
    inode: str = ""
    error: str | None = None


def native(path: str) -> str:
    """The absolute `path` in the form that Windows opens beyond 260 characters."""
    if sys.platform != "win32" or path.startswith("\\\\?\\"):
        return path
    return "\\\\?\\UNC" + path[1:] if path.startswith("\\\\") else "\\\\?\\" + path


def shown(path: str) -> str:
    """`path` as people write it, without the prefix of `native`."""
    if path.startswith("\\\\?\\UNC\\"):
        return "\\" + path.removeprefix("\\\\?\\UNC")
    return path.removeprefix("\\\\?\\")


def storable(text: str) -> str:
    """`text` as DuckDB and Polars take it. A file name or an argument may hold bytes that are not text."""
    return text.encode(errors="replace").decode()


def text_digest(text: str) -> int:
    """A 64-bit hash that is the same on every machine and in every release."""
    return xxh3_64_intdigest(text.encode("utf-8", "surrogatepass"))


def walk(top: str, wanted: re.Pattern[str]) -> Iterator[Entry]:
    """The file `top`, or the files below it whose names `wanted` finds. Symbolic links are followed."""
    top = native(top)
    if not os.path.isdir(top):
        yield from _file(top)
        return
    pending = [top]
    followed = {os.path.realpath(top)}
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(folder) as listing:
                children = list(listing)
        except FileNotFoundError:
            continue
        except OSError as error:
            yield _failure(folder, error.strerror)
            continue
        for child in children:
            if child.is_symlink():
                yield from _link(child, wanted, pending, followed)
            elif child.is_dir():
                if child.name not in PASSED_OVER:
                    pending.append(child.path)
            elif wanted.search(child.name):
                yield from _file(child.path)


def _link(link: os.DirEntry[str], wanted: re.Pattern[str], pending: list[str], followed: set[str]) -> Iterator[Entry]:
    try:
        is_folder = stat.S_ISDIR(link.stat().st_mode)
    except OSError as error:
        if wanted.search(link.name) or not isinstance(error, FileNotFoundError):
            yield _failure(link.path, error.strerror)
        return
    target = os.path.realpath(link.path)
    if not is_folder:
        if wanted.search(link.name):
            yield from _file(link.path)
    elif os.path.join(os.path.realpath(os.path.dirname(link.path)), "").startswith(os.path.join(target, "")):
        yield _failure(link.path, "The link leads back to a folder above it")
    elif target not in followed:
        followed.add(target)
        pending.append(link.path)


def _file(path: str) -> tuple[Entry, ...]:
    try:
        s = os.stat(path)
    except FileNotFoundError:
        return ()
    except OSError as error:
        return (_failure(path, error.strerror),)
    if not stat.S_ISREG(s.st_mode):  # Opening a pipe would wait for ever.
        return (_failure(path, "Not a regular file"),)
    stamp = text_digest(f"{path} {s.st_size} {s.st_mtime_ns} {s.st_ctime_ns} {s.st_ino}")
    return (Entry(path, stamp, s.st_size, str(s.st_ino)),)


def _failure(path: str, reason: str | None) -> Entry:
    return Entry(path, text_digest(f"{path} {reason}"), error=reason or "Unreadable")
