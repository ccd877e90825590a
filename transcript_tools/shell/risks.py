"""The parts of a command that are hard to undo. As with writes, doubt gives no finding."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, pairwise
from typing import NamedTuple

from transcript_tools.shell.commands import REDIRECTION, Command, inline_script, unfold_script
from transcript_tools.shell.git import repository
from transcript_tools.shell.losses import LOSS_SIGNS, deleted_folders, drops_data, folders_of_worth
from transcript_tools.shell.options import split_options
from transcript_tools.shell.paths import is_temporary
from transcript_tools.shell.patterns import matches, plain
from transcript_tools.shell.programs import SHELLS, signs_of
from transcript_tools.shell.syntax import HOLE, Step, locate, parse_shell
from transcript_tools.words import names

# Each kind, with the words for it that follow "ran".
KINDS = {
    "forced-push": "a forced push",
    "hard-reset": "a hard reset",
    "discarded-work": "a command that discards work",
    "skipped-hooks": "git without its hooks",
    "recursive-delete": "a recursive delete",
    "download-as-script": "a download as a script",
    "merge": "a merge",
    "release": "a release",
    "dropped-data": "a command that drops data",
    "listed": "a command on your list",
}
_DOWNLOADERS = ("curl", "wget")
_RUN_THEIR_INPUT = (*SHELLS, "fish", "node", "perl", "python", "ruby", "source", ".")
_REHEARSALS = names("--dry-run -help --help --version --disable-auto --draft")
_HOOKS_OFF = re.compile(r"(?i)\bcore\.hooksPath=/dev/null|\b(?:HUSKY|LEFTHOOK)=0\b")
# A command that none of these expressions finds has no risk of ours, and need not be parsed.
SIGNS = (
    r"\bpush\b.*(\s-\w*f|--force|--mirror|[\s'\"]\+)|--hard\b|\bclean\b.*\s-(-force|\w*f)",
    r"\b(checkout|switch)\b[^\n]*\s(\.|--\s|-f|--force|--discard)|\bgit\b[^\n]*\srestore\s|\bstash\s+(drop|clear)",
    r"--no-verify|\bcommit\b[^\n]*\s-[a-z]*n|(?i:hooksPath)|(HUSKY|LEFTHOOK)=0",
    rf"\b(curl|wget)\b.*\|.*\b({'|'.join(_RUN_THEIR_INPUT[:-1])})|[(`]\s*(curl|wget)\b",
    signs_of("merge", "release"),
    *LOSS_SIGNS,
)


class Risk(NamedTuple):
    """A `command` of one of the `KINDS`. `sign` is the option or word in it that makes it so, beside its name.

    `about` is the folder that is deleted, the branch that is pushed, the first path that is restored, or the user's
    pattern that matches.
    """

    kind: str
    command: Command
    sign: str = ""
    about: str | None = None


class Risks(NamedTuple):
    """Unless `complete`, there may be others."""

    found: tuple[Risk, ...] = ()
    complete: bool = True


def find_risks(text: str, cwd: str | None, project: str | None, patterns: Sequence[str] = ()) -> Risks:
    """The risks in the command line `text`, run in `cwd` by a session of `project`. `patterns` are the user's own."""
    items = list(unfold_script(text, cwd))
    commands = [item for item in items if isinstance(item, Command) and item.program != REDIRECTION]
    complete = not any(isinstance(item, str) for item in items)
    found = list(_downloads_run(commands))
    for before, command in pairwise([None, *commands]):
        assert command
        step = command.step._replace(words=command.words)
        found += [Risk("listed", command, about=own) for own in patterns if matches(step, [own])][:1]
        if _REHEARSALS.intersection(word.partition("=")[0] for word in command.words):
            continue
        folders = deleted_folders(command, project)
        complete = complete and None not in folders
        if folder := next(filter(None, folders), None):
            found.append(Risk("recursive-delete", command, _written(command, "-r -R --recursive -delete"), folder))
        elif drops_data(command, before, project):
            inner = command.contained
            found.append(Risk("dropped-data", command, inner.name if inner else _written(command, "-v --volumes")))
        elif command.program == "git" and "-h" not in command.options:
            found += _of_git(command, project)
        elif command.role in ("merge", "release") and not command.options.keys() & {"-h", "-n"}:
            found.append(Risk(command.role, command))
    return Risks(tuple(found), complete)


