"""What a session ran and changed after a given call."""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from transcript_tools.claude_code.tools import EDITORS
from transcript_tools.claude_code.writes import files_written
from transcript_tools.reports.runner import sql_file
from transcript_tools.shell.commands import Command, commands_of
from transcript_tools.shell.git import LEAVES_FILES
from transcript_tools.shell.paths import is_inside
from transcript_tools.shell.programs import CHECKS
from transcript_tools.shell.verdict import Verdict, Write, judge_step
from transcript_tools.shell.writes import without_scratch
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import query

When = tuple[int, int]  # A call's time in microseconds, and its place in its thread.

SHIPPING = ("git commit", "git push")
# What is not put right within this many calls counts as unknown, so that each failure takes a bounded time.
_HORIZON = 100


class LaterCall(NamedTuple):
    """A command or an edit. `checks` says for each kind of check in it whether that passed."""

    when: When
    tool: str
    target: str
    cwd: str | None
    succeeded: bool
    checks: dict[str, bool | None]

    @property
    def commands(self) -> tuple[Command, ...]:
        return () if self.tool in EDITORS else commands_of(self.target, self.cwd)


class Session:
    def __init__(self, calls: list[LaterCall], folder: str | None) -> None:
        self.calls, self.folder = calls, folder
        self._times = [call.when for call in calls]

    def soon_after(self, when: When) -> list[LaterCall]:
        start = bisect_right(self._times, when)
        return self.calls[start : start + _HORIZON]

    def checks_after(self, when: When, kind: str) -> list[LaterCall]:
        runs = self._checks[kind]
        start = bisect_right(runs, when, key=lambda call: call.when)
        return runs[start : start + _HORIZON]

    def writes_after(self, when: When, kind: str) -> list[Write]:
        """What was changed after the check of this kind in the call at `when`."""
        calls = self.calls[bisect_right(self._times, when) :]
        return self._writes_behind(when, kind) + [write for call in calls for write in self.writes(call)]

    def is_changed_after(self, when: When, kind: str) -> bool:
        """Also by a script, a formatter or an install, which name no files."""
        return when < self.last_write or when < self.last_unjudged or bool(self._writes_behind(when, kind))

    def writes(self, call: LaterCall) -> list[Write]:
        is_void = call.tool in EDITORS and not call.succeeded
        return [] if is_void else self._kept(files_written(call.tool, call.target, call.cwd))

    @cached_property
    def last_shipped(self) -> When:
        """When git last made or pushed a commit."""
        for call in reversed(self.calls):
            if call.succeeded and "git" in call.target and any(c.name in SHIPPING for c in call.commands):
                return call.when
        return (0, 0)

    @cached_property
    def last_write(self) -> When:
        return next((call.when for call in reversed(self.calls) if self.writes(call)), (0, 0))

    @cached_property
    def last_unjudged(self) -> When:
        """When a command last ran that may have written files without naming them."""
        return next((call.when for call in reversed(self.calls) if _runs_more(call)), (0, 0))

    @cached_property
    def _checks(self) -> dict[str, list[LaterCall]]:
        runs = defaultdict(list)
        for call in self.calls:
            for kind in call.checks:
                runs[kind].append(call)
        return runs

    def _writes_behind(self, when: When, kind: str) -> list[Write]:
        """In the same line, as `git stash pop` makes after the tests were run on the old code."""
        commands = self.calls[bisect_left(self._times, when)].commands
        kinds = {kind} if any(command.check == kind for command in commands) else CHECKS
        behind = takewhile(lambda command: command.check not in kinds, reversed(commands))
        return [write for c in behind if not c.step.piped for write in self._kept(judge_step(c.step))]

    def _kept(self, verdict: Verdict) -> list[Write]:
        """Git's own files do not count, nor do scratch files, unless checks ran among them."""
        kept = without_scratch(verdict, self.folder).writes
        return [
            write
            for write in verdict.writes
            if write.reason not in (*LEAVES_FILES, "mkdir")
            and (write in kept or any(is_inside(write.path or "", folder) for folder in self._checked_folders))
        ]

    @cached_property
    def _checked_folders(self) -> set[str]:
        moved = (call for call in self.calls if call.checks and "cd " in call.target)
        return {command.cwd for call in moved for command in call.commands if command.check and command.cwd}


def _runs_more(call: LaterCall) -> bool:
    """Whether it runs something that may write, other than a check or git."""
    others = (c for c in call.commands if not (c.check or c.step.piped or c.program in ("git", "gh")))
    return call.tool not in EDITORS and (not call.commands or any(judge_step(c.step).doubts for c in others))


def load(connection: Connection, starts: Iterable[tuple[str, When]], agent: object = None) -> dict[str, Session]:
    """Each of these sessions, from the first of its moments on. With `agent`, only what that one did."""
    first: dict[str, int] = {}
    for session_id, (moment, _) in starts:
        first[session_id] = min(moment, first.get(session_id, moment))
    asked = json.dumps([{"session_id": session_id, "first": moment} for session_id, moment in first.items()])
    calls, folders = defaultdict(list), {}
    rows = query(connection, sql_file("failures/later"), {"asked": asked, "by_agent": agent}).rows if first else ()
    for session_id, folder, *call, checks in rows:
        calls[session_id].append(LaterCall._make([*call, dict(checks or ())]))
        folders[session_id] = folder
    return {session_id: Session(calls[session_id], folders.get(session_id)) for session_id in first}
