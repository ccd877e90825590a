-- The calls that may have changed a file, the latest first. $only_reads spares parsing the plainest commands.
SELECT session_id, agent_id, seq, tool_use_id, agent_type, tool, outcome = 'ok', target, target_cut, cwd, folder
FROM selected_calls JOIN (SELECT session_id, folder FROM sessions) USING (session_id)
WHERE CASE
    WHEN is_editor(tool) THEN outcome = 'ok' AND target IS NOT NULL
    WHEN is_shell(tool) THEN outcome NOT IN ('denied', 'blocked')
        AND (target_cut OR tool = 'PowerShell' OR NOT coalesce(regexp_full_match(target, $only_reads), false))
END
ORDER BY ts DESC, session_id, agent_id, seq DESC, tool_use_id DESC
