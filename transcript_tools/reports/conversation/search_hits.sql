-- Gives each of $matches its event. One in a copy, or in forgotten history, has none. A match in a file
-- that has changed comes without a position, and is known by its uuid alone.
WITH matches AS (
    SELECT unnest(from_json($matches, '[{"n": "INTEGER", "file_id": "INTEGER", "pos": "BIGINT", "uuid": "VARCHAR", "kind": "VARCHAR", "tool_use_id": "VARCHAR"}]'), recursive := true)
),
recorded AS MATERIALIZED (
    SELECT n, m.file_id, r.pos, ts, kind, role, tool_use_id
    FROM matches AS m JOIN (FROM _facts.records WHERE file_id IN (SELECT file_id FROM matches)) AS r
        ON r.file_id = m.file_id AND coalesce(r.uuid, r.pos::VARCHAR) = coalesce(m.uuid, m.pos::VARCHAR)
    WHERE coalesce(r.pos = m.pos, true) AND in_period(ts)
),
placed AS (
    SELECT n, session_id, agent_id, seq, recorded.ts, tool_use_id, coalesce(recorded.kind, text_kind(role, prompts.kind)) AS kind
    FROM recorded JOIN sources USING (file_id, pos) LEFT JOIN prompts USING (session_id, agent_id, seq)
),
hits AS (
    SELECT placed.*, tool, c.seq AS call_seq
    FROM placed LEFT JOIN tool_calls AS c
        ON c.session_id = placed.session_id AND c.agent_id = placed.agent_id AND c.tool_use_id = placed.tool_use_id
        AND placed.seq = if(kind = 'call', c.seq, result_seq)
    QUALIFY row_number() OVER (PARTITION BY n ORDER BY placed.seq, tool) = 1
)
SELECT n, session_id, title, project, agent_id, agent_type, seq, ts, hits.kind, tool
FROM hits JOIN sessions USING (session_id) JOIN agents USING (session_id, agent_id)
-- A forked agent opens with its parent's call, under a new uuid.
WHERE hits.kind IS NOT NULL AND (hits.kind <> 'call' OR call_seq IS NOT NULL OR tool_use_id IS NULL)
    AND is_tool(tool, $tool::VARCHAR)
ORDER BY n
