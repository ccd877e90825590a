-- Prompts, turns, tokens, cost and active time.
SELECT
    {by},
    count(is_prompt) AS prompts,
    count_turns(is_turn, unmeasured) AS turns,
    turns / nullif(count(is_prompt), 0) AS turns_per_prompt,
    sum(input_tokens) AS input_tokens,
    sum(output_tokens) AS output_tokens,
    sum(cache_read_tokens) AS cache_read_tokens,
    sum(cache_write_tokens) AS cache_write_tokens,
    cached_share(input_tokens, cache_read_tokens, cache_write_tokens) AS cache_hit_rate,
    max(context_tokens) FILTER (is_turn) AS peak_context_tokens,
    round(sum(cost_usd), 8) AS cost_usd,
    round(sum(repriced_usd), 8) AS repriced_usd,
    sum(active_ms) AS active_ms,
    count(*) FILTER (NOT is_turn AND agent_id <> 'unprinted') AS internal_turns,
    count_unpriced(turn_id, cost_usd) AS unpriced_turns,
    count_unfinalised(turn_id, usage_final) AS unfinalised_turns,
    count(*) FILTER (unmeasured) AS unmeasured_agents,
    count_unprinted(agent_id) AS unprinted_sums,
    max(ts) AS last_at
FROM (FROM _derived.selected_usage UNION ALL BY NAME SELECT *, true AS is_prompt FROM selected_prompts)
LEFT JOIN (SELECT turn_id, repriced_usd FROM repriced_turns($as_model::VARCHAR)) USING (turn_id)
GROUP BY ALL
ORDER BY
    if(grouped_by(['session', 'day', 'week', 'month']), last_active(min(ts), last_at), NULL) DESC, cost_usd DESC, {keys}
