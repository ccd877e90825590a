-- The failures that came up in at least $least sessions of a project, each with the commands that followed it.
-- Tests that are red and the guards of the file tools are part of ordinary work.
WITH
    failed AS (
        SELECT *, problem_of(error_cause) AS problem FROM selected_calls
        ANTI JOIN (FROM checks WHERE NOT passed) USING (session_id, tool_use_id)
        WHERE outcome = 'error' AND target IS NOT NULL AND ts IS NOT NULL AND (
            (tool = 'Bash' AND contains(error_cause, ': '))
            OR ((tool = 'Skill' OR is_spawner(tool)) AND regexp_matches(error_cause, '^Unknown skill|^Agent type .* not found'))
        )
        QUALIFY count(DISTINCT session_id) OVER (PARTITION BY project, problem) >= $least
    ),
    made AS (
        SELECT
            session_id, agent_id, seq, tool_use_id, count(*) OVER (PARTITION BY turn_id) AS calls_in_turn,
            list(if(tool = 'Bash' AND outcome = 'ok', target, NULL))
                OVER (PARTITION BY session_id, agent_id ORDER BY seq, tool_use_id ROWS BETWEEN 1 FOLLOWING AND 4 FOLLOWING) AS next_commands
        FROM tool_calls WHERE session_id IN (SELECT session_id FROM failed)
    )
SELECT
    project, problem, session_id, agent_id, agent_type, ts, tool, target, error_cause, turn_id, next_commands,
    cost_usd / calls_in_turn AS cost_usd
FROM failed JOIN made USING (session_id, agent_id, seq, tool_use_id) LEFT JOIN (SELECT turn_id, cost_usd FROM turns) USING (turn_id)
ORDER BY ts, session_id, agent_id, seq
