"""What formatters, linters and package managers write. Filling a cache does not count."""

from typing import NamedTuple

from transcript_tools.shell.commands import Command
from transcript_tools.shell.options import Outcome, split_options
from transcript_tools.words import names


class _Formatter(NamedTuple):
    """The words that make it rewrite files (none if it does unasked), and its own that stop it."""

    triggers: str = ""
    rehearsals: str = ""


_FORMATTERS = {
    "biome": _Formatter("--write --fix --apply"),
    "black": _Formatter(rehearsals="-c --code"),
    "eslint": _Formatter("--fix"),
    "gofmt": _Formatter("-w"),
    "goimports": _Formatter("-w"),
    "isort": _Formatter(rehearsals="-c -d -V --stdout --show-config --show-files"),
    "prettier": _Formatter("--write -w"),
    "rubocop": _Formatter("-a -A --autocorrect"),
    "ruff": _Formatter("format --fix --fix-only", "help rule --no-fix"),
    "rustfmt": _Formatter(rehearsals="-V stdout --emit=stdout --print-config"),
}
_REHEARSALS = names("--check --check-only --check-formatted --diff --dry-run")
# With these, a check may still leave files behind.
_SIDE_EFFECTS = names("init migrate --init --add-noqa --auto-gen-config -o --output-file --createstub")
_VALUED = names("""
    -l -c --config --line-length --select --extend-select --ignore --exclude --ext --profile --parser
    --ignore-path --log-level --target-version --edition --emit --max-warnings --rule --format --only
""")
# The linters that rewrite no file.
_CHECKERS = ("flake8", "go vet", "mypy", "pyflakes", "pylint", "pyright", "shellcheck", "ty")
_ELSEWHERE = names("-g --global --location --prefix -C --dir --cwd --directory --script --manifest-path -n")


def toolchain_effect(command: Command) -> Outcome:
    """The effect of a development tool; unknown for any other program."""
    program, name, role = command.program, command.name, command.role
    given = {word.partition("=")[0] for word in command.arguments}.union(command.arguments)
    if program in _FORMATTERS:
        return _formatter(program, command.arguments, given)
    if name in _CHECKERS or (program == "tsc" and role == "lint"):
        return name, None if given & _SIDE_EFFECTS else []
    if role == "reads" or (role in ("changes", "lint") and given & _REHEARSALS):
        return name, []
    return name, ["."] if role == "changes" and not given & _ELSEWHERE else None


def _formatter(program: str, arguments: list[str], given: set[str]) -> Outcome:
    triggers, rehearsals = map(names, _FORMATTERS[program])
    if program == "ruff" and arguments[:1] == ["check"]:
        triggers -= {"format"}
    if (triggers and not triggers & given) or given & (rehearsals | _REHEARSALS | {"-"}):
        return program, None if given & _SIDE_EFFECTS else []
    files = [word for word in split_options(arguments, _VALUED)[1] if word not in ("format", "check", "lint")]
    return f"{program} {min(triggers & given, default='')}".strip(), files or ["."]
