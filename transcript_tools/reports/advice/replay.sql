-- Prices the turns again under each of $changes: a `new_lifetime` of the cache in minutes, or a `limit_tokens`
-- at which the context is compacted. A change with neither gives the recorded cost.
WITH
changes AS (SELECT unnest(from_json($changes, '[{"new_lifetime": "INTEGER", "limit_tokens": "BIGINT"}]'), recursive := true)),
-- `saved` tokens are read and not written; it is negative where the shorter lifetime would have run out. What a
-- thread's first turn read was left by another thread, at an unknown time.
-- Each compaction drops the `room` between the size at which a context restarts and the limit.
changed AS (
    SELECT
        *,
        CASE
            WHEN new_lifetime > lifetime AND minutes > 5 AND minutes <= 60 THEN least(cache_write_tokens, greatest(reusable - cache_read_tokens, 0))
            WHEN new_lifetime < lifetime AND coalesce(minutes > 5, true) THEN -cache_read_tokens
            ELSE 0
        END AS saved,
        CASE
            WHEN new_lifetime IS NULL AND cache_write_tokens > 0 THEN coalesce(cache_write_1h_tokens, 0) / cache_write_tokens
            ELSE (coalesce(new_lifetime, lifetime) = 60)::INTEGER
        END AS hour_share,
        base + $added_tokens + $reread_tokens AS restart,
        greatest(limit_tokens - restart, 5000) AS room,
        greatest(ceil((peak - limit_tokens) / room), 0) AS compacted,
        greatest(ceil((earlier_peak - limit_tokens) / room), 0) AS compacted_earlier,
        compacted > compacted_earlier AS compacts
    FROM advice_turns, changes
    WHERE cost_usd IS NOT NULL AND coalesce(peak > limit_tokens, limit_tokens IS NULL)
),
-- A compaction adds a request for the summary, which has this turn's input, and turns that read files again.
-- Dropped tokens come out of what was read beyond the base, then out of what was written, then out of the rest.
shrunk AS (
    SELECT
        *,
        least(if(role = 'summary', compacted_earlier, compacted) * room, greatest(size - restart, 0)) AS dropped,
        least(dropped, greatest(cache_read_tokens - base, 0)) AS unread,
        least(dropped - unread, cache_write_tokens) AS unwritten,
        least(dropped - unread - unwritten, input_tokens) AS unsent,
        if(compacts AND role = 'turn', least(cache_read_tokens - unread, size - dropped), 0) AS rewritten,
        cache_write_tokens - saved - unwritten + rewritten AS written
    FROM (SELECT *, unnest(if(compacts, ['turn', 'summary', 'reread'], ['turn'])) AS role FROM changed)
),
replayed AS (
    SELECT
        new_lifetime, limit_tokens, thread, role, saved, size, cost_usd, side_usd, model_name, speed, region, ts,
        session_id, agent_id, agent_type, agent_kind, lifetime, restart + 10000 > limit_tokens AS thrashes,
        if(role = 'reread', restart, size - dropped)::BIGINT AS context_tokens,
        if(role = 'reread', 0, shrunk.input_tokens - unsent) AS input_tokens,
        CASE role WHEN 'reread' THEN 200 * $reread_turns WHEN 'summary' THEN $summary_tokens ELSE shrunk.output_tokens END AS output_tokens,
        if(role = 'reread', restart * $reread_turns, shrunk.cache_read_tokens + saved - unread - rewritten) AS cache_read_tokens,
        if(role = 'reread', 0, written) AS cache_write_tokens,
        if(role = 'reread', 0, written * hour_share) AS cache_write_1h_tokens
    FROM shrunk
),
threads AS (
    SELECT
        new_lifetime, limit_tokens, any_value(COLUMNS(['session_id', 'agent_id', 'agent_type', 'agent_kind'])),
        count(*) FILTER (role = 'turn') AS turns,
        count(*) FILTER (role = 'summary') AS compactions,
        count(*) FILTER (saved <> 0) AS turns_changed,
        max(size) AS peak_tokens,
        bool_or(thrashes) AS thrashes,
        max((ts, lifetime)) AS latest,
        sum(cost_usd) FILTER (role = 'turn') AS recorded_usd,
        sum(coalesce(tokens_usd, 0) + if(role = 'turn', side_usd, 0)) AS replayed_usd
    FROM with_prices('replayed') WHERE tokens_usd IS NOT NULL OR size IS NULL -- A declined request is free on any model.
    GROUP BY new_lifetime, limit_tokens, thread
)
-- A lifetime is set for main threads or for all agents, and a limit can be set for each type.
SELECT
    new_lifetime, limit_tokens,
    if(agent_kind IN ('main', 'internal'), agent_kind, 'agent') AS scope,
    if(limit_tokens > 0, agent_type, NULL) AS agent_type,
    count(*) AS threads,
    sum(COLUMNS(['turns', 'compactions', 'turns_changed', 'recorded_usd', 'replayed_usd'])),
    max(peak_tokens) AS peak_tokens,
    bool_or(thrashes) AS thrashes, -- A compacted context would be at the limit again.
    max(latest)[2] AS latest_lifetime,
    coalesce(version_number(arg_max(client_version, latest)) >= [2, 1, 243], false) AS has_setting,
    max(recorded_usd - replayed_usd) AS example_usd,
    arg_max((session_id, agent_id), (round(recorded_usd - replayed_usd, 8), session_id, agent_id)) AS example
FROM threads JOIN (SELECT session_id, agent_id, client_version FROM agents) USING (session_id, agent_id)
GROUP BY ALL ORDER BY 1, 2, 3, 4
