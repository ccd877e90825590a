-- Tool calls by how they ended, with their durations and the size of their results.
SELECT
    {by},
    count(*) AS calls,
    count(*) FILTER (outcome = 'error') AS errors,
    count(*) FILTER (outcome = 'denied') AS denied,
    count(*) FILTER (outcome = 'blocked') AS blocked,
    count(*) FILTER (outcome = 'interrupted') AS interrupted,
    count(*) FILTER (outcome = 'pending') AS pending,
    errors / calls AS error_rate,
    round(quantile_cont(duration_ms, [0.5, 0.95])[1])::BIGINT AS median_ms,
    round(quantile_cont(duration_ms, [0.5, 0.95])[2])::BIGINT AS p95_ms,
    round(avg(result_chars))::BIGINT AS mean_result_chars,
    sum(result_chars) AS result_chars,
    arg_max(target, (ts, seq, tool_use_id)) FILTER (grouped_by(['error'])) AS last_target,
    (SELECT count(*) FROM selected_agents WHERE unmeasured) AS selected_unmeasured_agents
FROM (SELECT *, if(target_kind = 'skill', skill_name(target), NULL) AS skill FROM selected_calls)
WHERE (NOT grouped_by(['server']) OR mcp_server IS NOT NULL)
    AND (NOT grouped_by(['skill']) OR skill IS NOT NULL)
    AND (NOT grouped_by(['error']) OR outcome NOT IN ('ok', 'pending'))
GROUP BY ALL
-- Calls that were only stopped, mostly because one beside them failed, come after the failures.
ORDER BY if(grouped_by(['day', 'week', 'month']), max(ts), NULL) DESC, grouped_by(['error']) AND interrupted = calls, calls DESC, {keys}
