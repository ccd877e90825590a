-- The results of over $kept_chars characters, by command or MCP tool, with what it cost to carry them and what of that
-- was for their text beyond that length. A token is 3 characters, as far as the context's growth bears that out.
WITH
large AS (
    SELECT session_id, agent_id, result_seq, tool, mcp_server, target, result_chars FROM tool_calls
    WHERE passes(session_id, selection().session) AND result_chars > $kept_chars
),
carried AS (
    SELECT
        large.*, carry_usd + entry_usd AS token_usd, carried_turns,
        least(result_chars / 3, growth * result_chars / sum(result_chars) OVER (PARTITION BY thread, seq)) AS tokens
    FROM large ASOF JOIN (FROM advice_turns WHERE size > 0) AS later
        ON later.session_id = large.session_id AND later.agent_id = large.agent_id AND result_seq < seq
    WHERE result_seq > earlier_seq AND growth * 3 > $kept_chars AND cost_usd IS NOT NULL
)
SELECT
    if(is_shell(tool), 'command', 'mcp') AS kind,
    tool, if(mcp_server IS NULL, target, NULL) AS target, count(*) AS results,
    round(sum(tokens))::BIGINT AS result_tokens, max(carried_turns) AS carried_turns,
    round(sum(tokens * token_usd), 8) AS cost_usd,
    round(sum(greatest(tokens - $kept_chars / 3, 0) * token_usd), 8) AS saving_usd,
    arg_max(COLUMNS(['session_id', 'agent_id']), (round(tokens * token_usd, 8), session_id, agent_id))
FROM carried WHERE tokens * 3 > $kept_chars AND (is_shell(tool) OR mcp_server IS NOT NULL)
GROUP BY ALL ORDER BY saving_usd DESC, tool, target
