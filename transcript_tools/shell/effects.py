"""What each known program writes. A program that is not here cannot be judged."""

import re
from collections.abc import Callable
from itertools import pairwise

from transcript_tools.shell.commands import Command
from transcript_tools.shell.git import git_effect
from transcript_tools.shell.options import Outcome, split_options
from transcript_tools.shell.programs import READERS
from transcript_tools.shell.syntax import HOLE
from transcript_tools.shell.toolchains import toolchain_effect
from transcript_tools.words import names

# Programs that change every operand, each with its options that take a value.
_CHANGERS = {
    "mkdir": names("-m --mode"),
    "mkfifo": names("-m --mode"),
    "rm": names(""),
    "rmdir": names(""),
    "shred": names("-n -s"),
    "tee": names(""),
    "touch": names("-d -r -t --date --reference"),
    "truncate": names("-s -r --size --reference"),
    "unlink": names(""),
}
_GH_READS = names("view list diff status checks watch")
_SED_ESCAPES = re.compile(r"(?:^|[;{}/|\d$\s])[gpiI]*[wWe](?:\s|$)")


def program_effect(command: Command) -> Outcome:
    """What one command does, apart from its redirections."""
    program, arguments = command.program, command.arguments
    if program in READERS or (arguments in (["--version"], ["--help"], ["-V"]) and "/" not in program):
        return program, []
    if program in _CHANGERS:
        outcome: Outcome = program, split_options(arguments, _CHANGERS[program])[1]
    elif program in _SPECIAL:
        outcome = _SPECIAL[program](program, arguments)
    else:
        outcome = {"git": git_effect, "gh": _gh}.get(program, toolchain_effect)(command)
    asks_for_help = "--help" in arguments or "--version" in arguments or arguments[-1:] == ["-h"]
    return (program, []) if outcome[1] and asks_for_help else outcome


def _copy(program: str, arguments: list[str]) -> Outcome:
    valued = {"-t", "-S", "--target-directory"}
    if program == "install":
        valued |= {"-m", "-o", "-g"}
    elif program == "rsync":
        valued = {"-e", "-f", "--exclude", "--include", "--filter", "--exclude-from", "--files-from"}
    options, operands = split_options(arguments, valued)
    if program == "rsync" and (options.keys() & {"-n", "--dry-run", "--list-only"} or len(operands) < 2):
        return program, []
    if program == "rsync" and ":" in operands[-1]:
        return program, None
    folder = options.get("-t") or options.get("--target-directory")
    if program == "mv" or (program == "install" and "-d" in options):
        return program, [*operands, folder] if folder else operands
    if program == "ln" and len(operands) == 1:
        return program, [folder or "."]
    return program, [folder] if folder else operands[-1:]


def _attributes(program: str, arguments: list[str]) -> Outcome:
    # A mode may look like an option: `chmod -x file`.
    words = [word for word in arguments if not re.fullmatch(r"-[RfvchHLP]+|--.*", word)]
    return program, words if any(word.startswith("--reference=") for word in arguments) else words[1:]


def _sed(program: str, arguments: list[str]) -> Outcome:
    # What follows `-i` in the same word is a backup suffix; on macOS it is the next word, often empty.
    words = ["-i" if word.startswith("-i") else word for word in arguments if word]
    options, operands = split_options(words, ("-e", "-f", "-l", "--expression", "--file"))
    if "-i" in options and len(operands) > 1 and operands[0] in (".bak", ".orig"):
        operands = operands[1:]
    scripted = options.keys() & {"-e", "-f", "--expression", "--file"}
    if "-i" in options or "--in-place" in options:
        return "sed -i", operands if scripted else operands[1:]
    scripts = (
        [text for flag, text in pairwise(words) if flag.endswith(("e", "expression"))] if scripted else operands[:1]
    )
    opaque = options.keys() & {"-f", "--file"} or any(map(_SED_ESCAPES.search, scripts))
    return program, None if opaque else []


def _perl(program: str, arguments: list[str]) -> Outcome:
    options, operands = split_options(arguments, ("-e", "-E", "-I", "-M", "-m", "-r"), leading=True)
    if not any(re.match(r"-[0-9aplnw]*i", word) for word in arguments[: len(arguments) - len(operands)]):
        return program, None
    return f"{program} -i", (operands if options.keys() & {"-e", "-E"} else operands[1:]) or None


def _awk(program: str, arguments: list[str]) -> Outcome:
    options, operands = split_options(arguments, ("-F", "-v", "-f", "-i"))
    if options.get("-i") == "inplace":
        return f"{program} -i inplace", operands if "-f" in options else operands[1:]
    script = operands[0] if operands else ""
    code = re.sub(r'"[^"\n]*"|\([^()]*\)', "", script)  # In a string or in brackets, `>` is no redirection.
    redirects = any(">" in part.partition("print")[2] for part in re.split(r"[;}\n]", code))
    runs = "system" in script or "getline" in script or re.search(r'\|\s*"', script)
    return program, None if "-f" in options or HOLE in script or redirects or runs else []


