-- Merges the lines of each response into a turn, and prices it.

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
            bool_or(stop_reason IS NOT NULL OR has_iterations) AS final,
            min(refusal_category) AS refusal_category,
            min(cache_miss_reason) AS cache_miss_reason,
            bool_or(is_attributed) AS is_attributed
        FROM response_lines GROUP BY turn_id HAVING count(claim) > 0
    ),
    prompted AS (
        SELECT t.thread, t.seq, prompt_id
        FROM (SELECT thread, seq FROM merged) AS t ASOF JOIN new_prompts AS p ON p.thread = t.thread AND t.seq >= p.seq
    ),
    -- Older clients do not record a turn's skill. It then lasts from its command or call until the next prompt.
    skill_changes AS (
        SELECT thread, seq, if(prompt_kind = 'command', skill_name(text), NULL) AS skill
        FROM notes WHERE kind IN ('prompt', 'local-output')
        UNION ALL
        SELECT thread, result_seq, skill_name(target) FROM new_calls
        WHERE target_kind = 'skill' AND outcome = 'ok' AND result_seq IS NOT NULL AND NOT starts_with(tool, 'mcp__')
            AND (thread, tool_use_id) NOT IN (SELECT (thread, tool_use_id) FROM notes WHERE kind = 'link' AND tool_use_id IS NOT NULL)
    ),
    skilled AS (
        SELECT t.thread, t.seq, c.skill AS last_skill
        FROM (SELECT thread, seq, is_attributed FROM merged WHERE thread IN (SELECT thread FROM skill_changes WHERE skill IS NOT NULL)) AS t
        ASOF JOIN (SELECT thread, seq, min(skill) AS skill FROM skill_changes GROUP BY ALL) AS c ON c.thread = t.thread AND t.seq >= c.seq
        QUALIFY NOT bool_or(is_attributed) OVER (PARTITION BY t.thread, c.seq)
    ),
    model_calls AS (
        SELECT uuid, min(model) AS model, min(purpose) AS purpose, min(about_agent) AS about_agent
        FROM notes JOIN chain_roots ON root = request_uuid WHERE kind = 'model-call' GROUP BY uuid
    ),
    owned AS (
        SELECT
            turn_id, prompt_id, threads.session_id, threads.agent_id, thread, seq, ts, branch, stop_reason,
            refusal_category, cache_miss_reason, last_skill,
            fullest.file_id AS file_id, fullest.pos AS pos,
            CASE WHEN final THEN true WHEN version_number(version) >= [2, 1, 98] THEN false END AS usage_final,
            sent.model AS sent_model, sent.purpose, sent.about_agent AS made_for
        FROM _facts.records JOIN merged USING (file_id, pos) JOIN threads USING (thread)
        LEFT JOIN prompted USING (thread, seq) LEFT JOIN skilled USING (thread, seq) LEFT JOIN model_calls AS sent USING (uuid)
    ),
    -- The WebSearch tool's searches are not in the response's usage.
    searches AS (SELECT turn_id, sum(web_searches) AS searched FROM new_calls WHERE web_searches > 0 GROUP BY ALL),
    parts AS (
        SELECT
            owned.* EXCLUDE (file_id, pos, sent_model, last_skill, refusal_category), part, coalesce(model, sent_model) AS model,
            nullif(message_id, '') AS message_id, tool_limits, effort, coalesce(skill, last_skill) AS skill,
            speed, inference_geo, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
            if(cache_write_1h_tokens > cache_write_tokens, cache_write_tokens, cache_write_1h_tokens) AS cache_write_1h_tokens,
            coalesce(last_context_tokens, input_tokens::BIGINT + cache_read_tokens + cache_write_tokens) AS context_tokens,
            greatest(web_searches, if(part = 0, searched, 0), 0) AS searched,
            -- A request that is declined before any output costs nothing, but for three categories.
            coalesce(responses.stop_reason = 'refusal' AND output_tokens = 0, false)
                AND coalesce(owned.refusal_category, '') NOT IN ('bio', 'frontier_llm', 'reasoning_extraction') AS is_free
        FROM owned JOIN _facts.responses USING (file_id, pos) LEFT JOIN searches USING (turn_id)
    ),
    models AS (
        SELECT
            model, canonical_model(model) AS model_name, regexp_matches(lower(model), 'claude-.*-fast\b') AS named_fast,
            CASE
                WHEN regexp_matches(model, '(^|/)(us|us-gov|eu|apac|jp|au|ca)\.anthropic\.') THEN true
                WHEN regexp_matches(model, '(^|/)global\.anthropic\.') THEN false
            END AS named_regional
        FROM (SELECT DISTINCT model FROM parts)
    ),
    requests AS (
        SELECT
            parts.* EXCLUDE (inference_geo) REPLACE (if(named_fast, 'fast', speed) AS speed), model_name,
            CASE
                WHEN inference_geo = 'us' THEN 'us'
                WHEN coalesce(named_regional, declared_regional(message_id, model)) THEN 'regional'
            END AS region
        FROM parts LEFT JOIN models USING (model)
    ),
    priced AS (
        SELECT *, if(is_free, 0, tokens_usd + if(searched > 0, searched * search_usd, 0)) AS part_usd FROM with_prices('requests')
    ),
    side_requests AS (
        SELECT turn_id, sum(part_usd::DECIMAL(28, 12)) AS side_usd, count(*) > count(part_usd) AS unpriced
        FROM priced WHERE part > 0 GROUP BY ALL
    )
SELECT
    turn_id, prompt_id, session_id, agent_id, thread, seq, ts, branch, stop_reason, cache_miss_reason, usage_final, purpose,
    made_for, model, model_name, message_id, tool_limits, effort, skill, speed, region, input_tokens, output_tokens,
    cache_read_tokens, cache_write_tokens, cache_write_1h_tokens, context_tokens, cache_read_rate,
    if(unpriced, NULL, part_usd + coalesce(side_usd, 0)) AS cost_usd,
    CASE WHEN is_free THEN 0 WHEN cost_usd IS NOT NULL THEN COLUMNS('^(input|output|cache_read|cache_write)_usd$') END AS '\0'
FROM priced LEFT JOIN side_requests USING (turn_id)
WHERE part = 0;
