-- How often contexts were compacted, and at what size. A micro-compaction only clears old results, and is counted apart.
-- Older clients record no size after, time or cost, so a median needs half of its values and a sum says what it lacks.
SELECT
    {by},
    count(*) FILTER (is_full) AS compactions,
    count(*) FILTER (is_full AND "trigger" = 'auto') AS automatic,
    count(*) FILTER (NOT is_full) AS micro,
    round(median(pre_tokens) FILTER (is_full))::BIGINT AS median_pre_tokens,
    if(2 * count(post_tokens) FILTER (is_full) >= compactions, round(median(post_tokens) FILTER (is_full))::BIGINT, NULL) AS median_post_tokens,
    median(turns_since_last) FILTER (is_full) AS median_turns_between,
    sum(duration_ms) AS duration_ms,
    round(sum(cost_usd), 8) AS cost_usd,
    count(*) FILTER (is_full AND duration_ms IS NULL) AS untimed_compactions,
    count(*) FILTER (is_full AND cost_usd IS NULL) AS uncosted_compactions
FROM (SELECT *, kind = 'full' AS is_full FROM selected_compactions)
GROUP BY ALL
ORDER BY compactions DESC, {keys}
