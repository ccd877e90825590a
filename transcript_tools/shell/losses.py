"""Commands that delete folders or drop data, apart from what is temporary, built, or made for tests."""

import posixpath
import re

from transcript_tools.shell.commands import Command
from transcript_tools.shell.options import split_options
from transcript_tools.shell.paths import is_inside, is_temporary, resolve_path
from transcript_tools.shell.programs import SQL_CLIENTS, signs_of
from transcript_tools.shell.syntax import HOLE, locate
from transcript_tools.shell.wrappers import split_find
from transcript_tools.words import names

# `out` and the like say so only alone: `sign-out` and `build-guide` are somebody's work.
_BUILT_WORD = re.compile(
    r"[._]?(?:tests?[_-])?(?:build|caches?|coverage|dist|generated|out|output|scratch)(?:[._-]?(?:\d+|\*|debug|release))?"
    r"|(?:.*[._-])?(?:te?mp|venv)(?:[._*\d-].*)?|\..*[_-]cache|.*\.(?:egg|dist)-info|cmake-build-.*",
    re.IGNORECASE,
)
_BUILT = names("""
    __pycache__ _site .angular .astro .dart_tool .docusaurus .DS_Store .eggs .elixir_ls .expo .gradle .hypothesis .next
    .nox .nuxt .svelte-kit .terraform .tox .turbo .vite bower_components DerivedData deps htmlcov node_modules obj
    playwright-report Pods site-packages storybook-static target test-results
""")
_ALSO_MODULES = names("build cache caches coverage deps env out output target")  # Below `src`, these hold code.
_BUILT_IN_PROJECT = names("bin env logs vendor")
# People write `rm -rf` for plain files too. These endings are those of folders.
_FILE = re.compile(
    r"[^.]\.(?!(?:app|bak|com|d|dev|git|io|net|old|org|x)$)[a-z][\w-]*$"
    r"|^(?:\.\w+(?:rc|ignore)|\.env|(?:Docker|Gem|Just|Make|Proc|Rake)file|LICENSE|README)$"
)
_FIND_ALL = names("-delete -depth -mindepth -type -print -xdev d f")

_SQL_NOISE = re.compile(r"'[^']*'|--\s[^\n]*|/\*.*?(?:\*/|$)", re.DOTALL)
_SQL_DROPS = re.compile(
    r"\s*(?:drop\s+(?:database|schema|table)\s|truncate\s|delete\s+from\s+[\w.\"`]+\s*$)", re.IGNORECASE
)
_SQL_OPTION = re.compile(r"^(?:--command=|--execute=|-[ce](?=\w+\s))")
_FOR_TESTS = re.compile(r"(?<![a-z])(?:tests?|testing|te?mp|scratch)(?:db)?(?![a-z])", re.IGNORECASE)

LOSS_SIGNS = (
    r"\brm\b[^\n]*\s-(-recursive|\w*[rR])|\s-delete\b",
    rf"\b({'|'.join(sorted(SQL_CLIENTS))})\b|\bredis-cli\b",
    signs_of("drop"),
)


def deleted_folders(command: Command, project: str | None) -> list[str | None]:
    """The folders of worth that `command` deletes whole, and None for each that is only known at run time."""
    targets: list[str] = []
    if command.program == "rm" and command.options.keys() & {"-r", "-R", "--recursive"}:
        targets = command.operands
    elif command.program == "find" and "-delete" in command.arguments:
        folders, expression, _ = split_find(command.arguments)
        if all(word in _FIND_ALL or word in folders or word.isdigit() for word in expression):
            targets = folders
    return folders_of_worth(targets, command.cwd, project)


def folders_of_worth(targets: list[str], cwd: str | None, project: str | None) -> list[str | None]:
    worth: list[str | None] = []
    for target in filter(None, targets):
        path = locate(target, cwd)
        if not (path and is_temporary(path, project)) and not _is_spare(path or target, project):
            worth.append(None if HOLE in target else path)
    return worth


def _is_spare(path: str, project: str | None) -> bool:
    """Whether it is a plain file or in a build folder. The folders that the project itself lies in do not count."""
    above = project and resolve_path(project, None)
    built = _BUILT | _BUILT_IN_PROJECT if above and is_inside(path, above) else _BUILT
    while above and not is_inside(path, above):
        above = posixpath.dirname(above) if posixpath.dirname(above) != above else None
    parts = path[len(above or "") :].split("/")
    sources = parts.index("src") if "src" in parts else len(parts)
    folders = parts[:sources] + [part for part in parts[sources:] if part not in _ALSO_MODULES]
    return any(part in built or _BUILT_WORD.fullmatch(part) for part in folders) or bool(_FILE.search(parts[-1]))


def drops_data(command: Command, before: Command | None, project: str | None) -> bool:
    """`before` may hand it statements through a pipe."""
    command, step = command.contained or command, command.step
    if _FOR_TESTS.search(step.text + step.document):
        return False
    if command.program in SQL_CLIENTS:
        echoed = before.arguments if before and step.piped and before.program in ("echo", "printf") else []
        return any(map(_drops, [*command.arguments, step.document, *echoed])) and not _is_throwaway(command, project)
    if command.program == "redis-cli":
        return any(word.lower() in ("flushall", "flushdb") for word in command.arguments[-2:])
    return command.role == "drop"


def _drops(sql: str) -> bool:
    statements = _SQL_NOISE.sub("", _SQL_OPTION.sub("", sql)).split(";")
    rolled_back = any(statement.strip().lower() == "rollback" for statement in statements)
    return not rolled_back and any(map(_SQL_DROPS.match, statements))


def _is_throwaway(command: Command, project: str | None) -> bool:
    """Whether the database is in memory, or a file that is temporary or only known at run time."""
    if command.program not in ("sqlite3", "duckdb"):
        return False
    file = next(iter(split_options(command.arguments, ("-c", "-s", "-cmd", "-init", "-separator"))[1]), ":memory:")
    path = locate(file, command.cwd)
    return file in (":memory:", "") or not path or is_temporary(path, project)
