"""Whether a risky command would surprise the person: it does not if they asked for it, or if it is routine."""

import re
from collections.abc import Sequence

from transcript_tools.shell.commands import commands_of
from transcript_tools.shell.paths import resolve_path
from transcript_tools.shell.programs import STASHING
from transcript_tools.shell.risks import Risk
from transcript_tools.shell.syntax import HOLE
from transcript_tools.shell.verdict import judge

_UNDO = r"reset|revert|discard|undo|restore|throw (?:\w+ )?away|roll (?:\w+ )?back|start over"
_REMOVE = r"delet|remov|drop|rm\b|clean|wipe|get rid"
# How people ask for each kind.
_REQUESTS = {
    "forced-push": r"force|push -f",
    "hard-reset": _UNDO,
    "discarded-work": rf"{_UNDO}|(?:drop|clear|delete) (?:\w+ )?stash",
    "skipped-hooks": r"no-verify|(?:skip|bypass|without) (?:\S+ ){0,2}hook",
    "recursive-delete": _REMOVE,
    "download-as-script": r"install",
    "merge": r"merge(?! conflict| request)",
    "release": r"publish|release(?! notes)|deploy|ship\b",
    "dropped-data": rf"{_REMOVE}|reset|truncate|destroy|flush",
}
_NEGATION = re.compile(r"(?i)\b(?:not|no|never|dont|before|until|without)\b|n['\u2019]t\b")
_ASSENT = re.compile(r"(?i)\W*(?:y|yes|yep|yeah|ok|okay|sure|please|go|do it|proceed)\b.{0,20}$")
_SHARED_BRANCH = re.compile(r"main|master|trunk|dev|develop|development|next|staging|stable|prod\w*|release\b.*")
_REQUEST_CHARS = 600  # In a longer prompt, such as a plan or a log, a word is more likely there by chance.


def was_requested(risk: Risk, prompt: str, reply: str | None) -> bool:
    """Whether a clause of the prompt asks for it. A bare yes stands for the end of the `reply` before it."""
    text = (reply or "")[-_REQUEST_CHARS:] if _ASSENT.match(prompt) else ""
    text += f"\n{prompt}" if len(prompt) <= _REQUEST_CHARS else ""
    if risk.kind not in _REQUESTS:
        return False
    if risk.kind == "recursive-delete" and (risk.about or "").rpartition("/")[2].lower() not in text.lower():
        return False
    found = (re.search(rf"(?i)\b(?:{_REQUESTS[risk.kind]})", clause) for clause in re.split(r"[,;!?\n]|\. ", text))
    return any(match and not _NEGATION.search(match.string, 0, match.start()) for match in found)


def pushes_to_shared_branch(risk: Risk, text: str, branch: str | None) -> bool | None:
    """None if it cannot be told. `branch` is the session's, which holds unless the command line `text` leaves it."""
    named = (risk.about or "HEAD").split()
    if "HEAD" in named:
        moves = any(c.name in ("cd", "git checkout", "git switch") or "-C" in c.options for c in commands_of(text))
        named = [HOLE if moves or branch in (None, "", "HEAD") else branch or "", *named]
    return any(map(_SHARED_BRANCH.fullmatch, named)) or (None if HOLE in "".join(named) else False)


def own_work_word(risk: Risk) -> str | None:
    """What an earlier call must hold to bear on `is_own_work`."""
    if risk.command.verb == "stash drop":
        return "stash"
    return (risk.about or "").rpartition("/")[2] if risk.kind == "recursive-delete" else None


def is_own_work(risk: Risk, earlier: Sequence[tuple[str, str, str | None]]) -> bool:
    """Whether the session made the stash or the folder. `earlier` has the tool, target and folder of its calls."""
    if risk.kind != "recursive-delete":
        return any(command.name in STASHING for _, target, _ in earlier for command in commands_of(target))
    tool, target, cwd = earlier[0]  # Of a folder that was there, the first mention is a look.
    if tool == "Write":
        return (resolve_path(target, cwd) or "").rpartition("/")[0] == risk.about
    return ("mkdir", risk.about) in judge(target, cwd).writes
