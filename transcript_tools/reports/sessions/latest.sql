-- Sessions in the order in which a bare `tt` prefers them: the nearest project at or above $here, then
-- the latest. One in which no model answered, such as that which /clear opens, comes last.
SELECT session_id
FROM selected_sessions
JOIN (SELECT session_id, max(turn_count) FILTER (kind <> 'internal') > 0 AS answered FROM agents GROUP BY ALL) USING (session_id)
ORDER BY
    answered IS NOT true,
    nearness(folder, $here) DESC,
    last_active(started_at, ended_at) DESC,
    session_id
