"""What a shell command was for, so that one which failed can be told from a later one that did the same."""

import re
from functools import lru_cache
from typing import NamedTuple

from transcript_tools.shell.grammar import ShellSyntaxError
from transcript_tools.shell.programs import READERS
from transcript_tools.shell.syntax import HOLE, Step, parse_shell
from transcript_tools.shell.verdict import Verdict, judge_step
from transcript_tools.shell.wrappers import program_name, unwrap
from transcript_tools.words import names

# What a program, or the task that it is told to run, is for. Such work matters if it is left failing.
_PURPOSES = {
    word: purpose
    for purpose, words in {
        "test": "test tests pytest unittest jest vitest mocha rspec phpunit ctest tox nox",
        "build": "build compile make tsc xcodebuild",
        "check": "check typecheck lint mypy pyright ruff eslint biome flake8 pylint rubocop clippy vet credo dialyzer",
        "commit": "commit",
        "push": "push",
        "merge": "merge rebase cherry-pick",
        "deploy": "deploy publish",
    }.items()
    for word in names(words)
}
# Programs whose first operand says what to do.
_WITH_VERBS = names("""
    bun cargo deno docker dotnet gh git go gradle gradlew just make mix mvn mvnw npm pnpm poetry rake ruff swift task
    uv yarn
""")
_PYTHON = re.compile(r"python[\d.]*")
_FILLERS = ("run", "run-script", "compose")
_OPTIONS_BEFORE_VERB = ("-C", "-c", "-f", "--prefix", "--filter", "--cwd", "--dir", "-w")
_STATUS_LOST = re.compile(r"\||;|(?<![&>])&(?![&>])|\n\s*\S")
_PLACE = re.compile(r"[/.]|^tests?$")
_MAX_WRAPPERS = 8


class Job(NamedTuple):
    """One simple command that does more than look something up.

    Attributes:
        name: The program and its verb, as in `git push`, without wrappers such as `uv run`.
        operands: What it is run on. Of a check, only the paths.
        has_status: Whether the whole command fails if this does. It does not in `pytest | tail`.
    """

    name: str
    purpose: str | None
    operands: frozenset[str]
    has_status: bool

    def signs(self) -> list[str]:
        """A command with a job of the same purpose has one of these words."""
        return [word for word, purpose in _PURPOSES.items() if purpose == self.purpose] or self.name.split()[-1:]

    def covers(self, failed: "Job") -> bool:
        """Whether this does all that `failed` was to do, as `pytest` does for `pytest tests/test_cart.py`."""
        if self.name != failed.name or not self.purpose:
            return self[:3] == failed[:3]
        if not (self.operands and failed.operands):
            return not self.operands
        return all(any(_holds(mine, theirs) for mine in self.operands) for theirs in failed.operands)


@lru_cache(maxsize=4096)
def jobs_of(command: str) -> tuple[Job, ...]:
    """In the order of the text. A command that does not parse has none."""
    try:
        steps = parse_shell(command.replace(HOLE, ""))
    except ShellSyntaxError:
        return ()
    return tuple(job for step in steps if (job := _job(step, command)))


def _job(step: Step, command: str) -> Job | None:
    if not (words := _unwrapped(step.words)) or HOLE in words[0] or words[0] in READERS:
        return None
    if "--help" in words or "--version" in words:
        return None
    name = [words[0].rpartition("/")[2]]
    operands = [word for word in words[1:] if not word.startswith("-")]
    if name[0] in _WITH_VERBS:
        valued = {words[i + 1] for i, word in enumerate(words[1:-1], 1) if word in _OPTIONS_BEFORE_VERB}
        operands = [word for word in operands if word not in _FILLERS and word not in valued]
        name, operands = name + operands[:1], operands[1:]
    purposes = (_PURPOSES.get(part) for word in name[::-1] for part in (word, *re.split(r"[:_.-]", word)))
    purpose = next(filter(None, purposes), None)
    if name[0] in ("git", "gh") and purpose in ("check", "merge") and name[1] not in _PURPOSES:
        purpose = None  # `git check-ignore` and `git merge-base` answer a question.
    if not purpose and judge_step(step) == Verdict():
        return None
    if purpose and name[0] == "git":
        operands = [word for word in words if word == "--abort"]  # Whatever the message or the branch.
    elif purpose:
        operands = [_place(word) for word in operands if _PLACE.search(word)]
    rest = command.partition(step.text)[2]
    line = rest.partition("\n")[0]  # If it opens a heredoc, the next lines are no commands.
    has_status = not _STATUS_LOST.search(line if "<<" in line else rest) or "pipefail" in command
    return Job(" ".join(name), purpose, frozenset(operands) - {""}, has_status)


def _unwrapped(words: list[str]) -> list[str]:
    for _ in range(_MAX_WRAPPERS):
        if not words:
            break
        program = program_name(words[0])
        if _PYTHON.fullmatch(program) and words[1:2] == ["-m"]:
            words = words[2:]
        elif inner := unwrap(program, words[1:]):
            words = inner.words
        else:
            break
    return words


def _place(operand: str) -> str:
    """A path without the test or the line in it. The current folder is the empty path."""
    return "/".join(part for part in operand.partition(":")[0].split("/") if part.strip("."))


def _holds(folder: str, path: str) -> bool:
    """Either may be relative to another folder than the other is."""
    return f"/{folder}/" in f"/{path}/" or folder.endswith(f"/{path}")
