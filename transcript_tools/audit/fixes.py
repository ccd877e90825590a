"""Merges the changes that findings propose for one definition, so that they all offer the same line to paste."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from transcript_tools.audit.finding import Finding, ToolsChange, TurnsChange
from transcript_tools.claude_code.definitions.definition import type_key
from transcript_tools.claude_code.definitions.tool_lists import mended, parse_entry
from transcript_tools.words import pasted


def merged_fixes(findings: Sequence[Finding], tools_seen: Collection[str]) -> list[str]:
    """The fix of each finding. One whose change is overruled keeps its plain `fix`."""
    fixes = [finding.fix for finding in findings]
    tools: dict[object, dict[int, ToolsChange]] = defaultdict(dict)
    turns: dict[object, dict[int, TurnsChange]] = defaultdict(dict)
    # Oldest first. A finding without a time is about today's file.
    for index, finding in sorted(enumerate(findings), key=lambda item: (item[1].ts is None, item[1].ts or 0)):
        name, change = type_key(finding.subject.agent_type or ""), finding.change
        if isinstance(change, ToolsChange):
            tools[name, change.path or change.listed][index] = change
        elif isinstance(change, TurnsChange):
            turns[name, change.path][index] = change
    for changes in tools.values():
        removed = {tool for change in changes.values() for tool in change.remove}
        if line := _tools_line(list(changes.values()), removed, tools_seen):
            for index, change in changes.items():
                if change.remove or removed.isdisjoint(change.add):
                    fixes[index] = pasted(change.advice, f"tools: {line}")
    for limits in turns.values():
        # Where one run needed more turns and another fewer, no limit is right.
        if len({limit.raises for limit in limits.values()}) == 1:
            most = max(limit.turns for limit in limits.values())
            for index, limit in limits.items():
                fixes[index] = pasted(limit.advice, f"maxTurns: {most}")
    return fixes


def _tools_line(changes: list[ToolsChange], removed: set[str], tools_seen: Collection[str]) -> str:
    """The latest list with all additions and removals. Taking a tool away wins over granting it."""
    listed = next((change.listed for change in reversed(changes) if change.listed is not None), None)
    if listed is None:
        return ""
    entries = dict.fromkeys([*mended(listed, tools_seen), *(tool for change in changes for tool in change.add)])
    return ", ".join(entry for entry in entries if parse_entry(entry).tool not in removed)
