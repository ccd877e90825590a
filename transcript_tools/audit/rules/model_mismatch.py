"""An agent did not run on the model that its definition or its parent asked for."""

import re
from collections.abc import Iterator

from transcript_tools.audit.finding import Checked, Finding, Result, Unchecked
from transcript_tools.audit.history import NO_DEFINITION, History
from transcript_tools.words import pasted

_FAMILY = re.compile(r"haiku|sonnet|opus|fable")
# A skill can set a model of its own.
_AGENTS = """
SELECT session_id, agent_id, ts, spawn_tool_use_id, main_model, canonical_model(requested_model) AS requested
FROM selected_agents WHERE kind IN ('subagent', 'teammate')
"""


def check(history: History) -> Iterator[Result]:
    written = {run.definition.model for run in history.runs.values() if run.definition and run.definition.model}
    query = "SELECT model, canonical_model(model) AS name FROM unnest($written::VARCHAR[]) AS given(model)"
    canonical = {row["model"]: row["name"] for row in history.rows(query, written=list(written))}
    for row in history.rows(_AGENTS):
        run, used, requested = history.runs[row["session_id"], row["agent_id"]], row["main_model"], row["requested"]
        # Nobody chose a built-in agent's model, so a call may well ask for another.
        own = run.definition if run.definition and run.definition.scope != "built-in" else None
        declared = canonical[own.model] if own and own.model and own.model != "inherit" else None
        wanted = declared or requested
        if wanted in (None, "inherit"):
            if run.definition is None:
                yield Unchecked("run", "with " + NO_DEFINITION)
            continue
        if used != wanted and not (_FAMILY.search(used or "") and _FAMILY.search(wanted)):
            yield Unchecked("run", "on a model that is not recorded or not Claude")
            continue
        yield Checked("run")
        if _fits(used, wanted):
            continue
        evidence = f"ran on {used}, though its {'definition says' if declared else 'call asked for'} {wanted}"
        fix = "Check CLAUDE_CODE_SUBAGENT_MODEL and `availableModels`, which can override the choice."
        if declared and requested and _fits(used, requested):
            evidence += f"; the call asked for {requested}"
            fix = pasted("A call's model wins. Add to CLAUDE.md", f"Never pass a model to {run.subject.agent_type}.")
        doubt = run.doubt if declared else None
        key = row["session_id"], row["agent_id"]
        yield Finding("error", run.subject, evidence, fix, row["ts"], row["spawn_tool_use_id"], doubt=doubt, key=key)


def _fits(used: str, wanted: str) -> bool:
    """An alias stands for its whole family, and `opusplan` for two."""
    if wanted == "opusplan":
        return "opus" in used or "sonnet" in used
    return wanted in used if _FAMILY.fullmatch(wanted) else wanted == used
