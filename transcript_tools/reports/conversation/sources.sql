-- Where the events of the selected agents can still be read. The variable `missing` lists the files that are gone.
CREATE OR REPLACE TEMP VIEW absent_files AS
SELECT file_id FROM _facts.files WHERE superseded UNION SELECT unnest(from_json(getvariable('missing'), '["INTEGER"]'));

CREATE OR REPLACE TEMP VIEW selected_places AS
FROM _derived.places SEMI JOIN selected_agents USING (session_id, agent_id) WHERE passes(session_id, selection().session);

-- The kind of entry that a record's plain text is. What the queue records is a prompt only if `prompts` has it,
-- and text beside a tool's result is the client's.
CREATE OR REPLACE TEMP MACRO text_kind(role, prompt_kind) AS CASE
    WHEN prompt_kind IS NOT NULL THEN if(prompt_kind = 'text', 'prompt', 'command')
    WHEN role IN ('answer', 'call') THEN 'reply'
    WHEN role = 'result' THEN 'injected'
    ELSE role
END;

CREATE OR REPLACE TEMP MACRO is_tool(tool, wanted) AS wanted IS NULL OR lower(wanted) IN (lower(tool), lower(canonical_tool(tool)));

-- The latest session first, and its agents down the tree.
CREATE OR REPLACE TEMP VIEW search_order AS
SELECT
    session_id, agent_id, agent_type, sessions.title, sessions.project,
    row_number() OVER (ORDER BY last_active(sessions.started_at, sessions.ended_at) DESC, session_id, tree_order) AS place
FROM selected_agents JOIN sessions USING (session_id);

CREATE OR REPLACE TEMP VIEW lost_events AS
SELECT selected_places.*, digest, role
FROM selected_places SEMI JOIN absent_files USING (file_id) JOIN _facts.records USING (file_id, pos);

-- The transcript still has the string that `forget --text` masked in these, so they are never read from there.
CREATE OR REPLACE TEMP VIEW withheld_records AS
SELECT file_id, pos FROM _facts.records WHERE digest IN (SELECT digest FROM _facts.withheld WHERE columns = 'text');

-- An event whose own file is gone may live on in a fork's copy.
CREATE OR REPLACE TEMP VIEW copied_sources AS
SELECT lost.session_id, lost.agent_id, seq, copy.file_id, copy.pos
FROM lost_events AS lost JOIN (FROM _facts.records ANTI JOIN withheld_records USING (file_id, pos)) AS copy USING (digest)
WHERE copy.origin = 'line' AND copy.file_id NOT IN (FROM absent_files)
QUALIFY row_number() OVER (PARTITION BY lost.file_id, lost.pos ORDER BY copy.file_id, copy.pos) = 1;

CREATE OR REPLACE TEMP VIEW sources AS
SELECT session_id, agent_id, seq, file_id, pos
FROM selected_places ANTI JOIN absent_files USING (file_id) ANTI JOIN withheld_records USING (file_id, pos)
UNION ALL
FROM copied_sources;
