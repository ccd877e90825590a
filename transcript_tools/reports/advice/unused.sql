-- The skills and MCP servers that the selected agents were offered, and that nothing in the whole history used or
-- names. One that has not been offered in the last two weeks of the selection is gone already. A token is 4 characters.
WITH
offered AS (
    SELECT kind, name, later.session_id, later.agent_id, ts, chars / 4 AS tokens, carry_usd
    FROM (FROM listings WHERE passes(session_id, selection().session)) AS listings
    ASOF JOIN (FROM advice_turns WHERE size > 0) AS later
        ON later.session_id = listings.session_id AND later.agent_id = listings.agent_id AND listings.seq < later.seq
    WHERE listings.seq > coalesce(earlier_seq, -1) AND cost_usd IS NOT NULL
    QUALIFY sum(tokens) OVER (PARTITION BY thread, later.seq) < coalesce(growth, size)
),
used AS (
    SELECT DISTINCT 'skill' AS kind, skill AS name FROM turns WHERE skill IS NOT NULL
    UNION SELECT 'skill', skill_name(target) FROM tool_calls WHERE target_kind = 'skill'
    UNION SELECT 'skill', unnest(skills) FROM definitions
    UNION SELECT 'mcp-server', mcp_server FROM tool_calls WHERE mcp_server IS NOT NULL
    UNION SELECT 'mcp-server', unnest(mcp_servers) FROM definitions
)
SELECT
    kind, name, sum(tokens) / count(DISTINCT (session_id, agent_id, ts)) AS tokens, sum(offered.tokens * carry_usd) AS cost_usd,
    sum(greatest(offered.tokens - if(kind = 'skill', length(name) / 4, 0), 0) * carry_usd) AS saving_usd,
    arg_max((session_id, agent_id), (round(offered.tokens * carry_usd, 8), session_id, agent_id)) AS example,
    list(DISTINCT project) AS projects, (SELECT count(*) FROM sessions) AS history_sessions
FROM offered JOIN (SELECT session_id, project FROM sessions) USING (session_id) ANTI JOIN used USING (kind, name)
WHERE getvariable('sees_one_project') IS NULL -- Another project may use it.
GROUP BY kind, name
HAVING epoch(max(ts)) >= (SELECT epoch(max(last_active(ts, ts))) FROM advice_turns) - 14 * 86400
ORDER BY round(saving_usd, 8) DESC, name
