-- Tokens and cost, and the subagents' part in them. The open block has a burn rate, from its first turn to its last.
--
-- A block opens at the full UTC hour before the first turn that no earlier block holds, and holds all up to and
-- including five hours later. Blocks belong to the account, so only a source narrows the turns that open them. As in
-- ccusage, a reply that the client made up opens one too. Slot 2h is the very instant of hour h, and slot 2h + 1 is
-- the rest of that hour.
WITH RECURSIVE
slots AS (
    SELECT DISTINCT epoch_us(ts) // 3600000000 + (epoch_us(ts) + 3599999999) // 3600000000 AS slot
    FROM (
        SELECT session_id, ts FROM turns
        UNION ALL
        SELECT session_id, ts FROM events WHERE type = 'assistant' AND coalesce(role, 'api-error') = 'api-error'
    )
    WHERE grouped_by(['block']) AND ts IS NOT NULL
        AND session_id IN (SELECT session_id FROM sessions WHERE among(source, selection().source))
),
-- Where the next block would open, if one opened in this slot.
successors AS MATERIALIZED (
    SELECT slots.slot, later.slot AS successor
    FROM slots ASOF JOIN slots AS later ON slots.slot // 2 * 2 + 10 < later.slot
),
-- A block opens after every long pause, so each spell of work is walked on its own.
openings AS (
    FROM slots QUALIFY coalesce(slot > lag(slot) OVER (ORDER BY slot) // 2 * 2 + 10, true)
    UNION
    SELECT successor FROM openings JOIN successors USING (slot)
),
blocks AS (
    SELECT slots.slot, to_timestamp(openings.slot // 2 * 3600) AS block
    FROM slots ASOF JOIN openings ON slots.slot >= openings.slot
),
sums AS (
    SELECT
        {by},
        count_turns(is_turn, unmeasured) AS turns,
        sum(input_tokens) AS input_tokens,
        sum(output_tokens) AS output_tokens,
        sum(cache_read_tokens) AS cache_read_tokens,
        sum(cache_write_tokens) AS cache_write_tokens,
        sum(tokens) AS total_tokens,
        round(sum(cost_usd), 8) AS cost_usd,
        round(sum(repriced_usd), 8) AS repriced_usd,
        delegated_sum(tokens, delegated) AS subagent_tokens,
        round(delegated_sum(cost_usd, delegated), 8) AS subagent_cost_usd,
        round(delegated_sum(cost_usd, delegated) / nullif(sum(cost_usd), 0), 10) AS subagent_share,
        count_unpriced(turn_id, cost_usd) AS unpriced_turns,
        count_unfinalised(turn_id, usage_final) AS unfinalised_turns,
        count(*) FILTER (unmeasured) AS unmeasured_agents,
        count_unprinted(agent_id) AS unprinted_sums,
        to_timestamp(epoch(min(block)) + 5 * 3600) AS block_end,
        min(ts) AS first_at,
        max(ts) AS last_at
    FROM _derived.selected_usage
    LEFT JOIN (SELECT turn_id, repriced_usd FROM repriced_turns($as_model::VARCHAR)) USING (turn_id)
    LEFT JOIN blocks ON slot = epoch_us(ts) // 3600000000 + (epoch_us(ts) + 3599999999) // 3600000000
    GROUP BY ALL
),
timed AS (
    SELECT
        *, now() < block_end AS is_open,
        if(is_open, nullif(epoch(max(last_at) OVER block) - epoch(min(first_at) OVER block), 0), NULL) AS seconds
    FROM sums WINDOW block AS (PARTITION BY block_end)
)
SELECT
    * EXCLUDE (first_at, last_at, seconds),
    total_tokens / seconds * 60 AS tokens_per_minute,
    round(cost_usd / seconds * 3600, 8) AS hourly_cost_usd,
    round(cost_usd * (1 + (epoch(block_end) - epoch(now())) / seconds), 8) AS projected_cost_usd
FROM timed
ORDER BY period_start(last_at) DESC, block_end DESC, cost_usd DESC, {keys}
