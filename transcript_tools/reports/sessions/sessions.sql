-- Sessions, the latest first, each with the totals of what the filters select of it.
SELECT
    session_id, title, title_source, project, source, git_branch, started_at, ended_at,
    coalesce(prompts, if(printed, NULL, 0)) AS prompts, coalesce(agents, if(printed AND sums.turns = 0, NULL, 0)) AS agents, if(sums.session_id IS NULL, 0, turns) AS turns,
    coalesce(tool_calls, 0) AS tool_calls, cost_usd, coalesce(COLUMNS(['unpriced_turns', 'unfinalised_turns', 'unmeasured_agents', 'unprinted_sums']), 0) AS '\0'
FROM selected_sessions
LEFT JOIN (SELECT session_id, count(*) AS prompts FROM selected_prompts GROUP BY ALL) USING (session_id)
LEFT JOIN (SELECT session_id, count(*) AS agents FROM selected_agents WHERE delegated GROUP BY ALL) USING (session_id)
LEFT JOIN (SELECT session_id, count(*) AS tool_calls FROM selected_calls GROUP BY ALL) USING (session_id)
LEFT JOIN (
    SELECT
        session_id, count_turns(is_turn, unmeasured) AS turns, round(sum(cost_usd), 8) AS cost_usd,
        count_unpriced(turn_id, cost_usd) AS unpriced_turns, count_unfinalised(turn_id, usage_final) AS unfinalised_turns,
        count(*) FILTER (unmeasured) AS unmeasured_agents, count_unprinted(agent_id) AS unprinted_sums
    FROM _derived.selected_usage GROUP BY ALL
) AS sums USING (session_id)
ORDER BY last_active(started_at, ended_at) DESC, session_id
