-- What went wrong in one agent's thread from $first_seq to $last_seq without leaving an entry in its conversation.
SELECT seq, ts, kind, text FROM (
    SELECT
        session_id, agent_id, seq, ts, 'hook-' || outcome AS kind,
        concat_ws(': ', concat_ws(' ', event, command), error_text) AS text
    FROM hook_runs WHERE outcome IN ('error', 'blocked')
    UNION ALL
    SELECT session_id, agent_id, seq, ts, if(retried, 'api-retry', 'api-error'), coalesce(error_cause, status::VARCHAR, kind)
    FROM api_errors
)
WHERE session_id = $session AND agent_id = $agent AND seq BETWEEN $first_seq AND $last_seq
ORDER BY seq, kind, text
