"""An agent was given tools that none of its runs called."""

from collections import defaultdict
from collections.abc import Iterator

from transcript_tools.audit.definitions import OWN_SCOPES
from transcript_tools.audit.finding import Checked, Finding, Result, Subject, ToolsChange, Unchecked
from transcript_tools.audit.history import History, Run
from transcript_tools.claude_code.definitions.grant import Grant
from transcript_tools.claude_code.definitions.tool_lists import ToolEntry
from transcript_tools.claude_code.tools import SEARCHERS, canonical_tool


def check(history: History, *, runs: float = 5) -> Iterator[Result]:
    called: dict[Subject, set[str]] = defaultdict(set)
    for run, tool in history.uses:
        called[run.subject].add(canonical_tool(tool))
    current = {d.digest for definitions in history.definitions_today.values() for d in definitions}
    groups: dict[tuple[object, ...], list[Run]] = defaultdict(list)
    for run in history.runs.values():
        if run.has_transcript and (grant := _own_grant(run, current)):
            groups[run.subject.agent_type, run.path, grant].append(run)
    for group in groups.values():
        grant = _own_grant(group[0], current)
        if len(group) < runs or grant is None:
            yield Unchecked("agent type", f"with fewer than {runs:g} runs")
            continue
        yield Checked("agent type")
        used = {tool for run in group for tool in called[run.subject] if grant.declares(tool)}
        if grant.allowed is None or ToolEntry("*") in grant.allowed:
            # The client adds some tools by itself, even to an empty list.
            least = sorted(tool for tool in used if not Grant(()).allows(tool))
            evidence = f"inherits every tool, and called {len(least)} in {len(group):,} runs"
            change = ToolsChange("List only what it needs", group[0].path, tuple(least))
        else:
            # Where there is a shell, searches go through it.
            needed = used.union(SEARCHERS) if "Bash" in used else used
            least = [str(entry) for entry in grant.allowed if any(map(entry.covers, needed))]
            spare = [entry for entry in grant.allowed if entry.known and str(entry) not in least]
            if not spare:
                continue
            evidence = f"never called {', '.join(map(str, spare))} in {len(group):,} runs"
            unused = tuple(entry.tool for entry in spare)
            change = ToolsChange("Shorten the list", group[0].path, group[0].listed_tools, remove=unused)
        if least:
            projects = {run.subject.project for run in group}
            subject = Subject(projects.pop() if len(projects) == 1 else None, None, None, group[0].subject.agent_type)
            key = subject.agent_type, *least
            yield Finding("info", subject, evidence, "List only the tools that it needs.", change=change, key=key)


def _own_grant(run: Run, current: set[str | None]) -> Grant | None:
    """The grant of an agent whose definition the user can change, and has not changed since."""
    if run.definition:
        own = run.by_policy or (run.definition.scope in OWN_SCOPES and run.definition.digest in current)
        return Grant.from_definition(run.definition) if own else None
    return run.grant if run.kind == "subagent" and ":" not in (run.subject.agent_type or ":") else None
