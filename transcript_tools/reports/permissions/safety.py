"""Which rules may be suggested. Only what is known to be routine may; all else gets the reason why not."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from transcript_tools.reports.permissions.needs import LONGEST, Need, is_read_only
from transcript_tools.shell.patterns import matches, plain
from transcript_tools.shell.programs import SHELLS
from transcript_tools.shell.risks import find_risks
from transcript_tools.shell.syntax import Step
from transcript_tools.shell.wrappers import program_name, unwrap
from transcript_tools.words import names

# No argument makes one of these run another program, so a `*` may follow.
_WITH_ANY_ARGUMENTS = re.compile(
    r"(?:git (?:add|commit)|mkdir|docker (?:compose )?(?:logs|ps)"
    r"|gh (?:issue (?:list|view)|pr (?:checks|diff|list|status|view)|run (?:list|view|watch)))(?: .*)?"
)
# These check or build a project. Most have an option that runs any program, so only an exact command is suggested.
_TASK = (
    r"(?:build|check|compile|fmt|format|lint|test|tests|typecheck|type-check)"
    r"(?:[:_-](?:all|check|ci|e2e|fix|integration|types|unit))?"
)
_ROUTINE = re.compile(
    r"(?:biome (?:check|format|lint)|black|ctest|eslint|flake8|gofmt|golangci-lint run|isort|jest|mypy|phpunit|prettier"
    r"|pylint|pyright|pytest|rspec|rubocop|ruff (?:check|format)|shellcheck|tsc|vitest"
    r"|cargo (?:build|check|clippy|fmt|test)|dotnet (?:build|test)|go (?:build|fmt|test|vet)"
    rf"|mix (?:compile|credo|format|test)|swift (?:build|test)|(?:bun|npm|pnpm|yarn) (?:run )?{_TASK})(?: .*)?"
    rf"|(?:\./gradlew|\./mvnw|gradle|just|make|mvn|rake)(?: (?:{_TASK}|-q|-s|-j\d*))+"
    r"|git fetch(?: origin)?"
)
# Arguments that name a program to run, or lead out of the project.
_REACHING = re.compile(r"[ =](?:[/~]|\.\.(?:/| |$))|/\.\./| --?(?:\w*exec|\S*shell|\S*plugin|config|loader|require)")
_INTERPRETERS = re.compile(r"python[\d.]*|deno|eval|node|osascript|perl|php|pwsh|ruby|source|ssh|\.")
# An MCP tool's rule covers all its inputs, and only its name says what it does.
_READING = names("describe find get list lookup read resolve search view")
_ACTING = names("""
    and code command create credential credentials delete drop env eval evaluate exec execute fetch file files key keys
    merge or password publish query remove replace run script secret secrets send set shell sql token tokens update url
    write
""")
_PLAIN_NAME = re.compile(r"\w[\w @+,.-]*(?<! )")
_SENSITIVE = re.compile(
    r"(?i)(?:agents|claude)(?:\.local)?\.md|bin|hooks|node_modules|scripts|venv|id_.*"
    r"|.*(?:credential|passw|secret|shadow|token).*|.*\.(?:env|key|p12|pem)"
)
_HOME = re.compile(r"(?i)(?:[a-z]:)?(?:[/\\](?:root|(?:home|users)(?:[/\\][^/\\]+)?))?[/\\]?")
_PUBLIC_HOST = re.compile(r"domain:(?:[a-z0-9-]+\.)+(?!(?:internal|lan|local|localhost)$)[a-z]{2,}")


def objection(need: Need, anchors: Iterable[str | None], risky: Sequence[str]) -> str | None:
    """Why the rule for `need` is too much to suggest. `anchors` are the folders of the sessions that needed it."""
    if need.tool in ("Bash", "Edit", "Read", "WebFetch") and not need.parts:
        return "would allow all"
    if len(need.parts) > LONGEST:
        return "too long"
    if need.tool == "Bash":
        return _of_command(need, tuple(risky))
    if need.tool in ("Edit", "Read"):
        return _of_path(need, anchors)
    if need.tool == "WebFetch":
        return None if _PUBLIC_HOST.fullmatch(need.parts[0]) else "not a public host"
    if mcp := re.fullmatch(r"mcp__[\w-]+?__([\w-]+)", need.tool, re.ASCII):
        words = [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", mcp[1])]
        return None if _READING.intersection(words[:2]) and not _ACTING.intersection(words) else "may do more than read"
    return None if need.tool == "WebSearch" else "would allow all"


@lru_cache(maxsize=4096)
def _of_command(need: Need, risky: tuple[str, ...]) -> str | None:
    program, arguments = program_name(need.parts[0]), [*need.parts[1:]]
    text = " ".join(need.parts)
    if find_risks(text, "/project", "/project").found or any(_may_match(need, own) for own in risky):
        return "risky"
    if is_read_only(need.parts) and (need.whole or program != "git"):
        return "needs no rule"
    if program in SHELLS or _INTERPRETERS.fullmatch(program) or unwrap(program, arguments) is not None:
        return "interpreter or runner"
    if _WITH_ANY_ARGUMENTS.fullmatch(text):
        return None
    if not _ROUTINE.fullmatch(" ".join([program, *arguments])) or _REACHING.search(f" {text}"):
        return "not known to be safe"
    return None if need.whole else "its arguments vary"


def _may_match(need: Need, pattern: str) -> bool:
    """Whether some command could match both. With stars on both sides, only what comes before them tells."""
    text = " ".join(need.parts)
    if need.whole:
        return matches(Step([*need.parts], [], None, text), [pattern])
    start = plain(pattern.replace(":*", "*").partition("*")[0])
    return start.startswith(text) or text.startswith(start)


def _of_path(need: Need, anchors: Iterable[str | None]) -> str | None:
    root, *components = need.parts
    if root and (need.tool == "Edit" or not need.whole):
        return "outside the project"
    if not root and any(_HOME.fullmatch(anchor or "") for anchor in anchors):
        return "not in a project"
    folders = components[:-1] if need.whole else components  # The files at a project's top say what its commands run.
    if not folders or any(name.startswith(".") or _SENSITIVE.fullmatch(name) for name in components):
        return "sensitive path"
    return None if all(map(_PLAIN_NAME.fullmatch, components)) else "unusual name"
