-- The headline figures of a selection, in one row. A query that needs them for each session puts its id in place of $one.
FROM (SELECT count(*) AS sessions, count(DISTINCT project) AS projects FROM selected_sessions WHERE passes(session_id, $one)),
(SELECT count(*) AS prompts FROM selected_prompts WHERE passes(session_id, $one)),
(SELECT count(*) AS subagents FROM selected_agents WHERE delegated AND passes(session_id, $one)),
(SELECT count(*) AS tool_calls, count(*) FILTER (outcome = 'error') AS errors FROM selected_calls WHERE passes(session_id, $one)),
(SELECT count(*) AS compactions FROM selected_compactions WHERE passes(session_id, $one)),
(
    SELECT
        count_turns(is_turn, unmeasured) AS turns,
        count(*) FILTER (NOT is_turn AND agent_id <> 'unprinted') AS internal_turns,
        round(delegated_sum(cost_usd, delegated), 8) AS subagent_cost_usd,
        round(sum(cost_usd) FILTER (NOT is_turn AND agent_id <> 'unprinted'), 8) AS internal_cost_usd,
        round(sum(cost_usd) FILTER (agent_id = 'unprinted'), 8) AS unprinted_cost_usd,
        sum(input_tokens) AS input_tokens,
        sum(output_tokens) AS output_tokens,
        sum(cache_read_tokens) AS cache_read_tokens,
        sum(cache_write_tokens) AS cache_write_tokens,
        cached_share(input_tokens, cache_read_tokens, cache_write_tokens) AS cache_hit_rate,
        max(context_tokens) FILTER (agent_id = 'main') AS peak_context_tokens,
        round(sum(cost_usd), 8) AS cost_usd,
        round(sum(COLUMNS(['input_usd', 'output_usd', 'cache_read_usd', 'cache_write_usd'])), 8),
        round(delegated_sum(cost_usd, delegated) / nullif(sum(cost_usd), 0), 10) AS subagent_share,
        sum(active_ms) AS active_ms,
        count_unpriced(turn_id, cost_usd) AS unpriced_turns,
        count_unfinalised(turn_id, usage_final) AS unfinalised_turns,
        count(*) FILTER (unmeasured) AS unmeasured_agents,
        count_unprinted(agent_id) AS unprinted_sums,
        min(ts)::DATE AS first_day,
        max(ts)::DATE AS last_day
    FROM _derived.selected_usage WHERE passes(session_id, $one)
),
(SELECT current_setting('TimeZone') AS zone)
