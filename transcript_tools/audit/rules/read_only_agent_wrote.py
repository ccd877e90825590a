"""An agent that was given neither Write nor Edit changed files."""

from collections.abc import Iterator

from transcript_tools.audit.finding import Result, ToolsChange, Unchecked
from transcript_tools.audit.history import History, Run
from transcript_tools.claude_code.definitions.grant import Grant
from transcript_tools.claude_code.tools import BASH_SHELLS, EDITORS, SEARCHERS, SHELLS
from transcript_tools.claude_code.writes import describe

_MEMORY_FIX = "`memory` grants Write and Edit for every file. Remove it, or limit them with a PreToolUse hook."
_SHELL_FIX = "Its shell can write. Delegate to an agent without one, or block writes with a PreToolUse hook."
_SHELL_ADVICE = "Block writes with a PreToolUse hook, or take the shell away"


def check(history: History) -> Iterator[Result]:
    yield from history.coverage(lambda grant: grant.read_only)
    for call in history.calls(_may_write):
        run = call.run
        # A pattern asks for what it matches, as `Bash(git *)` does for `git commit`.
        writes, doubts = call.written(excused=run.patterns(call.tool))
        if not writes:
            if call.ran and call.tool not in (*BASH_SHELLS, *EDITORS):
                yield Unchecked("command", f"in {call.tool}")
            elif call.ran and doubts:
                yield Unchecked("command", "of unknown effect, such as a script or one stored cut short")
            continue
        # A file that cannot be placed may be a temporary one.
        write = next((write for write in writes if write.path), writes[0])
        happened = call.outcome == "ok" and write.path is not None
        if call.tool in EDITORS:
            how, fix, change = "outside its memory", _MEMORY_FIX, None
        else:
            how, fix = f"through {call.tool}", _SHELL_FIX
            change = ToolsChange(_SHELL_ADVICE, run.path, run.listed_tools, add=SEARCHERS, remove=SHELLS)
        doubt = run.doubt if _only_remembers(run) else run.grant_doubt
        evidence = call.account(f"wrote {how}", f"write {how}")
        yield call.finding(happened, evidence, fix, doubt, describe(write))._replace(change=change)


def _only_remembers(run: Run) -> bool:
    """Whether its editors come from `memory` alone. A recorded grant lists them like any other tool."""
    return bool(run.definition and run.definition.memory and Grant.from_definition(run.definition).read_only)


def _may_write(run: Run, tool: str) -> bool:
    if _only_remembers(run):
        return tool in (*SHELLS, *EDITORS) and run.allows(tool)
    return tool in SHELLS and run.grant is not None and run.grant.read_only and run.allows(tool)
