-- Tells which response each line belongs to, and pairs calls with their results.

-- Every stored line of every response. A copy has no thread, but may hold the final usage.
CREATE TEMP TABLE response_lines AS
WITH
    -- A gateway's first lines may hold a placeholder for the usage. They belong to the next line of that id with
    -- real usage: if they count no input, up to the next prompt; if they do, only with no result in between.
    unsure AS (
        SELECT
            file_id, pos, message_id, input_tokens, cache_read_tokens,
            coalesce(input_tokens::BIGINT + cache_read_tokens + cache_write_tokens, 0) = 0 AS is_blank,
            stop_reason IS NULL AND (is_blank OR coalesce(output_tokens, 0) <= 1) AS is_placeholder
        FROM _facts.responses WHERE part = 0 AND digest IS NULL AND message_id <> '' AND file_id IN (SELECT file_id FROM stored)
    ),
    counted AS (
        SELECT
            *,
            count(nullif(role IN ('prompt', 'command', 'instruction', 'interrupt'), false)) OVER in_order AS prompts_before,
            count(nullif(role = 'result', false)) OVER in_order AS results_before
        FROM (SELECT file_id, pos, agent_id, role FROM stored WHERE file_id IN (SELECT file_id FROM unsure WHERE is_placeholder))
        LEFT JOIN unsure USING (file_id, pos)
        WINDOW in_order AS (PARTITION BY file_id, agent_id ORDER BY pos)
    ),
    settled AS (
        SELECT
            file_id, pos,
            lead(if(is_placeholder, NULL, {input: input_tokens, read: cache_read_tokens, results: results_before}) IGNORE NULLS)
                OVER (PARTITION BY file_id, agent_id, message_id, prompts_before ORDER BY pos) AS final
        FROM counted WHERE message_id IS NOT NULL
        QUALIFY is_placeholder AND (is_blank OR struct_extract(final, 'results') = results_before)
    )
SELECT
    file_id, pos, stop_reason, has_iterations, output_tokens, refusal_category, cache_miss_reason,
    skill IS NOT NULL AS is_attributed,
    input_tokens::BIGINT + cache_read_tokens + cache_write_tokens AS context_tokens,
    CASE
        WHEN responses.digest IS NOT NULL THEN message_id
        WHEN message_id = '' THEN 'turn-' || hex(stored.digest)
        ELSE 'turn-' || md5(concat_ws(' ', session_id, message_id, coalesce(final.input, input_tokens), coalesce(final.read, cache_read_tokens)))[:24]
    END AS turn_id,
    thread, seq,
    -- The least claim is the original: a line of its own, not marked as copied, in the earliest thread.
    ((lines.origin = 'echo')::BIGINT << 62) + (marked::BIGINT << 61) + (thread << 31) + seq AS claim
FROM _facts.responses JOIN stored USING (file_id, pos) LEFT JOIN settled USING (file_id, pos)
LEFT JOIN (SELECT file_id, pos, origin, marked, thread, seq FROM lines) AS lines USING (file_id, pos)
WHERE part = 0;

-- Which call is the original, and which result is its own.
CREATE TEMP TABLE pairs AS
WITH
    made AS (
        SELECT
            hash(turn_id, coalesce(tool_use_id, input_digest::VARCHAR)) AS call,
            unnest(arg_min({file_id: file_id, pos: pos, part: part, thread: thread, seq: seq, id: hash(thread, tool_use_id)}, (claim, part)))
        FROM _facts.calls JOIN response_lines USING (file_id, pos) WHERE claim IS NOT NULL GROUP BY call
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
    pairs.*, calls.* EXCLUDE (file_id, pos, part) REPLACE (coalesce(server_side, false) AS server_side),
    threads.session_id, threads.agent_id, turn_id, ts, cwd,
    a.chars AS result_chars, a.is_error, a.error_text, a.web_searches, a.denial_kind, a.decided_by, a.run_ms, permission_mode,
    a.decision_reason,
    coalesce(a.error_cause, first_line(a.error_text)) AS error_cause, -- Format 1 kept no cause.
    -- A hook may refuse in its own words, which only a record beside the result tells from a failure.
    if(
        a.is_error AND hash(thread, calls.tool_use_id) IN (SELECT hash(thread, tool_use_id) FROM notes WHERE kind = 'block'),
        'blocked', coalesce(a.outcome, 'pending')
    ) AS outcome
FROM _facts.records JOIN pairs USING (file_id, pos) JOIN _facts.calls USING (file_id, pos, part)
JOIN (SELECT file_id, pos, turn_id FROM response_lines) USING (file_id, pos) JOIN threads USING (thread)
LEFT JOIN (
    SELECT DISTINCT ON (file_id, pos, tool_use_id) * FROM _facts.results
    WHERE file_id IN (SELECT result_file_id FROM pairs)
) AS a ON a.file_id = result_file_id AND a.pos = result_pos AND a.tool_use_id = calls.tool_use_id
LEFT JOIN (
    SELECT call, permission_mode FROM (SELECT call, thread, seq FROM pairs) AS c
    ASOF JOIN (SELECT thread, seq, permission_mode FROM notes WHERE kind = 'mode') AS m ON m.thread = c.thread AND c.seq >= m.seq
) USING (call);

-- A command in the background fails long after its result. From 128 on, a status says that a signal stopped it.
CREATE TEMP TABLE background_calls AS
SELECT session_id, thread, tool_use_id, task_id, exit_code
FROM (SELECT DISTINCT session_id, thread, tool_use_id, task_id FROM notes WHERE kind = 'background')
LEFT JOIN (SELECT session_id, task_id, max(exit_code) AS exit_code FROM notes WHERE kind = 'exit' GROUP BY ALL) USING (session_id, task_id);

UPDATE new_calls AS c SET outcome = 'error', error_cause = 'Exit code ' || exit_code || ', in the background'
FROM background_calls AS b
WHERE (b.thread, b.tool_use_id) = (c.thread, c.tool_use_id) AND exit_code BETWEEN 1 AND 127 AND is_shell(tool);

-- Approving a plan and clearing the context is recorded as a refusal. Only the session that it opens tells the two apart.
CREATE TEMP TABLE approved_plans AS
SELECT opening.session_id AS next_session_id, c.session_id, c.thread, c.seq, call
FROM notes AS opening
JOIN notes AS plan ON plan.kind = 'plan' AND plan.text_digest = opening.text_digest AND plan.ts <= opening.ts
JOIN new_calls AS c ON (c.file_id, c.pos, c.tool_use_id) = (plan.file_id, plan.pos, plan.tool_use_id)
WHERE opening.kind = 'plan' AND opening.tool_use_id IS NULL AND c.session_id <> opening.session_id
QUALIFY row_number() OVER (PARTITION BY next_session_id ORDER BY opening.seq, plan.ts DESC, call) = 1;

UPDATE new_calls SET outcome = 'ok', error_text = NULL, error_cause = NULL, denial_kind = NULL
WHERE call IN (SELECT call FROM approved_plans);
