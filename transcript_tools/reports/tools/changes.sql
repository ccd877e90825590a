-- The calls that may have changed a file, the latest first. $only_reads spares parsing the plainest commands.
SELECT
    ts, session_id, agent_id, agent_type, tool, outcome, target, target_cut, cwd, folder,
    if($path::VARCHAR IS NULL, NULL, {prompt: prompt, task: description, title: title, tool_use_id: tool_use_id}) AS details,
    sha
FROM selected_calls
JOIN (SELECT session_id, folder FROM sessions) USING (session_id)
JOIN (SELECT session_id, agent_id, description, coalesce(worktree, '') AS tree FROM agents) USING (session_id, agent_id)
-- The session's next commit in the same worktree.
ASOF LEFT JOIN (
    SELECT session_id AS committed_in, coalesce(worktree, '') AS committed_tree, ts AS committed_at, min(sha) AS sha
    FROM commits JOIN agents USING (session_id, agent_id) GROUP BY ALL
) ON committed_in = session_id AND committed_tree = tree AND ts <= committed_at
LEFT JOIN (SELECT prompt_id, text AS prompt FROM prompts WHERE $path::VARCHAR IS NOT NULL) USING (prompt_id)
WHERE CASE
    WHEN is_editor(tool) THEN outcome = 'ok' AND target IS NOT NULL
    WHEN is_shell(tool) THEN outcome NOT IN ('denied', 'blocked')
        AND (target_cut OR tool = 'PowerShell' OR NOT coalesce(regexp_full_match(target, $only_reads), false))
END
ORDER BY ts DESC, session_id, agent_id, seq DESC, tool_use_id DESC
