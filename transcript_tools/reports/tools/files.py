"""Who changed which file, with an editing tool or through a shell."""

import os
import re
from collections import defaultdict
from datetime import datetime
from typing import Any, NamedTuple

from transcript_tools.claude_code.tools import EDITORS
from transcript_tools.claude_code.writes import files_written
from transcript_tools.reports.declaration import Report
from transcript_tools.reports.result import Request, Result
from transcript_tools.reports.runner import result_of, sql_file
from transcript_tools.shell.paths import resolve_path
from transcript_tools.shell.writes import ONLY_READS, named_files, without_scratch
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Rows, Values, query, typed_rows
from transcript_tools.words import hinted, plural

_TEXT = "VARCHAR"
_WHO = {"ts": "TIMESTAMP WITH TIME ZONE", **dict.fromkeys(("session_id", "agent_id", "agent_type", "tool"), _TEXT)}
_DETAILS = ("task", "prompt", "title", "tool_use_id")
_CHANGE = _WHO | dict.fromkeys(("how", "path", *_DETAILS, "commit"), _TEXT)
_FILE = {"file": _TEXT, "edits": "BIGINT", "agent_types": _TEXT, "sessions": "BIGINT", **_WHO}
_FILE |= {"path": _TEXT, "commit": _TEXT, "folder": _TEXT}
_HOME = re.compile(r"(?:/root|/home/[^/]+|(?:[A-Z]:)?/Users/[^/]+)(?=/|$)")
_SCRATCHPAD = re.compile(r"/[0-9a-f-]{36}/scratchpad/")  # Claude Code gives each session one, in a temporary folder.
_WORKTREE = re.compile(r"/(?:\.claude/|\.)worktrees/[^/]+")


class Change(NamedTuple):
    """`who` holds the columns of `_WHO`. `file` is as the call spelled it, and `path` is resolved."""

    who: tuple[datetime | None, str, str, str | None, str]
    how: str
    file: str
    path: str
    details: dict[str, Any]
    commit: str | None
    folder: str | None


def build(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    """A row for each file, or with a path for each change."""
    wanted = os.fspath(request.arguments["path"] or "") or None
    calls = query(connection, sql_file("tools/changes"), {**values, "path": wanted, "only_reads": ONLY_READS})
    changes, unjudged = _judged(calls, keep_scratch=bool(wanted))
    if wanted:
        rows = [(*c.who, c.how, c.path, *map(c.details.get, _DETAILS), c.commit) for c in _of_path(changes, wanted)]
        table = typed_rows(_CHANGE, rows)
    else:
        table = _by_file(changes)
    table = table.with_column("unjudged_commands", "BIGINT", [len(unjudged)] * len(table.rows))
    result = result_of(connection, report, values, request, table)
    result.totals["unjudged_commands"] = len(unjudged)
    result.caveats[:0] = _unjudged_notes(unjudged, wanted)
    return result


def _judged(calls: Rows, *, keep_scratch: bool) -> tuple[list[Change], list[str]]:
    """The changes, and the commands that may have made others."""
    changes, unjudged = [], []
    for row in calls.rows:
        tool, outcome, target, target_cut, cwd, folder, details, commit = row[4:]
        if tool in EDITORS:
            path = _at_home(resolve_path(target, cwd) or target, folder)
            if keep_scratch or not _SCRATCHPAD.search(path):
                changes.append(Change(row[:5], tool, target, path, details, commit, folder))
            continue
        verdict = files_written(tool, target, cwd, target_cut=target_cut)
        if verdict.writes:
            verdict = named_files(verdict if keep_scratch else without_scratch(verdict, folder), cwd)
        # A command that failed may have stopped before its write or after it.
        if verdict.doubts or (verdict.writes and outcome != "ok"):
            unjudged.append(target or "")
        if verdict.writes and outcome == "ok":
            reasons = {_at_home(path, folder): reason for reason, path in reversed(verdict.writes) if path}
            changes += [
                Change(row[:5], reason, path, path, details, commit, folder) for path, reason in sorted(reasons.items())
            ]
    return changes, unjudged


def _at_home(path: str, folder: str | None) -> str:
    """With `~` spelled out, where the project's folder shows whose home that is."""
    home = _HOME.match(resolve_path(folder or "", None) or "") if path.startswith("~/") else None
    return home[0] + path[1:] if home else path


def _by_file(changes: list[Change]) -> Rows:
    by_path = defaultdict(list)
    for change in changes:
        by_path[change.path].append(change)
    rows = []
    for path, own in sorted(by_path.items(), key=lambda item: (-len(item[1]), item[0])):
        file = next((change.file for change in own if change.how in EDITORS), path)
        types = ", ".join(sorted({change.who[3] for change in own if change.who[3]})) or None
        sessions, last = len({change.who[1] for change in own}), own[0]
        rows.append((file, len(own), types, sessions, *last.who, path, last.commit, last.folder))
    return typed_rows(_FILE, rows)


def _of_path(changes: list[Change], given: str) -> list[Change]:
    """The changes at or below the place that `given` names from here; else wherever a path has those components.

    A file in one of a repository's worktrees counts as the repository's.
    """
    paths = {change.path for change in changes}
    given = given.replace("\\", "/")
    named = {given, os.path.expanduser(given), os.path.realpath(given)}
    places = tuple(f"{(resolve_path(name, os.getcwd()) or name).rstrip('/')}/" for name in named)
    found = {path for path in paths if any(f"{form}/".startswith(places) for form in (path, _WORKTREE.sub("", path)))}
    if not found and not given.startswith(("/", "./", "../")):
        found = {path for path in paths if f"/{given.rstrip('/')}/" in f"/{path}/"}
    return [change for change in changes if change.path in found]


def _unjudged_notes(commands: list[str], wanted: str | None) -> list[str]:
    if not commands:
        return []
    notes = [f"{plural(len(commands), 'command')} of unknown effect may have changed files too."]
    name = re.split(r"[/\\]", (wanted or "").rstrip("/\\"))[-1].strip(".")
    if name and (count := sum(name in command for command in commands)):
        notes.append(hinted(f"{name} is named in {count:,} of them", ", which `tt search --tool Bash` finds", "."))
    return notes
