-- The turns that a cheaper model might have made, by agent type, priced on the model that its alias stands for.
--
-- Main threads count on the tier above Opus, unless their source has moved on from it. Agents count if they only looked
-- things up, on a model that nobody chose for them. Planning is left alone, and a fork must have its parent's model.
WITH
runs AS (
    SELECT
        session_id, agent_id, agent_type, main_model, call_count, requested_model, agent_type = 'Explore' AS explores,
        (session_id, agent_id) IN (
            SELECT (session_id, agent_id) FROM tool_calls
            WHERE passes(session_id, selection().session) AND agent_id <> 'main' AND (is_editor(tool) OR is_spawner(tool))
        ) AS acts
    FROM _derived.selected_threads WHERE kind = 'subagent' AND agent_type <> 'Plan'
),
lookups AS (
    SELECT
        session_id, agent_id, if(explores, 'haiku', 'sonnet') AS family, bool_or(acts) OVER (PARTITION BY agent_type) AS others_act
    FROM runs
    QUALIFY NOT acts AND call_count > 0 AND (explores OR coalesce(requested_model, 'inherit') = 'inherit')
        AND regexp_matches(main_model, if(explores, '^claude-.*(sonnet|opus|fable|mythos)', '^claude-.*(opus|fable|mythos)'))
),
mains AS (
    SELECT session_id, agent_id, source, main_model, row_number() OVER (PARTITION BY source ORDER BY ended_at DESC, session_id) AS age
    FROM _derived.selected_threads WHERE kind = 'main' AND main_model IS NOT NULL AND overlaps_period(started_at, ended_at)
),
dear_mains AS (
    SELECT session_id, agent_id, 'opus' AS family, false AS others_act FROM mains
    QUALIFY bool_or(age <= 3 AND regexp_matches(main_model, $dear)) OVER (PARTITION BY source)
),
changed AS (
    SELECT
        session_id, agent_id, agent_type, family, others_act, ts, region, input_tokens, output_tokens, cache_read_tokens,
        cache_write_tokens, cache_write_1h_tokens, size AS context_tokens, 'standard' AS speed, cost_usd, side_usd, on_cloud,
        turn.model_name AS recorded_model, $aliases::JSON ->> ('$.' || family || '[' || on_cloud::INTEGER || ']') AS model_name
    FROM (FROM lookups UNION ALL FROM dear_mains) JOIN advice_turns AS turn USING (session_id, agent_id)
    JOIN (
        SELECT turn_id, cloud_of(message_id, model) IS NOT NULL AS on_cloud FROM turns WHERE passes(session_id, selection().session)
    ) USING (turn_id)
    WHERE cost_usd IS NOT NULL AND (family <> 'opus' OR regexp_matches(turn.model_name, $dear))
),
threads AS (
    SELECT
        session_id, agent_id, agent_type, family, others_act, count(*) AS turns, bool_or(on_cloud) AS on_cloud,
        list(DISTINCT recorded_model) AS models, list(DISTINCT model_name) AS cheaper,
        sum(cost_usd) AS recorded_usd, sum(tokens_usd + side_usd) AS replayed_usd
    FROM with_prices('changed') WHERE tokens_usd IS NOT NULL GROUP BY ALL
)
SELECT
    agent_type, family, others_act, count(*) AS runs, bool_or(on_cloud) AS on_cloud,
    list_sort(list_distinct(flatten(list(COLUMNS(['models', 'cheaper']))))),
    sum(COLUMNS(['turns', 'recorded_usd', 'replayed_usd'])),
    arg_max((session_id, agent_id), (recorded_usd, session_id, agent_id)) AS example
FROM threads GROUP BY agent_type, family, others_act
