-- Describes each agent, settles its outcome, and builds the tree.

CREATE TEMP TABLE described AS
WITH
    -- A session needs a conversation: a file of titles alone is none.
    members AS (
        SELECT session_id, agent_id FROM thread_details WHERE records > 0 OR echoed OR has_sidecar
        UNION SELECT session_id, agent_id FROM links
        UNION SELECT session_id, 'main' FROM stored WHERE has_uuid OR role IS NOT NULL
        UNION SELECT session_id, agent_id FROM new_turns WHERE agent_id = 'unprinted'
    ),
    -- A background agent that outlasts its session reports to the fork or resume that copied its launch.
    awaited AS (
        SELECT session_id AS owner, agent_id AS about_agent FROM links JOIN spawns USING (session_id, call) WHERE launched
        EXCEPT SELECT session_id, about_agent FROM notes WHERE kind = 'end' AND evidence <> 'queued'
    ),
    news AS (
        FROM notes WHERE kind IN ('end', 'figures')
        UNION ALL
        SELECT notes.* REPLACE (owner AS session_id)
        FROM notes JOIN awaited USING (about_agent) SEMI JOIN copies USING (session_id, owner)
        WHERE kind IN ('end', 'figures') AND owner <> session_id
    ),
    endings AS (
        SELECT
            session_id, coalesce(about_agent, agent_id) AS agent_id, ts, outcome, turn_limit,
            evidence IN ('notification', 'journal', 'fetched') AS told, evidence IN ('notification', 'queued', 'fetched') AS notified, error_cause
        FROM news LEFT JOIN (SELECT thread, last_response FROM thread_details) USING (thread)
        -- A headless run may go on after a result.
        WHERE kind = 'end' AND evidence <> 'result' AND (evidence <> 'run' OR seq > coalesce(last_response, 0))
        UNION ALL
        SELECT
            session_id, agent_id, result_ts,
            coalesce(ending, CASE outcome WHEN 'ok' THEN 'completed' WHEN 'error' THEN 'failed' ELSE 'interrupted' END),
            turn_limit, true, false, error_cause
        FROM links JOIN spawns USING (session_id, call) LEFT JOIN thread_details USING (session_id, agent_id)
        WHERE tool <> 'Workflow' AND outcome <> 'pending' AND (is_spawn OR resumes IS NOT NULL)
            AND (outcome <> 'ok' OR ending IS NOT NULL OR NOT (launched OR coalesce(background, false)))
    ),
    -- An ending from before the agent was last resumed says nothing of its last run.
    last_endings AS (
        SELECT
            session_id, agent_id, bool_or(notified) AS notified, max(turn_limit) AS turn_limit, max(ts) AS told_at,
            arg_max(outcome, (coalesce(ts, '-infinity'), outcome)) FILTER (current) AS told_outcome,
            arg_max(error_cause, (ts, error_cause)) FILTER (current) AS told_cause,
            bool_or(told AND current) AS reported
        FROM (
            SELECT endings.*, coalesce(ts >= list_max(resumed_at), true) AS current
            FROM endings LEFT JOIN thread_details USING (session_id, agent_id)
        )
        GROUP BY ALL
    ),
    -- What its parent was last told of its model and size.
    figures AS (
        SELECT
            session_id, agent_id, canonical_model(arg_max(model, (ts, model))) AS reported_model,
            arg_max(reported_calls, (ts, reported_calls)) AS reported_calls,
            arg_max(reported_context_tokens, (ts, reported_context_tokens)) AS reported_context_tokens,
            arg_max(answer_chars, (ts, answer_chars)) AS answer_chars
        FROM (
            SELECT n.session_id, coalesce(about_agent, run.agent_id) AS agent_id, ts, model, reported_calls, reported_context_tokens, answer_chars
            FROM news AS n LEFT JOIN (
                SELECT session_id, agent_id, tool_use_id FROM links JOIN spawns USING (session_id, call) WHERE tool <> 'Workflow'
            ) AS run USING (session_id, tool_use_id)
            WHERE kind = 'figures'
        )
        GROUP BY ALL
    ),
    resumes AS (
        SELECT session_id, agent_id, count(*) AS resume_calls FROM links JOIN spawns USING (session_id, call)
        WHERE resumes IS NOT NULL AND NOT is_spawn AND outcome = 'ok' GROUP BY ALL
    ),
    stops AS (
        SELECT thread, max(turn_limit) AS turn_limit, arg_max(error_cause, seq) AS last_error
        FROM notes WHERE kind = 'limit' OR (kind = 'api-error' AND NOT retried) GROUP BY thread
    ),
    -- A thread that ends on one of these has done its work.
    closing_calls AS (
        SELECT hash(thread, seq) FROM new_calls
        WHERE call IN (SELECT call FROM approved_plans) OR (tool = 'StructuredOutput' AND outcome = 'ok')
    ),
    commands AS (
        SELECT thread_details.thread, arg_max((prompt_id, p.text), (ts, prompt_id)) AS last_command
        FROM thread_details JOIN new_prompts AS p USING (session_id)
        WHERE is_skill AND kind = 'command' AND p.agent_id = 'main' AND epoch(ts) <= epoch(started_at) + 1
        GROUP BY ALL
    ),
    kinds AS (
        SELECT
            session_id, agent_id,
            -- A warm-up is known by its prompt, or where that is left out, by being a lone response that no call asked for.
            coalesce(purpose, CASE
                WHEN method IS NULL AND agent_id <> 'main' AND has_sidecar IS NULL
                    AND (opening = 'warmup' OR (flat AND records = 1 AND first_response IS NOT NULL)) THEN 'warm-up'
            END) AS internal,
            CASE
                WHEN agent_id = 'main' THEN 'main'
                WHEN internal IS NOT NULL THEN 'internal'
                WHEN workflow_run IS NOT NULL OR sidecar_kind = 'workflow' THEN 'workflow'
                WHEN is_fork OR spawns.agent_type = 'fork' THEN 'fork'
                WHEN is_teammate OR launched_as = 'teammate' THEN 'teammate'
                WHEN tool = 'Skill' OR (is_skill AND tool IS NULL) THEN 'skill'
                ELSE 'subagent'
            END AS kind
        FROM members
        LEFT JOIN thread_details USING (session_id, agent_id)
        LEFT JOIN (FROM links WHERE is_spawn) USING (session_id, agent_id)
        LEFT JOIN spawns USING (session_id, call)
        WHERE session_id IN (SELECT session_id FROM members WHERE agent_id = 'main')
    ),
    joined AS (
        SELECT
            session_id, agent_id, kind, kind NOT IN ('main', 'internal') AS delegated,
            -- A skill that was typed has no call.
            if(kind = 'skill' AND link.parent IS NULL, last_command, NULL) AS command,
            CASE WHEN delegated THEN coalesce(
                link.parent,
                nullif(me.parent, agent_id),
                if(me.depth = 1 OR sidecar_kind = 'teammate' OR is_session OR command IS NOT NULL, 'main', NULL)
            ) END AS parent,
            CASE
                WHEN link.parent IS NOT NULL THEN link.method
                WHEN command IS NOT NULL THEN 'command'
                WHEN is_session THEN 'name'
                ELSE 'sidecar'
            END AS method,
            me.depth AS sidecar_depth,
            CASE
                WHEN kind = 'main' THEN 'main'
                -- An older sidecar has a teammate's name in place of its type.
                WHEN kind = 'teammate' AND me.agent_type = spawn.name THEN spawn.agent_type
                ELSE coalesce(internal, me.agent_type, link.agent_type, spawn.agent_type, if(is_fork, 'fork', NULL))
            END AS agent_type,
            coalesce(me.description, spawn.description, command[2].split_part(' ', 1)) AS description,
            coalesce(spawn.tool_use_id, me.tool_use_id) AS spawn_tool_use_id,
            coalesce(records > 0, false) AS has_transcript,
            1 + coalesce(if(has_transcript, len(resumed_at), resume_calls), 0) AS runs,
            CASE
                WHEN NOT delegated THEN false
                WHEN kind = 'workflow' THEN coalesce(launched, me.background)
                ELSE coalesce(nullif(launched, false), me.background, launched, notified)
            END AS background,
            -- The agent's own last word beats a plain `completed`, which a parent is told even after a failure.
            CASE
                WHEN told_outcome <> 'completed' THEN told_outcome
                WHEN last_role = 'api-error' THEN 'failed'
                WHEN hash(thread, last_request) IN (FROM closing_calls) THEN 'completed'
                WHEN last_role = 'interrupt' THEN 'interrupted'
                WHEN last_role = 'limit' THEN 'max_turns'
                WHEN told_outcome = 'completed' OR last_role = 'answer' OR agent_id IN ('model-calls', 'unprinted') THEN 'completed'
                WHEN last_role = 'reply' AND (kind = 'internal' OR version_number(client_version) < [2, 1, 98]) THEN 'completed'
                ELSE 'unfinished'
            END AS outcome,
            if(last_role = 'api-error', coalesce(last_error, told_cause), told_cause) AS failure,
            coalesce(me.started_at, spawn.ts) AS started_at,
            if(has_transcript, me.ended_at, greatest(me.ended_at, told_at)) AS ended_at,
            coalesce(me.name, spawn.name) AS agent_name,
            coalesce(turn.prompt_id, command[1]) AS prompt_id,
            coalesce(if(kind = 'skill', skill_name(coalesce(spawn.description, command[2])), NULL), turn.skill) AS skill,
            coalesce(me.permission_mode, spawn.permission_mode) AS permission_mode,
            if(delegated, coalesce(reported, false), NULL) AS reported,
            coalesce(last_endings.turn_limit, stops.turn_limit) AS turn_limit,
            spawn.model AS requested_model,
            coalesce(me.worktree, link.worktree) AS worktree,
            coalesce(me.worktree IS NOT NULL OR link.worktree IS NOT NULL OR isolation = 'worktree', false) AS isolated,
            start_cwd, client_version, thread, figures.* EXCLUDE (session_id, agent_id)
        FROM kinds
        LEFT JOIN thread_details AS me USING (session_id, agent_id)
        LEFT JOIN (FROM links WHERE is_spawn) AS link USING (session_id, agent_id)
        LEFT JOIN spawns AS spawn USING (session_id, call)
        LEFT JOIN (SELECT turn_id, prompt_id, skill FROM new_turns) AS turn USING (turn_id)
        LEFT JOIN last_endings USING (session_id, agent_id)
        LEFT JOIN commands USING (thread)
        LEFT JOIN figures USING (session_id, agent_id)
        LEFT JOIN resumes USING (session_id, agent_id)
        LEFT JOIN stops USING (thread)
    ),
    -- Sums are taken as decimals, which give the same result in any order.
    spent AS (
        SELECT
            thread, sum(n) AS turn_count, sum(cost) AS cost, arg_max(model_name, (n, model_name)) AS main_model,
            sum(unpriced) AS unpriced_turns, sum(unfinalised) AS unfinalised_turns
        FROM (
            SELECT
                thread, model_name, count(*) AS n, sum(cost_usd::DECIMAL(28, 12)) AS cost, count(*) - count(cost_usd) AS unpriced,
                count(*) FILTER (usage_final IS NOT true) AS unfinalised
            FROM new_turns GROUP BY ALL
        )
        GROUP BY thread
    ),
    used AS (SELECT thread, count(*) AS call_count, count(*) FILTER (outcome = 'error') AS error_count FROM new_calls GROUP BY ALL)
