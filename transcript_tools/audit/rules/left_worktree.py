"""An agent that was given a worktree changed the repository outside it."""

import re
from collections.abc import Iterator

from transcript_tools.audit.finding import Checked, Result, Subject, Unchecked
from transcript_tools.audit.history import History
from transcript_tools.claude_code.tools import EDITORS, SHELLS
from transcript_tools.claude_code.writes import describe
from transcript_tools.shell.paths import is_inside

_WORKTREE = re.compile(r"(.*?)[/\\]\.claude[/\\]worktrees[/\\][^/\\]+")
_FIX = "Give it paths relative to its working directory, and check the main checkout with `git status`."


def check(history: History) -> Iterator[Result]:
    worktrees: dict[Subject, tuple[str, str]] = {}
    query = "SELECT session_id, agent_id, worktree, start_cwd, isolated FROM selected_agents WHERE kind = 'subagent'"
    for row in history.rows(query):
        run = history.runs[row["session_id"], row["agent_id"]]
        if not (row["isolated"] or (run.definition and run.definition.isolation)):
            continue
        usual = _WORKTREE.match(row["worktree"] or row["start_cwd"] or "")
        worktree, repository = row["worktree"] or (usual and usual[0]), usual[1] if usual else run.folder
        if worktree and repository and run.has_transcript:
            worktrees[run.subject] = worktree, repository
            yield Checked("run")
        else:
            yield Unchecked("run", "whose worktree or transcript is not recorded")
    for call in history.calls(lambda run, tool: run.subject in worktrees and tool in (*SHELLS, *EDITORS)):
        (worktree, repository), verdict = worktrees[call.run.subject], call.written()
        outside = [
            w for w in verdict.writes if w.path and is_inside(w.path, repository) and not is_inside(w.path, worktree)
        ]
        if outside:
            evidence = call.account("wrote outside its worktree", "write outside its worktree")
            yield call.finding(call.outcome == "ok", evidence, _FIX, None, describe(outside[0]))
        elif call.ran and (verdict.doubts or not all(write.path for write in verdict.writes)):
            yield Unchecked("call", "whose effect or place is unknown")
