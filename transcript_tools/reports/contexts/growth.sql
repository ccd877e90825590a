-- What entered the contexts of `context_threads`. Each of those has the range of whole stretches that matters,
-- from `after_seq` to `last_seq`.
--
-- The growth from one turn to the next is measured. So is the earlier turn's output, which is part of it.
-- The rest is shared among the results and prompts in between, by their length. Where the rest is too large
-- or too small for their text, they get an estimate, and the difference is `other` or `removed`. So the
-- contributions since a full compaction add up to the size of the context.

-- A stretch ends with a full compaction. DuckDB takes quadratic time for a running count of `*` with a FILTER.
CREATE OR REPLACE TEMP TABLE context_marks AS (
    SELECT *, count(nullif(closes, false)) OVER (PARTITION BY thread ORDER BY seq) - closes::INTEGER AS stretch,
        count(turn_id) OVER (PARTITION BY thread ORDER BY seq) AS turn
    FROM (
        SELECT thread, seq, turn_id, context_tokens AS size, output_tokens, usage_final, false AS closes
        FROM turns JOIN context_threads USING (session_id, agent_id)
        WHERE seq > after_seq AND seq <= last_seq
        UNION ALL
        SELECT thread, seq, NULL, if(kind = 'full', pre_tokens, NULL), NULL, NULL, kind = 'full'
        FROM compactions JOIN context_threads USING (session_id, agent_id)
        WHERE seq > after_seq AND seq <= last_seq
    )
);

-- A compaction is a last step, since the client's count before it includes what no turn carried.
CREATE OR REPLACE TEMP TABLE context_steps AS (
    SELECT
        thread, seq, stretch, if(closes, NULL, turn) AS turn, turn_id, closes, size,
        lag(seq) OVER run IS NULL AS opens,
        nullif(size, 0) - lag(size, 1, 0) OVER run AS growth,
        lag(turn_id) OVER run AS reply_id, lag(output_tokens) OVER run AS reply_tokens,
        lag(usage_final) OVER run AS reply_final
    FROM context_marks WHERE closes OR size > 0
    WINDOW run AS (PARTITION BY thread, stretch ORDER BY seq)
);

CREATE OR REPLACE TEMP TABLE context_contributions AS
WITH
calls AS (
    SELECT thread, seq, turn_id, canonical_tool(tool) AS tool, target, target_kind, input_chars, result_seq, result_chars, outcome
    FROM tool_calls JOIN context_threads USING (session_id, agent_id)
    WHERE greatest(seq, result_seq) > after_seq
),
-- A skill's text and an image arrive with a result without being part of its text. A short opening
-- prompt stays inside what the context starts with, which is then measured.
arrivals AS (
    SELECT
        arrived.* EXCLUDE (seq), steps.seq, if(unsized, 1500, chars // 3 + 20) AS guess
    FROM (
        SELECT
            thread, result_seq AS seq, 'result' AS kind, tool, target, outcome, result_chars AS chars,
            coalesce(outcome = 'ok' AND (target_kind = 'skill' OR (result_chars = 0 AND target_kind IS DISTINCT FROM 'command')), false) AS unsized
        FROM calls WHERE result_seq IS NOT NULL
        UNION ALL
        SELECT thread, seq, 'prompt', NULL, text, NULL, chars, false FROM prompts JOIN context_threads USING (session_id, agent_id)
        WHERE seq > after_seq AND seq <= last_seq
    ) AS arrived
    ASOF JOIN context_steps AS steps ON steps.thread = arrived.thread AND arrived.seq < steps.seq
    WHERE NOT opens OR chars >= 3000
),
-- An output count that never became final is a lower bound; the calls' input is another.
balances AS (
    SELECT
        steps.*, written, largest, coalesce(arrived, 0) AS arrived, coalesce(guessed, 0) AS guessed,
        coalesce(if(reply_final, reply_tokens, greatest(reply_tokens, written // 3)), 0) AS reply,
        growth - reply AS rest,
        coalesce(if(opens, rest < guessed, rest >= chars // 8 AND (unsized OR rest <= chars * 2 // 3 + 150 * arrived)), false) AS fits
    FROM context_steps AS steps
    LEFT JOIN (
        SELECT thread, seq, count(*) AS arrived, sum(chars)::BIGINT AS chars, sum(guess)::BIGINT AS guessed, bool_or(unsized) AS unsized
        FROM arrivals GROUP BY ALL
    ) USING (thread, seq)
    LEFT JOIN (
        SELECT turn_id AS reply_id, sum(input_chars)::BIGINT AS written, arg_max({'tool': tool, 'target': target}, (input_chars, seq)) AS largest
        FROM calls GROUP BY ALL
    ) USING (reply_id)
)
SELECT
    thread, seq, stretch, turn, growth, kind, tool, target, outcome,
    if(fits, rest * guess / guessed, guess) AS tokens,
    fits AND arrived = 1 AND reply_final AND NOT closes AS measured
FROM arrivals JOIN balances USING (thread, seq)
UNION ALL
-- Output that is mostly a call's input, as when a file is written, goes by that call's name.
SELECT
    thread, seq, stretch, turn, growth, 'output', if(written > reply, largest.tool, NULL), if(written > reply, largest.target, NULL), NULL,
    reply, reply_final
FROM balances WHERE reply > 0
UNION ALL
SELECT
    thread, seq, stretch, turn, growth,
    CASE WHEN opens THEN if(stretch = 0, 'start', 'summary') WHEN rest > guessed THEN 'other' ELSE 'removed' END, NULL, NULL, NULL,
    rest - guessed, arrived = 0 AND (opens OR reply_final) AND NOT closes
-- A transcript may open with the compaction of a context that none of its turns had.
FROM balances WHERE NOT fits AND rest <> guessed AND NOT (opens AND closes);
