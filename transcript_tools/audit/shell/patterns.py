"""Which parts of a command fall outside patterns such as the `git *` of `Bash(git *)`."""

import fnmatch
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from transcript_tools.audit.shell.grammar import ShellSyntaxError
from transcript_tools.audit.shell.syntax import HOLE, Step, parse_shell
from transcript_tools.audit.shell.wrappers import unwrap

_STRIPPED = ("timeout", "time", "nice", "nohup", "stdbuf", "command", "builtin", "noglob")
_MAX_STRIPPED = 8


class Part(NamedTuple):
    """A simple command: its program, behind any wrappers, and its text without redirections."""

    program: str
    text: str


def outside_patterns(command: str, patterns: Iterable[str], *, truncated: bool = False) -> tuple[Part, ...] | None:
    """The parts that match no pattern, those in substitutions too; None if that cannot be told.

    `*` matches any text. A final ` *` or `:*` matches nothing or further words, so `ls *` allows `ls`
    and not `lsof`. Claude Code strips only some `VAR=x` prefixes and does not say which; all go here.
    """
    if truncated:
        return None
    try:
        steps = parse_shell(command)
    except ShellSyntaxError:
        return None
    matchers = [matcher for pattern in patterns for matcher in _compile(pattern)]
    outside = (_outside(step, matchers) for step in steps if step.words)
    return tuple(dict.fromkeys(part for part in outside if part))


def _outside(step: Step, matchers: list[re.Pattern[str]]) -> Part | None:
    words = step.words
    forms = [_plain(step.text)]
    for _ in range(_MAX_STRIPPED):
        forms.append(_plain(" ".join(words)))
        program, arguments = words[0], words[1:]
        if program == "xargs" and arguments and not arguments[0].startswith("-"):
            words = arguments
        elif program in _STRIPPED and (inner := unwrap(program, arguments)) and inner.words:
            words = inner.words
        else:
            break
    # A bare `cat` only hands on text, as in `git commit -m "$(cat <<EOF ...)"`.
    if HOLE in words[0] or (words == ["cat"] and not step.outputs):
        return None
    if any(matcher.match(form) for form in forms for matcher in matchers):
        return None
    return Part(words[0], step.text)


def _plain(text: str) -> str:
    return " ".join(text.replace('"', "").replace("'", "").split())


@lru_cache(maxsize=1024)
def _compile(pattern: str) -> tuple[re.Pattern[str], ...]:
    # fnmatch's expressions do not backtrack, however many stars there are.
    glob = re.sub(r"[\[?]", r"[\g<0>]", _plain(pattern))
    globs = [glob[:-2], glob[:-2] + " *"] if glob.endswith((" *", ":*")) else [glob]
    return tuple(re.compile(fnmatch.translate(each)) for each in globs)
