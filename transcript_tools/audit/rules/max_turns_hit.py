"""An agent was stopped by its turn limit, so its answer may be half done."""

from collections.abc import Iterator

from transcript_tools.audit.finding import Checked, Finding, Result, TurnsChange, Unchecked
from transcript_tools.audit.history import NO_DEFINITION, History
from transcript_tools.claude_code.tools import HAND_BACKS

# Turns that call tools count. A run that was cut off ends on one, with no closing text.
_AGENTS = """
WITH calling AS (
    SELECT session_id, agent_id, count(DISTINCT turn_id) AS calling_turns, arg_max(turn_id, seq) AS turn_id,
        arg_max(tool, seq) IN $hand_backs AS handed_back
    FROM tool_calls WHERE agent_id <> 'main' GROUP BY ALL
), closing AS (
    SELECT session_id, agent_id, arg_max(turn_id, seq) AS turn_id FROM turns WHERE agent_id <> 'main' GROUP BY ALL
)
SELECT
    project, session_id, agent_id, agent_type, ended_at, spawn_tool_use_id, outcome, turn_limit, calling_turns,
    runs = 1 AND outcome = 'completed' AND calling.turn_id = closing.turn_id AND NOT handed_back AS cut_off
FROM selected_agents LEFT JOIN calling USING (session_id, agent_id) LEFT JOIN closing USING (session_id, agent_id)
WHERE delegated AND (outcome = 'max_turns' OR turn_limit IS NOT NULL OR cut_off)
"""
_ADVICE = "Give it smaller tasks, or more turns"


def check(history: History) -> Iterator[Result]:
    yield Checked("run", len(history.runs))
    for row in history.rows(_AGENTS, hand_backs=HAND_BACKS):
        run = history.runs.get((row["session_id"], row["agent_id"]))
        limit, doubt = row["turn_limit"], None
        if limit is None and row["outcome"] != "max_turns":
            if run is None or run.limits:  # A client that records grants also records the limit.
                continue
            if run.definition is None:
                yield Unchecked("run", "that ended on a tool call, with " + NO_DEFINITION)
                continue
            limit = run.definition.max_turns
            if limit is None or row["calling_turns"] < limit:
                continue
            doubt = "; ".join(filter(None, ["inferred from its turns", run.doubt]))
        evidence = f"stopped at its limit of {limit} turns" if limit else "stopped at its turn limit"
        resumed = not doubt and row["outcome"] != "max_turns"
        yield Finding(
            "warning" if resumed else "error",
            row["subject"],
            f"{evidence}, and was resumed" if resumed else evidence,
            "Give it smaller tasks.",
            row["ended_at"],
            row["spawn_tool_use_id"],
            doubt=doubt,
            key=(row["session_id"], row["agent_id"]),
            change=TurnsChange(_ADVICE, run.path, 2 * limit, raises=True) if run and limit else None,
        )
