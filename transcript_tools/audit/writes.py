"""The files that a call changes."""

import re

from transcript_tools.audit.history import Call
from transcript_tools.audit.shell.paths import resolve_path
from transcript_tools.audit.shell.verdict import Verdict, Write, judge

EDITORS = ("Edit", "MultiEdit", "NotebookEdit", "Write")
SHELLS = ("Bash", "PowerShell")
# Where Claude Code itself tells an agent to keep notes and plans.
_NOTES = re.compile(r"/\.claude[^/]*/(?:agent-memory(?:-local)?|plans|projects/[^/]+/memory)(?:/|$)")


def writes_of(call: Call) -> Verdict:
    """What an editor or a shell was asked to write, apart from memory and temporary files."""
    if call.target is None or call.tool == "PowerShell":
        return Verdict(doubts=("the call cannot be read",))
    if call.tool in EDITORS:
        verdict = Verdict((Write(call.tool, resolve_path(call.target, call.cwd)),))
    else:
        verdict = judge(call.target, call.cwd, truncated=call.target_cut)
    writes = verdict.without_temporary(call.run.folder).writes
    return Verdict(tuple(write for write in writes if not _NOTES.search(write.path or "")), verdict.doubts)


def describe(call: Call, write: Write) -> str:
    """A remark on the quoted command that says what in it writes, and where."""
    return "" if call.tool in EDITORS else f" (`{write.reason}` writes {write.path or 'to an unknown place'})"
