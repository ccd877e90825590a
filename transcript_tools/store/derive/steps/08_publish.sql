-- Writes the public rows of the sessions in `scope`.

INSERT INTO agents BY NAME
SELECT
    a.* EXCLUDE (parent, method, sidecar_depth, prompt_id, skill, permission_mode, thread, zero_if_seen, own_cost, start_order),
    if(reached, parent, NULL) AS parent_agent_id,
    if(parent_agent_id IS NULL, NULL, method) AS link_method,
    depth, tree_order, array_to_string(ids, '/') AS chain, tree.prompt_id AS spawn_prompt_id,
    -- Older headless runs print times for results, and none for responses. A lone result has only its end.
    if(
        thread IN (SELECT thread FROM new_turns GROUP BY thread HAVING count(ts) = 0) OR (a.kind = 'main' AND turn_count IS NULL),
        NULL, epoch_ms(ended_at) - epoch_ms(started_at)
    ) AS elapsed_ms,
    a.own_cost AS own_cost_usd, subtree_cost_usd, subtree_is_lower_bound
FROM described AS a JOIN tree USING (session_id, agent_id)
JOIN (
    SELECT session_id, agent_id, sum(own_cost) AS subtree_cost_usd, bool_or(is_lower_bound) AS subtree_is_lower_bound
    FROM (SELECT session_id, unnest(ids) AS agent_id, own_cost, is_lower_bound FROM tree) GROUP BY ALL
) USING (session_id, agent_id);

INSERT INTO sessions BY NAME
WITH
    own AS (
        SELECT
            session_id, min(started_at) AS started_at, max(ended_at) AS ended_at, min(source) AS source,
            bool_or(printed AND agent_id = 'main') AS printed,
            arg_min(start_cwd, (agent_id <> 'main', started_at, agent_id)) AS cwd,
            arg_min(client_version, (agent_id <> 'main', started_at, agent_id)) AS version,
            arg_min(entrypoint, (agent_id <> 'main', started_at, agent_id)) AS entrypoint,
            arg_min(branch, (agent_id <> 'main', started_at, agent_id)) AS branch
        FROM thread_details GROUP BY session_id
    ),
    inherited AS (
        SELECT
            session_id, arg_max(owner, (ts, owner)) AS owner, max(ts) AS ts, arg_min(cwd, (ts, cwd)) AS cwd,
            arg_max(version, (ts, version)) AS version, min(label) AS source
        FROM copies JOIN (SELECT file_id, pos, ts, cwd, version FROM _facts.records) USING (file_id, pos)
        JOIN (SELECT file_id, root FROM _facts.files) USING (file_id) LEFT JOIN _facts.roots ON path = root
        WHERE owner <> session_id AND ts IS NOT NULL GROUP BY session_id
    ),
    -- A command that no model answered, such as `/model`, says little of the work. Nor does a skill without an operand,
    -- so the next prompt that has a subject goes with it.
    openings AS (
        SELECT
            session_id, seq, text,
            kind = 'text' OR (kind = 'command' AND was_answered) AS is_work,
            kind = 'command' AND NOT regexp_matches(text, '\s[^-\s]') AS is_bare,
            lead(if(is_work AND NOT is_bare AND length(text) >= 20, text, NULL) IGNORE NULLS) OVER (PARTITION BY session_id ORDER BY seq) AS subject
        FROM (SELECT *, prompt_id IN (SELECT prompt_id FROM new_turns) AS was_answered FROM new_prompts)
        WHERE agent_id = 'main' AND text <> ''
    ),
    -- A summary names the last record that it covers, and may stand in another session's file.
    titles AS (
        SELECT session_id, title_source AS source, title AS text, seq::BIGINT AS recency FROM notes
        WHERE kind = 'title' AND title_source <> 'summary' AND agent_id = 'main'
        UNION ALL
        SELECT session_id, 'summary', title, epoch_ms(ts) FROM (
            FROM _facts.records WHERE file_id IN (SELECT DISTINCT file_id FROM stored) AND session_id IN (FROM scope)
        ) JOIN _facts.notes ON uuid = leaf_uuid WHERE title_source = 'summary'
        UNION ALL
        SELECT session_id, 'prompt', if(is_bare AND is_work, concat_ws(' → ', text, subject), text), -seq - if(is_work, 0, 1e10::BIGINT)
        FROM openings
    ),
    title AS (
        FROM titles WHERE text IS NOT NULL
        QUALIFY row_number() OVER (
            PARTITION BY session_id ORDER BY list_position(['custom', 'ai', 'summary', 'plan', 'prompt'], source), recency DESC, text
        ) = 1
    )
SELECT
    session_id,
    repository_folder(coalesce(own.cwd, inherited.cwd)) AS folder,
    project_name(folder) AS project,
    text AS title, title.source AS title_source, branch AS git_branch,
    coalesce(own.version, inherited.version) AS version, coalesce(own.source, inherited.source) AS source,
    coalesce(started_at, ts) AS started_at, coalesce(ended_at, ts) AS ended_at, owner AS forked_from,
    entrypoint, continues_session_id, coalesce(printed, false) AS printed,
    session_id IN (SELECT session_id FROM unprinted EXCEPT SELECT session_id FROM billed_turns WHERE NOT is_billed) AS billed
