-- What an agent read and returned, and what its work would have cost in its parent's context.
--
-- The parent is taken to make the same turns on its own model, with a warm cache: each reads the parent's context and
-- all that came before, and writes what is new. Two of them are turns that the parent took anyway, to start the agent
-- and to go on after it, so they read nothing more. The parent's later turns then carry what was read in place of what
-- was returned, until its next compaction. It would not have read the agent's files a second time.
--
-- Where a turn's output count is a placeholder, its calls and its answer tell how much is missing. An agent that is
-- known only from its parent's file lacks its closing turn, and so the size of what it read last.
WITH
    own AS (
        SELECT
            seq, ts, output_tokens, stop_reason, usage_final, model_name, speed, region, context_tokens,
            if(usage_final, 0, greatest(
                (coalesce(input_chars, 0) + if(lead(seq) OVER in_order IS NULL, coalesce($returned_chars::BIGINT, 0), 0)) // 3 - output_tokens, 0
            )) AS missing_tokens, lead(seq) OVER in_order IS NULL AND input_chars IS NOT NULL AND usage_final IS NOT true AS lacks_its_end,
            greatest(context_tokens - lag(context_tokens) OVER in_order, 0) AS growth,
            lag(seq) OVER in_order IS NULL OR lead(seq) OVER in_order IS NULL AS taken_anyway
        FROM turns LEFT JOIN (
            SELECT turn_id, sum(input_chars) AS input_chars FROM tool_calls WHERE session_id = $session AND agent_id = $agent GROUP BY ALL
        ) USING (turn_id)
        WHERE session_id = $session AND agent_id = $agent AND context_tokens > 0
        WINDOW in_order AS (ORDER BY seq)
    ),
    parents AS (FROM turns WHERE session_id = $session AND agent_id = $parent AND context_tokens > 0),
    spawning AS (
        SELECT model_name, speed, region, context_tokens AS start_tokens, cache_write_1h_tokens > 0 AS for_an_hour
        FROM parents ORDER BY ts > $started, abs(epoch(ts) - epoch($started::TIMESTAMPTZ)), seq LIMIT 1
    ),
    requests AS (
        SELECT
            spawning.model_name, spawning.speed, spawning.region, ts, output_tokens, 0 AS input_tokens, lacks_its_end,
            start_tokens + sum(growth) OVER (ORDER BY seq) AS size,
            least(size, greatest(start_tokens, 200000)) AS context_tokens, -- It would have compacted before any dearer tier.
            if(taken_anyway, 0, size - growth) AS cache_read_tokens,
            growth AS cache_write_tokens, if(for_an_hour, growth, 0) AS cache_write_1h_tokens
        FROM own, spawning
    ),
    unrecorded AS (
        SELECT
            model_name, speed, region, ts, context_tokens, missing_tokens AS output_tokens, 0 AS input_tokens,
            0 AS cache_read_tokens, 0 AS cache_write_tokens, 0 AS cache_write_1h_tokens
        FROM own
    ),
    -- Three characters make a token, as in `contexts/growth.sql`. Without a length, its closing turns' output tells.
    sizes AS (
        SELECT
            sum(growth) AS read_tokens,
            coalesce(ceil($returned_chars::BIGINT / 3), sum(output_tokens) FILTER (stop_reason = 'end_turn' AND usage_final))::BIGINT AS returned_tokens
        FROM own
    ),
    stretch AS (
        SELECT coalesce(min(ts), 'infinity') AS until FROM compactions
        WHERE session_id = $session AND agent_id = $parent AND kind = 'full' AND ts > $ended
    ),
    -- The first turn after the agent is the one that writes the last of its work to the cache.
    later AS (SELECT ts, cache_read_rate FROM parents, stretch WHERE ts > $ended AND ts < until ORDER BY seq OFFSET 1),
    carrying AS (
        SELECT count(*) AS carried_turns, if(count(*) = count(cache_read_rate), coalesce(sum(cache_read_rate), 0), NULL) / 1e6 AS carry_rate
        FROM later
    ),
    reads AS (FROM tool_calls WHERE session_id = $session AND tool = 'Read' AND outcome = 'ok' AND target IS NOT NULL),
    files AS (
        SELECT count(*) AS read_files, count(again.ts) AS reread_files, coalesce(sum(
            least(again.chars, first.chars) / 3 * (
                (SELECT any_value(if(for_an_hour, cache_write_1h_rate, cache_write_5m_rate)) FROM with_prices('requests'), spawning)
                + (SELECT coalesce(sum(cache_read_rate), 0) FROM later WHERE later.ts > again.ts)
            )
        ) FILTER (again.ts IS NOT NULL), 0) / 1e6 AS reread_usd
        FROM (SELECT target, sum(result_chars) AS chars FROM reads WHERE agent_id = $agent GROUP BY ALL) AS first
        LEFT JOIN (
            SELECT target, min(ts) AS ts, arg_min(result_chars, seq) AS chars FROM reads, stretch
            WHERE agent_id = $parent AND ts > $started AND ts < until GROUP BY ALL
        ) AS again USING (target)
    )
SELECT
    read_tokens, returned_tokens, carried_turns, read_files, reread_files,
    round((SELECT sum(tokens_usd) FROM with_prices('unrecorded')), 8) AS unrecorded_cost_usd,
    if(estimate_usd < 0, 0, round(estimate_usd, 8)) AS inline_cost_usd
FROM (
    SELECT *, work_usd + (read_tokens - returned_tokens) * carry_rate - reread_usd AS estimate_usd
    FROM sizes, carrying, files, (
        SELECT if(count(*) = count(tokens_usd) AND NOT bool_or(lacks_its_end), sum(tokens_usd), NULL) AS work_usd FROM with_prices('requests')
    )
)
