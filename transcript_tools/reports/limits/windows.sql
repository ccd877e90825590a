-- Each window of each source that has a reading, the latest first, with what was spent in it.
--
-- A lockout lasts from the first refusal to the reset, or until work went on, as on extra usage. Responses that were
-- already under way end within two minutes. What a cloud served is on no plan.
WITH
readings AS (
    SELECT
        source, "window", to_timestamp(round(epoch(resets_at) / 60) * 60) AS resets_at, ts, used_percent, hit
    FROM limit_readings JOIN sessions USING (session_id)
    WHERE among(source, selection().source) AND passes("window", replace(lower($window::VARCHAR), '-', '_'))
),
windows AS MATERIALIZED (
    SELECT
        source, "window", resets_at,
        to_timestamp(epoch(resets_at) - 3600 * CASE WHEN "window" = 'five_hour' THEN 5 WHEN "window" LIKE 'seven_day%' THEN 168 END) AS started_at,
        greatest(max(used_percent), if(bool_or(hit), 100, NULL)) AS used_percent, bool_or(hit) AS hit,
        min(ts) FILTER (hit) AS first_hit, to_timestamp(epoch(max(ts) FILTER (hit)) + 120) AS quiet_from
    FROM readings GROUP BY source, "window", resets_at
    HAVING coalesce(resets_at > $from::TIMESTAMPTZ, true) AND coalesce(coalesce(started_at, min(ts)) <= $to::TIMESTAMPTZ, true)
),
on_plan AS (
    SELECT turn_id, source, ts FROM turns JOIN sessions USING (session_id) WHERE cloud_of(message_id, model) IS NULL
),
locked AS (
    SELECT
        windows.*,
        CASE WHEN NOT hit THEN 0 WHEN first_hit IS NOT NULL THEN
            greatest(epoch_ms(least(resets_at, on_plan.ts, now())) - epoch_ms(first_hit), 0)
        END AS locked_ms
    FROM windows ASOF LEFT JOIN on_plan ON on_plan.source = windows.source AND quiet_from < on_plan.ts
),
spent AS (
    SELECT
        used.source, used."window", resets_at, {by}
        count_turns(is_turn, unmeasured) AS turns, sum(tokens) AS total_tokens, round(sum(cost_usd), 8) AS cost_usd,
        count_unpriced(turn_id, cost_usd) AS unpriced_turns, count_unfinalised(turn_id, usage_final) AS unfinalised_turns,
        count(*) FILTER (unmeasured) AS unmeasured_agents
    FROM (
        FROM _derived.selected_usage JOIN (SELECT DISTINCT source, "window" FROM windows) USING (source)
        -- A window such as `seven_day_opus` is for one family.
        WHERE cloud_of(message_id, model) IS NULL
            AND coalesce(contains(model_name, regexp_extract("window", '_(opus|sonnet|haiku|fable)$', 1)), true)
    ) AS used
    ASOF JOIN windows ON windows.source = used.source AND windows."window" = used."window" AND used.ts >= started_at
    WHERE used.ts < resets_at GROUP BY ALL
)
SELECT
    source, "window", started_at, resets_at, used_percent, hit, locked_ms, spent.* EXCLUDE (source, "window", resets_at),
    round(cost_usd / nullif(sum(cost_usd) OVER (PARTITION BY source, "window", resets_at), 0), 10) AS cost_share
FROM locked LEFT JOIN spent USING (source, "window", resets_at)
ORDER BY resets_at DESC, source, "window", cost_usd DESC {keys}