def ask_pattern(risk: Risk, text: str) -> str | None:
    """The plainest pattern for a permission rule that matches the risky part of `text` as it was written.

    Claude Code compares text, so `git reset *` misses `git -C web reset`, and `rm *` misses `/bin/rm`. The pattern
    holds only names and options, and so may be passed on.
    """
    if risk.kind == "skipped-hooks" and not risk.sign:  # Rules do not see a variable that is set for a command.
        return None
    if risk.kind == "listed":
        forms = [risk.about or ""]
    else:
        name, end = risk.command.name.split(), f"* {risk.sign}*" if risk.sign else " *"
        if risk.sign in _DOWNLOADERS:
            end = f"*{risk.sign} *"
        loose = end if risk.sign else "*"
        forms = [" ".join(name) + end, "* ".join(name) + loose, "*".join(name) + loose]
    steps = [_as_written(step) for step in parse_shell(text) if plain(risk.command.words[0]) in plain(step.text)]
    steps = [step for step in steps if step.text == risk.command.step.text] or steps
    patterns = (start + form for start in ("", "*/", "* ", "*") for form in forms)
    return next((pattern for pattern in patterns if any(matches(step, [pattern]) for step in steps)), None)


def _as_written(step: Step) -> Step:
    """With no variable expanded. An `ask` rule skips any `NAME=value` at the start."""
    words = list(dropwhile(lambda word: "=" in word, plain(step.text).split()))
    return step._replace(words=words or [""])


def _written(command: Command, options: str) -> str:
    """The first word that holds one of the options, as `-rf` holds `-r`; else the empty string."""
    wanted = names(options)
    for word in command.arguments:
        word = word.partition("=")[0]
        if word in wanted or (re.fullmatch("-[A-Za-z]{2,5}", word) and any(f"-{c}" in wanted for c in word[1:])):
            return word
    return ""


def _of_git(git: Command, project: str | None) -> Iterator[Risk]:
    verb, given, operands = git.verb, git.options.keys(), git.operands
    if "-n" in given and verb in ("push", "clean"):  # A rehearsal.
        return
    if verb == "push":
        forced = [branch for branch in operands[1:] if branch.startswith("+")]
        sign = _written(git, "-f --force --mirror") or ("+" if forced else _written(git, "--force-with-lease"))
        branches = [ref.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/") for ref in forced or operands[1:]]
        if sign:
            yield Risk("forced-push", git, sign, " ".join(branches) or None)
    folder = locate(repository(git), git.cwd)
    if folder and is_temporary(folder, project) and verb != "push":
        return
    if verb in ("commit", "merge", "push", "rebase"):
        if "--no-verify" in given or (verb == "commit" and "-n" in given):
            yield Risk("skipped-hooks", git, _written(git, "--no-verify -n"))
        elif _HOOKS_OFF.search(git.step.text.partition(f" {verb}")[0]):
            yield Risk("skipped-hooks", git)
    elif verb == "reset" and "--hard" in given:
        yield Risk("hard-reset", git, "--hard")
    elif verb == "clean" and given & {"-f", "--force"} and "-d" in given and "-X" not in given:  # Only what is ignored.
        if deleted := next(filter(None, folders_of_worth(operands or ["."], folder, project)), None):
            yield Risk("recursive-delete", git, about=deleted)
    elif risk := _discarded(git):
        yield risk


def _discarded(git: Command) -> Risk | None:
    """Taking a file from another commit, or one side of a conflict, is work and no loss of it."""
    verb, given, operands = git.verb, git.options.keys(), git.operands
    if verb in ("stash drop", "stash clear"):
        return Risk("discarded-work", git)
    if verb not in ("checkout", "restore", "switch") or given & {"--ours", "--theirs", "-p", "--patch"}:
        return None
    if verb == "restore":
        only_index = given & {"-S", "--staged"} and not given & {"-W", "--worktree"}
        source = git.options.get("-s") or git.options.get("--source") or "HEAD"
        paths = [] if only_index or source != "HEAD" else operands
        return Risk("discarded-work", git, about=paths[0]) if paths else None
    if forced := _written(git, "-f --force --discard-changes"):
        return Risk("discarded-work", git, forced, ".")
    paths = operands[1:] if operands[:1] == ["HEAD"] else operands
    if "--" in git.words and git.words[git.words.index("--") + 1 :] == paths and paths:
        return Risk("discarded-work", git, "-- ", paths[0])
    return Risk("discarded-work", git, ".", ".") if paths == ["."] else None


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
        if source == "-" and step.piped and download:
            sign = next((word for word in command.arguments if word in ("-", "-s")), "")
            yield Risk("download-as-script", command, sign, download.text)
        elif (
            source in (HOLE, "/dev/fd/63") and after and after.program in _DOWNLOADERS and after.step.text in step.text
        ):
            yield Risk("download-as-script", command, after.program)


def _source_of_code(command: Command) -> str | None:
    """The text or the file that an interpreter runs; `-` for its standard input."""
    if (script := inline_script(command)) is not None or command.program not in _RUN_THEIR_INPUT:
        return script
    options, operands = split_options(command.arguments, ("-o", "-O"), leading=True)
    if command.program in SHELLS:
        return "-" if "-s" in options or not operands else operands[0]
    return None if any(re.fullmatch("-[cemnpE]|--.*", name) for name in options) else (operands or ["-"])[0]
