"""Lets a command that reads history take a file in its place, as in `tt audit run.jsonl`. `-` is standard input."""

import os
import re
import sys
from typing import Any

from transcript_tools.errors import InvalidOption

_PATH = re.compile(r"[/\\]|\.(?:jsonl?|ndjson|log|gz|zst)$|^-$")
_WITHOUT_FILTERS = ("sql", "doctor")


def is_path(word: str) -> bool:
    """A folder needs a slash, so that a mistyped command is not taken for one."""
    return bool(_PATH.search(word)) or os.path.isfile(word)


def as_options(command: Any, ctx: Any, args: list[str]) -> list[str]:
    """`args` with each file as a root. Unless --db is given, files are read into memory and leave nothing behind."""
    if ctx.resilient_parsing or not any(map(is_path, args)):
        return args
    if command.name not in _WITHOUT_FILTERS and not any(each.name == "since" for each in command.params):
        return args
    parsed, extra, _ = command.make_parser(ctx).parse_args(args.copy())
    paths = [word for word in (parsed.get("id"), *extra) if isinstance(word, str) and is_path(word)]
    options, rest = [], args[::-1]
    for path in paths:
        rest.remove(path)
        is_stream = path == "-" or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))
        if is_stream and command.name == "watch":
            raise InvalidOption("A pipe cannot be watched. Save it with `tee run.jsonl`, and watch that file.")
        options += ["--root", f"stdin={_saved(ctx, path)}" if is_stream else path]
    if paths and not parsed.get("db") and not any(map(os.path.isdir, paths)):
        options += ["--db", ":memory:"]
    return [*options, *rest[::-1]]


def _saved(ctx: Any, pipe: str) -> str:
    """A private copy of all that comes through, which lasts as long as the command."""
    import shutil
    from tempfile import TemporaryDirectory

    path = os.path.join(ctx.with_resource(TemporaryDirectory()), "stdin.jsonl")
    with open(sys.stdin.fileno() if pipe == "-" else pipe, "rb") as source, open(path, "wb") as copy:
        shutil.copyfileobj(source, copy)
    return path
