"""What a call needs permission for, in the terms of Claude Code's rules."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from transcript_tools.claude_code.tools import BASH_SHELLS, EDITORS, canonical_tool
from transcript_tools.shell.commands import unfold
from transcript_tools.shell.grammar import ShellSyntaxError
from transcript_tools.shell.paths import is_inside, resolve_path
from transcript_tools.shell.patterns import without_wrappers
from transcript_tools.shell.syntax import Step, parse_shell
from transcript_tools.shell.verdict import Verdict, judge_step
from transcript_tools.words import names

# A word that means the same to a shell and in a rule. A masked secret is not the word that was typed.
_PLAIN = re.compile(r"(?!.*REDACTED_)[\w@%+=:,./~-]{1,100}", re.ASCII)
_HOST = re.compile(r"https?://([a-z0-9.-]+)(?::\d+)?(?:[/?#]|$)", re.ASCII | re.IGNORECASE)
# Claude Code runs these unasked.
_READ_ONLY = names("""
    : [ cat cd diff du echo false find git grep head ls pwd sleep sort stat tail test true uniq wc which
""")


class AskedCall(NamedTuple):
    """`anchor` is the folder in which its session started."""

    project: str | None
    anchor: str | None
    tool: str
    target: str | None
    target_cut: bool | None
    cwd: str | None


class NeededRule(NamedTuple):
    """A rule's tool, and the parts of its specifier: a command's words, a path's components, or one name.

    Unless `whole`, more follows them. A path's first part is "" in the project and "/" outside it.
    """

    tool: str
    parts: tuple[str, ...] = ()
    whole: bool = True
    head: int = 0  # How many of a command's words lead up to its verb.

    @property
    def family(self) -> "NeededRule":
        """What needs of one kind share: a program with its verb, the project, or a folder outside it."""
        if self.tool == "Bash":
            return NeededRule(self.tool, self.parts[: self.head])
        if self.tool in ("Edit", "Read"):
            return NeededRule(self.tool, self.parts[:-1] if self.parts[:1] == ("/",) else self.parts[:1])
        return self

    @property
    def rule(self) -> str:
        if not self.parts:
            return self.tool
        if self.tool == "Bash":
            return f"Bash({' '.join(self.parts)}{'' if self.whole else ' *'})"
        if self.tool in ("Edit", "Read"):
            path = re.sub(r"[\\*?\[\]]", r"\\\g<0>", "/".join(self.parts))
            return f"{self.tool}({path}{'' if self.whole else '/**'})"
        return f"{self.tool}({self.parts[0]})"


def narrowest(needs: Sequence[NeededRule]) -> NeededRule:
    """The narrowest rule for all of `needs`, which are of one tool."""
    first, last = min(needs), max(needs)
    shared = tuple(
        one for one, _ in takewhile(lambda two: two[0] == two[1], zip(first.parts, last.parts, strict=False))
    )
    return first if first == last else NeededRule(first.tool, shared, False)


def needs_of(call: AskedCall) -> list[NeededRule]:
    """One need, or one for each part of a command that has to be allowed. A target that is hidden leaves the tool."""
    tool, target = canonical_tool(call.tool), call.target
    if tool in BASH_SHELLS:
        steps = [step for step in steps_of(call) or () if step.words]
        # Where all parts only read, Claude Code asked for another reason, such as a path outside the project.
        asking = [s for s in steps if not is_read_only(s)] or [s for s in steps if s.words[0] != "cd"][:1]
        return list(dict.fromkeys(map(_command_need, asking or steps[:1]))) or [NeededRule("Bash", (), False)]
    if tool in (*EDITORS, "Read"):
        parts = _place(target, call.cwd, call.anchor) if target else ()
        return [NeededRule("Read" if tool == "Read" else "Edit", parts, bool(parts))]
    if tool == "WebFetch":
        host = _HOST.match(target or "")
        return [NeededRule(tool, (f"domain:{host[1].lower()}",)) if host else NeededRule(tool, (), False)]
    name = (target or "").split()[:1] if tool in ("Agent", "Skill") else []
    return [NeededRule(tool, tuple(name))]


def steps_of(call: AskedCall) -> list[Step] | None:
    """None if the command cannot be parsed."""
    try:
        return None if call.target is None or call.target_cut else parse_shell(call.target, call.cwd)
    except ShellSyntaxError:
        return None


def _place(target: str, cwd: str | None, anchor: str | None) -> tuple[str, ...]:
    """A file's parts as a rule has them: from the project if it is inside, or else from the root. Empty if unknown."""
    path, anchor = resolve_path(target, cwd), anchor and resolve_path(anchor, None)
    if not path or path.startswith(("~", "$")):
        return tuple(path.split("/")) if path and path.startswith("~/") else ()
    if anchor and is_inside(path, anchor) and path.casefold().startswith(anchor.casefold()):
        return ("", *filter(None, path[len(anchor) :].split("/")))
    return ("/", *filter(None, re.sub(r"^(\w):", lambda drive: drive[1].lower(), path).split("/")))


def is_read_only(step: Step) -> bool:
    """Whether Claude Code runs it without a rule."""
    if step.words[0] not in _READ_ONLY or "fetch" in step.words or "-exec" in step.words:
        return False
    return judge_step(step._replace(outputs=[])) == Verdict()


def _command_need(step: Step) -> NeededRule:
    written = step.text.split(" ")
    plain = tuple(takewhile(_PLAIN.fullmatch, written))
    whole = list(plain) == written and (written == step.words or "=" in written[0])
    # Claude Code looks through `timeout` and the like.
    wrappers = len(step.words) - len(without_wrappers(step.words)[-1])
    parts = plain[wrappers:] if list(plain[:wrappers]) == step.words[:wrappers] else plain
    command = next(unfold(step), "")
    last = None if isinstance(command, str) else command.verb.rpartition(" ")[2] or command.words[0]
    return NeededRule("Bash", parts, whole, parts.index(last) + 1 if last in parts else 1)
