"""A shell command: which checks it runs, what it printed, and how it ended in the background."""

import re
from functools import lru_cache

from transcript_tools.claude_code.records.values import between, string
from transcript_tools.facts.notes import Background, Check, Exit
from transcript_tools.facts.rows import At, Facts, Output
from transcript_tools.facts.tables import Call
from transcript_tools.files.repair import Record
from transcript_tools.shell.commands import commands_of, may_check
from transcript_tools.shell.programs import CHECK_WORDS, CONTAINERS, PAGERS, PREPARERS, STASHING

_IN_BACKGROUND = re.compile(r"Command (?:running in background|.{0,200}?backgrounded.{0,100}?) with ID: (\w{1,100})")
_EXIT_CODE = re.compile(r"Background command .*(?:failed with |completed \()exit code (\d{1,3})\)?$", re.DOTALL)
_MAY_CHECK = CONTAINERS.union(CHECK_WORDS)


def add_checks(facts: Facts) -> None:
    """For all calls of a batch in one go, which is quicker than parsing each between other work."""
    for file_id, pos, call_id, tool, line in facts.rows(Call, "tool_use_id", "tool", "target"):
        if line and tool in ("Bash", "PowerShell"):
            for check in _checks(line):
                facts.add((file_id, pos), Check(call_id, *check))


@lru_cache(maxsize=1024)
def _checks(line: str) -> list[tuple[str, bool, bool, bool, bool]]:
    if not may_check(line):
        return []
    # Trees that stayed in the cache would keep the garbage collector busy.
    commands, others = commands_of.__wrapped__(line), []
    deciding: dict[str, bool] = {}
    runs, is_stashed = [], False
    for command in commands:
        if kind := command.program in _MAY_CHECK and command.check:
            if not is_stashed:  # A run on the old code says nothing of the new.
                deciding[kind] = deciding.get(kind, True) and command.step.decides
            runs.append(command.name)
        else:
            others.append(command)
            if command.name.startswith("git stash"):
                is_stashed = command.name in STASHING
    sets_status = all(c.program in (PAGERS if c.step.piped else PREPARERS) for c in others)
    shows_output = not any(c.step.outputs or (c.step.piped and c.program not in PAGERS) for c in commands)
    is_repeated = len(set(runs)) < len(runs)
    return [(kind, decides, sets_status, shows_output, is_repeated) for kind, decides in deciding.items()]


def add_output(facts: Facts, at: At, call_id: object, text: str, details: Record) -> None:
    launch = _IN_BACKGROUND.match(text)
    if task := string(details.get("backgroundTaskId")) or (launch and launch[1]):
        facts.add(at, Background(call_id, task))
    else:
        facts.add(at, Output(call_id, None, text))


def add_exit(facts: Facts, at: At, task: str, summary: str) -> None:
    """From the summary of a task's notification."""
    if found := _EXIT_CODE.match(summary):
        facts.add(at, Exit(task, int(found[1])))


def add_fetched_output(facts: Facts, at: At, text: str) -> None:
    """From the result of TaskOutput, once the command has ended."""
    header, _, output = text.partition("<output>")
    task, code = between(header, "<task_id>", "<"), between(header, "<exit_code>", "<")
    if task and re.fullmatch(r"[0-9]{1,3}", code):
        facts.add(at, Exit(task, int(code)))
        facts.add(at, Output(None, task, output.rpartition("</output>")[0]))
