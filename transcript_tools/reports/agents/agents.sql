-- Delegated agents across sessions: how their last runs ended, and what one costs and takes. Medians of
-- turns and cost are of the measured agents.
SELECT
    {by},
    count(*) AS agents,
    count(*) FILTER (NOT unmeasured) AS measured_agents,
    sum(runs) AS runs,
    count(*) FILTER (outcome = 'completed') AS completed,
    count(*) FILTER (outcome = 'max_turns') AS max_turns,
    count(*) FILTER (outcome = 'failed') AS failed,
    count(*) FILTER (outcome = 'interrupted') AS interrupted,
    count(*) FILTER (outcome = 'unfinished') AS unfinished,
    count(left_failing) AS checked_agents,
    count(*) FILTER (left_failing) AS failing_agents,
    failing_agents / nullif(checked_agents, 0) AS failing_rate,
    median(turn_count) AS median_turns,
    sum(call_count) AS tool_calls,
    round(median(own_cost_usd), 8) AS median_cost_usd,
    round(quantile_cont(own_cost_usd, 0.95), 8) AS p95_cost_usd,
    round(median(elapsed_ms))::BIGINT AS median_ms,
    round(quantile_cont(elapsed_ms, 0.95))::BIGINT AS p95_ms,
    round(sum(own_cost_usd), 8) AS cost_usd,
    round(sum(repriced_usd), 8) AS repriced_usd,
    sum(unpriced_turns) AS unpriced_turns,
    sum(unfinalised_turns) AS unfinalised_turns,
    count(*) FILTER (unmeasured) AS unmeasured_agents
FROM selected_agents
LEFT JOIN (
    SELECT session_id, agent_id, sum(repriced_usd) AS repriced_usd FROM repriced_turns($as_model::VARCHAR) GROUP BY ALL
) USING (session_id, agent_id)
-- An agent hands back with failing checks if the last of any kind failed. Those of which none has a known end do not count.
LEFT JOIN (
    SELECT session_id, agent_id, NOT bool_and(passed) AS left_failing
    FROM (SELECT session_id, agent_id, kind, arg_max_null(passed, seq) AS passed FROM checks GROUP BY ALL)
    SEMI JOIN (FROM agents WHERE outcome = 'completed') USING (session_id, agent_id) GROUP BY ALL
) USING (session_id, agent_id)
WHERE delegated
GROUP BY ALL
ORDER BY cost_usd DESC, {keys}
