-- When each of $calls was made and what for, and the session's next commit in the same worktree.
WITH calls AS (
    FROM tool_calls SEMI JOIN (
        SELECT unnest(from_json($calls, '[{"session_id": "VARCHAR", "agent_id": "VARCHAR", "seq": "BIGINT"}]'), max_depth := 2)
    ) USING (session_id, agent_id, seq)
    WHERE passes(session_id, selection().session)
)
SELECT session_id, agent_id, seq, tool_use_id, ts, description AS task, prompt, title, sha AS commit
FROM calls JOIN (SELECT session_id, title FROM sessions) USING (session_id)
JOIN (SELECT session_id, agent_id, description, coalesce(worktree, '') AS tree FROM agents) USING (session_id, agent_id)
ASOF LEFT JOIN (
    SELECT session_id AS committed_in, coalesce(worktree, '') AS committed_tree, ts AS committed_at, min(sha) AS sha
    FROM commits JOIN agents USING (session_id, agent_id) GROUP BY ALL
) ON committed_in = session_id AND committed_tree = tree AND ts <= committed_at
LEFT JOIN (
    SELECT turn_id, text AS prompt FROM turns JOIN prompts USING (prompt_id) WHERE $path::VARCHAR IS NOT NULL
) USING (turn_id)
