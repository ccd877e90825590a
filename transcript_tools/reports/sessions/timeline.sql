-- What happened when, for timelines. A `call` lasts from `ts` for `duration_ms`; a compaction ends at `ts`.
-- `excerpt` is the start of a prompt or of a call's target.
SELECT * EXCLUDE (text), text[:200] AS excerpt FROM (
    SELECT session_id, agent_id, seq, ts, 'prompt' AS kind, text FROM selected_prompts
    UNION ALL BY NAME
    SELECT session_id, agent_id, seq, ts, 'turn' AS kind FROM selected_turns WHERE agent_kind <> 'internal'
    UNION ALL BY NAME
    SELECT session_id, agent_id, seq, ts, 'call' AS kind, canonical_tool(tool) AS tool, outcome, duration_ms, tool_use_id, target AS text FROM selected_calls
    UNION ALL BY NAME
    SELECT session_id, agent_id, seq, ts, 'compaction' AS kind, duration_ms, pre_tokens, post_tokens FROM selected_compactions
)
WHERE ts IS NOT NULL
ORDER BY ts, session_id, agent_id, seq, kind DESC, tool, duration_ms
