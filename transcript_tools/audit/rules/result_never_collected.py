"""A background agent's result never reached its session."""

from collections.abc import Iterator
from typing import Any

from transcript_tools.audit.finding import Finding, Result, Unchecked
from transcript_tools.audit.history import History
from transcript_tools.claude_code.tools import names_of
from transcript_tools.words import hinted

# `reported` covers results, notifications and TaskOutput. A result can also arrive by a message from the agent, or
# by a look at its output file. A TaskOutput call without a target was stored before the task's id was.
_AGENTS = """
WITH unreported AS (
    FROM selected_agents
    WHERE kind IN ('subagent', 'fork') AND background AND NOT reported AND outcome IN ('completed', 'unfinished')
), evidence AS (
    SELECT a.session_id, a.agent_id,
        (c.ts + to_milliseconds(coalesce(duration_ms, 0)) >= a.ended_at) IS NOT false AS late,
        if(c.agent_id = a.agent_id, tool = 'SendMessage', late AND tool NOT IN $fetchers
            AND tool <> 'SendMessage' AND contains(target, a.agent_id)) AS delivered,
        late AND tool IN $fetchers AND target IS NULL AS unclear,
        tool IN $fetchers AND target = a.agent_id AS polled
    FROM unreported AS a JOIN tool_calls AS c USING (session_id) WHERE c.outcome = 'ok'
)
SELECT
    a.project, a.session_id, a.agent_id, a.agent_type, coalesce(a.ended_at, a.started_at) AS ts, a.spawn_tool_use_id,
    a.outcome, a.has_transcript, a.own_cost_usd, delivered, unclear, main.has_transcript AS has_session,
    epoch(now()) - epoch(sessions.ended_at) < $minutes * 60 AS live,
    a.outcome = 'unfinished' AND epoch(main.ended_at) - epoch(a.started_at) < 120 AND polled IS NOT true
        AS just_launched
FROM unreported AS a JOIN sessions USING (session_id)
LEFT JOIN agents AS main ON main.session_id = a.session_id AND main.agent_id = 'main'
LEFT JOIN (
    SELECT session_id, agent_id, bool_or(delivered) AS delivered, bool_or(unclear) AS unclear, bool_or(polled) AS polled
    FROM evidence GROUP BY ALL
) AS e ON e.session_id = a.session_id AND e.agent_id = a.agent_id
"""
_FIX = "Wait for background agents before you end a session."


def check(history: History, *, minutes: float = 30) -> Iterator[Result]:
    """A session counts as over once it has been silent for `minutes`."""
    runs = history.count("background run", "selected_agents WHERE kind IN ('subagent', 'fork') AND background")
    checked = runs.number
    for row in history.rows(_AGENTS, minutes=minutes, fetchers=names_of("TaskOutput")):
        if row["delivered"]:
            continue
        if why := _why_unchecked(row):
            checked -= 1
            yield Unchecked("run", why)
            continue
        if row["outcome"] == "completed":
            evidence = "finished, but its result was never delivered"
        elif row["has_transcript"]:
            evidence = "was still working when its transcript ended"
        else:
            evidence = "was launched, and no result was ever delivered"
        cost = f"; it cost ${row['own_cost_usd']:,.2f}" if (row["own_cost_usd"] or 0) >= 0.01 else ""
        fix = hinted(_FIX, " `tt show` has what this one did.") if row["has_transcript"] else _FIX
        key = row["session_id"], row["agent_id"]
        yield Finding("warning", row["subject"], evidence + cost, fix, row["ts"], row["spawn_tool_use_id"], key=key)
    yield runs._replace(number=checked)


def _why_unchecked(row: dict[str, Any]) -> str | None:
    if row["live"]:
        return "in a session that may still be going"
    if not row["has_session"]:
        return "whose session's own transcript is missing"
    if row["just_launched"]:  # The copy of the transcript may simply end there.
        return "launched just before its session's transcript ends"
    return "that a TaskOutput call may have fetched" if row["unclear"] else None
