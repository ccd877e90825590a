-- Writes the checks and the commits of the sessions in `scope`.

-- What was read from the output of each call: from its result or, in the background, from where Claude fetched it.
CREATE TEMP TABLE readings AS
SELECT r.* REPLACE (coalesce(b.thread, r.thread) AS thread, coalesce(b.tool_use_id, r.tool_use_id) AS tool_use_id)
FROM (
    SELECT session_id, thread, seq, kind, tool_use_id, task_id, signs, failed_tests, error_cause AS cause, sha, branch, subject, is_logged FROM notes WHERE kind IN ('summary', 'commit')
) AS r
LEFT JOIN background_calls AS b USING (session_id, task_id);

INSERT INTO checks BY NAME
WITH
    runs AS (
        SELECT
            c.session_id, c.agent_id, c.seq, c.ts, c.tool_use_id, check_kind AS kind, failed_tests,
            coalesce(cause, c.error_cause) AS cause, shows_status, shows_output, is_repeated,
            string_split(coalesce(signs, ''), ' ') AS seen,
            outcome = 'ok' AND (task_id IS NULL OR exit_code = 0) AS succeeded,
            -- A check that could not start, or was stopped, has not failed.
            outcome = 'error' AND sets_status AND regexp_matches(c.error_cause, '^Exit code [1-3]\b|^Exit code 101\b') AND NOT regexp_matches(
                c.error_cause, '(?i)not found|no such file|missing script|no_script|no module named|unrecognized|unknown|unexpected argument|main module|no rule to make|no task'
            ) AS exited,
            -- These look like errors in the code, and are errors in the command.
            coalesce(regexp_matches(coalesce(cause, c.error_cause), 'TS5\d{3}:|TS18003|named files must|build constraints exclude|no Go files'), false) AS never_ran
        FROM new_calls AS c
        JOIN (SELECT DISTINCT file_id, pos, tool_use_id, check_kind, shows_status, sets_status, shows_output, is_repeated FROM notes WHERE kind = 'check')
            USING (file_id, pos, tool_use_id)
        LEFT JOIN background_calls AS b USING (thread, tool_use_id)
        LEFT JOIN (
            SELECT thread, tool_use_id, arg_max_null(COLUMNS(['signs', 'failed_tests', 'cause']), seq) FROM readings WHERE kind = 'summary' GROUP BY ALL
        ) USING (thread, tool_use_id)
        WHERE outcome NOT IN ('denied', 'blocked')
    ),
    -- What speaks of this kind of check alone.
    own AS (
        SELECT *, count(*) OVER (PARTITION BY session_id, agent_id, seq, tool_use_id) = 1 AS is_only_kind, CASE
            WHEN is_repeated AND list_has_all(seen, [kind || '_failed', kind || '_passed']) THEN NULL
            WHEN never_ran THEN NULL
            WHEN list_contains(seen, kind || '_failed') THEN false
            WHEN succeeded AND shows_status THEN true
            -- A task such as `make check` also runs tests, and then fails for them.
            WHEN kind <> 'test' AND list_contains(seen, 'test_failed') THEN if(list_contains(seen, kind || '_passed'), true, NULL)
            WHEN is_only_kind AND (exited OR list_contains(seen, 'task_failed')) THEN false
            WHEN kind <> 'test' AND list_contains(seen, 'has_errors') AND NOT list_contains(seen, 'test_failed') THEN NULL
            WHEN list_contains(seen, kind || '_passed') THEN true
            WHEN kind <> 'test' AND succeeded AND shows_output AND list_contains(seen, 'silent') THEN true
        END AS verdict
        FROM runs
    )
SELECT
    session_id, agent_id, seq, ts, tool_use_id, kind,
    -- Errors belong to the one check that can have printed them.
    coalesce(verdict, CASE
        WHEN is_repeated OR never_ran OR NOT list_contains(seen, 'has_errors') THEN NULL
        WHEN kind <> 'test' AND list_contains(seen, 'test_failed') THEN NULL
        WHEN is_only_kind THEN false
        WHEN kind <> 'test' AND NOT list_contains(seen, 'lint_failed')
            AND count(*) FILTER (kind <> 'test' AND verdict IS NULL) OVER (PARTITION BY session_id, agent_id, seq, tool_use_id) = 1 THEN false
    END) AS passed,
    if(kind = 'test' AND NOT passed, failed_tests, NULL) AS failed_tests, if(NOT passed, cause, NULL) AS failure
FROM own;

-- Git's hooks run checks too, and a task such as `make check` may run tests. Only their summaries show that.
INSERT INTO checks BY NAME
SELECT DISTINCT
    c.session_id, agent_id, c.seq, ts, tool_use_id, check_kind AS kind,
    NOT contains(signs, check_kind || '_failed') AND (check_kind = 'test' OR NOT contains(signs, 'has_errors')) AS passed,
    if(check_kind = 'test', failed_tests, NULL) AS failed_tests, if(passed, NULL, coalesce(cause, error_cause)) AS failure
FROM new_calls AS c JOIN readings USING (thread, tool_use_id)
LEFT JOIN (SELECT thread, tool_use_id, list(DISTINCT check_kind) AS named FROM notes WHERE kind = 'check' GROUP BY ALL) USING (thread, tool_use_id)
CROSS JOIN unnest(['test', 'lint']) AS kinds(check_kind)
WHERE contains(signs, check_kind || '_') AND is_shell(tool) AND if(
    named IS NULL, regexp_matches(target, '\bgit( -[cC] ("[^"]*"|''[^'']*''|\S)+)* (commit|push)\b'), check_kind = 'test' AND named = ['lint']
);

-- Output that only repeats git's answer, such as a log or a test of a script, makes no commit.
INSERT INTO commits BY NAME
SELECT c.session_id, agent_id, c.seq, coalesce(result_ts, c.ts) AS ts, tool_use_id, sha, branch, subject
FROM new_calls AS c JOIN readings USING (thread, tool_use_id)
WHERE kind = 'commit' AND is_shell(tool) AND regexp_matches(target, '\bgit\b.* (commit|cherry-pick|revert|rebase|merge)\b')
    -- A logged commit is this call's if the call wrote its subject, and nothing shows that it failed.
    AND (is_logged IS NULL OR (
        outcome = 'ok' AND contains(target, ' log ')
        AND regexp_matches(target, '(?s) commit .*["''\n]' || regexp_escape(subject) || '["''\n]')
    ))
QUALIFY row_number() OVER (PARTITION BY c.session_id, sha[:7] ORDER BY c.ts, thread, c.seq, branch) = 1;
