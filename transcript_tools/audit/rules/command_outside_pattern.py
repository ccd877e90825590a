"""An agent ran a command outside its patterns, such as `Bash(git *)`, which are not enforced."""

from collections.abc import Iterator

from transcript_tools.audit.finding import Result, Unchecked
from transcript_tools.audit.history import History, Run
from transcript_tools.claude_code.definitions.grant import Grant
from transcript_tools.claude_code.tools import BASH_SHELLS, SHELLS
from transcript_tools.shell.parts import outside_patterns

_FIX = "A pattern in `tools` grants the whole shell. Enforce it with a PreToolUse hook in the definition."


def check(history: History) -> Iterator[Result]:
    yield from history.coverage(_has_patterns)
    for call in history.calls(_is_limited):
        if call.tool not in BASH_SHELLS:
            yield Unchecked("command", f"in {call.tool}")
            continue
        command, entries = call.target or "", call.run.shell_entries(call.tool)
        parts, complete = outside_patterns(command, call.run.patterns(call.tool), truncated=call.target_cut)
        if parts:
            declared = ", ".join(map(str, entries))
            remark = "" if parts[0].text == command else f" (at `{parts[0].program[:80]}`)"
            # After a failure, the rest of an `&&` list is skipped.
            happened = call.outcome == "ok" or (call.ran and "&&" not in command.partition(parts[0].text)[0])
            evidence = call.account(f"ran a command outside {declared}", f"run a command outside {declared}")
            yield call.finding(happened, evidence, _FIX, call.run.grant_doubt, remark)
        elif not complete or call.target is None:
            yield Unchecked("command", "cut short, not parsed or only known at run time")


def _has_patterns(grant: Grant) -> bool:
    return any(grant.command_patterns(shell) for shell in SHELLS)


def _is_limited(run: Run, tool: str) -> bool:
    if tool not in SHELLS or run.grant is None or not run.allows(tool):
        return False
    return bool(run.patterns(tool)) if tool in BASH_SHELLS else _has_patterns(run.grant)
