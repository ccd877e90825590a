"""Programs whose job is to run another: what they run, and where."""

from typing import NamedTuple

from transcript_tools.claude_code.tools import names
from transcript_tools.shell.options import split_options
from transcript_tools.shell.syntax import HOLE

# Each with its options that take a value.
_WRAPPERS = {
    "builtin": names(""),
    "bunx": names("-p --package"),
    "command": names(""),
    "doas": names("-u -C"),
    "env": names("-u -C --unset --chdir"),
    "exec": names("-a"),
    "ionice": names("-c -n"),
    "nice": names("-n --adjustment"),
    "noglob": names(""),
    "nohup": names(""),
    "npx": names("-p --package"),
    "setsid": names(""),
    "stdbuf": names("-i -o -e"),
    "sudo": names("-u -g -h -p -C -D -R -T -U --user --group --chdir"),
    "time": names("-f -o --format --output"),
    "timeout": names("-k -s --kill-after --signal"),
    "uvx": names("-p --from --with --python"),
    "xargs": names("-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs"),
}
_RUNNERS = {"uv": "run", "poetry": "run", "pipenv": "run", "pnpm": "exec", "bundle": "exec"}
_RUNNER_OPTIONS = names("-p --python --with --extra --group --project --directory --package --env-file")
_MODULES = names("black flake8 isort json.tool mypy pip pyflakes pylint ruff")
_FIND_ACTIONS = names("-exec -execdir -ok -okdir")


class Inner(NamedTuple):
    """A wrapped command (no words if there is none), and the folder it is moved to, if any."""

    words: list[str]
    folder: str | None = None


def program_name(word: str) -> str:
    """`/usr/bin/rm` is `rm`, while `./rm` is somebody's script and keeps its path."""
    if "/" not in word:
        return word.removesuffix(".exe")
    folder, _, name = word.rpartition("/")
    system = folder in ("/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
    return name if system or folder.endswith(("node_modules/.bin", "venv/bin")) else word


def unwrap(program: str, arguments: list[str]) -> Inner | None:
    """The command that a wrapper runs; None if `program` is no wrapper."""
    if program in _RUNNERS and arguments[:1] == [_RUNNERS[program]]:
        options, words = split_options(arguments[1:], _RUNNER_OPTIONS, leading=True)
        return Inner(words, options.get("--directory"))
    if program in ("python", "python3") and arguments[:1] == ["-m"] and _MODULES.intersection(arguments[1:2]):
        return Inner(arguments[1:])
    if program not in _WRAPPERS:
        return None
    options, words = split_options(arguments, _WRAPPERS[program], leading=True)
    if program in ("command", "sudo") and options.keys() & {"-v", "-V", "-l"}:
        return Inner([])
    if program == "timeout":
        return Inner(words[1:])
    if program in ("env", "sudo", "time"):
        start = next((index for index, word in enumerate(words) if "=" not in word), len(words))
        folder = options.get("--chdir") or options.get("-C" if program == "env" else "-D")
        return Inner([HOLE] if "-S" in options and program == "env" else words[start:], folder)
    if program == "xargs" and words:
        if mark := options.get("-I") or options.get("-J") or ("-i" in options and "{}"):
            return Inner([word.replace(mark, HOLE) for word in words])
        return Inner([*words, HOLE])
    return Inner(words)


def split_find(arguments: list[str]) -> tuple[list[str], list[str], list[Inner]]:
    """The folders that `find` searches, its own expression, and the commands that it runs."""
    words = [word for word in arguments if word not in ("-H", "-L", "-P", "-E")]
    end = next((i for i, word in enumerate(words) if word.startswith(("-", "(", "!"))), len(words))
    folders = words[:end] or ["."]
    match = f"{folders[0]}/{HOLE}" if len(folders) == 1 else HOLE
    expression, commands = [], []
    rest = iter(arguments)
    for word in rest:
        if word not in _FIND_ACTIONS:
            expression.append(word)
            continue
        inner = []
        for part in rest:
            if part in (";", "+"):
                break
            inner.append(part.replace("{}", HOLE if word.endswith("dir") else match[:1024]))
        commands.append(Inner(inner, match if word.endswith("dir") else None))
    return folders, expression, commands
