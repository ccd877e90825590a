-- Where a person refused a call and said why, or interrupted Claude and then typed a prompt. The latest comes first.
WITH
    calls AS (FROM tool_calls WHERE passes(session_id, selection().session) AND outcome IN ('denied', 'interrupted', 'pending')),
    refusals AS (
        SELECT session_id, agent_id, result_seq AS seq, 'refusal' AS kind, ts, tool, target, tool_use_id
        FROM calls WHERE outcome = 'denied' AND contains(error_text, 'the user said:') AND NOT contains(error_text, 'The user wants to clarify')
    ),
    -- A subagent's interruption is also its parent's. A prompt belongs to the last one before it, unless Claude went on first.
    steps AS (
        SELECT session_id, seq, ts, role, lag((role, seq)) OVER (PARTITION BY session_id ORDER BY seq) AS before
        FROM events
        WHERE passes(session_id, selection().session) AND agent_id = 'main' AND role IN ('interrupt', 'prompt', 'reply', 'call', 'answer')
    ),
    interruptions AS (
        SELECT steps.session_id, 'main' AS agent_id, steps.seq, 'interruption' AS kind, steps.ts, tool, target, tool_use_id
        FROM (FROM steps WHERE role = 'prompt' AND before[1] = 'interrupt') AS steps
        -- It stopped a call only if that was made in the last turn before it.
        ASOF LEFT JOIN (SELECT session_id, seq AS turn_seq, turn_id FROM turns WHERE agent_id = 'main' AND passes(session_id, selection().session)) AS last
            ON last.session_id = steps.session_id AND steps.seq > turn_seq
        LEFT JOIN (SELECT DISTINCT ON (turn_id) turn_id, tool, target, tool_use_id FROM calls ORDER BY seq, tool_use_id) USING (turn_id)
    )
SELECT ts, session_id, kind, tool, target, words, agent_id, agent_type, project, title, seq, tool_use_id
FROM (FROM refusals UNION ALL BY NAME FROM interruptions)
JOIN (SELECT session_id, agent_id, project, title, agent_type, main_model FROM _derived.selected_threads) USING (session_id, agent_id)
LEFT JOIN (
    SELECT session_id, agent_id, seq, min(text) AS words FROM messages
    WHERE kind IN ('refusal', 'prompt') AND passes(session_id, selection().session) GROUP BY ALL
) USING (session_id, agent_id, seq)
WHERE of_model(main_model) AND in_period(ts)
ORDER BY ts DESC, session_id, agent_id, seq DESC
