"""What each known program is for. The audit, checks, failures, files and permissions all go by this table."""

import re
from functools import lru_cache
from typing import Literal

from transcript_tools.words import names

Check = Literal["test", "build", "lint"]
Role = Literal[Check, "reads", "changes", "merge", "release", "drop"]
CHECKS: tuple[Check, ...] = ("test", "build", "lint")

# These write no file, whatever their arguments.
READERS = names("""
    : [ ack ag alias basename bat break cal cat cd cksum cmp column comm continue cut date df diff dig dirname
    disown du echo egrep exit expand expr false fgrep file fold free getconf grep groups head hexdump hostname
    id jobs join jq kill killall locale ls lsof md5 md5sum mktemp more netstat nl nproc nslookup od paste
    pgrep ping pkill popd printenv printf ps pushd pwd read readlink realpath return rev rg seq set sha1sum
    sha256sum sha512sum shasum shift shopt sleep ss stat strings sw_vers tac tail test tr true tty type umask
    uname uptime wait wc whereis which whoami yes zcat zgrep
""")

# These only set the scene for the rest of a line.
PREPARERS = names(". cd echo export popd pushd set sleep source")
# These hand on the start or the end of all that they get, and do not fail.
PAGERS = names("cat head tail tee")
STASHING = ("git stash", "git stash push", "git stash save")
# An entry is a program with its verbs, where `a|b` is either. If options follow, it needs one of them. `changes` is
# for verbs that change the project as a whole, and `drop` for those that drop data. The first entry that fits holds.
_TABLE: dict[Role, str] = {
    "lint": """
        basedpyright|flake8|mypy|pyflakes|pylint|pyright|ty, ruff check, ruff format --check --diff, pre-commit run,
        black|isort --check --check-only,
        eslint|oxlint|stylelint|svelte-check, biome check|ci|lint, prettier --check -c, tsc|tsgo|vue-tsc --noEmit,
        deno check|lint, next lint, astro check,
        go vet, golangci-lint run, staticcheck, cargo check|clippy, cargo fmt --check, rustfmt --check,
        dotnet format --verify-no-changes, rubocop|standardrb,
        mix credo|dialyzer, mix format --check-formatted, phpstan|shellcheck|swiftlint
    """,
    "test": """
        nox|pytest|tox|unittest, django-admin|hatch|manage.py test,
        ava|jest|mocha|vitest, bun|deno|ng|playwright test, cypress run, node|tsx --test,
        go test, gotestsum, cargo test, cargo nextest run, dotnet test, rspec, rails test,
        bats|ctest|pest|phpunit, dart|flutter|mix|swift test
    """,
    "build": """
        compileall|py_compile, hatch|poetry|uv build, tsc|tsgo|tsup|vue-tsc|webpack, astro|bun|next|ng|nuxt|vite build,
        cargo|dotnet|go|swift build, javac|msbuild|xcodebuild, mix compile, cmake --build, docker build
    """,
    "reads": """
        bun outdated, cargo metadata|tree, docker images|info|inspect|logs|ps|version, go doc|list|version, mix help,
        npm explain|info|list|ls|outdated|root|view|why, pip check|freeze|list|show, pnpm list|ls|outdated|why,
        poetry check|show, yarn info|list|why
    """,
    "changes": """
        bun|yarn add|install|remove, cargo add|fmt|remove, go fmt|get, mix format, npm ci|i|install|uninstall|update,
        pnpm add|i|install|remove|update, poetry|uv add|remove, gh pr checkout
    """,
    "merge": "gh pr merge, glab mr merge",
    "release": """
        bun|cargo|flit|hatch|npm|pdm|pnpm|poetry|uv|vsce|yarn publish, yarn npm publish, docker|gem|podman push,
        dotnet nuget push, gh|glab release create, mix hex.publish, mvn|mvnw deploy, twine upload
    """,
    "drop": """
        aws s3 rb --force, aws s3 rm --recursive, docker compose down -v --volumes, docker-compose down -v --volumes,
        docker volume prune|rm, dropdb, kubectl delete namespace|ns|pvc, mix ecto.drop|ecto.reset, prisma migrate reset,
        rails|rake db:drop|db:reset, supabase db reset, terraform destroy
    """,
}
# Words that a verb follows, beyond those that the table shows.
_WITH_VERBS = "git, gcloud, bundle, gh issue|repo|run|workflow, uv pip|tool, go mod, git stash|worktree"

