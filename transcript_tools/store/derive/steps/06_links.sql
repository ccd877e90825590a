-- Finds the call that spawned each agent, by the best evidence there is.

-- What each thread says of itself.
CREATE TEMP TABLE thread_details AS
WITH
    activity AS (
        SELECT
            thread,
            count(*) FILTER (origin = 'line' AND (has_uuid OR role IS NOT NULL)) AS records,
            bool_or(origin = 'echo' AND role IS NOT NULL) AS echoed,
            max(seq) FILTER (origin <> 'aside') AS last_seq,
            min(ts) AS started_at,
            max(ts) AS ended_at,
            arg_min(cwd, seq) AS start_cwd,
            arg_max(version, seq) AS client_version,
            arg_min(entrypoint, seq) AS entrypoint,
            max(seq) FILTER (role IN ('prompt', 'call')) AS last_request,
            arg_max(branch, seq) FILTER (branch <> '') AS branch,
            arg_max(role, seq) FILTER (role NOT IN ('injected', 'command', 'summary', 'notification')) AS last_role,
            min(seq) FILTER (role IN ('reply', 'call', 'answer', 'api-error')) AS first_response,
            max(seq) FILTER (role IN ('reply', 'call', 'answer', 'api-error')) AS last_response,
            bool_and(printed) AS printed,
            list((seq, ts)) FILTER (role = 'instruction' AND origin = 'line') AS instructions
        FROM (SELECT file_id, pos, cwd, version, branch, entrypoint FROM _facts.records) JOIN lines USING (file_id, pos)
        GROUP BY thread
    ),
    homes AS (
        SELECT thread, min(workflow_run) FILTER (files.agent_id IS NOT NULL) AS workflow_run, bool_or(flat) AS flat, min(label) AS source
        FROM (SELECT DISTINCT thread, file_id FROM lines)
        JOIN _facts.files USING (file_id) LEFT JOIN _facts.roots ON roots.path = root
        GROUP BY thread
    ),
    openings AS (
        SELECT thread, arg_min(opened_as, seq) AS opening, arg_min(text_digest, seq) AS task
        FROM notes WHERE kind = 'opening' AND origin = 'line' GROUP BY thread
    ),
    sidecars AS (
        SELECT DISTINCT ON (thread) thread, true AS has_sidecar, agent_name AS name, description, tool_use_id, agent_kind AS sidecar_kind, agent_type,
            parent_agent_id AS parent, worktree, background, depth, permission_mode
        FROM notes WHERE kind = 'sidecar' ORDER BY ts NULLS FIRST, record
    )
SELECT
    threads.*, activity.* EXCLUDE (thread, instructions), workflow_run, flat, source, opening, task,
    [i[2] FOR i IN instructions IF i[1] > first_response] AS resumed_at,
    sidecars.* EXCLUDE (thread, name, agent_type),
    coalesce(sidecars.name, teammates.name) AS name,
    coalesce(sidecars.agent_type, teammates.agent_type) AS agent_type,
    coalesce(sidecar_kind = 'teammate' OR opening = 'teammate' OR lead IS NOT NULL, false) AS is_teammate,
    lead IS NOT NULL AS is_session,
    coalesce(sidecar_kind = 'skill' OR opening = 'skill', false) AS is_skill
FROM threads JOIN activity USING (thread) LEFT JOIN homes USING (thread)
LEFT JOIN openings USING (thread) LEFT JOIN sidecars USING (thread)
LEFT JOIN teammates ON lead = threads.session_id AND teammates.session_id = threads.agent_id;

CREATE TEMP TABLE spawns AS
SELECT
    c.session_id, c.agent_id AS parent, call, c.turn_id, c.tool_use_id, tool, c.ts, result_ts, result_file_id,
    result_pos, c.outcome, c.error_cause, c.permission_mode, coalesce(s.description, if(tool = 'Skill', skill_name(target), NULL)) AS description,
    coalesce(s.agent_type, if(s.kind IS NOT NULL, 'general-purpose', NULL)) AS agent_type,
    s.agent_name AS name, s.model, s.text_digest AS task, s.about_agent AS resumes, s.isolation,
    launch.agent_kind AS launched_as, coalesce(launch.agent_name, launch.workflow_run) AS launched_name,
    launch.kind IS NOT NULL OR s.background IS NOT NULL AS launched,
    e.outcome AS ending, e.turn_limit
FROM new_calls AS c
LEFT JOIN notes AS s ON s.kind = 'spawn' AND (s.file_id, s.pos, s.tool_use_id) = (c.file_id, c.pos, c.tool_use_id)
LEFT JOIN notes AS launch
    ON launch.kind = 'launch' AND (launch.file_id, launch.pos, launch.tool_use_id) = (result_file_id, result_pos, c.tool_use_id)
LEFT JOIN notes AS e ON e.kind = 'end' AND (e.file_id, e.pos, e.tool_use_id) = (result_file_id, result_pos, c.tool_use_id)
WHERE is_spawner(tool) OR tool IN ('Skill', 'Workflow');

