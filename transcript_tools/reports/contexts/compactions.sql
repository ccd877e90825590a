-- Each compaction, the latest first.
SELECT
    ts, session_id, title, agent_id, agent_type, kind, "trigger", pre_tokens, post_tokens, turns_since_last,
    duration_ms, cost_usd, seq, (kind = 'full' AND cost_usd IS NULL)::INTEGER AS uncosted_compactions
FROM selected_compactions
ORDER BY ts DESC, session_id, agent_id, seq
