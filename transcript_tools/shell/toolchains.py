"""What formatters, linters and package managers write. Filling a cache does not count."""

from typing import NamedTuple

from transcript_tools.claude_code.tools import names
from transcript_tools.shell.options import Outcome, split_options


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
_CHECKERS = names("flake8 mypy pyflakes pylint pyright shellcheck ty")
# The verbs that change the project, and those that only report.
MANAGERS = {
    "bun": ("add install remove", "outdated"),
    "cargo": ("add fmt remove", "metadata tree"),
    "docker": ("", "images info inspect logs ps version"),
    "go": ("fmt get", "doc list version vet"),
    "mix": ("format", "help"),
    "npm": ("ci i install uninstall update", "explain info list ls outdated root view why"),
    "pip": ("", "check freeze list show"),
    "pip3": ("", "check freeze list show"),
    "pnpm": ("add i install remove update", "list ls outdated why"),
    "poetry": ("add remove", "check show"),
    "uv": ("add remove", ""),
    "yarn": ("add install remove", "info list why"),
}
_ELSEWHERE = names("-g --global --location --prefix -C --dir --cwd --directory --script --manifest-path -n")


def toolchain_effect(program: str, arguments: list[str]) -> Outcome:
    """The effect of a development tool; unknown for any other program."""
    given = {word.partition("=")[0] for word in arguments}.union(arguments)
    if program in _FORMATTERS:
        return _formatter(program, arguments, given)
    if program in _CHECKERS or (program == "tsc" and "--noEmit" in given):
        return program, None if given & _SIDE_EFFECTS else []
    if program in MANAGERS and arguments:
        writes, reads = map(names, MANAGERS[program])
        label = f"{program} {arguments[0]}"
        if arguments[0] in reads or (arguments[0] in writes and given & _REHEARSALS):
            return label, []
        return label, ["."] if arguments[0] in writes and not given & _ELSEWHERE else None
    return program, None


def _formatter(program: str, arguments: list[str], given: set[str]) -> Outcome:
    triggers, rehearsals = map(names, _FORMATTERS[program])
    if program == "ruff" and arguments[:1] == ["check"]:
        triggers -= {"format"}
    if (triggers and not triggers & given) or given & (rehearsals | _REHEARSALS | {"-"}):
        return program, None if given & _SIDE_EFFECTS else []
    files = [word for word in split_options(arguments, _VALUED)[1] if word not in ("format", "check", "lint")]
    return f"{program} {min(triggers & given, default='')}".strip(), files or ["."]
