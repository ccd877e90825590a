-- The commands and edits of the sessions asked for, from a moment on and in order of time.
SELECT session_id, folder, (coalesce(epoch_us(ts), 0), seq) AS "when", tool, target, cwd, outcome = 'ok', checks
FROM tool_calls
JOIN (SELECT unnest(from_json($asked, '[{"session_id": "VARCHAR", "first": "BIGINT"}]'), max_depth := 2)) USING (session_id)
JOIN (SELECT session_id, folder FROM sessions) USING (session_id)
LEFT JOIN (SELECT session_id, agent_id, seq, tool_use_id, list((kind, passed)) AS checks FROM checks GROUP BY ALL)
    USING (session_id, agent_id, seq, tool_use_id)
WHERE (is_shell(tool) OR is_editor(tool)) AND outcome NOT IN ('denied', 'blocked') AND target IS NOT NULL
    AND coalesce(epoch_us(ts), 0) >= first AND passes(agent_id, $by_agent::VARCHAR)
ORDER BY session_id, "when", agent_id, tool_use_id
