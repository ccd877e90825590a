-- The ready-joined views. Each holds the rows that the filters in force select, which in a user's own SQL is all
-- of them. Rows are selected by their time, and sessions and agents by overlap. `query.py` sets the filters;
-- DuckDB folds those that are NULL away, and leaves out a join whose columns are not used. Under a UNION it
-- keeps such a join, and it runs a subquery behind an OR that is settled, so those must select nothing when not needed.

CREATE OR REPLACE MACRO selection() AS getvariable('selection');
CREATE OR REPLACE MACRO passes(value, wanted) AS wanted IS NULL OR value = wanted;
CREATE OR REPLACE MACRO among(value, wanted) AS wanted IS NULL OR list_contains(wanted, value);
CREATE OR REPLACE MACRO of_model(name) AS among(name, selection().model);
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
WHERE passes(session_id, selection().session) AND among(session_id, selection().sessions)
    AND among(source, selection().source) AND among(project, selection().project);

CREATE OR REPLACE VIEW _derived.selected_threads AS
SELECT agents.*, project, source, entrypoint, title, title_source
FROM agents JOIN _derived.selected_homes USING (session_id)
WHERE passes(agent_id, selection().agent) AND among(lower(agent_type), selection().agent_type);

-- `agents` with these further columns. Key: session_id, agent_id.
CREATE OR REPLACE VIEW selected_agents AS SELECT
    * EXCLUDE (project, source, entrypoint, title, title_source),
    project,                  -- Its session's project.
    source,                   -- Its session's source.
    title,                    -- Its session's title.
    title_source,             -- Where that title comes from.
    main_model AS model_name, -- Its main model.
    started_at AS ts,         -- Its start.
    entrypoint,               -- Its session's entrypoint.
    client_version AS claude_version -- Its last version of Claude Code.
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
    delegated,          -- Whether its agent is a subagent.
    depth,              -- Its agent's depth.
    entrypoint          -- Its session's entrypoint.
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
    pull_request, -- That turn's pull request.
    claude_version, -- That turn's version of Claude Code.
    depth,       -- The depth of the agent that it was typed into.
    entrypoint   -- Its session's entrypoint.
FROM prompts JOIN (SELECT session_id, agent_id, project, source, title, agent_type, depth, entrypoint FROM _derived.selected_threads) USING (session_id, agent_id)
LEFT JOIN (
    SELECT prompt_id, arg_min_null(COLUMNS(['model_name', 'branch', 'skill', 'pull_request', 'claude_version']), (ts, turn_id)) FROM turns GROUP BY prompt_id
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

-- The headless runs whose agents lack nothing in a sum, because the sum also has what they were billed beyond that.
CREATE OR REPLACE VIEW _derived.whole_runs AS
SELECT session_id FROM sessions
WHERE billed AND selection().agent IS NULL AND selection().agent_type IS NULL
    AND NOT grouped_by(['agent', 'agent_type', 'definition', 'depth', 'prompt', 'skill', 'branch', 'pr']);

-- What sums of usage are made of: the turns, and a row without usage for each delegation that left none. That
-- row stands where the turn that spawned the agent does, in a report that is grouped by branch, skill or pull request.
CREATE OR REPLACE VIEW _derived.selected_usage AS
SELECT
    * REPLACE (usage_final OR session_id IN (FROM _derived.whole_runs) AS usage_final),
    agent_kind <> 'internal' AS is_turn, false AS unmeasured,
    coalesce(input_tokens, 0) + coalesce(output_tokens, 0) + coalesce(cache_read_tokens, 0) + coalesce(cache_write_tokens, 0) AS tokens
FROM selected_turns
UNION ALL BY NAME
SELECT
    session_id, agent_id, project, source, title, agent_type, kind AS agent_kind, delegated, model_name, ts, depth, entrypoint,
    claude_version, spawn_prompt_id AS prompt_id, branch, skill, pull_request, session_id NOT IN (FROM _derived.whole_runs) AS unmeasured
FROM selected_agents LEFT JOIN (
    SELECT session_id, tool_use_id AS spawn_tool_use_id, min(COLUMNS(['branch', 'skill', 'pull_request']))
    FROM tool_calls JOIN turns USING (session_id, turn_id)
    WHERE is_spawner(tool) AND grouped_by(['branch', 'skill', 'pr']) GROUP BY ALL
) USING (session_id, spawn_tool_use_id)
WHERE selected_agents.unmeasured AND in_period(ts);

-- The rules of a sum over `selected_usage`. Claude Code's own requests are in tokens and cost, but are no turns.
CREATE OR REPLACE MACRO count_turns(is_turn, unmeasured) AS
    if(count(is_turn) = 0 AND bool_or(unmeasured), NULL, count(nullif(is_turn, false)));
CREATE OR REPLACE MACRO count_unpriced(turn_id, cost_usd) AS count(turn_id) - count(cost_usd);
CREATE OR REPLACE MACRO count_unfinalised(turn_id, usage_final) AS count(turn_id) - count(nullif(usage_final, false));
CREATE OR REPLACE MACRO count_unprinted(agent_id) AS count(nullif(agent_id = 'unprinted', false));
CREATE OR REPLACE MACRO delegated_sum(value, delegated) AS if(bool_or(delegated), sum(if(delegated, value, NULL)), 0);
CREATE OR REPLACE MACRO cached_share(uncached, read, written) AS sum(read) / nullif(sum(uncached + read + written), 0);
