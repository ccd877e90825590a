-- Merges the lines of each response, pairs calls with results, and prices the turns.

CREATE TEMP TABLE new_prompts AS
SELECT coalesce(ref, hex(record) || '-' || seq) AS prompt_id, session_id, agent_id, thread, seq, ts, name AS kind, text, chars
FROM notes WHERE kind = 'prompt';

-- Every stored line of every response. A copy has no thread, but may hold the final usage.
CREATE TEMP TABLE said AS
SELECT
    file_id, pos, stop_reason, has_iterations, output_tokens,
    input_tokens::BIGINT + cache_read_tokens + cache_write_tokens AS context_tokens,
    CASE
        WHEN responses.digest IS NOT NULL THEN message_id
        WHEN message_id = '' THEN 'turn-' || hex(stored.digest)
        ELSE 'turn-' || md5(concat_ws(' ', session_id, message_id, input_tokens, cache_read_tokens))[:24]
    END AS turn_id,
    thread, seq,
    -- The least claim is the original: a line of its own, not marked as copied, in the earliest thread.
    ((lines.origin = 'echo')::BIGINT << 62) + (marked::BIGINT << 61) + (thread << 31) + seq AS claim
FROM _facts.responses JOIN stored USING (file_id, pos)
LEFT JOIN (SELECT file_id, pos, origin, marked, thread, seq FROM lines) AS lines USING (file_id, pos)
WHERE part = 0;

-- Which call is the original, and which result is its own.
CREATE TEMP TABLE pairs AS
WITH
    made AS (
        SELECT
            hash(turn_id, coalesce(tool_use_id, input_digest::VARCHAR)) AS call,
            unnest(arg_min({file_id: file_id, pos: pos, part: part, thread: thread, seq: seq, id: hash(thread, tool_use_id)}, (claim, part)))
        FROM _facts.calls JOIN said USING (file_id, pos) WHERE claim IS NOT NULL GROUP BY call
    ),
    -- Some gateways use one id again and again. A result then belongs to the last call before it.
    reused AS (
        SELECT call, if(row_number() OVER same = 1, 0, seq) AS first_seq, lead(seq) OVER same AS next_seq
        FROM made WHERE id IN (SELECT id FROM made GROUP BY id HAVING count(*) > 1)
        WINDOW same AS (PARTITION BY id ORDER BY seq, part)
    ),
    answers AS (
        SELECT call, unnest(arg_min({result_file_id: a.file_id, result_pos: a.pos, result_seq: a.seq, result_ts: ts}, (origin, a.seq)))
        FROM (SELECT file_id, pos, seq, ts, origin, hash(thread, tool_use_id) AS id FROM _facts.results JOIN lines USING (file_id, pos)) AS a
        JOIN (FROM made LEFT JOIN reused USING (call)) USING (id)
        WHERE a.seq >= coalesce(first_seq, 0) AND a.seq < coalesce(next_seq, a.seq + 1)
        GROUP BY call
    )
SELECT * EXCLUDE (id) FROM made LEFT JOIN answers USING (call);

-- A session that is resumed or moved during a call leaves the result in the session that copied the call.
-- It has no place in the call's thread, and its time says nothing of how long the call took.
UPDATE pairs SET result_file_id = late.file_id, result_pos = late.pos
FROM (
    WITH
        unanswered AS (
            SELECT call, session_id, digest, tool_use_id
            FROM pairs JOIN _facts.calls USING (file_id, pos, part) JOIN stored USING (file_id, pos)
            WHERE result_pos IS NULL
        ),
        continued AS (
            SELECT call, thread, tool_use_id
            FROM stored AS copy JOIN unanswered USING (digest)
            JOIN threads ON threads.session_id = copy.session_id AND threads.agent_id = copy.agent_id
            WHERE copy.session_id <> unanswered.session_id
        )
    SELECT call, unnest(arg_min({file_id: file_id, pos: pos}, (ts, thread, seq)))
    FROM _facts.results JOIN lines USING (file_id, pos) JOIN continued USING (thread, tool_use_id)
    ANTI JOIN pairs AS taken ON taken.result_file_id = lines.file_id AND taken.result_pos = lines.pos
    GROUP BY call
) AS late
WHERE late.call = pairs.call;

