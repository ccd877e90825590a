-- The calls at which a person was asked, or that were refused, the oldest first. A path in a rule is relative to `anchor`.
SELECT
    project, coalesce(start_cwd, folder) AS anchor, tool, target, target_cut, cwd,
    CASE
        WHEN outcome = 'blocked' THEN 'blocked'
        WHEN is_refused(outcome, decided_by) THEN 'denied'
        WHEN decided_by = 'user_permanent' THEN 'saved'
        WHEN decided_by = 'user_temporary' OR outcome = 'ok' THEN 'approved'
    END AS decision,
    waited_ms, inferred,
    -- A person's refusal shows that they were asked, also where the wait is too short to be inferred.
    (inferred IS NOT NULL OR coalesce(starts_with(error_text, 'The user doesn''t want'), false))
        AND mode_asks(permission_mode) AND coalesce(decision_reason, '') NOT IN ('rule', 'hook')
        AND (unsandboxed IS FALSE OR NOT is_shell(tool)) AS is_ordinary,
    permission_mode, (session_id, agent_id) AS thread
FROM selected_calls LEFT JOIN _derived.waits USING (turn_id, tool_use_id)
JOIN (SELECT session_id, folder FROM sessions) USING (session_id)
LEFT JOIN (SELECT session_id, start_cwd FROM agents WHERE kind = 'main') USING (session_id)
WHERE (inferred IS NOT NULL OR is_refused(outcome, decided_by)) AND NOT is_asker(tool)
ORDER BY ts, session_id, agent_id, seq, tool_use_id
