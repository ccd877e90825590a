-- The stored entries that have the $words, of the agents from the $first place in the order of the hits to the $last.
WITH chosen AS (SELECT * EXCLUDE (place, batch) FROM candidates WHERE place BETWEEN $first AND $last)
SELECT session_id, title, project, agent_id, agent_type, seq, ts, kind, tool, text
FROM (
    FROM stored_entries('chosen')
    UNION ALL BY NAME
    FROM branch_entries SEMI JOIN chosen USING (session_id, agent_id, seq)
    UNION ALL BY NAME
    FROM relayed_entries
)
JOIN search_order USING (session_id, agent_id)
WHERE place BETWEEN $first AND $last AND regexp_matches(text, $words) AND in_period(ts)
    AND is_tool(tool, $tool::VARCHAR)
ORDER BY place, seq, ts, part, kind, tool_use_id