FROM (SELECT session_id FROM described WHERE kind = 'main')
LEFT JOIN own USING (session_id) LEFT JOIN inherited USING (session_id) LEFT JOIN title USING (session_id)
LEFT JOIN (SELECT next_session_id AS session_id, session_id AS continues_session_id FROM approved_plans) USING (session_id);

INSERT INTO prompts BY NAME
SELECT new_prompts.* EXCLUDE (thread, file_id, pos), nullif(branch, '') AS typed_on_branch
FROM _facts.records JOIN new_prompts USING (file_id, pos);

INSERT INTO turns BY NAME
WITH gaps AS (
    SELECT turn_id, epoch_ms(ts) - epoch_ms(lag(ts) OVER (PARTITION BY session_id ORDER BY ts, turn_id NULLS FIRST)) AS gap
    FROM (SELECT session_id, ts, turn_id FROM new_turns WHERE agent_id <> 'unprinted' UNION ALL SELECT session_id, ts, NULL FROM new_prompts)
)
SELECT
    t.* EXCLUDE (thread, prompt_id, skill, purpose, made_for), coalesce(t.prompt_id, tree.prompt_id) AS prompt_id,
    coalesce(t.skill, tree.skill) AS skill, pull_request,
    CASE WHEN gap <= 300000 THEN gap WHEN t.ts IS NOT NULL AND agent_id <> 'unprinted' THEN 0 END AS active_ms
FROM new_turns AS t LEFT JOIN gaps USING (turn_id) LEFT JOIN tree USING (session_id, agent_id)
LEFT JOIN shipped USING (turn_id)
ORDER BY t.session_id, thread, seq;

INSERT INTO tool_calls BY NAME
SELECT
    c.* EXCLUDE (file_id, pos, part, thread, call, result_file_id, result_pos, result_ts, web_searches, permission_mode),
    coalesce(c.permission_mode, tree.permission_mode) AS permission_mode,
    if(starts_with(tool, 'mcp__'), split_part(tool, '__', 2), NULL) AS mcp_server, canonical_tool(tool) AS tool_name,
    if(result_ts >= ts, epoch_ms(result_ts) - epoch_ms(ts), NULL) AS duration_ms
FROM new_calls AS c LEFT JOIN tree USING (session_id, agent_id) ORDER BY session_id, thread, seq, part;

INSERT INTO compactions BY NAME
WITH
    -- A boundary and the summary behind it are one compaction. A summary without a boundary is one too.
    happened AS (
        SELECT session_id, agent_id, thread, seq, ts, compaction_kind, "trigger", pre_tokens, post_tokens, duration_ms
        FROM notes WHERE kind = 'compaction' AND origin = 'line'
        QUALIFY compaction_kind <> 'summary' OR lag(compaction_kind) OVER (PARTITION BY thread ORDER BY seq) IS DISTINCT FROM 'full'
    ),
    requests AS (
        SELECT turn_id, cost_usd, h.thread, h.seq
        FROM new_turns AS t JOIN threads USING (thread) JOIN happened AS h ON h.session_id = t.session_id
        WHERE threads.purpose = 'compaction' AND coalesce(t.purpose, 'compact') = 'compact' AND compaction_kind <> 'micro'
            AND coalesce(made_for = h.agent_id, true) AND abs(epoch(h.ts) - epoch(t.ts)) < 600
        QUALIFY row_number() OVER (PARTITION BY turn_id ORDER BY abs(epoch(h.ts) - epoch(t.ts)), h.thread, h.seq) = 1
    ),
    turns_before AS (
        SELECT h.thread, h.seq, count(*) AS n
        FROM (FROM new_turns SEMI JOIN happened USING (thread)) AS t ASOF JOIN happened AS h ON h.thread = t.thread AND t.seq < h.seq
        GROUP BY ALL
    )
SELECT
    session_id, agent_id, seq, ts, if(compaction_kind = 'micro', 'micro', 'full') AS kind, "trigger", pre_tokens, post_tokens,
    duration_ms, cost_usd, sum(coalesce(n, 0)) OVER (PARTITION BY thread, stretch ORDER BY seq) AS turns_since_last
FROM (
    SELECT *, count(nullif(compaction_kind, 'micro')) OVER (PARTITION BY thread ORDER BY seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS stretch
    FROM happened
)
LEFT JOIN turns_before USING (thread, seq)
LEFT JOIN (SELECT thread, seq, sum(cost_usd::DECIMAL(28, 12)) AS cost_usd FROM requests GROUP BY ALL) USING (thread, seq);

INSERT INTO secrets BY NAME
SELECT session_id, agent_id, seq, ts, secret_kind AS kind, place, tool_use_id
FROM notes ANTI JOIN (
    -- The queue's copy of a prompt is not another time that it was typed.
    FROM notes SEMI JOIN (FROM notes WHERE kind = 'prompt') USING (thread, text_digest) WHERE kind = 'queue'
) USING (file_id, pos)
WHERE kind = 'secret'
QUALIFY row_number() OVER (PARTITION BY thread, secret_kind, place, coalesce(tool_use_id, seq::VARCHAR) ORDER BY origin = 'echo', seq) = 1;

INSERT INTO _derived.places
SELECT file_id, pos, session_id, agent_id, seq
FROM (SELECT file_id, pos, thread, seq FROM lines WHERE origin = 'line') JOIN threads USING (thread);
