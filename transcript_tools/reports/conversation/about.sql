-- What heads an agent's conversation.
SELECT
    session_id, title, project, forked_from, continues_session_id, agent_id, agent_name, agent_type, description, parent_agent_id,
    has_transcript, printed, agents.started_at,
    EXISTS (FROM _derived.message_places WHERE session_id = $session) AS has_messages,
    (
        SELECT coalesce(max(seq), 0) FROM (
            SELECT session_id, agent_id, seq FROM _derived.places
            UNION ALL SELECT session_id, agent_id, seq FROM _derived.message_places
            UNION ALL SELECT session_id, agent_id, greatest(seq, result_seq) FROM tool_calls
        ) WHERE session_id = $session AND agent_id = $agent
    ) AS last_seq
FROM agents JOIN sessions USING (session_id)
WHERE session_id = $session AND agent_id = $agent
