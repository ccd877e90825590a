"""The parts of a command that are hard to undo. As with writes, doubt gives no finding."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from transcript_tools.claude_code.tools import names
from transcript_tools.shell.losses import LOSS_SIGNS, deleted_folders, dropped_data
from transcript_tools.shell.options import split_options
from transcript_tools.shell.paths import is_temporary
from transcript_tools.shell.patterns import matches
from transcript_tools.shell.subcommands import find_subcommand, sign_of
from transcript_tools.shell.syntax import HOLE, Step, locate
from transcript_tools.shell.unfolding import SHELL_PROGRAMS, inline_script, unfold_script

_DOWNLOADERS = ("curl", "wget")
_RUN_THEIR_INPUT = (*SHELL_PROGRAMS, "fish", "node", "perl", "python", "python3", "ruby", "source", ".")
_RELEASES = {
    **dict.fromkeys(("gh pr merge", "glab mr merge"), "a merge"),
    **dict.fromkeys(
        [
            *(f"{tool} publish" for tool in names("bun cargo flit hatch npm pdm pnpm poetry uv vsce yarn")),
            *("docker push", "dotnet nuget push", "gem push", "gh release create", "glab release create"),
            *("mix hex.publish", "mvn deploy", "podman push", "twine upload", "yarn npm publish"),
        ],
        "a release",
    ),
}
# The options that force a push, and the `+` before a branch, each with its pattern.
_FORCING = {
    **dict.fromkeys(("--force", "--force-with-lease"), "git push*--force*"),
    **{sign: f"git push* {sign}*" for sign in ("-f", "--mirror", "+")},
}
_REHEARSALS = names("--dry-run -help --help --version --disable-auto --draft")
# A command that none of these expressions finds has no risk of ours, and need not be parsed.
SIGNS = (
    r"\bpush\b.*(\s-\w*f|--force|--mirror|[\s'\"]\+)|--hard\b|\bclean\b.*\s-(-force|\w*f)",
    rf"\b(curl|wget)\b.*\|.*\b({'|'.join(_RUN_THEIR_INPUT[:-1])})\b|[(`]\s*(curl|wget)\b",
    *map(sign_of, _RELEASES),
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
    steps = [item for item in items if isinstance(item, Step) and item.words]
    complete = not any(isinstance(item, str) for item in items)
    found = list(_downloads_run(steps))
    for before, step in pairwise([None, *steps]):
        assert step
        if own := next((pattern for pattern in patterns if matches(step, [pattern])), None):
            found.append(Risk("a command on your list", None, step, own))
        if _REHEARSALS.intersection(word.partition("=")[0] for word in step.words):
            continue
        folders = deleted_folders(step, project)
        complete = complete and None not in folders
        if folder := next(filter(None, folders), None):
            found.append(
                Risk("a recursive delete", "rm *" if step.words[0] == "rm" else "find *-delete*", step, folder)
            )
        elif pattern := dropped_data(step, before, project):
            found.append(Risk("a command that drops data", pattern, step))
        elif risk := _git(step, project) if step.words[0] == "git" else _release(step):
            found.append(risk)
    return Risks(tuple(found), complete)


def _git(step: Step, project: str | None) -> Risk | None:
    general, words = split_options(step.words[1:], ("-C", "-c", "--git-dir", "--work-tree"), leading=True)
    command, *rest = words or [""]
    options, operands = split_options(rest, ("-o", "-e", "--push-option", "--exclude", "--repo"))
    if "-n" in options or "-h" in options:
        return None
    if command == "push":
        given = [*options, *(branch[:1] for branch in operands[1:])]
        return next((Risk("a forced push", _FORCING[sign], step) for sign in given if sign in _FORCING), None)
    folder = locate(general.get("-C", "."), step.cwd)
    if folder and is_temporary(folder, project):
        return None
    if command == "reset" and "--hard" in options:
        return Risk("a hard reset", "git reset*--hard*", step)
    # `-X` removes only what git ignores.
    if command == "clean" and options.keys() & {"-f", "--force"} and "-d" in options and "-X" not in options:
        as_delete = step._replace(words=["rm", "-r", "--", *(operands or ["."])], cwd=folder)
        if deleted := next(filter(None, deleted_folders(as_delete, project)), None):
            return Risk("a recursive delete of untracked files", "git clean *", step, deleted)
    return None


def _release(step: Step) -> Risk | None:
    found = find_subcommand(step.words, _RELEASES)
    if not found or "-h" in step.words or (found.name == "cargo publish" and "-n" in step.words):
        return None
    return Risk(_RELEASES[found.name], found.pattern, step)


def _downloads_run(steps: list[Step]) -> Iterator[Risk]:
    """`curl … | sh`, `sh -c "$(curl …)"` and `sh <(curl …)`. A substitution's commands follow the one that has it."""
    download = None
    for step, after in pairwise([*steps, None]):
        assert step
        program = step.words[0]
        if program in _DOWNLOADERS:
            download = step
        elif download and not step.piped and step.text not in download.text:
            download = None
        source = _source_of_code(program, step.words[1:])
        inside = after and after.words[0] in _DOWNLOADERS and after.text in step.text
        if (source == "-" and step.piped and download) or (source in (HOLE, "/dev/fd/63") and inside):
            yield Risk("a download as a script", f"{program} *", download if source == "-" and download else step)


def _source_of_code(program: str, arguments: list[str]) -> str | None:
    """The text or the file that an interpreter runs; `-` for its standard input."""
    if (script := inline_script(program, arguments)) is not None or program not in _RUN_THEIR_INPUT:
        return script
    options, operands = split_options(arguments, ("-o", "-O"), leading=True)
    if program in SHELL_PROGRAMS:
        return "-" if "-s" in options or not operands else operands[0]
    return None if any(re.fullmatch("-[cemnpE]|--.*", name) for name in options) else (operands or ["-"])[0]
