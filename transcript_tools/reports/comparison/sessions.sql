-- The selected sessions as runs, the earliest first. Only a headless run has an end, and so a time and an outcome.
SELECT
    session_id, source, sessions.started_at, main_model, usage.* EXCLUDE (session_id, turns),
    if(printed AND NOT has_transcript, NULL, COLUMNS(['turns', 'agents', 'errors'])) AS '\0', -- A lone result counts nothing.
    printed OR billed OR entrypoint LIKE 'sdk%' AS is_headless, if(is_headless, elapsed_ms, NULL) AS duration_ms,
    if(is_headless, (outcome = 'completed')::INTEGER, NULL) AS completed_rate
FROM selected_sessions AS sessions
JOIN (SELECT session_id, main_model, elapsed_ms, outcome, has_transcript FROM agents WHERE agent_id = 'main') USING (session_id)
JOIN (SELECT session_id, count(*) FILTER (delegated) AS agents, sum(error_count) AS errors FROM selected_agents GROUP BY ALL) USING (session_id)
JOIN (
    SELECT
        session_id, sum(cost_usd) AS cost_usd, count_turns(is_turn, unmeasured) AS turns, count(turn_id) AS requests,
        count_unpriced(turn_id, cost_usd) AS unpriced_turns, count_unfinalised(turn_id, usage_final) AS unfinalised_turns,
        count(*) FILTER (unmeasured) AS unmeasured_agents
    FROM _derived.selected_usage GROUP BY ALL
) AS usage USING (session_id)
ORDER BY sessions.started_at, session_id