-- Which calls ran which agent: its spawn, and any that resumed it. `call` is NULL if only the parent is certain.
CREATE TEMP TABLE links AS
WITH
    named AS (
        SELECT n.session_id, coalesce(about_agent, agent_id) AS agent_id, call, if(kind = 'sidecar', kind, evidence) AS method,
            n.agent_type, worktree
        FROM notes AS n JOIN spawns USING (session_id, tool_use_id)
        WHERE kind IN ('sidecar', 'link') AND tool <> 'Workflow'
            AND (method NOT LIKE 'result%' OR (file_id = result_file_id AND pos = result_pos))
        UNION ALL BY NAME
        SELECT session_id, agent_id, call, 'workflow' AS method FROM thread_details JOIN spawns USING (session_id)
        WHERE launched_as = 'workflow' AND launched_name = workflow_run
        UNION ALL BY NAME
        SELECT session_id, agent_id, call, 'name' AS method FROM thread_details JOIN spawns USING (session_id)
        WHERE is_teammate AND coalesce(thread_details.name, thread_details.agent_type) = coalesce(launched_name, spawns.name)
        UNION ALL BY NAME
        SELECT session_id, resumes AS agent_id, call, 'resume' AS method FROM spawns
        WHERE resumes IS NOT NULL AND outcome <> 'error'
    ),
    -- A report may quote another agent's id, so each call keeps only its best evidence.
    by_id AS (
        SELECT
            named.*, parent, resumes, ts,
            list_position(['sidecar', 'result', 'result-text', 'progress', 'notification', 'workflow', 'name', 'resume'], method) AS weakness
        FROM named JOIN spawns USING (session_id, call) WHERE parent <> agent_id
        QUALIFY weakness = min(weakness) OVER (PARTITION BY call)
    ),
    -- Without an id there is the prompt, and for a skill only the time. Equal prompts are told apart by time.
    candidates AS (
        SELECT
            session_id, agent_id, call, spawns.parent, if(tool = 'Skill', 'time', 'prompt') AS method, outcome,
            started_at >= ts AND (started_at <= result_ts OR result_ts IS NULL OR launched) AS in_time
        FROM (FROM thread_details ANTI JOIN by_id USING (session_id, agent_id)) AS thread_details
        JOIN (FROM spawns ANTI JOIN by_id USING (call)) AS spawns USING (session_id)
        WHERE if(is_skill, 0, thread_details.task) = if(tool = 'Skill', 0, spawns.task)
            AND agent_id <> spawns.parent AND agent_id <> 'main' AND purpose IS NULL AND thread_details.tool_use_id IS NULL
            AND resumes IS NULL AND outcome <> 'blocked' AND (tool <> 'Skill' OR in_time)
        QUALIFY rank() OVER (PARTITION BY session_id, agent_id ORDER BY in_time DESC, outcome = 'denied') = 1
    ),
    by_prompt AS (
        SELECT
            *,
            count(*) OVER (PARTITION BY session_id, agent_id) AS calls,
            count(*) OVER (PARTITION BY call) AS agents,
            count(DISTINCT parent) OVER (PARTITION BY session_id, agent_id) AS parents
        FROM candidates
    )
SELECT
    session_id, agent_id, call, call AS claimed, by_id.parent, method, by_id.agent_type, by_id.worktree,
    row_number() OVER (
        PARTITION BY session_id, agent_id
        -- A name or a workflow's run may be used again: the last call before the agent started is its own.
        ORDER BY resumes IS NOT NULL, weakness, if(ts <= started_at, ts, NULL) DESC NULLS LAST, ts, call, by_id.agent_type, by_id.worktree
    ) = 1 AS is_spawn
FROM by_id LEFT JOIN thread_details USING (session_id, agent_id)
UNION ALL BY NAME
SELECT
    session_id, agent_id, if(calls = 1 AND agents = 1, call, NULL) AS call,
    -- Among twins it is open which call ran which agent, but not how many of the calls left no transcript.
    if(dense_rank() OVER (PARTITION BY session_id, agent_id ORDER BY by_prompt.call) <= agents, by_prompt.call, NULL) AS claimed,
    if(parents = 1, parent, NULL) AS parent, if(parents = 1, method, NULL) AS method,
    row_number() OVER (PARTITION BY session_id, agent_id ORDER BY by_prompt.call) = 1 AS is_spawn
FROM by_prompt;

-- A spawn that ran but is tied to no agent stands for one whose transcript is missing.
INSERT INTO links BY NAME
SELECT session_id, tool_use_id AS agent_id, call, parent, 'call' AS method,
    row_number() OVER (PARTITION BY session_id, tool_use_id ORDER BY ts, call) = 1 AS is_spawn
FROM spawns ANTI JOIN links ON claimed = spawns.call
WHERE is_spawner(tool) AND resumes IS NULL AND tool_use_id IS NOT NULL AND (outcome = 'ok' OR ending IS NOT NULL);
