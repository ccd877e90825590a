"""Whether a simple command matches a pattern such as the `git *` of `Bash(git *)`, as Claude Code matches them."""

import fnmatch
import re
from collections.abc import Iterable
from functools import lru_cache

from transcript_tools.shell.syntax import Step
from transcript_tools.shell.wrappers import unwrap

_STRIPPED = ("timeout", "time", "nice", "nohup", "stdbuf", "command", "builtin", "noglob")
_MAX_STRIPPED = 8


def matches(step: Step, patterns: Iterable[str]) -> bool:
    """`*` matches any text, and a final `:*` is a final ` *`.

    Where that is the only star, it also matches the bare command: `ls *` allows `ls`, but not `lsof`.
    Claude Code strips only some `VAR=x` prefixes and does not say which; all go here.
    """
    forms = [plain(step.text), *(plain(" ".join(words)) for words in without_wrappers(step.words))]
    return any(matcher.match(form) for pattern in patterns for matcher in _compile(pattern) for form in forms)


def without_wrappers(words: list[str]) -> list[list[str]]:
    """`words`, and what is left of them after each wrapper that Claude Code looks through."""
    forms = [words]
    while len(forms) <= _MAX_STRIPPED:
        program, *arguments = forms[-1]
        if program == "xargs" and arguments and not arguments[0].startswith("-"):
            forms.append(arguments)
        elif program in _STRIPPED and (inner := unwrap(program, arguments)) and inner.words:
            forms.append(inner.words)
        else:
            break
    return forms


def plain(text: str) -> str:
    """Without quotes and with single spaces, as commands and patterns are compared."""
    return " ".join(text.replace('"', "").replace("'", "").split())


@lru_cache(maxsize=1024)
def _compile(pattern: str) -> tuple[re.Pattern[str], ...]:
    # fnmatch's expressions do not backtrack, however many stars there are.
    glob = re.sub(r":\*$", " *", re.sub(r"[\[?]", r"[\g<0>]", plain(pattern)))
    globs = [glob, glob[:-2]] if glob.endswith(" *") and glob.count("*") == 1 else [glob]
    return tuple(re.compile(fnmatch.translate(each)) for each in globs)
