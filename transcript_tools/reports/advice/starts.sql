-- The main threads of projects whose latest sessions all started with over $large_tokens, and what it cost to read that
-- start in every turn. The least of those starts is the project's own: a larger one had a long prompt or attached files.
-- A resumed session starts large because of its history, and a slash command may bring in any text. They tell nothing.
WITH
threads AS (
    SELECT session_id, agent_id, base, min(ts) AS ts, sum(least(base, size) * read_rate) / base / 1e6 AS token_usd
    FROM advice_turns WHERE agent_kind = 'main' AND NOT inherits AND size > 0 AND cost_usd IS NOT NULL
    GROUP BY session_id, agent_id, base
),
projects AS (
    SELECT source, project, min(tokens) AS own_tokens
    FROM (
        SELECT source, project, arg_min(context_tokens, turns.seq) - any_value(chars) / 3 AS tokens
        FROM sessions JOIN turns USING (session_id)
        JOIN (
            SELECT session_id, arg_min(chars, seq) AS chars, min(seq) FILTER (kind = 'command') AS command_seq
            FROM prompts WHERE agent_id = 'main' GROUP BY ALL
        ) USING (session_id)
        WHERE agent_id = 'main' AND context_tokens > 0 AND project IN (SELECT project FROM selected_sessions)
        GROUP BY source, project, session_id, started_at HAVING coalesce(any_value(command_seq) > min(turns.seq), true)
        QUALIFY row_number() OVER (PARTITION BY source, project ORDER BY started_at DESC, session_id) <= 5
    )
    GROUP BY ALL HAVING count(*) >= 3 AND own_tokens > $large_tokens
),
starts AS (
    SELECT session_id, agent_id, project, token_usd, least(base, own_tokens) AS tokens
    FROM threads JOIN sessions USING (session_id) JOIN projects USING (source, project) WHERE base > $large_tokens
)
SELECT
    count(*) AS sessions, list(DISTINCT project ORDER BY project) AS projects, median(tokens) AS start_tokens,
    sum(tokens * token_usd) AS cost_usd, sum((tokens - $usual_tokens) * token_usd) AS saving_usd,
    arg_max((session_id, agent_id), (round(tokens * token_usd, 8), session_id)) AS example
FROM starts HAVING sessions > 0
