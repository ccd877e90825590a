-- A headless run's results say what it was billed, by model. What its turns lack of that becomes a turn for each
-- model, in the thread `unprinted`: final output counts, compactions, and responses that were never printed.

CREATE TEMP TABLE bills AS
WITH readings AS (
    SELECT *, sum(nano_usd) OVER (PARTITION BY file_id, pos) AS amount
    FROM stored_notes JOIN (SELECT file_id, pos, ts FROM stored) USING (file_id, pos) WHERE kind = 'bill'
)
-- A result that was saved alone also has the sums of those before it. Where the whole log is there, they have their own.
FROM readings QUALIFY dense_rank() OVER (PARTITION BY record ORDER BY amount, file_id, pos) = 1;

-- The turns of those sessions. No result covers one that came later, or behind the last result of its log.
CREATE TEMP TABLE billed_turns AS
WITH
    ends AS (SELECT file_id, session_id, max(pos) AS last_pos FROM stored_notes WHERE kind = 'bill' GROUP BY ALL),
    printed AS (
        SELECT turn_id, bool_or(pos < coalesce(last_pos, 0)) AS is_covered
        FROM (FROM stored WHERE printed) JOIN response_lines USING (file_id, pos) LEFT JOIN ends USING (file_id, session_id)
        GROUP BY turn_id
    )
SELECT new_turns.*, coalesce(is_covered, ts <= billed_at, true) AS is_billed
FROM new_turns JOIN (SELECT session_id, max(ts) AS billed_at FROM bills GROUP BY ALL) USING (session_id)
LEFT JOIN printed USING (turn_id);

CREATE TEMP TABLE unprinted AS
WITH entries AS (
    SELECT
        session_id, canonical_model(model) AS model_name, ts, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
        cache_write_1h_tokens, nano_usd::DECIMAL(28, 12) * 0.000000001 AS cost_usd
    FROM bills
    UNION ALL BY NAME
    SELECT
        session_id, model_name, -COLUMNS('^(input|output|cache_read|cache_write|cache_write_1h)_tokens$') AS '\0',
        -cost_usd::DECIMAL(28, 12) AS cost_usd
    FROM billed_turns WHERE is_billed
)
FROM (SELECT session_id, model_name, max(ts) AS ts, coalesce(sum(COLUMNS('_tokens$|^cost_usd$')), 0) AS '\0' FROM entries GROUP BY ALL)
-- Turns that add up to more were not all of this run, as when it resumed a session. They are then all that is known.
QUALIFY min(least(input_tokens, output_tokens, cache_read_tokens, cache_write_tokens)) OVER (PARTITION BY session_id) >= 0;

INSERT INTO new_turns BY NAME
WITH requests AS (
    SELECT
        * REPLACE (greatest(0, least(cache_write_1h_tokens, cache_write_tokens)) AS cache_write_1h_tokens),
        NULL::BIGINT AS context_tokens, NULL::VARCHAR AS speed, NULL::VARCHAR AS region,
        -- An advisor's cost is in the turn that asked it, which is another model's, so only the sum is sure to fit.
        greatest(cost_usd, 0) * coalesce(
            greatest(sum(cost_usd) OVER run, 0) / nullif(sum(greatest(cost_usd, 0)) OVER run, 0), 0
        ) AS rest_usd
    FROM unprinted WINDOW run AS (PARTITION BY session_id)
    QUALIFY input_tokens + output_tokens + cache_read_tokens + cache_write_tokens > 0
)
SELECT
    concat_ws(' ', 'unprinted', session_id, model_name) AS turn_id, session_id, agent_id, thread, ts,
    row_number() OVER (PARTITION BY session_id ORDER BY model_name) AS seq, model_name AS model, model_name, true AS usage_final,
    input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cache_write_1h_tokens, cache_read_rate,
    claude_version, round(rest_usd, 9) AS cost_usd, input_usd, output_usd, cache_read_usd, cache_write_usd
FROM with_prices('requests') JOIN (FROM threads WHERE agent_id = 'unprinted') USING (session_id)
LEFT JOIN (
    SELECT session_id, arg_max(claude_version, (ts, claude_version)) AS claude_version FROM billed_turns WHERE is_billed GROUP BY ALL
) USING (session_id);
