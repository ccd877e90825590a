-- Writes the hook runs and API errors of the sessions in `scope`.

-- A summary of the Stop hooks, and the result of a blocked call, repeat runs that may have a record of their own.
INSERT INTO hook_runs BY NAME
WITH runs AS (
    SELECT
        *,
        count(nullif(evidence = 'summary' AND part = 0, false)) OVER (PARTITION BY thread ORDER BY seq)
            - (evidence = 'summary')::INTEGER AS summaries_before
    FROM _facts.hook_runs JOIN lines USING (file_id, pos) JOIN threads USING (thread) WHERE origin = 'line'
)
SELECT
    session_id, agent_id, seq, ts, event, command, duration_ms, outcome, error_text, tool_use_id,
    coalesce(hook_type, CASE WHEN command = 'callback' THEN 'callback' WHEN command ~ 'https?://.*' THEN 'http' ELSE 'command' END) AS hook_type
FROM runs
QUALIFY CASE evidence
    WHEN 'summary' THEN NOT bool_or(evidence = 'own') OVER (PARTITION BY thread, summaries_before, event LIKE '%Stop', command)
    WHEN 'result' THEN NOT bool_or(evidence = 'own') OVER (PARTITION BY thread, tool_use_id, event, outcome)
    ELSE true
END;

-- Older versions record a timeout as a cancellation. A person does not cancel a hook twice after the same time.
UPDATE hook_runs AS h SET outcome = 'error', error_text = 'Timed out'
FROM (
    SELECT session_id, command FROM hook_runs WHERE outcome = 'cancelled' AND session_id IN (FROM scope)
    GROUP BY ALL HAVING count(duration_ms) > 1 AND min(duration_ms) >= greatest(0.95 * max(duration_ms), 5000)
) AS slow
WHERE (h.session_id, h.command, h.outcome) = (slow.session_id, slow.command, 'cancelled');

INSERT INTO api_errors BY NAME
SELECT session_id, agent_id, seq, ts, status, error_kind AS kind, retried, error_cause
FROM notes WHERE kind = 'api-error' AND origin = 'line';
