-- Where a person refused a call and said why, or interrupted Claude and then typed a prompt. The latest comes first.
WITH
    calls AS (FROM tool_calls WHERE passes(session_id, selection().session) AND outcome IN ('denied', 'interrupted', 'pending')),
    refusals AS (
        SELECT session_id, agent_id, result_seq AS seq, 'refusal' AS kind, ts, tool, target, tool_use_id
        FROM calls WHERE outcome = 'denied' AND regexp_matches(error_text, '[Tt]he user said:|reason for the rejection:')
            AND NOT contains(error_text, 'The user wants to clarify')
    ),
    -- A subagent's interruption is also its parent's. A prompt belongs to the one just before it. Before Claude has
    -- begun, an interruption only takes a prompt back.
    steps AS (
        SELECT
            session_id, seq, ts, role, lag(role) OVER in_order AS before,
            lag(nullif(role, 'interrupt') IGNORE NULLS) OVER in_order AS interrupted
        FROM events
        WHERE passes(session_id, selection().session) AND agent_id = 'main' AND role IN ('interrupt', 'prompt', 'command', 'reply', 'call', 'answer')
        WINDOW in_order AS (PARTITION BY session_id ORDER BY seq)
    ),
    interruptions AS (
        SELECT steps.session_id, 'main' AS agent_id, steps.seq, 'interruption' AS kind, steps.ts, tool, target, tool_use_id
        FROM (FROM steps WHERE role = 'prompt' AND before = 'interrupt' AND interrupted IN ('reply', 'call', 'answer')) AS steps
        -- Whoever only tells Claude to go on, or asks whether it is there, has corrected nothing.
        ANTI JOIN (
            SELECT session_id, seq FROM prompts
            WHERE passes(session_id, selection().session) AND agent_id = 'main' AND regexp_full_match(
                lower(text),
                '((sorry|oops|ok|okay|yes|please)\W+)*(continue|proceed|resume|go on|go ahead|carry on|keep going|(try )?again|retry'
                || '|hello|(are )?(you )?(still )?((good|ok|stuck|there|working) ?)+\?)(\W+please)?\W*'
            )
        ) USING (session_id, seq)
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
