"""Who changed which file, with an editing tool or through a shell."""

import json
import os
import re
from collections import defaultdict
from functools import cache, partial
from typing import NamedTuple

from transcript_tools.claude_code.tools import EDITORS
from transcript_tools.claude_code.writes import files_written
from transcript_tools.reports.declaration import Report
from transcript_tools.reports.result import Request, Result
from transcript_tools.reports.runner import result_of, sql_file
from transcript_tools.shell.paths import resolve_path
from transcript_tools.shell.writes import ONLY_READS, named_files, without_scratch
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Row, Rows, Values, query, rows_from
from transcript_tools.words import hinted, plural

Call = tuple[str, str, int, str | None]

_CALL = ("session_id", "agent_id", "seq", "tool_use_id")
_TEXT = "VARCHAR"
_WHO = {"ts": "TIMESTAMP WITH TIME ZONE", **dict.fromkeys(("session_id", "agent_id", "agent_type", "tool"), _TEXT)}
_CHANGE = _WHO | dict.fromkeys(("how", "path", "task", "prompt", "title", "tool_use_id", "commit"), _TEXT)
_FILE = {"file": _TEXT, "edits": "BIGINT", "agent_types": _TEXT, "sessions": "BIGINT", **_WHO}
_FILE |= {"path": _TEXT, "commit": _TEXT, "folder": _TEXT}
_HOME = re.compile(r"(?:/root|/home/[^/]+|(?:[A-Z]:)?/Users/[^/]+)(?=/|$)")
_SCRATCHPAD = re.compile(r"/[0-9a-f-]{36}/scratchpad/")  # Claude Code gives each session one, in a temporary folder.
_WORKTREE = re.compile(r"/(?:\.claude/|\.)worktrees/[^/]+")


class Change(NamedTuple):
    """`file` is as the call spelled it, and `path` is resolved."""

    call: Call
    agent_type: str | None
    tool: str
    how: str
    file: str
    path: str
    folder: str | None


def build(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    """A row for each file, or with a path for each change."""
    wanted = os.fspath(request.arguments["path"] or "") or None
    calls = query(connection, sql_file("tools/changes"), {**values, "only_reads": ONLY_READS})
    changes, unjudged = _judged(calls, keep_scratch=bool(wanted))
    listed = [(change, {}) for change in _of_path(changes, wanted)] if wanted else _by_file(changes)
    table = _table(connection, {**values, "path": wanted}, _CHANGE if wanted else _FILE, listed)
    table = table.with_column("unjudged_commands", "BIGINT", [len(unjudged)] * len(table.rows))
    result = result_of(connection, report, values, request, table)
    result.totals["unjudged_commands"] = len(unjudged)
    result.caveats[:0] = _unjudged_notes(unjudged, wanted)
    return result


def _judged(calls: Rows, *, keep_scratch: bool) -> tuple[list[Change], list[str]]:
    """The changes, and the commands that may have made others."""
    changes, unjudged = [], []
    effect = cache(partial(_effect, keep_scratch))
    for row in calls.rows:
        agent_type, tool, is_ok, target, is_cut, cwd, folder = row[len(_CALL) :]
        files, is_unjudged = effect(tool, is_ok, target, is_cut, cwd, folder)
        changes += [Change(row[: len(_CALL)], agent_type, tool, how, file, path, folder) for how, file, path in files]
        if is_unjudged:
            unjudged.append(target or "")
    return changes, unjudged


def _effect(
    keep_scratch: bool, tool: str, is_ok: bool, target: str, is_cut: bool, cwd: str | None, folder: str | None
) -> tuple[list[tuple[str, str, str]], bool]:
    """The `how`, `file` and `path` of each change that a call made, and whether it may have made others."""
    if tool in EDITORS:
        path = _at_home(resolve_path(target, cwd) or target, folder)
        return [(tool, target, path)] if keep_scratch or not _SCRATCHPAD.search(path) else [], False
    verdict = files_written(tool, target, cwd, target_cut=is_cut)
    if verdict.writes:
        verdict = named_files(verdict if keep_scratch else without_scratch(verdict, folder), cwd)
    if not is_ok:  # It may have stopped before its write or after it.
        return [], bool(verdict.doubts or verdict.writes)
    reasons = {_at_home(path, folder): reason for reason, path in reversed(verdict.writes) if path}
    return [(reason, path, path) for path, reason in sorted(reasons.items())], bool(verdict.doubts)


def _table(connection: Connection, values: Values, types: dict[str, str], listed: list[tuple[Change, Row]]) -> Rows:
    """A row for each change, with the further columns that come with it. Only these few are looked up in full."""
    if not listed:
        return rows_from(types, [])
    calls = json.dumps([dict(zip(_CALL, change.call, strict=True)) for change, _ in listed])
    found = query(connection, sql_file("tools/circumstances"), {**values, "calls": calls})
    about = {tuple(row[name] for name in _CALL): row for row in found.dicts()}
    return rows_from(types, (change._asdict() | about[change.call] | more for change, more in listed))


def _at_home(path: str, folder: str | None) -> str:
    """With `~` spelled out, where the project's folder shows whose home that is."""
    home = _HOME.match(resolve_path(folder or "", None) or "") if path.startswith("~/") else None
    return home[0] + path[1:] if home else path


def _by_file(changes: list[Change]) -> list[tuple[Change, Row]]:
    """The last change of each file with the sums of all, the most edited first."""
    by_path = defaultdict(list)
    for change in changes:
        by_path[change.path].append(change)
    listed = []
    for path, own in sorted(by_path.items(), key=lambda item: (-len(item[1]), item[0])):
        sums = {
            "file": next((change.file for change in own if change.how in EDITORS), path),
            "edits": len(own),
            "agent_types": ", ".join(sorted({change.agent_type for change in own if change.agent_type})) or None,
            "sessions": len({change.call[0] for change in own}),
        }
        listed.append((own[0], sums))
    return listed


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
