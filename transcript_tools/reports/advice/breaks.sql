-- Of the turns in $turn_ids, which wrote the cache again after a break: those for which a compaction before the break
-- would have won back a third of the waste or more. It reads the context once, and writes a summary.
WITH
breaks AS (SELECT *, size AS context_tokens FROM advice_turns WHERE turn_id IN (SELECT unnest($turn_ids::VARCHAR[]))),
netted AS (
    SELECT
        session_id, agent_id, size, least(cache_write_tokens, size - coalesce(growth, 0) - cache_read_tokens) AS rebuilt,
        rebuilt * entry_usd AS waste_usd,
        least(size - base - $added_tokens - $reread_tokens, rebuilt) * entry_usd
            - (size * read_rate + $summary_tokens * output_rate) / 1e6 AS saving_usd
    FROM with_prices('breaks')
)
SELECT
    count(*) AS rebuilds, sum(rebuilt) AS rebuilt_tokens, min(size) AS least_tokens, sum(COLUMNS(['waste_usd', 'saving_usd'])),
    arg_max((session_id, agent_id), (round(saving_usd, 8), session_id, agent_id)) AS example
FROM netted WHERE saving_usd >= waste_usd / 3
