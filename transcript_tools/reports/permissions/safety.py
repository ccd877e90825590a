"""Which questions a setting would spare, and which rules may be suggested. In doubt, the answer is no."""

import re
from collections.abc import Iterable, Sequence

from transcript_tools.claude_code.tools import BASH_SHELLS, EDITORS
from transcript_tools.reports.permissions.needs import AskedCall, NeededRule, is_read_only, needs_of, steps_of
from transcript_tools.shell.commands import Command, commands_of
from transcript_tools.shell.paths import is_inside, resolve_path
from transcript_tools.shell.patterns import matches, plain, without_wrappers
from transcript_tools.shell.programs import TASK_RUNNERS, TASKS
from transcript_tools.shell.syntax import HOLE, Step, locate
from transcript_tools.shell.verdict import judge

_LONGEST = 20  # Words in a rule.
_LONGEST_COMMAND = 10_000  # Claude Code always asks about a longer one.
_TASK = re.compile(
    rf"(?:{'|'.join(sorted(word for words in TASKS.values() for word in words))})"
    r"(?:[:_-](?:all|check|ci|e2e|integration|types|unit))?"
)
# Arguments that name a program to run, lead out of the project, rewrite files or publish.
_REACHING = re.compile(
    r"[ =](?:[/~]|\.\.(?:/| |$))|/\.\./| --?(?:\w*exec|\S*shell|\S*plugin|config|loader|require|fix|push|u\b|update)"
)
_PUBLIC_HOST = re.compile(r"domain:(?:[a-z0-9-]+\.)+(?!(?:internal|lan|local|localhost)$)[a-z]{2,}")


def objection(need: NeededRule, risky: Sequence[str]) -> str | None:
    """Why the rule for `need` is not one to suggest. `risky` are the user's own patterns."""
    if need.tool == "Bash" and need.parts:
        return _of_command(need, risky)
    if need.tool == "WebFetch" and need.parts:
        return None if _PUBLIC_HOST.fullmatch(need.parts[0]) else "not a public host"
    if need.tool in ("Edit", "Read") and need.parts[:1] != ("",):
        return "outside the project"
    return "see acceptEdits" if need.tool == "Edit" else "would allow too much"


def _of_command(need: NeededRule, risky: Sequence[str]) -> str | None:
    """Most checks have an option that runs any program, so a rule has no `*`."""
    text = " ".join(need.parts)
    commands = commands_of(text)
    if len(commands) != 1 or not _only_checks(commands[0], text):
        return "not a known check"
    if any(matches(commands[0].step, [pattern]) for pattern in risky):
        return "on your risky list"
    return None if need.whole else "its arguments vary"


def _only_checks(command: Command, text: str) -> bool:
    if not command.check or command.contained or len(command.words) > _LONGEST:
        return False
    if " ".join(command.words) != text or _REACHING.search(f" {text}") or judge(text).writes:
        return False  # Behind a runner or a variable, or with an argument that does more.
    if command.program not in TASK_RUNNERS:
        return True
    return all(map(_TASK.fullmatch, command.tasks)) and "-f" not in command.options and "=" not in text


def rules_suffice(call: AskedCall) -> bool:
    """Whether rules for the call's needs would have let it run unasked."""
    if call.tool not in BASH_SHELLS:
        return True
    steps = steps_of(call)
    if not steps or len(call.target or "") > _LONGEST_COMMAND or re.search("[$`]", call.target or ""):
        return False
    programs = {step.words[0] for step in steps if step.words}
    return not programs >= {"cd", "git"} and all(_stays_inside(step, call.anchor) for step in steps)


def _stays_inside(step: Step, anchor: str | None) -> bool:
    """Claude Code asks about a redirection as about an edit, and about `cd` or a read outside the project."""
    if any(file != "/dev/null" for file in (*step.outputs, *step.inputs)):
        return False
    named = step.words[1:] or ["~" if step.words == ["cd"] else "."] if step.words and is_read_only(step) else []
    places = [locate(word, step.cwd) for word in (".", *named) if HOLE not in word]
    return all(place and anchor and is_inside(place, anchor) for place in places)


def accept_edits_covers(call: AskedCall) -> bool:
    """An edit inside the project. Even that mode asks about Claude Code's own folder, `.git` and other hidden files."""
    path = resolve_path(call.target, call.cwd) if call.tool in EDITORS and call.target else None
    anchor = call.anchor and resolve_path(call.anchor, None)
    if not path or not anchor or not is_inside(path, anchor):
        return False
    return "/." not in path[len(anchor) :] and not re.search(r"/\.claude/(?!worktrees/)", path)


class Refusals:
    """The calls that were refused, kept so that a rule can be checked against all of them at once."""

    def __init__(self, calls: Iterable[AskedCall]) -> None:
        self._rules: set[str] = set()
        self._unparsed: set[str] = set()
        for call in calls:
            if call.tool not in BASH_SHELLS:
                self._rules.update(need.rule for need in needs_of(call))
            elif (steps := steps_of(call)) is None:
                self._unparsed.add(plain(call.target or ""))
            else:
                forms = (" ".join(words) for step in steps if step.words for words in without_wrappers(step.words))
                self._rules.update(f"Bash({plain(form)})" for form in forms)

    def covered_by(self, need: NeededRule) -> bool:
        return need.rule in self._rules or any(" ".join(need.parts) in command for command in self._unparsed)
