-- The hooks that usually take $slow_ms or more, the slowest in all first. The hooks of one event run side by side, so
-- `own_ms` counts only the time by which a hook outlasted the others. Whether one `decides` goes by the whole history,
-- so that a filter cannot change its fix; an error without a known owner may have been its refusal.
WITH
runs AS (
    SELECT
        *, duration_ms - coalesce(lead(duration_ms) OVER (
            PARTITION BY session_id, agent_id, event, coalesce(tool_use_id, seq::VARCHAR) ORDER BY duration_ms DESC, command
        ), 0) AS lead_ms,
        duration_ms = max(duration_ms) OVER (PARTITION BY session_id, agent_id, event, coalesce(tool_use_id, seq::VARCHAR)) AS is_last
    FROM hook_runs SEMI JOIN selected_agents USING (session_id, agent_id)
    WHERE duration_ms >= 0 AND event IS NOT NULL AND in_period(ts)
),
deciders AS (
    SELECT event, command FROM hook_runs GROUP BY ALL
    HAVING bool_or(outcome = 'blocked') OR count(outcome) < 0.9 * count(*)
)
SELECT
    event, command, count(*) AS runs, round(median(duration_ms))::BIGINT AS median_ms,
    sum(if(is_last, lead_ms, 0))::BIGINT AS own_ms, count(*) FILTER (error_text = 'Timed out' OR outcome = 'cancelled') AS cut_off,
    bool_or((event, command) IN (SELECT (event, command) FROM deciders)) AS decides,
    arg_max((session_id, agent_id), (duration_ms, session_id, agent_id)) AS example
FROM runs WHERE command IS NOT NULL AND hook_type = 'command'
GROUP BY event, command HAVING median_ms >= $slow_ms ORDER BY own_ms DESC, event, command