SELECT
    joined.* EXCLUDE (command, reported_model) REPLACE (if(outcome = 'failed', failure, NULL) AS failure),
    coalesce(main_model, reported_model) AS main_model,
    coalesce(unpriced_turns, 0) AS unpriced_turns,
    coalesce(unfinalised_turns, 0) AS unfinalised_turns,
    if(has_transcript OR spent.turn_count > 0, 0, NULL) AS zero_if_seen,
    coalesce(spent.turn_count, zero_if_seen) AS turn_count,
    delegated AND zero_if_seen IS NULL AS unmeasured,
    coalesce(used.call_count, zero_if_seen) AS call_count,
    coalesce(used.error_count, zero_if_seen) AS error_count,
    if(spent.turn_count > 0, cost, zero_if_seen) AS own_cost,
    row_number() OVER (
        PARTITION BY session_id ORDER BY kind <> 'main', kind = 'internal', started_at, agent_id
    )::INTEGER AS start_order
FROM joined LEFT JOIN spent USING (thread) LEFT JOIN used USING (thread);

-- Walks down from every agent without a known parent. What that never reaches claims to descend from
-- itself, and is left unlinked. An agent inherits the prompt, skill and permission mode under which it was spawned.
CREATE TEMP TABLE tree AS
WITH RECURSIVE down AS (
    SELECT session_id, agent_id, if(kind = 'main', 0, sidecar_depth) AS depth, [agent_id] AS ids, [start_order] AS start_orders,
        prompt_id, skill, permission_mode
    FROM described AS a
    ANTI JOIN described AS parent ON parent.session_id = a.session_id AND parent.agent_id = a.parent
    UNION ALL
    SELECT a.session_id, a.agent_id, down.depth + 1, list_append(ids, a.agent_id), list_append(start_orders, start_order),
        coalesce(a.prompt_id, down.prompt_id), coalesce(a.skill, down.skill), coalesce(a.permission_mode, down.permission_mode)
    FROM down JOIN described AS a ON a.session_id = down.session_id AND a.parent = down.agent_id
)
SELECT
    session_id, agent_id, depth, down.ids IS NOT NULL AS reached, coalesce(ids, [agent_id]) AS ids, own_cost,
    unmeasured OR unpriced_turns + unfinalised_turns > 0 AS is_lower_bound,
    down.prompt_id, down.skill, down.permission_mode,
    row_number() OVER (PARTITION BY session_id ORDER BY coalesce(start_orders, [start_order])) AS tree_order
FROM described LEFT JOIN down USING (session_id, agent_id);
