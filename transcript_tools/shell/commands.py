"""The commands that a command line runs: behind wrappers, in `find -exec`, and in the text of `sh -c`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from transcript_tools.shell.grammar import ShellSyntaxError
from transcript_tools.shell.options import split_options
from transcript_tools.shell.programs import (
    CHECK_WORDS,
    CHECKS,
    CONTAINERS,
    FIXING_TASKS,
    SHELLS,
    TAKES_A_VERB,
    TASK_RUNNERS,
    TASKS,
    TOOLS,
    Check,
    Role,
    listed_role,
    valued_options,
)
from transcript_tools.shell.syntax import HOLE, Step, locate, parse_shell
from transcript_tools.shell.wrappers import Inner, program_name, split_find, unwrap
from transcript_tools.words import names

REDIRECTION = ">"

_MAX_WRAPPERS = 8
_WORDS_ONLY = re.sub(rb"[^\w.-]", b" ", bytes(range(256)))  # A table that turns all else into spaces.
# With these, a check runs nothing or never ends.
_NO_CHECK = names("""
    --help --version --dry-run --collect-only --co --fixtures --list --list-tests --listTests -list --init --showConfig
    --print-config --watch
""")
_NO_CHECK_IN_TASK = names("clean dev fix install serve setup ui update watch")


class Command(NamedTuple):
    """One program that runs, behind any wrappers.

    Attributes:
        program: `pytest` for `uv run python3.12 -m pytest`. A project's own script keeps its path.
        verb: `pr merge` for `gh -R a/b pr merge 1`, `test:unit` for `npm run test:unit`, and empty for `rm`.
        options: With their values, from before and after the verb.
        operands: Those after the verb.
        words: As they were written, from the program on.
        step: The simple command that it is part of, with its wrappers and redirections.
    """

    program: str
    verb: str
    options: dict[str, str]
    operands: list[str]
    words: list[str]
    cwd: str | None
    step: Step

    @property
    def name(self) -> str:
        return f"{self.program} {self.verb}".rstrip()

    @property
    def arguments(self) -> list[str]:
        return self.words[1:]

    @property
    def tasks(self) -> list[str]:
        """Of a task runner. npm and its kin run one task, and hand it the other operands."""
        return [self.verb] if self.program in ("bun", "npm", "pnpm", "yarn") else [self.verb, *self.operands]

    @property
    def fixes(self) -> bool:
        """Whether it may mend what a linter found, as `ruff check --fix`, `cargo fmt` and `npm run lint:fix` do."""
        verbs = " ".join(self.tasks) if self.program in TASK_RUNNERS else self.verb
        is_named = self.program in TOOLS and not FIXING_TASKS.isdisjoint(re.split(r"[ :_-]", verbs))
        return is_named or "--fix" in self.options or "--write" in self.options

    @property
    def role(self) -> Role | None:
        """What the table of programs says it is for."""
        role = listed_role(self.name, frozenset(self.options))
        if role or self.program not in TASK_RUNNERS:
            return role
        found = {"build"} if self.name == "make" else set(map(_task_check, self.tasks))
        return next((check for check in CHECKS if check in found), None)

    @property
    def check(self) -> Check | None:
        """Whether it runs tests, a build or a linter, also in a container."""
        if not _NO_CHECK.isdisjoint(self.arguments) or self.arguments[-1:] == ["-h"]:
            return None
        role = (self.contained or self).role
        if role == "test" and "--no-run" in self.options:
            return "build"
        return next((check for check in CHECKS if check == role), None)

    @property
    def contained(self) -> "Command | None":
        """What `docker exec` and the like run. Its paths are not those of this machine."""
        verb = self.verb.rpartition(" ")[2]
        if self.program not in CONTAINERS or verb not in ("exec", "run") or verb not in self.words:
            return None
        after = self.words[self.words.index(verb) + 1 :]
        words = split_options(after, valued_options(self.name), leading=True)[1][1:]
        words = words[words.index("--") + 1 :] if self.program == "kubectl" and "--" in words else words
        inside = [item for item in _commands(words, None, self.step, 1) if isinstance(item, Command)]
        return next((command for command in inside if command.role), inside[0] if inside else None)


@lru_cache(maxsize=4096)
def commands_of(text: str, cwd: str | None = None) -> tuple[Command, ...]:
    """In the order of the text. What does not parse, or is only known at run time, is left out."""
    return tuple(item for item in unfold_script(text, cwd) if isinstance(item, Command) and item.program != REDIRECTION)


def may_check(text: str) -> bool:
    """False for most lines that run no tests, build or linter, and far quicker than parsing them."""
    words = text.encode(errors="replace").translate(_WORDS_ONLY).decode().replace(".exe", "").split()
    return any(word in text.lower() for program in CHECK_WORDS.keys() & words for word in CHECK_WORDS[program])


def unfold(step: Step, depth: int = 0) -> Iterator[Command | str]:
    """Each program of a step, and then its output files as the operands of the program `REDIRECTION`.

    A string in between says why something that runs cannot be seen.
    """
    yield from _commands(step.words, step.cwd, step, depth)
    if step.outputs:
        yield Command(REDIRECTION, "", {}, step.outputs, [REDIRECTION, *step.outputs], step.cwd, step)


def unfold_script(text: str, cwd: str | None, depth: int = 0, *, outer: Step | None = None) -> Iterator[Command | str]:
    try:
        steps = parse_shell(text, cwd)
    except ShellSyntaxError as error:
        yield str(error)
        return
    for step in steps:
        if outer:
            step = step._replace(
                conditional=step.conditional or outer.conditional, decides=step.decides and outer.decides
            )
        yield from unfold(step, depth)


def inline_script(command: Command) -> str | None:
    """The commands that `eval` or a shell is given as text."""
    if command.program == "eval":
        return " ".join(command.arguments)
    if command.program in SHELLS:
        options, operands = split_options(command.arguments, ("-o", "-O"), leading=True)
        if "-n" in options:  # Checks the syntax and runs nothing.
            return ""
        if "-c" in options and operands:
            return operands[0]
    return None


def _commands(words: list[str], cwd: str | None, step: Step, depth: int) -> Iterator[Command | str]:
    if not words:
        return
    program = program_name(words[0])
    inners: list[Inner] = []
    if depth > _MAX_WRAPPERS:
        yield "the command is too complex"
    elif HOLE in program:
        yield "the program is only known at run time"
    elif (inner := unwrap(program, words[1:])) is not None:
        inners = [inner]
    else:
        yield (command := Command(program, *_split(program, words[1:]), words, cwd, step))
        if program == "find":
            inners = split_find(command.arguments)[2]
        elif script := inline_script(command):
            yield from unfold_script(script, cwd, depth + 1, outer=step)
    for inner in inners:
        yield from _commands(inner.words, locate(inner.folder, cwd) if inner.folder else cwd, step, depth + 1)


def _split(program: str, rest: list[str]) -> tuple[str, dict[str, str], list[str]]:
    """The verb, the options and the operands."""
    name, options = program, {}
    while name in TAKES_A_VERB and rest:
        leading, rest = split_options(rest, valued_options(name), leading=True)
        options.update(leading)
        verb, *rest = rest or [""]
        if name == "yarn" and verb == "workspace":
            rest = rest[1:]
        # A toolchain, as in `cargo +nightly`, a variable, as in `make V=1`, and a number of jobs are no verbs.
        elif not (re.match(r"$|\+|\d+$|\w+=", verb) or (name in TASK_RUNNERS and verb in ("run", "run-script"))):
            name += f" {verb}"
    later, operands = split_options(rest, valued_options(name))
    return name[len(program) + 1 :], options | later, operands


def _task_check(task: str) -> Check | None:
    """`test:unit`, `:app:testDebug` and `unit-tests` run tests, and `build:test` builds. `test:watch` never ends."""
    parts = [task, *re.split(r"[:_-]", re.sub(r"(?<=[a-z])(?=[A-Z])", ":", task).lower())]
    if _NO_CHECK_IN_TASK.intersection(parts):
        return None
    return next((check for part in parts for check, words in TASKS.items() if part in words), None)
