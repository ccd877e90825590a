-- The ready-joined views. Each holds the rows that the filters in force select, which in a user's own SQL is all
-- of them. Rows are selected by their time, and sessions and agents by overlap. `query.py` sets the filters;
-- DuckDB folds those that are NULL away, and leaves out a join whose columns are not used. Under a UNION it
-- keeps such a join, and it runs a subquery behind an OR that is settled, so those must select nothing when not needed.

CREATE OR REPLACE MACRO selection() AS getvariable('selection');
CREATE OR REPLACE MACRO passes(value, wanted) AS wanted IS NULL OR value = wanted;
CREATE OR REPLACE MACRO of_model(name) AS selection().model IS NULL OR list_contains(selection().model, name);
CREATE OR REPLACE MACRO overlaps_period(first_ts, last_ts) AS
    (selection().since IS NULL OR last_ts >= selection().since) AND (selection().until IS NULL OR first_ts <= selection().until);
CREATE OR REPLACE MACRO in_period(ts) AS overlaps_period(ts, ts);
CREATE OR REPLACE MACRO grouped_by(names) AS coalesce(list_has_any(selection().groupings, names), false);

-- The start of the shortest period that a report is grouped by. NULL if it is grouped by none.
CREATE OR REPLACE MACRO period_start(ts) AS CASE
    WHEN grouped_by(['day']) THEN ts::DATE
    WHEN grouped_by(['week']) THEN date_trunc('week', ts::DATE)
    WHEN grouped_by(['month']) THEN date_trunc('month', ts::DATE)
END;

-- What "latest" goes by. A date that lies ahead comes from a wrong clock.
CREATE OR REPLACE MACRO last_active(first_ts, last_ts) AS
    CASE WHEN epoch(last_ts) < epoch(now()) + 86400 THEN last_ts WHEN epoch(first_ts) < epoch(now()) + 86400 THEN first_ts END;

CREATE OR REPLACE VIEW _derived.selected_homes AS
FROM sessions
WHERE passes(session_id, selection().session) AND passes(source, selection().source)
    AND (selection().project IS NULL OR list_contains(selection().project, project));

CREATE OR REPLACE VIEW _derived.selected_threads AS
SELECT agents.*, project, source, title, title_source
FROM agents JOIN _derived.selected_homes USING (session_id)
WHERE passes(agent_id, selection().agent) AND passes(lower(agent_type), lower(selection().agent_type));

-- `agents` with these further columns. Key: session_id, agent_id.
CREATE OR REPLACE VIEW selected_agents AS SELECT
    * EXCLUDE (project, source, title, title_source),
    project,                  -- Its session's project.
    source,                   -- Its session's source.
    title,                    -- Its session's title.
    title_source,             -- Where that title comes from.
    main_model AS model_name, -- Its main model.
    started_at AS ts          -- Its start.
FROM _derived.selected_threads
WHERE overlaps_period(started_at, ended_at) AND (
    of_model(main_model)
    OR (session_id, agent_id) IN (SELECT (session_id, agent_id) FROM turns WHERE list_contains(selection().model, model_name))
);

CREATE OR REPLACE VIEW selected_sessions AS
FROM _derived.selected_homes
WHERE overlaps_period(started_at, ended_at) AND (
    (selection().agent_type IS NULL AND selection().model IS NULL) OR session_id IN (SELECT session_id FROM selected_agents)
);

-- `turns` with these further columns. Key: turn_id.
CREATE OR REPLACE VIEW selected_turns AS SELECT
    turns.*,
    project,            -- Its session's project.
    source,             -- Its session's source.
    title,              -- Its session's title.
    agent_type,         -- Its agent's type.
    kind AS agent_kind, -- Its agent's kind.
    delegated           -- Whether its agent is a subagent.
FROM turns JOIN _derived.selected_threads USING (session_id, agent_id)
WHERE passes(session_id, selection().session) AND of_model(model_name) AND in_period(ts);

-- `prompts` with these further columns. Key: prompt_id.
CREATE OR REPLACE VIEW selected_prompts AS SELECT
    prompts.*,
    project,     -- Its session's project.
    source,      -- Its session's source.
    title,       -- Its session's title.
    agent_type,  -- The type of the agent that it was typed into.
    model_name,  -- The model of the first turn that it led to.
    coalesce(branch, typed_on_branch) AS branch, -- That turn's branch, else the one on which it was typed.
    skill,       -- That turn's skill.
    pull_request -- That turn's pull request.
FROM prompts JOIN (SELECT session_id, agent_id, project, source, title, agent_type FROM _derived.selected_threads) USING (session_id, agent_id)
LEFT JOIN (
    SELECT prompt_id, arg_min_null(COLUMNS(['model_name', 'branch', 'skill', 'pull_request']), (ts, turn_id)) FROM turns GROUP BY prompt_id
) USING (prompt_id)
WHERE of_model(model_name) AND in_period(ts);

