"""Two agents of a session changed one file while both were at work."""

from collections.abc import Iterator

from transcript_tools.audit.finding import Finding, Result
from transcript_tools.audit.history import History
from transcript_tools.words import pasted

# Each edit is paired with the one before it of that file, by another agent. A main thread lasts for the whole
# session, but an agent that it waits for is not alive while it edits. One that is resumed is idle between
# runs, which shows in a last turn that called no tool.
_CLASHES = """
WITH edits AS (
    SELECT session_id, agent_id, target, ts, tool_use_id FROM tool_calls
    WHERE is_editor(tool) AND outcome = 'ok' AND target IS NOT NULL
        AND session_id IN (SELECT session_id FROM selected_agents WHERE delegated)
), pairs AS (
    SELECT *, lag(agent_id) OVER file AS other_id, lag(ts) OVER file AS earlier_ts FROM edits
    WINDOW file AS (PARTITION BY session_id, path_key(target) ORDER BY ts, tool_use_id)
    QUALIFY other_id <> agent_id AND epoch(ts) - epoch(earlier_ts) <= $minutes * 60
), overlapping AS (
    SELECT p.*, me.project, me.agent_type, other.agent_type AS other_type,
        me.kind <> 'main' AND me.runs > 1 AS resumed, other.kind <> 'main' AND other.runs > 1 AS other_resumed
    FROM pairs AS p JOIN _derived.selected_threads AS me USING (session_id, agent_id)
    JOIN agents AS other ON other.session_id = p.session_id AND other.agent_id = p.other_id
    WHERE me.started_at <= earlier_ts AND other.ended_at >= p.ts
        AND p.tool_use_id IN (SELECT tool_use_id FROM selected_calls)
), working AS (
    SELECT session_id, agent_id, ts, turn_id IN (SELECT turn_id FROM tool_calls) AS busy
    FROM turns WHERE session_id IN (SELECT session_id FROM overlapping WHERE resumed OR other_resumed)
)
SELECT project, o.session_id, o.agent_id, agent_type, other_id, other_type, target, o.ts, tool_use_id,
    epoch(o.ts) - epoch(earlier_ts) AS seconds
FROM overlapping AS o
ASOF LEFT JOIN working AS mine
    ON mine.session_id = o.session_id AND mine.agent_id = o.agent_id AND earlier_ts >= mine.ts
ASOF LEFT JOIN working AS theirs
    ON theirs.session_id = o.session_id AND theirs.agent_id = other_id AND o.ts >= theirs.ts
WHERE (NOT resumed OR mine.busy) AND (NOT other_resumed OR theirs.busy)
QUALIFY row_number() OVER (
    PARTITION BY o.session_id, path_key(target), least(o.agent_id, other_id), greatest(o.agent_id, other_id)
    ORDER BY o.ts, tool_use_id
) = 1
"""
_FIX = pasted("Give each agent files of its own, or a checkout of its own", "isolation: worktree")


def check(history: History, *, minutes: float = 10) -> Iterator[Result]:
    yield history.count("run", "selected_agents WHERE delegated AND has_transcript")
    for row in history.rows(_CLASHES, minutes=minutes):
        other = "the main thread" if row["other_id"] == "main" else f"{row['other_type'] or 'agent'} {row['other_id']}"
        evidence = f"changed {row['target']} {row['seconds']:.0f} s after {other} did, while both were at work"
        yield Finding("warning", row["subject"], evidence, _FIX, row["ts"], row["tool_use_id"])
