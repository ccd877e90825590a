-- The record of the selected agent that a link means, of which $call, $child, $turn and $at say what they know.
--
-- A failed hook names its call too, so a call is first choice only if the time is its own. A context grew most by
-- the largest thing that came between two turns. Failing all else, it is the last record up to the time.
WITH
    calls AS (FROM tool_calls WHERE session_id = $session AND agent_id = $agent),
    said AS (FROM prompts WHERE session_id = $session AND agent_id = $agent),
    compacted AS (FROM compactions WHERE session_id = $session AND agent_id = $agent),
    child AS (FROM agents WHERE session_id = $session AND agent_id = $child),
    step AS (
        SELECT lag(seq, 1, -1) OVER (ORDER BY seq) AS earlier, seq AS later
        FROM turns WHERE session_id = $session AND agent_id = $agent QUALIFY row_number() OVER (ORDER BY seq) = $turn
    )
SELECT seq FROM (
    SELECT seq, if(epoch_us(ts) = $at, 1, 3) AS choice, 0 AS weight FROM calls WHERE tool_use_id = $call
    UNION ALL SELECT seq, 1, 0 FROM calls JOIN child ON tool_use_id = spawn_tool_use_id
    UNION ALL SELECT seq, 1, 0 FROM compacted, step WHERE seq BETWEEN earlier AND later
    UNION ALL SELECT seq, 2, result_chars + input_chars FROM calls, step WHERE result_seq BETWEEN earlier AND later
    UNION ALL SELECT seq, 2, chars FROM said, step WHERE seq BETWEEN earlier AND later
    UNION ALL SELECT greatest(earlier, 0), 3, 0 FROM step
    UNION ALL SELECT seq, 2, 0 FROM (
        SELECT session_id, agent_id, seq, ts FROM api_errors
        UNION ALL SELECT session_id, agent_id, seq, ts FROM hook_runs WHERE error_text IS NOT NULL OR outcome = 'error'
        UNION ALL SELECT session_id, agent_id, seq, ts FROM said
        UNION ALL SELECT session_id, agent_id, seq, ts FROM compacted
    ) WHERE session_id = $session AND agent_id = $agent AND epoch_us(ts) = $at
    UNION ALL SELECT seq, 4, seq FROM events
    WHERE session_id = $session AND agent_id = $agent AND epoch_us(ts) <= coalesce($at, (SELECT epoch_us(started_at) FROM child))
)
ORDER BY choice, weight DESC, seq LIMIT 1
