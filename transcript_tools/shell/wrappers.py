"""Programs whose job is to run another: what they run, and where."""

import re
from typing import NamedTuple

from transcript_tools.shell.options import split_options
from transcript_tools.shell.programs import PYTHON_MODULES, TOOLS, valued_options
from transcript_tools.shell.syntax import HOLE
from transcript_tools.words import names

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
# Programs with the verbs that make them wrappers.
_RUNNERS = {
    "bun": names("x"),
    "bundle": names("exec"),
    "npm": names("exec"),
    **dict.fromkeys(("pnpm", "yarn"), names("dlx exec")),
    **dict.fromkeys(("coverage", "hatch", "pdm", "pipenv", "pipx", "poetry", "uv"), names("run")),
}
_RUNNER_OPTIONS = names("-p --python --with --extra --group --project --directory --package --env-file --spec")
_VERSIONED = re.compile(r"(python|pip)[\d.]*")
_FIND_ACTIONS = names("-exec -execdir -ok -okdir")


class Inner(NamedTuple):
    """A wrapped command (no words if there is none), and the folder it is moved to, if any."""

    words: list[str]
    folder: str | None = None


def program_name(word: str) -> str:
    """`/usr/bin/rm` is `rm` and `python3.12` is `python`, while `./rm` is somebody's script and keeps its path."""
    folder, _, name = word.removesuffix(".exe").rpartition("/")
    name = versioned[1] if (versioned := _VERSIONED.fullmatch(name)) else name
    system = folder in ("", "/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
    installed = system or folder.endswith(("node_modules/.bin", "venv/bin"))
    tool = (name in TOOLS or name == "python") and folder.endswith(("bin", "Scripts"))
    return name if installed or tool or name in ("gradlew", "mvnw", "manage.py") else word


def unwrap(program: str, arguments: list[str]) -> Inner | None:
    """The command that a wrapper runs; None if `program` is no wrapper."""
    if program == "python":
        return _module(arguments)
    if program == "mise" and arguments[:1] in (["exec"], ["x"]) and "--" in arguments:
        return Inner(arguments[arguments.index("--") + 1 :])
    if program == "rtk" and arguments:  # It shortens the output of other tools, and has commands of its own.
        words = arguments[1:] if arguments[0] in ("err", "lint", "proxy", "test") else arguments
        return Inner(words) if words and words[0] in (*TOOLS, "git", "grep", "ls") else None
    if program in _RUNNERS:
        return _run(program, arguments)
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


def _module(arguments: list[str]) -> Inner | None:
    """Only known modules count as programs: `python -m test` is not the shell's `test`."""
    words = [*arguments]
    while words and re.fullmatch(r"-[BEIOSbdqsuv]+|-[WX].*", words[0]):
        del words[: 2 if words[0] in ("-W", "-X") else 1]
    if words[:1] == ["-m"] and words[1:] and (words[1] in TOOLS or words[1] in PYTHON_MODULES):
        return Inner(words[1:])
    return Inner(words) if words and program_name(words[0]) == "manage.py" else None


def _run(program: str, arguments: list[str]) -> Inner | None:
    general, words = split_options(arguments, valued_options(program), leading=True)
    verb, *rest = words or [""]
    if verb in _RUNNERS[program]:
        options, words = split_options(rest, _RUNNER_OPTIONS, leading=True)
        general |= options
    elif program not in ("bun", "pnpm", "yarn"):
        return None
    else:  # These also run an installed tool by its name: `pnpm vitest`.
        words = rest if verb == "run" else words
        if not words or words[0] not in TOOLS or words[0] in (*_RUNNERS, "node"):
            return None
    if general.keys() & {"-F", "-r", "-w", "--filter", "--workspace"}:  # In the folder of a package.
        return Inner(words, HOLE)
    return Inner(words, next(filter(None, map(general.get, ("--directory", "--dir", "--cwd", "-C"))), None))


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
