"""The files that a call writes, for any call of any thread. It needs only columns of `tool_calls`."""

from transcript_tools.claude_code.tools import BASH_SHELLS, EDITORS, KNOWN_TOOLS, SHELLS, canonical_tool
from transcript_tools.shell.paths import resolve_path
from transcript_tools.shell.verdict import Verdict, Write, judge


def files_written(
    tool: str, target: str | None, cwd: str | None, *, target_cut: bool = False, excused: tuple[str, ...] = ()
) -> Verdict:
    """What a call was asked to write, whatever its outcome. With `doubts`, it may have written more.

    A spawn writes nothing: its agent's calls do. For `excused`, see `judge`.
    """
    if tool not in (*EDITORS, *SHELLS):
        return Verdict() if canonical_tool(tool) in KNOWN_TOOLS else Verdict(doubts=(f"what {tool} does is unknown",))
    if target is None:
        return Verdict(doubts=("the call cannot be read",))
    if tool in EDITORS:
        return Verdict((Write(tool, resolve_path(target, cwd)),))
    if tool not in BASH_SHELLS:
        return Verdict(doubts=(f"{tool} is not parsed",))
    return judge(target, cwd, truncated=target_cut, excused=excused)


def describe(write: Write) -> str:
    """A remark on a quoted command that says what in it writes, and where."""
    return "" if write.reason in EDITORS else f" (`{write.reason}` writes {write.path or 'to an unknown place'})"
