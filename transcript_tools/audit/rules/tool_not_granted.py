"""An agent called a tool that it was not given."""

from collections.abc import Iterator

from transcript_tools.audit.finding import Result
from transcript_tools.audit.history import History, RunCall
from transcript_tools.claude_code.definitions.tool_lists import is_grantable
from transcript_tools.claude_code.tools import canonical_tool


def check(history: History) -> Iterator[Result]:
    yield from history.coverage(lambda grant: True)
    # Spawns have a rule of their own.
    for call in history.calls(lambda run, tool: not run.allows(tool) and canonical_tool(tool) != "Agent"):
        run, doubt = call.run, call.run.grant_doubt
        if not run.limits and run.definition and run.definition.scope == "built-in":
            doubt = "judged as the built-in agent, which a definition may have replaced"
        evidence = call.account(f"used {call.tool} without a grant", f"use {call.tool} without a grant")
        finding = call.finding(call.ran, evidence, _fix(call), doubt)
        advice = "Keep such work out of its task, or grant it"
        yield finding if call.ran else finding._replace(change=run.offer(call.tool, advice))


def _fix(call: RunCall) -> str:
    if not call.ran:
        elsewhere = f", or delegate to an agent that has {call.tool}" if is_grantable(call.tool) else ""
        return f"Keep such work out of its task{elsewhere}."
    recorded = call.run.recorded_grant
    if call.run.by_policy and (recorded is None or recorded.allows(call.tool)):
        return "Check that Claude Code loads this definition, and that no other of its name replaces it."
    return f"Claude Code did not enforce the list. Upgrade it, or deny {call.tool} under `permissions` in settings."
