-- The commits that the selected agents made, in order of time.
SELECT c.ts, sha, branch, subject, session_id, agent_id, agent_type, tool_use_id
FROM commits AS c JOIN _derived.selected_threads USING (session_id, agent_id)
WHERE in_period(c.ts)
ORDER BY c.ts, seq, sha
