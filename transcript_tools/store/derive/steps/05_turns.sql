-- Merges the lines of each response into a turn, and prices it.

-- The prompt that a thread works for from `seq` on. A notification that wakes an idle thread belongs to the prompt that
-- launched its task. Where the launch is unknown it belongs to none, unless the thread has had only one.
CREATE TEMP TABLE stints AS
WITH RECURSIVE
    wakings AS (
        SELECT thread, seq FROM lines
        WHERE role NOT IN ('injected', 'summary', 'limit') AND thread IN (SELECT thread FROM lines WHERE role = 'notification')
        QUALIFY role = 'notification' AND lag(role) OVER (PARTITION BY thread ORDER BY seq) IN ('answer', 'reply', 'interrupt', 'api-error')
    ),
    starts AS (
        SELECT *, count(prompt_id) OVER in_order AS prompts, first(prompt_id IGNORE NULLS) OVER in_order AS first_prompt
        FROM (SELECT thread, seq, prompt_id FROM new_prompts UNION ALL BY NAME FROM wakings)
        WINDOW in_order AS (PARTITION BY thread ORDER BY seq)
    ),
    launches AS (
        SELECT thread, told.seq AS woken_seq, max(new_calls.seq) AS seq
        FROM (FROM notes SEMI JOIN wakings USING (thread, seq)) AS told
        JOIN (SELECT DISTINCT thread, about_agent, tool_use_id FROM notes WHERE kind = 'link') AS link USING (thread, about_agent)
        JOIN (SELECT thread, tool_use_id AS call_id, seq FROM new_calls) AS new_calls USING (thread)
        WHERE call_id = link.tool_use_id AND new_calls.seq < told.seq GROUP BY ALL
    ),
    launched AS MATERIALIZED (
        SELECT launches.thread, woken_seq, starts.seq
        FROM launches ASOF JOIN starts ON starts.thread = launches.thread AND launches.seq >= starts.seq
    ),
    owned AS (
        SELECT thread, seq, coalesce(prompt_id, if(prompts = 1, first_prompt, NULL)) AS prompt_id
        FROM starts WHERE prompt_id IS NOT NULL OR (thread, seq) NOT IN (SELECT (thread, woken_seq) FROM launched)
        UNION ALL
        SELECT thread, woken_seq, prompt_id FROM owned JOIN launched USING (thread, seq)
    )
FROM owned;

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
        FROM (SELECT thread, seq FROM merged) AS t ASOF JOIN stints AS p ON p.thread = t.thread AND t.seq >= p.seq
    ),
    -- Older clients do not record a turn's skill. It then lasts from its command or call until the next prompt.
    skill_starts AS (
        SELECT thread, seq, if(prompt_kind = 'command', skill_name(text), NULL) AS skill, false AS is_called
        FROM notes WHERE kind IN ('prompt', 'local-output')
        UNION ALL
        SELECT thread, result_seq, skill_name(target), true FROM new_calls
        WHERE target_kind = 'skill' AND outcome = 'ok' AND result_seq IS NOT NULL AND NOT starts_with(tool, 'mcp__')
            AND (thread, tool_use_id) NOT IN (SELECT (thread, tool_use_id) FROM notes WHERE kind = 'link' AND tool_use_id IS NOT NULL)
    ),
    -- A skill that a typed one calls is a part of that.
    skill_changes AS (
        FROM skill_starts
        QUALIFY NOT is_called OR last(if(is_called, NULL, skill IS NOT NULL) IGNORE NULLS) OVER (PARTITION BY thread ORDER BY seq, is_called) IS NOT true
    ),
    -- Nothing records a skill's end. One that Claude calls in the midst of editing, as for a commit, is taken to be over
    -- when the editing goes on.
    edits AS (SELECT thread, seq FROM new_calls WHERE is_editor(tool) AND thread IN (SELECT thread FROM skill_changes WHERE is_called)),
    interludes AS (
        SELECT thread, seq AS skill_seq, lead(seq) OVER in_order AS over_seq
        FROM (SELECT thread, seq, is_called, false AS is_edit FROM skill_changes UNION ALL SELECT thread, seq, false, true FROM edits)
        WINDOW in_order AS (PARTITION BY thread ORDER BY seq)
        QUALIFY is_called AND lag(is_edit) OVER in_order AND lead(is_edit) OVER in_order
    ),
    skilled AS (
        SELECT
            t.thread, t.seq, if(bool_or(is_attributed) OVER (PARTITION BY t.thread, c.seq), NULL, c.skill) AS last_skill,
            t.seq >= over_seq AS is_over
        FROM (SELECT thread, seq, is_attributed FROM merged WHERE thread IN (SELECT thread FROM skill_changes WHERE skill IS NOT NULL)) AS t
        ASOF JOIN (SELECT thread, seq, min(skill) AS skill FROM skill_changes GROUP BY ALL) AS c ON c.thread = t.thread AND t.seq >= c.seq
        LEFT JOIN interludes ON interludes.thread = t.thread AND skill_seq = c.seq
    ),
    model_calls AS (
        SELECT uuid, min(model) AS model, min(purpose) AS purpose, min(about_agent) AS about_agent
        FROM notes JOIN chain_roots ON root = request_uuid WHERE kind = 'model-call' GROUP BY uuid
    ),
    owned AS (
        SELECT
            turn_id, prompt_id, threads.session_id, threads.agent_id, thread, seq, ts, branch, stop_reason,
            refusal_category, cache_miss_reason, last_skill, is_over, version AS claude_version,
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
            owned.* EXCLUDE (file_id, pos, sent_model, last_skill, is_over, refusal_category), part, coalesce(model, sent_model) AS model,
            nullif(message_id, '') AS message_id, tool_limits, effort, if(is_over, NULL, coalesce(skill, last_skill)) AS skill,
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
    made_for, model, model_name, message_id, tool_limits, effort, skill, speed, region, claude_version, input_tokens, output_tokens,
    cache_read_tokens, cache_write_tokens, cache_write_1h_tokens, context_tokens, cache_read_rate,
    if(unpriced, NULL, part_usd + coalesce(side_usd, 0)) AS cost_usd,
    CASE WHEN is_free THEN 0 WHEN cost_usd IS NOT NULL THEN COLUMNS('^(input|output|cache_read|cache_write)_usd$') END AS '\0'
FROM priced LEFT JOIN side_requests USING (turn_id)
WHERE part = 0;
