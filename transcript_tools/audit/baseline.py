"""The file of accepted findings. A line has a rule, a date and an id, and then any reason behind a `#`."""

import os
import re
from collections.abc import Iterable
from datetime import UTC

from transcript_tools.config import read_text
from transcript_tools.errors import InvalidInput, NotFound
from transcript_tools.store.query import Row

_HEADING = (
    "# Findings that `tt audit --baseline` accepts. Give a reason behind a `#`, and delete a line to see it again."
)
_ENTRY = re.compile(r"(?:\S+\s+){0,2}([0-9a-f]{16})\s*(?:#.*)?")


def accepted_ids(path: str) -> set[str]:
    if not os.path.isfile(path):
        raise NotFound(f"The baseline {path} does not exist. Write one with `tt audit --write-baseline`.")
    return set(_read(path)[1])


def with_findings(path: str, findings: Iterable[Row]) -> tuple[str, int]:
    """The text of the baseline at `path` with `findings` added, and how many of them are new to it.

    Its lines all stay, since a run with filters or on another machine does not see every finding.
    """
    comments, entries = _read(path) if os.path.isfile(path) else ([], {})
    before = len(entries)
    for finding in findings:
        day = f"{finding['ts'].astimezone(UTC):%Y-%m-%d}" if finding["ts"] else "-"
        entries.setdefault(finding["id"], f"{finding['rule']} {day} {finding['id']}")
    return "".join(f"{line}\n" for line in [*(comments or [_HEADING]), *sorted(entries.values())]), len(
        entries
    ) - before


def _read(path: str) -> tuple[list[str], dict[str, str]]:
    """The comments, and each id with its line."""
    comments, entries = [], {}
    for number, line in enumerate(map(str.strip, read_text(path).split("\n")), start=1):
        if line.startswith("#"):
            comments.append(line)
        elif entry := _ENTRY.fullmatch(line):
            entries[entry[1]] = line
        elif line:
            raise InvalidInput(f"{path}, line {number}: a baseline's line is a rule, a date, an id and any `# reason`.")
    return comments, entries
