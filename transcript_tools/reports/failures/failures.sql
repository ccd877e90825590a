-- Each failure once, the latest first, behind the columns that it is grouped by. What came after a failure is
-- looked for in its whole session, whatever the filters. `calls.py` looks closer at commands and edits.
WITH
    threads AS (FROM agents WHERE passes(session_id, selection().session) AND kind <> 'internal'),
    failed_agents AS (FROM threads WHERE outcome = 'max_turns' OR (outcome = 'failed' AND delegated)),
    -- Calls are about the same thing if they read or edit one file, or have the same tool and the same target or none.
    calls AS NOT MATERIALIZED (
        SELECT *, hash(
            session_id, if(is_editor(tool), 'Read', tool), if(target_kind IS NULL, NULL, coalesce(target, input_digest::VARCHAR))
        ) AS thing
        FROM tool_calls WHERE passes(session_id, selection().session)
    ),
    red AS (
        SELECT session_id, agent_id, seq, tool_use_id, max(kind) AS "check", max(failed_tests) AS failed_tests, max(failure) AS failure
        FROM checks WHERE NOT passed AND passes(session_id, selection().session) GROUP BY ALL
    ),
    -- The call that started an agent which failed is listed as that agent. A check can fail in a call that succeeds.
    -- With $may_be_left, only those that can be left failing: checks, commits and pushes.
    failed_calls AS (
        FROM calls LEFT JOIN red USING (session_id, agent_id, seq, tool_use_id)
        ANTI JOIN (SELECT session_id, spawn_tool_use_id AS tool_use_id FROM failed_agents) USING (session_id, tool_use_id)
        WHERE (outcome IN ('error', 'denied', 'blocked') OR (outcome = 'ok' AND "check" IS NOT NULL))
            AND ($may_be_left IS NOT true OR "check" IS NOT NULL OR (is_shell(tool) AND contains(target, 'git')))
    ),
    of_calls AS (
        SELECT
            'tool' AS kind, session_id, agent_id, seq, ts, tool, target, tool_use_id, cwd, "check",
            if(outcome IN ('denied', 'blocked'), outcome, 'error') AS outcome,
            CASE
                WHEN calls.outcome <> 'ok' THEN error_cause
                ELSE nullif(concat_ws(': ', failed_tests || if(failed_tests = 1, ' test failed', ' tests failed'), failure), '')
            END AS error_cause,
            nullif("check" IS NULL AND (ts, seq) < if(tool = 'Read', last_read, last_success), false) AS recovered
        FROM failed_calls AS calls LEFT JOIN (
            SELECT
                session_id, thing, max((ts, seq)) FILTER (tool <> 'Read') AS last_success,
                max((ts, seq)) FILTER (tool = 'Read') AS last_read
            FROM calls WHERE outcome = 'ok' AND thing IN (SELECT thing FROM failed_calls) GROUP BY ALL
        ) USING (session_id, thing)
    ),
    -- A hook that blocks has done its job, and the call is listed. Where it is open which of several hooks failed,
    -- one row stands for them.
    of_hooks AS (
        SELECT
            'hook' AS kind, session_id, agent_id, seq, ts, event AS tool, tool_use_id,
            if(outcome IS NULL, NULL, command) AS target, error_text AS error_cause,
            -- A hook that timed out may well have been quick the next time, which leaves no record.
            CASE
                WHEN target IS NULL THEN NULL WHEN bool_or(outcome IN ('ok', 'blocked')) OVER later THEN true
                WHEN error_text IS DISTINCT FROM 'Timed out' THEN false
            END AS recovered
        FROM hook_runs WHERE passes(session_id, selection().session) AND session_id IN (
            SELECT session_id FROM hook_runs
            WHERE passes(session_id, selection().session) AND (outcome = 'error' OR (outcome IS NULL AND error_text IS NOT NULL))
        )
        WINDOW later AS (PARTITION BY session_id, event, command ORDER BY ts DESC, seq DESC),
            together AS (PARTITION BY session_id, agent_id, coalesce(tool_use_id, seq::VARCHAR))
        QUALIFY outcome = 'error' OR (
            outcome IS NULL AND error_text IS NOT NULL AND bool_or(outcome = 'error') OVER together IS NOT true
            AND row_number() OVER (together ORDER BY outcome NULLS FIRST, command) = 1
        )
    ),
    of_requests AS (
        SELECT
            'api' AS kind, session_id, agent_id, seq, ts, if(retried, 'retried', 'error') AS outcome,
            coalesce(error_cause, nullif(concat_ws(' ', status, api_errors.kind), '')) AS error_cause,
            coalesce(last_turn > seq, false) AS recovered
        FROM api_errors LEFT JOIN (
            SELECT session_id, agent_id, max(seq) AS last_turn FROM turns WHERE passes(session_id, selection().session) GROUP BY ALL
        ) USING (session_id, agent_id)
        -- The request on which an agent failed is listed as that agent.
        WHERE retried OR recovered OR (session_id, agent_id) NOT IN (SELECT (session_id, agent_id) FROM failed_agents)
    ),
    of_agents AS (
        SELECT
            'agent' AS kind, session_id, agent_id, ended_at AS ts, description AS target, outcome, spawn_tool_use_id AS tool_use_id,
            if(outcome = 'failed', failure, concat('Stopped at its ', turn_limit || '-', 'turn limit')) AS error_cause,
            -- A parent that went on working may have done the job itself, or found it done.
            CASE WHEN last_done > started_at THEN true WHEN last_work > ended_at THEN NULL ELSE false END AS recovered
        FROM failed_agents LEFT JOIN (
            SELECT session_id, agent_id AS parent_agent_id, max(ts) AS last_work FROM calls GROUP BY ALL
        ) USING (session_id, parent_agent_id) LEFT JOIN (
            SELECT session_id, description, max(started_at) AS last_done FROM threads WHERE outcome = 'completed' GROUP BY ALL
        ) USING (session_id, description)
    )
SELECT
    {by}, ts, session_id, agent_id, agent_type, kind, tool, target, coalesce(outcome, 'error') AS outcome,
    error_cause AS message, recovered, title, project, tool_use_id, cwd, "check",
    (coalesce(epoch_us(ts), 0), seq) AS "when", problem_of(error_cause) AS problem
FROM (FROM of_calls UNION ALL BY NAME FROM of_hooks UNION ALL BY NAME FROM of_requests UNION ALL BY NAME FROM of_agents)
JOIN (SELECT session_id, agent_id, project, source, title, agent_type, main_model AS model_name FROM _derived.selected_threads)
    USING (session_id, agent_id)
WHERE of_model(model_name) AND in_period(ts)
ORDER BY ts DESC, session_id, agent_id, seq DESC NULLS FIRST, kind, tool_use_id DESC, target
