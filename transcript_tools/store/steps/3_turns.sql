-- Merges the lines of each response, pairs calls with results, and prices the turns.

CREATE TEMP TABLE new_prompts AS
SELECT coalesce(ref, hex(record) || '-' || seq) AS prompt_id, session_id, agent_id, thread, seq, ts, name AS kind, text, chars
FROM notes WHERE kind = 'prompt';

-- Every stored line of every response. A copy has no thread, but may hold the final usage.
CREATE TEMP TABLE said AS
SELECT
    responses.* EXCLUDE (digest, part),
    CASE
        WHEN responses.digest IS NOT NULL THEN message_id
        WHEN message_id = '' THEN 'turn-' || hex(stored.digest)
        ELSE 'turn-' || md5(concat_ws(' ', stored.session_id, message_id, input_tokens, cache_read_tokens))[:24]
    END AS turn_id,
    lines.session_id, lines.agent_id, thread, seq, lines.ts, lines.version, lines.branch, lines.cwd, lines.root,
    -- The least claim is the original: a line of its own, not marked as copied, in the earliest thread.
    ((lines.origin = 'echo')::BIGINT << 62) + ((lines.copied_from IS NOT NULL)::BIGINT << 61) + (thread << 31) + seq AS claim
FROM _facts.responses JOIN stored USING (file_id, pos) LEFT JOIN lines USING (file_id, pos)
WHERE part = 0;

CREATE TEMP TABLE new_calls AS
WITH
    made AS (
        SELECT calls.*, session_id, agent_id, thread, seq, ts, cwd, turn_id, claim
        FROM _facts.calls JOIN said USING (file_id, pos) WHERE claim IS NOT NULL
        QUALIFY row_number() OVER (PARTITION BY turn_id, coalesce(tool_use_id, input_digest::VARCHAR) ORDER BY claim, part) = 1
    ),
    answers AS (SELECT results.*, thread, seq, ts, origin FROM _facts.results JOIN lines USING (file_id, pos)),
    -- Some gateways use one id again and again. A result then belongs to the last call before it.
    spans AS (
        SELECT *, if(row_number() OVER same = 1, 0, seq) AS first_seq, lead(seq, 1, 2147483647) OVER same AS next_seq
        FROM made WINDOW same AS (PARTITION BY thread, tool_use_id ORDER BY seq, part)
    )
SELECT
    c.* EXCLUDE (claim, first_seq, next_seq),
    hash(c.turn_id, c.tool_use_id, c.input_digest) AS call,
    a.file_id AS result_file_id, a.pos AS result_pos, a.seq AS result_seq, a.ts AS result_ts,
    a.chars AS result_chars, a.is_error, coalesce(a.outcome, 'pending') AS outcome, a.error_text, a.web_searches
FROM spans AS c LEFT JOIN answers AS a
    ON a.thread = c.thread AND a.tool_use_id = c.tool_use_id AND a.seq >= first_seq AND a.seq < next_seq
QUALIFY row_number() OVER (PARTITION BY call ORDER BY a.origin = 'echo', a.seq, a.chars) = 1;

CREATE TEMP TABLE new_turns AS
WITH
    merged AS (
        SELECT
            turn_id,
            min(claim) AS claim,
            arg_max(
                (file_id::BIGINT << 40) + pos,
                (coalesce(output_tokens, -1), coalesce(input_tokens::BIGINT + cache_read_tokens + cache_write_tokens, -1),
                 has_iterations, stop_reason IS NOT NULL, -coalesce(claim, 9223372036854775807))
            ) AS fullest,
            arg_max(stop_reason, seq) AS stop_reason,
            bool_or(stop_reason IS NOT NULL OR has_iterations) AS final
        FROM said GROUP BY turn_id
    ),
    owned AS (
        SELECT
            turn_id, session_id, agent_id, thread, seq, ts, nullif(message_id, '') AS message_id, branch,
            tool_limits, merged.stop_reason, (fullest >> 40)::INTEGER AS file_id, fullest & ((1::BIGINT << 40) - 1) AS pos,
            CASE WHEN final THEN true WHEN version_number(version) >= [2, 1, 98] THEN false END AS usage_final,
            sent.model AS sent_model, sent.name AS purpose, sent.agent AS made_for
        FROM merged JOIN said USING (turn_id, claim)
        LEFT JOIN (
            SELECT ref, min(model) AS model, min(name) AS name, min(agent) AS agent
            FROM notes WHERE kind = 'model-call' GROUP BY ref
        ) AS sent ON sent.ref = root
    ),
    -- The WebSearch tool's searches are not in the response's usage.
    searches AS (SELECT turn_id, sum(web_searches) AS searched FROM new_calls WHERE web_searches > 0 GROUP BY ALL),
    parts AS (
        SELECT
            owned.* EXCLUDE (file_id, pos, sent_model), part, coalesce(model, sent_model) AS model,
            speed, inference_geo, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
            if(cache_write_1h_tokens > cache_write_tokens, cache_write_tokens, cache_write_1h_tokens) AS cache_write_1h_tokens,
            input_tokens::BIGINT + cache_read_tokens + cache_write_tokens AS context_tokens,
            greatest(web_searches, if(part = 0, searched, 0), 0) AS searched,
            make_timestamp(coalesce(epoch_us(ts), 7e15::BIGINT))::DATE AS day
        FROM owned JOIN _facts.responses USING (file_id, pos) LEFT JOIN searches USING (turn_id)
    ),
    models AS (
        SELECT model, canonical_model(model) AS model_name, regexp_matches(model, '(^|/)(us|us-gov|eu|apac|jp|au|ca)\.anthropic\.') AS in_region
        FROM (SELECT DISTINCT model FROM parts)
    ),
    priced AS (
        SELECT
            parts.*, model_name,
            if(inference_geo = 'us', us_only, 1) * if(in_region, regional, 1) AS factor,
            factor * cache_read AS cache_read_rate,
            cache_read_tokens * cache_read_rate / 1e6 AS cache_read_usd,
            factor * (
                cache_write_tokens * cache_write_5m + coalesce(cache_write_1h_tokens, 0) * (cache_write_1h - cache_write_5m)
            ) / 1e6 AS cache_write_usd,
            factor * (input_tokens * input + output_tokens * output) / 1e6 + cache_read_usd + cache_write_usd
                + if(searched > 0, searched * web_search / 1e3, 0) AS part_usd
        FROM parts LEFT JOIN models USING (model)
        LEFT JOIN prices
            ON prices.model = model_name AND prices.speed = if(parts.speed = 'fast', 'fast', 'standard')
            AND day >= since AND day < coalesce(until, '9999-01-01')
            AND greatest(context_tokens, 1) > above_tokens AND coalesce(context_tokens, 0) <= coalesce(up_to_tokens, 1e18::BIGINT)
    ),
    advice AS (
        SELECT turn_id, sum(part_usd::DECIMAL(28, 12)) AS advice_usd, count(*) > count(part_usd) AS unpriced
        FROM priced WHERE part > 0 GROUP BY ALL
    )
SELECT
    priced.* EXCLUDE (part, inference_geo, searched, day, factor, part_usd), prompt_id,
    if(unpriced, NULL, part_usd + coalesce(advice_usd, 0)) AS cost_usd
FROM priced LEFT JOIN advice USING (turn_id)
ASOF LEFT JOIN (SELECT thread, seq, prompt_id FROM new_prompts) AS p ON p.thread = priced.thread AND priced.seq >= p.seq
WHERE part = 0;
