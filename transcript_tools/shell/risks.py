"""The parts of a command that are hard to undo. As with writes, doubt gives no finding."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from transcript_tools.shell.commands import REDIRECTION, Command, inline_script, unfold_script
from transcript_tools.shell.git import repository
from transcript_tools.shell.losses import LOSS_SIGNS, deleted_folders, drops_data, folders_of_worth
from transcript_tools.shell.options import split_options
from transcript_tools.shell.paths import is_temporary
from transcript_tools.shell.patterns import matches
from transcript_tools.shell.programs import SHELLS, signs_of
from transcript_tools.shell.syntax import HOLE, Step, locate
from transcript_tools.words import names

_DOWNLOADERS = ("curl", "wget")
_RUN_THEIR_INPUT = (*SHELLS, "fish", "node", "perl", "python", "ruby", "source", ".")
# The options that force a push, and the `+` before a branch, each with its pattern.
_FORCING = {
    **dict.fromkeys(("--force", "--force-with-lease"), "git push*--force*"),
    **{sign: f"git push* {sign}*" for sign in ("-f", "--mirror", "+")},
}
_REHEARSALS = names("--dry-run -help --help --version --disable-auto --draft")
# A command that none of these expressions finds has no risk of ours, and need not be parsed.
SIGNS = (
    r"\bpush\b.*(\s-\w*f|--force|--mirror|[\s'\"]\+)|--hard\b|\bclean\b.*\s-(-force|\w*f)",
    rf"\b(curl|wget)\b.*\|.*\b({'|'.join(_RUN_THEIR_INPUT[:-1])})|[(`]\s*(curl|wget)\b",
    signs_of("merge", "release"),
    *LOSS_SIGNS,
)


class Risk(NamedTuple):
    """`what` it is, as in "a forced push", and a permission rule's `pattern` for it. Both are our own words.

    `about` is the folder that is deleted, or the user's pattern that matches.
    """

    what: str
    pattern: str | None
    step: Step
    about: str | None = None


class Risks(NamedTuple):
    """Unless `complete`, there may be others."""

    found: tuple[Risk, ...] = ()
    complete: bool = True


def find_risks(command: str, cwd: str | None, project: str | None, patterns: Sequence[str] = ()) -> Risks:
    """The risks in `command`, run in `cwd` by a session of `project`. `patterns` are the user's own."""
    items = list(unfold_script(command, cwd))
    commands = [item for item in items if isinstance(item, Command) and item.program != REDIRECTION]
    complete = not any(isinstance(item, str) for item in items)
    found = list(_downloads_run(commands))
    for before, each in pairwise([None, *commands]):
        assert each
        step = each.step._replace(words=each.words)
        if own := next((pattern for pattern in patterns if matches(step, [pattern])), None):
            found.append(Risk("a command on your list", None, step, own))
        if _REHEARSALS.intersection(word.partition("=")[0] for word in each.words):
            continue
        folders = deleted_folders(each, project)
        complete = complete and None not in folders
        if folder := next(filter(None, folders), None):
            found.append(Risk("a recursive delete", "rm *" if each.program == "rm" else "find *-delete*", step, folder))
        elif drops_data(each, before, project):
            found.append(Risk("a command that drops data", _pattern(each), step))
        elif each.program == "git":
            found += filter(None, [_git(each, project)])
        elif each.role in ("merge", "release") and not each.options.keys() & {"-h", "-n"}:
            found.append(Risk(f"a {each.role}", _pattern(each), step))
    return Risks(tuple(found), complete)


def _pattern(command: Command) -> str:
    name = command.name.split()
    spread = "*".join(dict.fromkeys([command.step.words[0], *name]))
    return f"{command.name} *" if command.step.words[: len(name)] == name else f"{spread}*"


def _git(git: Command, project: str | None) -> Risk | None:
    options, operands, step = git.options, git.operands, git.step
    if "-n" in options or "-h" in options:
        return None
    if git.verb == "push":
        given = [*options, *(branch[:1] for branch in operands[1:])]
        return next((Risk("a forced push", _FORCING[sign], step) for sign in given if sign in _FORCING), None)
    folder = locate(repository(git), git.cwd)
    if folder and is_temporary(folder, project):
        return None
    if git.verb == "reset" and "--hard" in options:
        return Risk("a hard reset", "git reset*--hard*", step)
    # `-X` removes only what git ignores.
    if git.verb == "clean" and options.keys() & {"-f", "--force"} and "-d" in options and "-X" not in options:
        deleted = next(filter(None, folders_of_worth(operands or ["."], folder, project)), None)
        return Risk("a recursive delete of untracked files", "git clean *", step, deleted) if deleted else None
    return None


def _downloads_run(commands: list[Command]) -> Iterator[Risk]:
    """`curl … | sh`, `sh -c "$(curl …)"` and `sh <(curl …)`. A substitution's commands follow the one that has it."""
    download = None
    for command, after in pairwise([*commands, None]):
        assert command
        step = command.step
        if command.program in _DOWNLOADERS:
            download = step
        elif download and not step.piped and step.text not in download.text:
            download = None
        source = _source_of_code(command)
        inside = after and after.program in _DOWNLOADERS and after.step.text in step.text
        if (source == "-" and step.piped and download) or (source in (HOLE, "/dev/fd/63") and inside):
            yield Risk("a download as a script", _pattern(command), download if source == "-" and download else step)


def _source_of_code(command: Command) -> str | None:
    """The text or the file that an interpreter runs; `-` for its standard input."""
    program, arguments = command.program, command.arguments
    if (script := inline_script(command)) is not None or program not in _RUN_THEIR_INPUT:
        return script
    options, operands = split_options(arguments, ("-o", "-O"), leading=True)
    if program in SHELLS:
        return "-" if "-s" in options or not operands else operands[0]
    return None if any(re.fullmatch("-[cemnpE]|--.*", name) for name in options) else (operands or ["-"])[0]
