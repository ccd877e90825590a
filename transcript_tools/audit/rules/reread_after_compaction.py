"""Soon after a compaction, an agent read unchanged files again that it had read before."""

from collections.abc import Iterator

from transcript_tools.audit.finding import Finding, Result
from transcript_tools.audit.history import History

# A token is taken as four characters, and priced as the next turn's cache write.
_REREADS = """
WITH compacted AS (
    FROM selected_compactions WHERE kind = 'full'
), touches AS (
    SELECT session_id, agent_id, seq, tool, tool_use_id, target, result_chars, result_seq,
        lag(seq) OVER (PARTITION BY session_id, agent_id, tool, input_digest ORDER BY seq) AS read_before,
        max(seq) FILTER (tool <> 'Read') OVER (PARTITION BY session_id, agent_id, target ORDER BY seq) AS changed
    FROM tool_calls SEMI JOIN compacted USING (session_id, agent_id)
    WHERE tool IN ('Read', 'Edit', 'MultiEdit', 'NotebookEdit', 'Write') AND outcome = 'ok'
), counted AS (
    SELECT session_id, agent_id, seq, cache_write_usd / nullif(cache_write_tokens, 0) AS price,
        row_number() OVER (PARTITION BY session_id, agent_id ORDER BY seq) AS number
    FROM turns SEMI JOIN compacted USING (session_id, agent_id)
), boundaries AS (
    SELECT c.*, number AS first_turn FROM compacted AS c
    ASOF JOIN counted AS t ON t.session_id = c.session_id AND t.agent_id = c.agent_id AND c.seq < t.seq
)
SELECT
    project, c.session_id, c.agent_id, agent_type, c.ts, arg_min(tool_use_id, r.seq) AS call,
    count(DISTINCT target) AS files, arg_max(target, (result_chars, target)) AS largest,
    sum(result_chars) // 4 AS tokens, sum(result_chars / 4 * price) AS waste
FROM (FROM touches WHERE tool = 'Read') AS r
ASOF JOIN boundaries AS c ON c.session_id = r.session_id AND c.agent_id = r.agent_id AND r.seq > c.seq
ASOF JOIN counted AS t ON t.session_id = r.session_id AND t.agent_id = r.agent_id AND r.result_seq < t.seq
WHERE read_before < c.seq AND coalesce(changed, -1) < read_before AND number - first_turn <= $turns
GROUP BY project, c.session_id, c.agent_id, agent_type, c.ts, c.seq HAVING tokens >= $tokens
"""
_FIX = "Compact between tasks, name what to keep (`/compact keep …`), or leave wide reading to a subagent."


def check(history: History, *, tokens: float = 2000, turns: float = 20) -> Iterator[Result]:
    yield history.count("compaction", "selected_compactions WHERE kind = 'full'")
    for row in history.rows(_REREADS, tokens=tokens, turns=turns):
        files = row["largest"] + (f" and {row['files'] - 1} more" if row["files"] > 1 else "")
        evidence = f"compacted, then read about {row['tokens']:,} tokens again: {files}"
        yield Finding("info", row["subject"], evidence, _FIX, row["ts"], row["call"], waste_usd=row["waste"])
