-- The hooks that failed in at least $least sessions of a project, and have not been seen to work since they began to.
WITH runs AS (
    SELECT *, min(ts) FILTER (outcome = 'error') OVER (PARTITION BY project, command) AS first_failed
    FROM hook_runs JOIN (SELECT session_id, project FROM selected_sessions) USING (session_id)
    WHERE ts IS NOT NULL AND in_period(ts) AND command IS NOT NULL AND outcome IS NOT NULL AND error_text IS DISTINCT FROM 'Timed out'
)
SELECT
    project, command, count(*) AS failures, count(DISTINCT session_id) AS sessions, min(ts) AS first_at, max(ts) AS last_at,
    arg_max(error_text, ts) AS error_text, arg_max((session_id, agent_id), ts) AS example
FROM runs WHERE ts >= first_failed AND outcome <> 'cancelled'
GROUP BY ALL HAVING sessions >= $least AND bool_and(outcome = 'error')
ORDER BY ALL
