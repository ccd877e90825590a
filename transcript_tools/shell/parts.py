"""The parts of a command that go beyond an agent's patterns. Each part is judged alone.

Nobody who writes `Bash(git *)` objects to `cd src && git log | head`. So a part is left alone if it only
steers the shell or filters what it is handed, and neither reads a file, writes one nor runs anything.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from transcript_tools.shell.grammar import ShellSyntaxError
from transcript_tools.shell.options import split_options
from transcript_tools.shell.patterns import matches, without_wrappers
from transcript_tools.shell.syntax import HOLE, Step, parse_shell
from transcript_tools.shell.verdict import Verdict, judge_step
from transcript_tools.words import names


class Part(NamedTuple):
    """A simple command: its program, behind any wrappers, and its text without redirections."""

    program: str
    text: str


class Outside(NamedTuple):
    """The parts that match no pattern. Unless `complete`, there may be others."""

    parts: tuple[Part, ...] = ()
    complete: bool = True


class _Filter(NamedTuple):
    """Its options that take a value and those that make it read files; and those that replace its first operand,
    if that is a pattern or a script."""

    valued: str = ""
    reading: str = ""
    scripting: str | None = None


_STEERING = names("""
    : [ basename break cd continue dirname echo exit false popd printf pushd pwd read return set shift sleep test
    true wait
""")
_COUNTS = "-n -c --lines --bytes"
_SEARCH = "-A -B -C -m --after-context --before-context --context --max-count"
_GREP = _Filter(_SEARCH, "-f -r -R --file --recursive --dereference-recursive", "-e --regexp")
_FILTERS = {
    **dict.fromkeys(("cat", "less", "more", "rev"), _Filter()),
    **dict.fromkeys(("head", "tail"), _Filter(_COUNTS)),
    **dict.fromkeys(("grep", "egrep", "fgrep"), _GREP),
    "awk": _Filter("-F -v", "-f", ""),
    "column": _Filter("-c -o -s -N"),
    "cut": _Filter("-b -c -d -f --bytes --characters --delimiter --fields"),
    "jq": _Filter("--indent", "-f --from-file --rawfile --slurpfile", ""),
    "nl": _Filter("-b -i -n -s -v -w"),
    "paste": _Filter("-d"),
    "rg": _Filter(f"{_SEARCH} -r --replace --color", "-f --file --files", "-e --regexp"),
    "sed": _Filter("", "-f --file", "-e --expression"),
    "sort": _Filter("-k -t -S --key --field-separator", "--files0-from"),
    "tac": _Filter("-s"),
    "uniq": _Filter("-f -s -w"),
    "wc": _Filter("", "--files0-from"),
}
_SED_READS = re.compile(r"(?:^|[;{/\d$])\s*[rR]\s")


def outside_patterns(command: str, patterns: Collection[str], *, truncated: bool = False) -> Outside:
    """The parts of `command` that go beyond `patterns`, those in substitutions too."""
    if truncated:
        return Outside(complete=False)
    try:
        steps = parse_shell(command)
    except ShellSyntaxError:
        return Outside(complete=False)
    parts, complete = [], True
    for step in steps:
        if step.words and not matches(step, patterns):
            words = without_wrappers(step.words)[-1]
            if HOLE in words[0]:
                complete = False
            elif not _harmless(step, words):
                parts.append(Part(words[0], step.text))
    return Outside(tuple(dict.fromkeys(parts)), complete)


def _harmless(step: Step, words: list[str]) -> bool:
    program, *arguments = words
    if any(path != "/dev/null" for path in step.inputs) or judge_step(step) != Verdict():
        return False
    if program in _STEERING:
        return True
    if "xargs" in step.words[: -len(words)]:  # It adds the names of files.
        return False
    if program == "rg":  # With nothing handed to it, it searches the folder.
        return step.piped and _reads_no_file(program, arguments)
    return program == "tr" or (program in _FILTERS and _reads_no_file(program, arguments))


def _reads_no_file(program: str, arguments: list[str]) -> bool:
    valued, reading, scripting = _FILTERS[program]
    if program == "jq":
        arguments = _without_variables(arguments)
    options, operands = split_options(arguments, names(f"{valued} {scripting or ''}"))
    if scripting is not None and not options.keys() & names(scripting):
        operands = operands[1:]
    if options.keys() & names(reading) or (program == "sed" and any(map(_SED_READS.search, arguments))):
        return False
    return all(operand == "-" or re.fullmatch(r"\+\d+", operand) for operand in operands)


def _without_variables(arguments: list[str]) -> list[str]:
    """Without jq's `--arg NAME VALUE`."""
    marks = ("--arg", "--argjson")
    return [word for n, word in enumerate(arguments) if not any(w in marks for w in arguments[max(n - 2, 0) : n + 1])]
