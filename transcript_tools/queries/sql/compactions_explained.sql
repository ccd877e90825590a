-- The rows of compactions.sql, with the largest contributors before each. $explained limits that work
-- to the threads of the first so many rows.
WITH
threads AS (
    SELECT session_id, agent_id, row_number() OVER () AS thread
    FROM (
        FROM selected_compactions
        ORDER BY ts DESC, session_id, agent_id, seq LIMIT $explained -- when: explained
    )
    GROUP BY session_id, agent_id
),
{context_growth.sql},
{context_largest.sql}
SELECT
    ts, session_id, title, agent_id, agent_type, kind, "trigger", pre_tokens, post_tokens, turns_since_last,
    duration_ms, cost_usd, contributors
FROM selected_compactions LEFT JOIN threads USING (session_id, agent_id) LEFT JOIN largest USING (thread, seq)
ORDER BY ts DESC, session_id, agent_id, seq
