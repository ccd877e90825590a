"""Whether a shell command writes files.

The judgement is of the text: `rm x` writes even if it fails or its branch is not taken. Where there is
doubt it gives that doubt and no write, because a false alarm costs more trust than a miss.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from transcript_tools.shell.commands import REDIRECTION, Command, inline_script, unfold
from transcript_tools.shell.effects import program_effect
from transcript_tools.shell.grammar import ShellSyntaxError
from transcript_tools.shell.options import Outcome
from transcript_tools.shell.patterns import matches
from transcript_tools.shell.syntax import HOLE, Step, locate, parse_shell
from transcript_tools.shell.wrappers import split_find

_DEVICE = re.compile(r"/dev/(?!shm/)|/proc/self/fd/|(?i:nul)$")


class Write(NamedTuple):
    """What writes (`sed -i`, `>`), and where: None if unknown, and `*` for a part that is not literal.

    A command that acts on a whole tree, such as `git commit`, has that folder as its path.
    """

    reason: str
    path: str | None


class Verdict(NamedTuple):
    """The writes found, and why there may be others."""

    writes: tuple[Write, ...] = ()
    doubts: tuple[str, ...] = ()


@lru_cache(maxsize=4096)
def judge(command: str, cwd: str | None = None, *, truncated: bool = False, excused: tuple[str, ...] = ()) -> Verdict:
    """The verdict on `command` run in `cwd`. `truncated` says that only its start was stored.

    A part that matches one of the patterns in `excused` is left out, apart from its redirections.
    """
    if truncated:
        return Verdict(doubts=("the command was stored cut short",))
    try:
        steps = parse_shell(command, cwd)
    except ShellSyntaxError as error:
        return Verdict(doubts=(str(error),))
    return _verdict(
        step._replace(words=[]) if excused and step.words and matches(step, excused) else step for step in steps
    )


def judge_step(step: Step) -> Verdict:
    """The verdict on one part of a command."""
    return _verdict([step])


def _verdict(steps: Iterable[Step]) -> Verdict:
    writes: dict[Write, None] = {}
    doubts: dict[str, None] = {}
    for item in chain.from_iterable(map(unfold, steps)):
        if isinstance(item, str):
            doubts[item] = None
            continue
        for reason, targets in _effects(item):
            if targets is None:
                doubts[f"what `{reason.replace(HOLE, '*')[:80]}` does is unknown"] = None
            for target in targets or ():
                path = locate(target, item.cwd)
                if target and not _DEVICE.match(target) and not _DEVICE.match(path or ""):
                    writes[Write(reason, path)] = None
    return Verdict(tuple(writes), tuple(doubts))


def _effects(command: Command) -> Iterator[Outcome]:
    """What a command does itself, apart from those that it runs."""
    if command.program == REDIRECTION:
        yield REDIRECTION, command.operands
    elif command.program == "find":
        folders, expression, _ = split_find(command.arguments)
        for before, word in pairwise(["", *expression]):
            if word == "-delete" and before not in ("-name", "-iname", "-path"):
                yield "find -delete", [f"{folder}/{HOLE}" for folder in folders]
                folders = []
            elif before in ("-fprint", "-fprint0", "-fprintf", "-fls"):
                yield f"find {before}", [word]
    elif inline_script(command) is None:
        yield program_effect(command)
