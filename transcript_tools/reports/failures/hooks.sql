-- The runs of hooks, by their time. Only some versions of Claude Code record how long a run took.
SELECT
    {by},
    count(*) AS runs,
    count(*) FILTER (outcome = 'error') AS errors,
    count(*) FILTER (outcome = 'blocked') AS blocked,
    count(*) FILTER (outcome = 'cancelled') AS interrupted,
    round(median(duration_ms))::BIGINT AS median_ms,
    max(duration_ms) AS longest_ms,
    sum(duration_ms) AS total_ms,
    count(*) - count(duration_ms) AS untimed_runs
FROM hook_runs JOIN (
    SELECT session_id, agent_id, project, source, title, agent_type, main_model AS model_name FROM _derived.selected_threads
) USING (session_id, agent_id)
WHERE of_model(model_name) AND in_period(ts)
    -- A callback belongs to the app that runs Claude Code, and has no name. It says nothing unless it took time or failed.
    AND (hook_type <> 'callback' OR duration_ms IS NOT NULL OR outcome IN ('error', 'blocked', 'cancelled'))
GROUP BY ALL
ORDER BY if(grouped_by(['day', 'week', 'month']), max(ts), NULL) DESC, total_ms DESC, runs DESC, {keys}