-- `tool_calls` with these further columns. Key: turn_id, tool_use_id.
CREATE OR REPLACE VIEW selected_calls AS SELECT
    calls.* EXCLUDE (project, source, title, agent_type, kind, delegated),
    project,            -- Its session's project.
    source,             -- Its session's source.
    title,              -- Its session's title.
    agent_type,         -- Its agent's type.
    kind AS agent_kind, -- Its agent's kind.
    delegated,          -- Whether its agent is a subagent.
    model_name,         -- Its turn's model.
    prompt_id           -- Its turn's prompt.
FROM (
    SELECT tool_calls.*, project, source, title, agent_type, kind, delegated
    FROM tool_calls JOIN _derived.selected_threads USING (session_id, agent_id)
    WHERE passes(session_id, selection().session) AND in_period(ts)
    OFFSET 0 -- Keeps the join with `turns` last, where DuckDB can leave it out.
) AS calls
LEFT JOIN (
    SELECT turn_id, any_value(model_name) AS model_name, any_value(prompt_id) AS prompt_id FROM turns
    WHERE passes(session_id, selection().session) GROUP BY turn_id
) USING (turn_id)
WHERE of_model(model_name);

CREATE OR REPLACE MACRO mode_asks(mode) AS coalesce(mode, '') NOT IN ('bypassPermissions', 'dontAsk', 'auto');
CREATE OR REPLACE MACRO is_refused(outcome, decided_by) AS
    outcome IN ('denied', 'blocked') OR coalesce(decided_by, '') IN ('user_reject', 'user_abort');

-- A command line made only of commands that end at once.
CREATE OR REPLACE MACRO is_quick_command(command) AS regexp_full_match(
    replace(command, '2>&1', '') || ';',
    '( *(cd|chmod|echo|ls|mkdir|pwd|touch|which|git (add|branch|diff|init|log|status))( [^;&|$`<(\n]*)?(;|&&|\|\|))+'
);

-- The calls that may have waited, each with the time that nothing else explains. A call's clock starts when the
-- last call of its turn was written and the one before it had ended. Hooks of one event run side by side.
CREATE OR REPLACE VIEW _derived.call_delays AS
WITH
    calls AS (FROM tool_calls WHERE passes(session_id, selection().session) AND duration_ms IS NOT NULL),
    candidates AS (
        FROM calls
        WHERE starts_with(decided_by, 'user_') OR (decided_by IS NULL AND duration_ms >= 5000 AND mode_asks(permission_mode))
    ),
    hooks AS (
        SELECT
            session_id, agent_id, tool_use_id, coalesce(max(if(event = 'PreToolUse', duration_ms, NULL)), 0) AS before_ms,
            coalesce(max(if(event LIKE 'PostToolUse%', duration_ms, NULL)), 0) AS after_ms
        FROM hook_runs WHERE passes(session_id, selection().session) AND duration_ms > 0 GROUP BY ALL
    ),
    spans AS (
        SELECT
            session_id, agent_id, turn_id, tool_use_id, seq, result_seq, epoch_ms(ts) AS made, made + duration_ms AS ended,
            coalesce(before_ms + after_ms, 0) AS hooks_ms, ended + coalesce(after_ms, 0) AS released
        FROM calls LEFT JOIN hooks USING (session_id, agent_id, tool_use_id) WHERE turn_id IN (SELECT turn_id FROM candidates)
    ),
    delays AS (
        SELECT
            turn_id, tool_use_id, ended, lag(released) OVER (PARTITION BY turn_id ORDER BY ended, result_seq, seq) AS ahead,
            list_max(list_filter(list(made) OVER (PARTITION BY turn_id), lambda moment: moment <= ended)) AS written,
            greatest(ended - greatest(written, ahead) - hooks_ms, 0) AS delay_ms
        FROM spans
    )
SELECT candidates.*, ended, delay_ms, ahead IS NOT NULL AS queued FROM candidates JOIN delays USING (turn_id, tool_use_id);

