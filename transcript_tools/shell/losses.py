"""Commands that delete folders or drop data, apart from what is temporary, built, or made for tests."""

import posixpath
import re

from transcript_tools.claude_code.tools import names
from transcript_tools.shell.options import split_options
from transcript_tools.shell.paths import is_inside, is_temporary, resolve_path
from transcript_tools.shell.subcommands import find_subcommand, sign_of
from transcript_tools.shell.syntax import HOLE, Step, locate
from transcript_tools.shell.wrappers import split_find

_BUILT_WORD = re.compile(
    r"(?:^|[._-])(?:build|caches?|coverage|dist|generated|out|output|scratch|te?mp|venv)(?:[._*-]|$)", re.IGNORECASE
)
_BUILT = names("""
    __pycache__ _site .angular .astro .dart_tool .docusaurus .DS_Store .eggs .elixir_ls .expo .gradle .hypothesis .next
    .nox .nuxt .svelte-kit .terraform .tox .turbo .vite bower_components DerivedData deps htmlcov node_modules obj
    playwright-report Pods site-packages storybook-static target test-results
""")
_ALSO_MODULES = names("cache caches coverage env output")  # Below `src`, these hold code.
_BUILT_IN_PROJECT = names("bin env logs vendor")
# People write `rm -rf` for plain files too. These endings are those of folders.
_FILE = re.compile(
    r"[^.]\.(?!(?:app|bak|com|d|dev|git|io|net|old|org|x)$)[a-z][\w-]*$"
    r"|^(?:\.\w+(?:rc|ignore)|\.env|(?:Docker|Gem|Just|Make|Proc|Rake)file|LICENSE|README)$"
)
_FIND_ALL = names("-delete -depth -mindepth -type -print -xdev d f")

_SQL_CLIENTS = names("duckdb mariadb mysql psql sqlcmd sqlite3")
_CONTAINERS = names("docker docker-compose kubectl podman")
_SQL_NOISE = re.compile(r"'[^']*'|--\s[^\n]*|/\*.*?(?:\*/|$)", re.DOTALL)
_SQL_DROPS = re.compile(
    r"\s*(?:drop\s+(?:database|schema|table)\s|truncate\s|delete\s+from\s+[\w.\"`]+\s*$)", re.IGNORECASE
)
_SQL_OPTION = re.compile(r"^(?:--command=|--execute=|-[ce](?=\w+\s))")
# The words that such a command starts with, and options of which it needs one.
_DROPS = {
    "aws s3 rb": "--force",
    "aws s3 rm": "--recursive",
    "docker compose down": "-v --volumes",
    "docker volume prune": "",
    "docker volume rm": "",
    "docker-compose down": "-v --volumes",
    "dropdb": "",
    "kubectl delete namespace": "",
    "kubectl delete ns": "",
    "kubectl delete pvc": "",
    "mix ecto.drop": "",
    "mix ecto.reset": "",
    "prisma migrate reset": "",
    "rails db:drop": "",
    "rails db:reset": "",
    "rake db:drop": "",
    "rake db:reset": "",
    "supabase db reset": "",
    "terraform destroy": "",
}
_FOR_TESTS = re.compile(r"(?<![a-z])(?:tests?|testing|te?mp|scratch)(?:db)?(?![a-z])", re.IGNORECASE)

LOSS_SIGNS = (
    r"\brm\b[^\n]*\s-(-recursive|\w*[rR])|\s-delete\b",
    rf"\b({'|'.join(sorted(_SQL_CLIENTS))})\b|\bredis-cli\b",
    *map(sign_of, _DROPS),
)


def deleted_folders(step: Step, project: str | None) -> list[str | None]:
    """The folders of worth that `step` deletes whole, and None for each that is only known at run time."""
    program, *arguments = step.words
    targets: list[str] = []
    if program == "rm":
        options, operands = split_options(arguments)
        targets = operands if options.keys() & {"-r", "-R", "--recursive"} else []
    elif program == "find" and "-delete" in arguments:
        folders, expression, _ = split_find(arguments)
        if all(word in _FIND_ALL or word in folders or word.isdigit() for word in expression):
            targets = folders
    deleted: list[str | None] = []
    for target in filter(None, targets):
        path = locate(target, step.cwd)
        if not (path and is_temporary(path, project)) and not _is_spare(path or target, project):
            deleted.append(None if HOLE in target else path)
    return deleted


def _is_spare(path: str, project: str | None) -> bool:
    """Whether it is a plain file or in a build folder. The folders that the project itself lies in do not count."""
    above = project and resolve_path(project, None)
    built = _BUILT | _BUILT_IN_PROJECT if above and is_inside(path, above) else _BUILT
    while above and not is_inside(path, above):
        above = posixpath.dirname(above) if posixpath.dirname(above) != above else None
    parts = path[len(above or "") :].split("/")
    sources = parts.index("src") if "src" in parts else len(parts)
    folders = parts[:sources] + [part for part in parts[sources:] if part not in _ALSO_MODULES]
    return any(part in built or _BUILT_WORD.search(part) for part in folders) or bool(_FILE.search(parts[-1]))


def dropped_data(step: Step, before: Step | None, project: str | None) -> str | None:
    """A permission rule's pattern for `step`, if it drops data. `before` may hand it statements through a pipe."""
    words, outer = step.words, ""
    if words[0] in _CONTAINERS and "exec" in words[:6]:
        start = next((i for i, word in enumerate(words) if word in (*_SQL_CLIENTS, "dropdb", "redis-cli")), None)
        if start is None:
            return None
        words, outer = words[start:], f"{words[0]} *"
    program, *arguments = [words[0].removeprefix("./").removeprefix("bin/"), *words[1:]]
    if program in _SQL_CLIENTS:
        echoed = before.words[1:] if before and step.piped and before.words[0] in ("echo", "printf") else []
        drops = any(map(_drops, [*arguments, step.document, *echoed])) and not _is_throwaway(step, words, project)
        pattern = f"{program} *" if drops else None
    elif program == "redis-cli":
        pattern = "redis-cli *" if {"flushall", "flushdb"} & {word.lower() for word in arguments[-2:]} else None
    else:
        known = find_subcommand([program, *arguments], _DROPS)
        needed = names(_DROPS[known.name]) if known else ()
        pattern = known.pattern if known and (not needed or any(word in needed for word in arguments)) else None
    return outer + pattern if pattern and not _FOR_TESTS.search(step.text + step.document) else None


def _drops(sql: str) -> bool:
    statements = _SQL_NOISE.sub("", _SQL_OPTION.sub("", sql)).split(";")
    rolled_back = any(statement.strip().lower() == "rollback" for statement in statements)
    return not rolled_back and any(map(_SQL_DROPS.match, statements))


def _is_throwaway(step: Step, words: list[str], project: str | None) -> bool:
    """Whether the database is in memory, or a file that is temporary or only known at run time."""
    if words[0] not in ("sqlite3", "duckdb"):
        return False
    file = next(iter(split_options(words[1:], ("-c", "-s", "-cmd", "-init", "-separator"))[1]), ":memory:")
    path = locate(file, step.cwd)
    return file in (":memory:", "") or not path or is_temporary(path, project)
