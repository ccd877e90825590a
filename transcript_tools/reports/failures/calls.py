"""Whether a failed call's work was done later, or left failing."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from transcript_tools.claude_code.tools import EDITORS, SHELLS
from transcript_tools.reports.failures import later
from transcript_tools.reports.failures.commands import failed_command, in_short
from transcript_tools.reports.failures.later import SHIPPING, Session
from transcript_tools.shell.commands import commands_of
from transcript_tools.shell.paths import is_inside, is_temporary, resolve_path
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Row

# The options with which a runner picks some of the tests.
_PICKS = ("-k", "-m", "-t", "-p", "-run", "--filter", "-F", "--tests", "--testPathPattern", "--testNamePattern")
_FROM_THE_SHELL = re.compile(r"cd: |^Exit code \d+: (?:\(eval\)|\S*\b(?:ba|z)?sh):")
_PATH = re.compile(r"[/.]|^tests?$")


class Scope(NamedTuple):
    """What a check ran, and on what."""

    name: str
    paths: tuple[str, ...]
    picks: tuple[str, ...]

    def covers(self, other: "Scope") -> bool:
        """As `pytest` does for `pytest tests/test_cart.py -k tax`."""
        inside = all(any(is_inside(path, mine) for mine in self.paths) for path in other.paths)
        return inside and self.picks in ((), other.picks)


def judge_calls(connection: Connection, failures: list[Row]) -> None:
    """Settle `recovered` and `unresolved`, which SQL has set from equal calls alone, and name each one's `command`.

    `thing` is what the tries of one piece of work share.
    """
    judged = []
    for failure in failures:
        if failure["tool"] in SHELLS and failure["target"]:
            command = failed_command(failure["target"], failure["cwd"], failure["check"])
            failure["command"] = in_short(failure["target"], failure["cwd"], failure["check"])
            if _FROM_THE_SHELL.search(failure["message"] or ""):  # It may be about any part of the line.
                failure["command"] = failure["target"]
            failure["thing"] = failure["name"] = command.name if command else failure["target"]
        if failure["outcome"] == "error" and not failure["recovered"] and failure["target"]:
            judged += [failure] if failure["tool"] in (*SHELLS, *EDITORS) else []
    sessions = later.load(connection, [(failure["session_id"], failure["when"]) for failure in judged])
    tries = defaultdict(list)
    for failure in judged:
        session = sessions[failure["session_id"]]
        if failure["tool"] in EDITORS:
            failure["recovered"] = _is_written_later(failure, session) or None
        elif failure["check"] and _scopes(failure["target"], failure["cwd"], failure["check"]):
            _judge_check(failure, session)
        else:
            _judge_command(failure, session)
        if not failure["recovered"]:
            tries[failure["session_id"], failure["thing"]].append(failure)
    for (_, thing), (last, *earlier) in tries.items():
        # A commit that failed once and was not tried again has often been made in another way.
        last["unresolved"] &= bool(earlier) or thing not in SHIPPING
        for failure in earlier:  # A check that still fails did so all along. A commit may have met another obstacle.
            failure["unresolved"] = last["unresolved"] and (
                thing not in SHIPPING or failure["problem"] == last["problem"]
            )


@lru_cache(maxsize=4096)
def _scopes(line: str, cwd: str | None, kind: str) -> list[Scope]:
    scopes = []
    for command in commands_of(line, cwd):
        if command.check == kind:
            # Without the test or the line in a file, and Go's `./...` for all below a folder.
            named = [re.sub(r":\D*\d*$|::.*|/?\.\.\.$", "", word) for word in command.operands if _PATH.search(word)]
            paths = tuple(resolve_path(path or ".", command.cwd or cwd or "/") or path for path in named or ["."])
            picks = tuple(command.options[name] for name in _PICKS if name in command.options)
            scopes.append(Scope(command.name, paths, picks))
    return scopes


def _judge_check(failure: Row, session: Session) -> None:
    """It is left failing if no later run may have shown otherwise, and no later change may have mended it."""
    kind, when = failure["check"], failure["when"]
    failed = _scopes(failure["target"], failure["cwd"], kind)
    failure["thing"], is_open = tuple(failed), True
    for run in session.checks_after(when, kind):
        if run.checks[kind] is not False:
            scopes = _scopes(run.target, run.cwd, kind)
            if run.checks[kind] and all(any(s.name == f.name and s.covers(f) for s in scopes) for f in failed):
                failure["recovered"] = True
                return
            failure["hook_passed"] = failure.get("hook_passed") or (run.checks[kind] and not scopes)
            # `npx vitest` may be what `npm test` runs, and a test that passes alone may only be flaky.
            # What a hook of git's ran has no scope, and may be less.
            is_open &= not any(
                (kind == "test" or s.name == f.name) and (s.covers(f) or f.covers(s)) for s in scopes for f in failed
            )
    is_scratch = all(is_temporary(path, session.folder) for scope in failed for path in scope.paths)
    failure["unresolved"] = is_open and not is_scratch and not session.is_changed_after(when, kind)


def _judge_command(failure: Row, session: Session) -> None:
    """Of other commands, only a commit or a push is plainly work that was left undone."""
    if not (failed := failed_command(failure["target"], failure["cwd"], None)):
        return
    sign, is_git = failed.name.split()[-1], failed.name in SHIPPING
    for call in session.soon_after(failure["when"]):
        if call.succeeded and sign in call.target:
            for command in call.commands:
                if command.name == failed.name and (is_git or command.operands == failed.operands):
                    failure["recovered"] = failure["recovered"] or command.step.decides or None
            if failure["recovered"]:
                return
    failure["unresolved"] = is_git and session.last_shipped < failure["when"]


def _is_written_later(failure: Row, session: Session) -> bool:
    """By a command. One that runs a script may have done so unseen, so an edit is never said to be left failing."""
    path, name = resolve_path(failure["target"], failure["cwd"]), re.split(r"[/\\]", failure["target"])[-1]
    calls = (call for call in session.soon_after(failure["when"]) if call.succeeded and name in call.target)
    return any(write.path == path for call in calls for write in session.writes(call))
