-- Each session's last run of each kind of check. One whose result is unknown is left out, and so is a build that passed
-- before tests did.
SELECT
    session_id, agent_id, agent_type, kind, ts, passed, failed_tests,
    count(*) OVER same_kind AS runs, count(nullif(passed, true)) OVER same_kind AS failed_runs,
    tool_use_id, folder, target, cwd, (coalesce(epoch_us(ts), 0), seq) AS "when"
FROM checks
JOIN (SELECT session_id, agent_id, seq, tool_use_id, target, cwd, agent_type FROM selected_calls) USING (session_id, agent_id, seq, tool_use_id)
JOIN (SELECT session_id, folder FROM sessions) USING (session_id)
WINDOW same_kind AS (PARTITION BY session_id, kind)
QUALIFY row_number() OVER (same_kind ORDER BY "when" DESC, tool_use_id) = 1 AND passed IS NOT NULL
    AND (kind = 'build' AND passed AND ts <= max(ts) FILTER (kind = 'test' AND passed) OVER (PARTITION BY session_id)) IS NOT true
ORDER BY session_id, kind DESC
