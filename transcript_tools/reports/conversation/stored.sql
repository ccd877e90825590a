-- What the database holds of conversations. `show` prints it, and `search` looks through it, where a record cannot
-- be read from a transcript.

CREATE OR REPLACE TEMP MACRO is_whole(text, chars, most) AS chars <= most OR length(text) < most;

-- The calls and results that only a parent's `progress` records have. They have a `seq`, but no record.
CREATE OR REPLACE TEMP VIEW echoed_places AS
SELECT DISTINCT session_id, agent_id, seq
FROM (SELECT session_id, agent_id, unnest([seq, result_seq]) AS seq FROM tool_calls WHERE passes(session_id, selection().session))
SEMI JOIN (FROM _facts.records WHERE origin = 'echo') USING (agent_id)
SEMI JOIN selected_agents USING (session_id, agent_id)
ANTI JOIN _derived.places USING (session_id, agent_id, seq);

CREATE OR REPLACE TEMP MACRO records_at(places) AS TABLE
SELECT p.*, uuid, r.ts, type, subtype, role, text_kind(role, kind) AS text_kind, text AS excerpt, chars
FROM query_table(places) AS p JOIN (SELECT * EXCLUDE (session_id, agent_id) FROM _facts.records) AS r USING (file_id, pos)
LEFT JOIN prompts USING (session_id, agent_id, seq);

-- The entries at the rows of the table `places`, which is like `selected_places`. The text is NULL where none was kept.
CREATE OR REPLACE TEMP MACRO stored_entries(places) AS TABLE
WITH
    wanted_seqs AS (SELECT session_id, agent_id, seq FROM query_table(places)),
    said AS (
        SELECT
            session_id, agent_id, seq, part, kind AS said_kind, tool_use_id AS about_call, text AS words,
            is_whole(text, chars, 100000) AS has_all_words
        FROM query_table(places) JOIN _facts.messages USING (file_id, pos)
    )
SELECT
    session_id, agent_id, seq, ts, part,
    CASE said_kind WHEN 'task' THEN 'instruction' WHEN 'reply' THEN 'reply' ELSE text_kind END AS kind,
    coalesce(words, excerpt || if(is_whole(excerpt, chars, 500), '', '…'), error_cause) AS text,
    coalesce(has_all_words, is_whole(excerpt, chars, 500), role IN ('interrupt', 'limit'), false) AS whole
FROM records_at(places)
LEFT JOIN (FROM said WHERE about_call IS NULL) USING (session_id, agent_id, seq)
LEFT JOIN (SELECT session_id, agent_id, seq, error_cause FROM api_errors) USING (session_id, agent_id, seq)
WHERE said_kind IN ('task', 'reply') OR (text_kind <> 'injected' AND role IS DISTINCT FROM 'call')
UNION ALL BY NAME
SELECT
    session_id, agent_id, seq, ts, 'call' AS kind, tool, tool_use_id, outcome, server_side,
    coalesce(words, target) AS text, false AS whole
FROM tool_calls SEMI JOIN wanted_seqs USING (session_id, agent_id, seq)
LEFT JOIN (SELECT *, about_call AS tool_use_id FROM said) USING (session_id, agent_id, seq, tool_use_id)
UNION ALL BY NAME
SELECT
    session_id, agent_id, seq, ts + to_milliseconds(duration_ms) AS ts, part, 'result' AS kind, tool, tool_use_id, outcome,
    server_side, false AS whole,
    coalesce(error_text || if(said_kind = 'refusal', ' ' || words, ''), if(about_call <> tool_use_id OR said_kind = 'refusal', NULL, words)) AS text
FROM (SELECT * REPLACE (result_seq AS seq) FROM tool_calls) SEMI JOIN wanted_seqs USING (session_id, agent_id, seq)
LEFT JOIN (FROM said WHERE said_kind IN ('answer', 'refusal')) USING (session_id, agent_id, seq);

-- Where each child of the selected agents starts. `seq` is that of its call, if it has one.
CREATE OR REPLACE TEMP VIEW branch_entries AS
SELECT
    session_id, agent_id, min(seq) AS seq, started_at AS ts, tree_order AS part, 'branch' AS kind, tool_use_id, outcome,
    child_agent_id, text, true AS whole
FROM (
    SELECT
        session_id, parent_agent_id AS agent_id, agent_id AS child_agent_id, spawn_tool_use_id AS tool_use_id, started_at,
        tree_order, outcome, concat_ws(': ', coalesce(agent_type, kind), description) AS text
    FROM agents
)
SEMI JOIN selected_agents USING (session_id, agent_id)
LEFT JOIN (SELECT session_id, agent_id, tool_use_id, seq FROM tool_calls) USING (session_id, agent_id, tool_use_id)
GROUP BY ALL;

-- A task, reply or answer that is not in an agent's own transcript, but in its parent's.
CREATE OR REPLACE TEMP VIEW relayed_entries AS
SELECT
    session_id, agent_id, seq, ts, replace(m.kind, 'task', 'instruction') AS kind, text,
    is_whole(text, chars, 100000) AS whole
FROM (
    SELECT m.* FROM _derived.message_places AS m LEFT JOIN _derived.places AS held USING (file_id, pos)
    WHERE held.agent_id IS DISTINCT FROM m.agent_id AND passes(m.session_id, selection().session)
) AS m
SEMI JOIN selected_agents USING (session_id, agent_id) JOIN _facts.messages USING (file_id, pos, part);
