-- Prices turns again, as they would have been with other tokens or on another model.

-- Each turn as `with_prices` takes it, so that it can be changed and priced again. Its cost is then
-- `tokens_usd + side_usd`, which is that of its advisors, declined attempts and web searches. A request that was
-- declined for free has no tokens here.
CREATE OR REPLACE VIEW _derived.requests AS
SELECT
    turn_id, session_id, agent_id, seq, ts, model_name, speed, region, cache_miss_reason, cost_usd,
    cache_read_rate AS read_rate, input_usd + cache_write_usd AS fresh_usd,
    if(stop_reason = 'refusal' AND own_usd = 0, 0, COLUMNS('.*_tokens$')) AS '\0',
    coalesce(cost_usd - own_usd, 0) AS side_usd
FROM (SELECT *, input_usd + output_usd + cache_read_usd + cache_write_usd AS own_usd FROM turns);

-- What each turn would cost on another model, in fast mode only if that model had one on the day.
CREATE OR REPLACE MACRO repriced_turns(other_model) AS TABLE
WITH on_other_model AS (
    SELECT requests.* REPLACE (other_model AS model_name, fast.speed AS speed)
    FROM _derived.requests LEFT JOIN (
        SELECT DISTINCT speed, since, until FROM prices WHERE model = other_model AND speed = 'fast' AND input IS NOT NULL
    ) AS fast ON fast.speed = requests.speed AND price_day(ts) BETWEEN since AND coalesce(until - 1, '9999-01-01')
    WHERE other_model IS NOT NULL
)
SELECT turn_id, session_id, agent_id, tokens_usd + side_usd AS repriced_usd FROM with_prices('on_other_model');
