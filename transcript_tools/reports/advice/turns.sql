-- The selected turns, each with what the turns around it tell.
--
-- A context that shrank by over a tenth was compacted, cleared or rewound, and a new stretch starts. A turn without
-- input has no size, and is passed over. Each window sorts its rows, so they carry only numbers until the end.
CREATE OR REPLACE TEMP TABLE advice_turns AS
WITH
threads AS MATERIALIZED (
    SELECT
        session_id, agent_id, row_number() OVER ()::INTEGER AS thread, agent_type, kind AS agent_kind,
        kind = 'fork' OR (kind = 'main' AND forked_from IS NOT NULL) AS forked
    FROM _derived.selected_threads JOIN (SELECT session_id, forked_from FROM sessions) USING (session_id)
    WHERE overlaps_period(started_at, ended_at)
),
requests AS NOT MATERIALIZED (
    SELECT *, nullif(context_tokens, 0) AS size, of_model(model_name) AND in_period(ts) AS is_selected
    FROM _derived.requests JOIN threads USING (session_id, agent_id) WHERE passes(session_id, selection().session)
),
steps AS (
    SELECT
        thread, seq, size, is_selected, read_rate,
        lag(if(size > 0, {seq: seq, ts: ts, size: size, model: model, cached: cached}, NULL) IGNORE NULLS) OVER thread AS earlier,
        first(size IGNORE NULLS) OVER thread AS first_size,
        lag(for_an_hour IGNORE NULLS) OVER thread AS kept_an_hour
    FROM (
        SELECT
            thread, seq, ts, size, is_selected, read_rate, if(model_name IS NULL, NULL, hash(model_name)) AS model,
            least(cache_read_tokens + cache_write_tokens, size) AS cached,
            if(cache_write_tokens > 0, coalesce(cache_write_1h_tokens, 0) > 0, NULL) AS for_an_hour
        FROM requests
    )
    WINDOW thread AS (PARTITION BY thread ORDER BY seq)
),
openings AS (
    SELECT thread, sum(chars) AS opening_chars
    FROM (FROM steps WHERE size > 100000 AND earlier IS NULL) AS first_turn
    JOIN threads USING (thread) JOIN prompts USING (session_id, agent_id)
    WHERE prompts.seq < first_turn.seq GROUP BY thread
),
stretches AS (
    SELECT
        *, coalesce(10 * size < 9 * earlier.size, false) AS restarts, count(nullif(restarts, false)) OVER thread AS stretch,
        -- The share of the thread's first tokens that is left, if each small shrinking takes from all alike.
        exp(sum(if(size < earlier.size AND NOT restarts, ln(size / earlier.size), 0)) OVER thread) AS remaining
    FROM steps WINDOW thread AS (PARTITION BY thread ORDER BY seq ROWS UNBOUNDED PRECEDING)
),
measured AS (
    SELECT
        thread, seq, earlier, first_size, kept_an_hour, restarts, remaining,
        max(size) OVER (stretch ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS earlier_peak,
        sum(if(is_selected AND size > 0, read_rate * remaining, 0)) OVER (stretch ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS ahead,
        count(if(is_selected, size, NULL)) OVER (stretch ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS carried_turns
    FROM stretches WINDOW stretch AS (PARTITION BY thread, stretch ORDER BY seq)
)
SELECT
    turn_id, session_id, agent_id, thread, agent_type, agent_kind, seq, ts, model_name, speed, region, input_tokens,
    output_tokens, cache_read_tokens, cache_write_tokens, cache_write_1h_tokens, size, cost_usd, side_usd, read_rate,
    earlier.seq AS earlier_seq, earlier_peak, greatest(size, earlier_peak) AS peak,
    if(restarts, NULL, size - earlier.size) AS growth,
    (epoch(ts) - epoch(earlier.ts)) / 60 AS minutes,
    if(coalesce(kept_an_hour, cache_write_1h_tokens > 0), 60, 5) AS lifetime,
    -- What it would have read from a cache that never runs out.
    if(restarts OR (model_name IS NOT NULL AND hash(model_name) <> earlier.model) OR cache_miss_reason LIKE '%_changed', 0, coalesce(earlier.cached, 0)) AS reusable,
    -- What comes back after a compaction. A fork, and a thread that starts very large, began with a history,
    -- unless a prompt opened it and is not what made it so large.
    forked OR (first_size > 100000 AND coalesce(first_size - opening_chars / 3 <= 100000, true)) AS inherits,
    if(inherits, least(first_size, 30000), first_size) AS base,
    -- What one token of this turn's context costs to read to the end of the stretch, and what a new one costs on top.
    carried_turns, ahead / nullif(remaining, 0) / 1e6 AS carry_usd,
    greatest(fresh_usd / nullif(input_tokens + cache_write_tokens, 0) - read_rate / 1e6, 0) AS entry_usd
FROM requests JOIN measured USING (thread, seq) LEFT JOIN openings USING (thread) WHERE is_selected