-- The calls at which a person was asked for permission. Without a recorded decision, that is inferred from a delay
-- which the tool cannot have caused: 5 s, or 30 s where a shell's start or an unrecorded hook could be in it.
CREATE OR REPLACE VIEW _derived.waits AS
WITH
    judged AS (
        SELECT
            turn_id, tool_use_id, session_id, ended, decided_by IS NULL AS inferred,
            decided_by IN ('user_reject', 'user_abort') OR denial_kind = 'user-rejected' AS refused,
            is_editor(tool) OR tool = 'Read' AS on_file,
            CASE
                WHEN refused OR on_file OR (tool = 'Bash' AND is_quick_command(target)) THEN delay_ms
                WHEN run_ms IS NOT NULL THEN greatest(delay_ms - run_ms, 0)
            END AS own_ms,
            -- Reading inside the project needs no permission, nor does editing there in acceptEdits, dot files aside.
            starts_with(target, cwd) OR starts_with(target, folder) AS inside,
            CASE
                WHEN tool IN ('Read', 'Glob', 'Grep') THEN tool = 'Read' AND NOT inside
                WHEN is_editor(tool) AND permission_mode = 'acceptEdits' THEN NOT inside OR regexp_matches(target, '[/\\]\.')
                ELSE is_editor(tool) OR is_shell(tool) OR tool IN ('WebFetch', 'WebSearch') OR mcp_server IS NOT NULL
            END AS may_ask
        FROM _derived.call_delays JOIN (SELECT session_id, folder FROM sessions) USING (session_id)
        WHERE NOT is_asker(tool) AND (NOT inferred OR (
            may_ask AND outcome <> 'blocked' AND coalesce(denial_kind, '') NOT SIMILAR TO 'permission-rule|automode.*'
            AND own_ms >= if(queued OR (is_shell(tool) AND NOT coalesce(refused, false)), 30000, 5000)
        ))
    )
SELECT
    turn_id, tool_use_id, inferred,
    -- A session shows one prompt at a time, so agents that wait together share the time.
    if(own_ms IS NULL, NULL, least(
        own_ms, ended - lag(ended) OVER (PARTITION BY session_id, own_ms IS NULL ORDER BY ended, turn_id, tool_use_id)
    )) AS waited_ms
FROM judged;

-- The rows of `selected_calls` at which a person was asked for permission, with these further columns. Key: turn_id, tool_use_id.
CREATE OR REPLACE VIEW selected_waits AS SELECT
    selected_calls.*,
    waited_ms, -- How long it waited. No moment counts twice in a session. NULL if the wait cannot be told apart from the tool's own time.
    inferred   -- False if the transcript records that a person decided. True if only the delay shows it.
FROM selected_calls JOIN _derived.waits USING (turn_id, tool_use_id);

-- `compactions` with these further columns. Key: session_id, agent_id, seq.
CREATE OR REPLACE VIEW selected_compactions AS SELECT
    compactions.*,
    project,                 -- Its session's project.
    source,                  -- Its session's source.
    title,                   -- Its session's title.
    agent_type,              -- Its agent's type.
    main_model AS model_name -- Its agent's main model.
FROM compactions JOIN _derived.selected_threads USING (session_id, agent_id)
WHERE of_model(main_model) AND in_period(ts);

-- What sums of usage are made of: the turns, and a row without usage for each delegation that left none. That
-- row stands where the turn that spawned the agent does, in a report that is grouped by branch, skill or pull request.
CREATE OR REPLACE VIEW _derived.selected_usage AS
SELECT
    *, agent_kind <> 'internal' AS is_turn, false AS unmeasured,
    coalesce(input_tokens, 0) + coalesce(output_tokens, 0) + coalesce(cache_read_tokens, 0) + coalesce(cache_write_tokens, 0) AS tokens
FROM selected_turns
UNION ALL BY NAME
SELECT
    session_id, agent_id, project, source, title, agent_type, kind AS agent_kind, delegated, model_name, ts,
    spawn_prompt_id AS prompt_id, branch, skill, pull_request, unmeasured
FROM selected_agents LEFT JOIN (
    SELECT session_id, tool_use_id AS spawn_tool_use_id, min(COLUMNS(['branch', 'skill', 'pull_request']))
    FROM tool_calls JOIN turns USING (session_id, turn_id)
    WHERE is_spawner(tool) AND grouped_by(['branch', 'skill', 'pr']) GROUP BY ALL
) USING (session_id, spawn_tool_use_id)
WHERE unmeasured AND in_period(ts);

-- The rules of a sum over `selected_usage`. Claude Code's own requests are in tokens and cost, but are no turns.
CREATE OR REPLACE MACRO count_turns(is_turn, unmeasured) AS
    if(count(is_turn) = 0 AND bool_or(unmeasured), NULL, count(nullif(is_turn, false)));
CREATE OR REPLACE MACRO count_unpriced(turn_id, cost_usd) AS count(turn_id) - count(cost_usd);
CREATE OR REPLACE MACRO count_unfinalised(turn_id, usage_final) AS count(turn_id) - count(nullif(usage_final, false));
CREATE OR REPLACE MACRO delegated_sum(value, delegated) AS if(bool_or(delegated), sum(if(delegated, value, NULL)), 0);
CREATE OR REPLACE MACRO cached_share(uncached, read, written) AS sum(read) / nullif(sum(uncached + read + written), 0);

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
