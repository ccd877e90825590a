-- Works out at which calls a person was asked for permission, and how long they took to answer.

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
    calls AS NOT MATERIALIZED (FROM tool_calls WHERE passes(session_id, selection().session) AND duration_ms IS NOT NULL),
    candidates AS (
        FROM calls
        WHERE starts_with(decided_by, 'user_') OR (decided_by IS NULL AND duration_ms >= 10000 AND mode_asks(permission_mode))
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
-- which the tool cannot have caused: 10 s, or 30 s where a shell's start or an unrecorded hook could be in it. An
-- editor's extension or a hook that times out leaves no record either, but unlike a person it takes the same time each
-- time. So a delay is no wait if two others of its session are within 0.15 s of it.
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
            AND own_ms >= if(queued OR (is_shell(tool) AND NOT coalesce(refused, false)), 30000, 10000)
        ))
        QUALIFY NOT inferred OR coalesce(refused, false)
            OR count(*) OVER (PARTITION BY session_id ORDER BY own_ms RANGE BETWEEN 150 PRECEDING AND 150 FOLLOWING) < 3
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