CREATE TEMP TABLE new_calls AS
SELECT
    pairs.*, calls.* EXCLUDE (file_id, pos, part), threads.session_id, threads.agent_id, turn_id, ts, cwd,
    a.chars AS result_chars, a.is_error, a.error_text, a.web_searches,
    -- A hook may refuse in its own words, which only a record beside the result tells from a failure.
    if(
        a.is_error AND hash(thread, calls.tool_use_id) IN (SELECT hash(thread, tool_use_id) FROM notes WHERE kind = 'block'),
        'blocked', coalesce(a.outcome, 'pending')
    ) AS outcome
FROM _facts.records JOIN pairs USING (file_id, pos) JOIN _facts.calls USING (file_id, pos, part)
JOIN (SELECT file_id, pos, turn_id FROM said) USING (file_id, pos) JOIN threads USING (thread)
LEFT JOIN (
    SELECT DISTINCT ON (file_id, pos, tool_use_id) * FROM _facts.results
    WHERE file_id IN (SELECT result_file_id FROM pairs)
) AS a ON a.file_id = result_file_id AND a.pos = result_pos AND a.tool_use_id = calls.tool_use_id;

CREATE TEMP TABLE new_turns AS
WITH
    merged AS (
        SELECT
            turn_id,
            unnest(arg_min({file_id: file_id, pos: pos, thread: thread, seq: seq}, claim)),
            arg_max(
                {file_id: file_id, pos: pos},
                (coalesce(output_tokens, -1), coalesce(context_tokens, -1), has_iterations, stop_reason IS NOT NULL,
                 -coalesce(claim, 9223372036854775807))
            ) AS fullest,
            arg_max(stop_reason, seq) AS stop_reason,
            bool_or(stop_reason IS NOT NULL OR has_iterations) AS final
        FROM said GROUP BY turn_id HAVING count(claim) > 0
    ),
    prompted AS (
        SELECT t.thread, t.seq, prompt_id
        FROM (SELECT thread, seq FROM merged) AS t ASOF JOIN new_prompts AS p ON p.thread = t.thread AND t.seq >= p.seq
    ),
    model_calls AS (
        SELECT uuid, min(model) AS model, min(name) AS name, min(agent) AS agent
        FROM notes JOIN chain_roots ON root = ref WHERE kind = 'model-call' GROUP BY uuid
    ),
    owned AS (
        SELECT
            turn_id, prompt_id, threads.session_id, threads.agent_id, thread, seq, ts, branch, stop_reason,
            fullest.file_id AS file_id, fullest.pos AS pos,
            CASE WHEN final THEN true WHEN version_number(version) >= [2, 1, 98] THEN false END AS usage_final,
            sent.model AS sent_model, sent.name AS purpose, sent.agent AS made_for
        FROM _facts.records JOIN merged USING (file_id, pos) JOIN threads USING (thread)
        LEFT JOIN prompted USING (thread, seq) LEFT JOIN model_calls AS sent USING (uuid)
    ),
    -- The WebSearch tool's searches are not in the response's usage.
    searches AS (SELECT turn_id, sum(web_searches) AS searched FROM new_calls WHERE web_searches > 0 GROUP BY ALL),
    parts AS (
        SELECT
            owned.* EXCLUDE (file_id, pos, sent_model), part, coalesce(model, sent_model) AS model,
            nullif(message_id, '') AS message_id, tool_limits,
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
    priced.* EXCLUDE (part, inference_geo, searched, day, factor, part_usd),
    if(unpriced, NULL, part_usd + coalesce(advice_usd, 0)) AS cost_usd
FROM priced LEFT JOIN advice USING (turn_id)
WHERE part = 0;