def _output_option(program: str, arguments: list[str]) -> Outcome:
    options, _ = split_options(arguments, ("-o", "--output", "-t", "-k", "-I", "-P"))
    target = options.get("-o") or options.get("--output")
    return f"{program} -o", [target] if target else []


def _second_operand(program: str, arguments: list[str]) -> Outcome:
    valued = {
        "uniq": "-f -s -w --skip-fields --skip-chars --check-chars",
        "xxd": "-c -g -l -n -o -s -R -cols -groupsize -len -name -seek",
    }
    # To xxd, `-ps` is one option.
    operands = split_options([word for word in arguments if word != "-ps"], names(valued.get(program, "--indent")))[1]
    return program, [word for word in operands[1:2] if word != "-"]


def _dd(program: str, arguments: list[str]) -> Outcome:
    return program, [word[3:] for word in arguments if word.startswith("of=")]


def _curl(program: str, arguments: list[str]) -> Outcome:
    valued = names("""
        -o -D -c -H -X -d -u -A -e -w -m -F -T -b -x -K --output --dump-header --output-dir --data --data-raw
        --data-binary --data-urlencode --header --form --json
    """)
    options, _ = split_options(arguments, valued)
    targets = [options[name] for name in ("-o", "--output", "-D", "--dump-header", "-c") if name in options]
    if "-O" in options or "--remote-name" in options:
        targets.append(".")
    if targets and "--output-dir" in options:
        targets = [options["--output-dir"]]
    return program, [target for target in targets if target != "-"]


def _wget(program: str, arguments: list[str]) -> Outcome:
    options, _ = split_options(arguments, ("-O", "-P", "--output-document", "--directory-prefix"))
    named = [options[name] for name in ("-O", "--output-document", "-P", "--directory-prefix") if name in options]
    return program, [] if "--spider" in options or named[:1] == ["-"] else named[:1] or ["."]


def _tar(program: str, arguments: list[str]) -> Outcome:
    words = ["-" + word if index == 0 and word.isalpha() else word for index, word in enumerate(arguments)]
    options, _ = split_options(words, ("-f", "-C", "--file", "--directory"))
    given = options.keys()
    if given & {"-t", "--list", "-O", "--to-stdout", "-d", "--diff", "--compare", "--to-command"}:
        return program, []
    if given & {"-x", "--extract"}:
        return "tar -x", [options.get("-C") or options.get("--directory") or "."]
    archive = options.get("-f") or options.get("--file") or "-"
    return program, [] if archive == "-" else [archive]


def _unzip(program: str, arguments: list[str]) -> Outcome:
    options, archives = split_options(arguments, ("-d", "-P"))
    return program, [] if not archives or options.keys() & {"-l", "-p", "-t", "-v", "-c", "-Z"} else [
        options.get("-d", ".")
    ]


def _compress(program: str, arguments: list[str]) -> Outcome:
    options, operands = split_options(arguments, ("-S", "-T"))
    reads = options.keys() & {"-c", "-l", "-t", "--stdout", "--list", "--test"}
    return program, [] if reads else [word for word in operands if word != "-"]


def _patch(program: str, arguments: list[str]) -> Outcome:
    options, operands = split_options(arguments, ("-p", "-i", "-d", "-o", "-F"))
    target = options.get("-o") or options.get("-d") or (operands[0] if operands else ".")
    return program, [] if options.keys() & {"--dry-run", "--check", "-C", "-v"} else [target]


def _gh(command: Command) -> Outcome:
    program, arguments = command.program, command.arguments
    if command.role == "changes":
        return command.name, ["."]
    reads = command.verb == "search" or not _GH_READS.isdisjoint(arguments[1:2]) or "--help" in arguments
    if command.verb == "api":
        options, _ = split_options(arguments, ("-X", "--method", "-f", "-F", "-H", "-q", "-t"))
        sends = options.keys() & {"-f", "-F", "--field", "--raw-field", "--input"}
        reads = options.get("-X", options.get("--method", "POST" if sends else "GET")) == "GET"
    return program, [] if reads else None


def _source(program: str, arguments: list[str]) -> Outcome:
    activates = arguments and arguments[0].endswith(("bin/activate", "Scripts/activate"))
    return program, [] if activates else None


_SPECIAL: dict[str, Callable[[str, list[str]], Outcome]] = {
    **dict.fromkeys(("cp", "mv", "ln", "install", "rsync"), _copy),
    **dict.fromkeys(("chmod", "chown", "chgrp"), _attributes),
    **dict.fromkeys(("sed", "gsed"), _sed),
    **dict.fromkeys(("perl", "ruby"), _perl),
    **dict.fromkeys(("awk", "gawk"), _awk),
    **dict.fromkeys(("sort", "tree", "base64"), _output_option),
    **dict.fromkeys(("uniq", "xxd", "json.tool"), _second_operand),
    **dict.fromkeys(("gzip", "gunzip", "bzip2", "xz"), _compress),
    **dict.fromkeys(("source", "."), _source),
    "curl": _curl,
    "dd": _dd,
    "patch": _patch,
    "tar": _tar,
    "unzip": _unzip,
    "wget": _wget,
}