# Their operands name the project's own tasks, and a task's name says what it is for.
TASK_RUNNERS = names("bun composer gradle gradlew just make mise mvn mvnw npm nx pnpm rake task turbo yarn")
TASKS: dict[Check, frozenset[str]] = {
    "test": names("test tests spec e2e verify"),
    "build": names("build compile assemble package"),
    "lint": names("lint typecheck type-check check check-types clippy vet"),
}
FIXING_TASKS = names("fix fmt format")
PYTHON_MODULES = names("compileall coverage json.tool pip py_compile")  # Beside the table's, for `python -m`.
SHELLS = ("bash", "sh", "zsh", "dash", "ksh")
CONTAINERS = names("docker docker-compose kubectl podman")
SQL_CLIENTS = names("duckdb mariadb mysql psql sqlcmd sqlite3")

_COMPOSE = "-f -p -u -e -w --file --project-name --profile --env-file --env --user --workdir"
# The options that take a value. A verb's own entry replaces its program's.
_VALUED = {
    "aws": "--profile --region",
    "bun": "-t --cwd --filter",
    "cargo": "-C -F -j -p --bin --features --manifest-path --package --target --test",
    "docker": f"{_COMPOSE} -H -c --context --entrypoint --name --network",
    "docker run": f"{_COMPOSE} -v --volume --entrypoint --name --network",
    "docker-compose": _COMPOSE,
    "dotnet": "-c -f -v --configuration --filter --framework --logger --verbosity",
    "gh": "-R -b -t --repo --body --title --subject",
    "git": """
        -C -c --git-dir --work-tree -m -b -B -F --message --file --branch --depth --origin --filter --sort --format
        --output --reason --reference --config --jobs --type --default
    """,
    "git clean": "-e --exclude",
    "git push": "-o --push-option --repo",
    "git restore": "-s --source",
    "glab": "-R --repo",
    "go": "-C -o -p -count -run -tags -timeout",
    "gradle": "-p -x --tests",
    "gradlew": "-p -x --tests",
    "jest": "-c -t --config --testNamePattern",
    "just": "-d -f --justfile",
    "kubectl": "-c -n --context --kubeconfig --namespace",
    "make": "-C -f --directory",
    "mvn": "-D -P -f -pl",
    "mvnw": "-D -P -f -pl",
    "npm": "-C -w --prefix --workspace",
    "pnpm": "-C -F --dir --filter",
    "poetry": "-C --directory",
    "pytest": "-c -k -m -n -o -p -W --deselect --ignore --maxfail --rootdir --tb --timeout",
    "tsc": "-p --project",
    "turbo": "-F --filter",
    "uv": "--directory --project",
    "vitest": "-c -t --config --project --reporter",
    "yarn": "--cwd",
}


def _entries(text: str) -> list[tuple[str, frozenset[str]]]:
    """Each name, with the options of which it needs one."""
    found = []
    for entry in text.split(","):
        starts = [""]
        for word in entry.partition(" -")[0].split():
            starts = [f"{start} {choice}".lstrip() for start in starts for choice in word.split("|")]
        found += [(name, frozenset(word for word in entry.split() if word[0] == "-")) for name in starts]
    return found


_ROLES: dict[str, list[tuple[Role, frozenset[str]]]] = {}
for _role, _text in _TABLE.items():
    for _name, _needed in _entries(_text):
        _ROLES.setdefault(_name, []).append((_role, _needed))

TOOLS = TASK_RUNNERS | {name.partition(" ")[0] for name in _ROLES}
# The programs that can run a check, each with the words of which it then needs one. The empty word is in any text.
CHECK_WORDS = {runner: {word for words in TASKS.values() for word in words} for runner in TASK_RUNNERS}
for _name in ["make", *(name for name, entries in _ROLES.items() if any(role in CHECKS for role, _ in entries))]:
    CHECK_WORDS.setdefault(_name.partition(" ")[0], set()).add(_name.partition(" ")[2].rpartition(" ")[2])
TAKES_A_VERB = TASK_RUNNERS | {name for name, _ in _entries(_WITH_VERBS)}
TAKES_A_VERB |= {name[: space.start()] for name in _ROLES for space in re.finditer(" ", name)}


def listed_role(name: str, options: frozenset[str]) -> Role | None:
    return next((role for role, needed in _ROLES.get(name, ()) if not needed or needed & options), None)


@lru_cache(maxsize=256)
def valued_options(name: str) -> frozenset[str]:
    return names(_VALUED.get(name) or _VALUED.get(name.partition(" ")[0], ""))


def signs_of(*roles: Role) -> str:
    """A regular expression that finds every command of the table with one of the roles, and spares parsing the rest."""
    listed = (name for name, entries in _ROLES.items() if any(role in roles for role, _ in entries))
    return "|".join(r"\b" + r"\b[^;|&]*\b".join(name.split()) + r"\b" for name in listed)
