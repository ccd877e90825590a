"""A cached context was written again, for a reason that could have been avoided."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from transcript_tools.audit.finding import Finding, Result
from transcript_tools.claude_code.tools import ASKERS, SPAWNERS, canonical_tool
from transcript_tools.store.query import Row
from transcript_tools.words import pasted

if TYPE_CHECKING:  # `tt advise` uses this rule, and need not load the shell parser for it.
    from transcript_tools.audit.history import History

LEAST_TOKENS = 50_000
_WORTH_COMPACTING = 100_000  # Compacting a smaller context costs about as much as writing it again.


class Cause(NamedTuple):
    """`kind` is the same for all rebuilds of one cause. One without a `fix` was out of the person's hands."""

    kind: str
    words: str
    fix: str | None = None


# What the turn before had in the cache should have been read. The waste is the price of writing it over
# that of reading it. A context that shrank was compacted, cleared or rewound, and is new.
# A pause is put down to the first call that took most of it, since later ones queue behind that, or else to the
# record that ended its longest silence.
REBUILDS = """
WITH large AS (
    FROM selected_turns WHERE cache_write_tokens >= $tokens AND agent_kind <> 'internal'
), earlier AS (
    SELECT session_id, agent_id, turn_id, seq, ts, model_name, speed, effort, claude_version, context_tokens,
        cache_write_1h_tokens, cache_read_tokens + cache_write_tokens AS cached, cache_write_tokens > 0 AS wrote,
        bool_or(cache_write_1h_tokens > 0) OVER (PARTITION BY session_id, agent_id ORDER BY seq) AS had_an_hour
    FROM turns SEMI JOIN large USING (session_id, agent_id)
), rebuilds AS (
    SELECT
        project, t.session_id, t.agent_id, agent_type, t.turn_id, t.ts, t.seq, b.seq AS earlier_seq,
        b.turn_id AS earlier_turn, t.cache_miss_reason AS reason, had_an_hour,
        t.effort <> b.effort AS new_effort, t.claude_version <> b.claude_version AS upgraded,
        t.model_name <> b.model_name AS switched, t.speed = 'fast' AND b.speed IS DISTINCT FROM 'fast' AS sped_up,
        (epoch(t.ts) - epoch(b.ts)) / 60 AS minutes,
        if(if(wrote, b.cache_write_1h_tokens, t.cache_write_1h_tokens) > 0, 60, 5) AS lifetime,
        least(cache_write_tokens, cached - cache_read_tokens) AS rebuilt,
        rebuilt * (cache_write_usd / cache_write_tokens - cache_read_rate / 1e6) AS waste
    FROM large AS t
    ASOF JOIN earlier AS b ON b.session_id = t.session_id AND b.agent_id = t.agent_id AND t.seq > b.seq
    WHERE rebuilt >= greatest($tokens, 1) AND t.context_tokens >= b.context_tokens * 0.9 AND NOT EXISTS (
        FROM compactions AS c
        WHERE c.session_id = t.session_id AND c.agent_id = t.agent_id AND c.seq BETWEEN b.seq AND t.seq
    )
), pauses AS (
    SELECT session_id, agent_id, earlier_turn, minutes, unnest(range(earlier_seq, seq + 1)) AS seq
    FROM rebuilds WHERE minutes > lifetime
), silences AS (
    SELECT earlier_turn, seq, role, ts - lag(ts) OVER (PARTITION BY earlier_turn ORDER BY seq) AS silence
    FROM pauses JOIN events USING (session_id, agent_id, seq) WHERE role IS NOT NULL AND ts IS NOT NULL
)
SELECT
    rebuilds.*, ended_by, pending,
    earlier_turn IN (SELECT turn_id FROM tool_calls WHERE tool = 'ToolSearch') AS loaded_tool,
    EXISTS (
        FROM prompts AS p
        WHERE p.session_id = rebuilds.session_id AND p.agent_id = rebuilds.agent_id
            AND p.seq BETWEEN earlier_seq AND rebuilds.seq AND skill_name(text) IN ('mcp', 'plugin', 'reload-plugins')
    ) AS managed_tools
FROM rebuilds
LEFT JOIN (
    SELECT earlier_turn, arg_max(role, (silence, seq)) FILTER (silence IS NOT NULL) AS ended_by
    FROM silences GROUP BY ALL
) USING (earlier_turn)
LEFT JOIN (
    SELECT earlier_turn, arg_min(tool, result_seq) AS pending
    FROM tool_calls JOIN rebuilds ON tool_calls.turn_id = earlier_turn
    WHERE duration_ms >= minutes * 60000 / 2 GROUP BY ALL
) USING (earlier_turn)
"""
_RESPONSES = ("reply", "call", "answer", "api-error")
BREAK = "after a break of over an hour"
RESUME = "on resuming an agent"
MODEL = "after a change of model, effort or speed"
SERVERS = "after a change of MCP servers or plugins"
UPGRADE = "after an upgrade of Claude Code"
_UNKNOWN = "for no known reason"
# By the API's `cache_miss_reason`. Its other values do not say that the request changed.
_CHANGED = {
    "tools_changed": "after Claude Code changed its tools",
    "system_changed": "after Claude Code changed its system prompt",
    "messages_changed": "after Claude Code rewrote earlier messages",
}


def check(history: "History", *, tokens: float = LEAST_TOKENS) -> Iterator[Result]:
    yield history.count("turn", "selected_turns WHERE agent_kind <> 'internal'")
    for row in history.rows(REBUILDS, tokens=tokens):
        cause = cause_of(row)
        if cause.fix:
            evidence = f"cached {row['rebuilt']:,} tokens again {cause.words}"
            yield Finding("info", row["subject"], evidence, cause.fix, row["ts"], waste_usd=row["waste"])


def cause_of(row: Row) -> Cause:
    """Of a row of REBUILDS."""
    return _expiry(row) if (row["minutes"] or 0) > row["lifetime"] else _change(row)


def _change(row: Row) -> Cause:
    """The API says only which part of the request changed. Who changed it must show in the transcript."""
    reason = row["reason"]
    if row["switched"] or reason == "model_changed":
        return Cause(MODEL, "after a change of model", "Choose the model at the start, or change it after /clear.")
    if row["sped_up"]:
        return Cause(MODEL, "after fast mode was turned on", "Turn fast mode on at the start, or after /clear.")
    if row["upgraded"]:
        return Cause(UPGRADE, UPGRADE, "After an upgrade, start a new session rather than resume a long one.")
    if row["new_effort"] and reason != "tools_changed":
        return Cause(MODEL, "after a change of effort", "Choose the effort at the start, or change it after /clear.")
    if reason == "tools_changed" and row["loaded_tool"]:
        words = "after Claude loaded a deferred tool"
    elif reason in ("tools_changed", "system_changed") and row["managed_tools"]:
        return Cause(SERVERS, SERVERS, "Use /mcp and /plugin before you start, or after /clear.")
    else:
        words = _CHANGED.get(reason, _UNKNOWN)
    return Cause(words, words)


def _expiry(row: Row) -> Cause:
    """The cache had run out, whatever else changed."""
    minutes, tool, ended_by = f"{row['minutes']:,.0f} minutes", row["pending"], row["ended_by"]
    within_the_hour, is_large = row["minutes"] <= 60, row["rebuilt"] >= _WORTH_COMPACTING
    if tool in ASKERS:
        kind, words = "after a wait for your answer", f"after {minutes} of waiting for an answer"
        advice = "A Notification hook tells you when Claude asks."
    elif tool and canonical_tool(tool) in (*SPAWNERS, "TaskOutput"):
        kind, words = "after a wait for an agent", f"after {minutes} of waiting for its {tool} call"
        advice = "Delegate shorter tasks" + (", or /compact first." if is_large else ".")
    elif tool:
        kind, words = "while a call was pending", f"after {minutes} with its {tool} call pending"
        advice = "If it waited for permission, a Notification hook tells you. If it ran long, make it shorter."
    elif ended_by in _RESPONSES:
        return Cause("after a wait for the API", f"after {minutes} of waiting for the API")
    elif ended_by == "notification":
        kind, words = "after a wait for a background task", f"after {minutes} of waiting for a background task"
        advice = "Use /compact before a long wait." if is_large else "Keep such waits shorter."
    elif ended_by in (None, "result"):
        return Cause(_UNKNOWN, f"after {minutes} without a request")
    elif row["agent_id"] != "main":
        kind, words = RESUME, f"when it was resumed after {minutes}"
        advice = "Resume an agent sooner, or start a new one."
    else:
        kind, words = "after a pause of under an hour" if within_the_hour else BREAK, f"after a pause of {minutes}"
        advice = "Use /clear if the task is done" + (", or else /compact before a break." if is_large else ".")
    if within_the_hour and row["had_an_hour"]:
        return Cause("after the cache fell back to five minutes", words)  # As it does on extra usage.
    lasts = f"The cache lasts {row['lifetime']} minutes."
    if within_the_hour:
        setting = "promptCacheTtl" if row["agent_id"] == "main" else "subagentPromptCacheTtl"
        advice = "If this is common, keep the cache for an hour, which makes writes cost more. In settings.json"
        return Cause(kind, words, pasted(f"{lasts} {advice}", f'"{setting}": "1h"'))
    return Cause(kind, words, f"{lasts} {advice}")
