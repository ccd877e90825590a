-- Chooses the record that holds each message. A task and its answer belong to the child, also where only the
-- parent's file has them.

CREATE TEMP TABLE stored_messages AS
SELECT m.*, session_id, agent_id, thread, seq, ts, origin
FROM (SELECT * EXCLUDE (text, chars) FROM _facts.messages) AS m JOIN lines USING (file_id, pos) JOIN threads USING (thread);

-- What was said in a thread. A response may be there twice under different uuids, and a `progress` record repeats a task.
CREATE TEMP TABLE own_messages AS
SELECT file_id, pos, part, session_id, agent_id, seq, ts, kind, text_digest FROM stored_messages
WHERE kind = 'summary' AND origin = 'line'
    OR kind = 'refusal' AND (file_id, pos) IN (SELECT (result_file_id, result_pos) FROM new_calls)
    OR kind = 'prompt' AND (thread, seq) IN (SELECT (thread, seq) FROM new_prompts)
UNION ALL
SELECT file_id, pos, part, session_id, agent_id, seq, ts, kind, text_digest FROM stored_messages
WHERE kind = 'task' AND tool_use_id IS NULL AND agent_id <> 'main'
QUALIFY origin = 'line' OR row_number() OVER (PARTITION BY thread, text_digest ORDER BY origin, seq) = 1
UNION ALL
SELECT file_id, pos, part, session_id, agent_id, m.seq, ts, kind, text_digest
FROM stored_messages AS m LEFT JOIN (SELECT file_id, pos, turn_id FROM response_lines) USING (file_id, pos)
-- A reply that was cut off is no turn.
WHERE kind = 'reply' AND if(turn_id IS NULL, origin <> 'echo', (turn_id, thread) IN (SELECT (turn_id, thread) FROM new_turns))
QUALIFY turn_id IS NULL OR row_number() OVER (PARTITION BY turn_id, text_digest ORDER BY origin, m.seq, part) = 1;

-- What a parent's records say to an agent, or heard from it.
CREATE TEMP TABLE relayed_messages AS
SELECT m.file_id, m.pos, m.part, session_id, links.agent_id, m.ts, m.kind, text_digest, is_spawn
FROM stored_messages AS m JOIN spawns USING (session_id, tool_use_id) JOIN links USING (session_id, call)
WHERE m.agent_id = spawns.parent AND tool <> 'Workflow'
    AND (m.kind = 'task' OR (m.file_id = result_file_id AND m.pos = result_pos))
UNION ALL
-- In a lead's thread, a teammate's message is that teammate's answer.
SELECT file_id, pos, part, m.session_id, a.agent_id, ts, if(tool_use_id IS NULL, 'answer', m.kind), text_digest, false
FROM stored_messages AS m
JOIN (SELECT session_id, agent_id, started_at, unnest([agent_id, agent_name]) AS address FROM described WHERE delegated) AS a
    ON a.session_id = m.session_id AND address = about_agent
WHERE m.kind = 'answer' OR tool_use_id IS NOT NULL OR m.agent_id = 'main'
QUALIFY row_number() OVER (PARTITION BY file_id, pos, part ORDER BY if(started_at <= ts, started_at, NULL) DESC, a.agent_id) = 1;

INSERT INTO _derived.message_places BY NAME
WITH
    speakers AS (
        SELECT session_id, agent_id, delegated, has_transcript, outcome, last_seq, first_response
        FROM described LEFT JOIN (SELECT thread, last_seq, first_response FROM thread_details) USING (thread)
        WHERE kind <> 'internal' OR agent_type = 'side-question'
    ),
    told AS (
        SELECT session_id, agent_id, min(seq) AS first_task, list(text_digest) AS tasks
        FROM own_messages WHERE kind = 'task' GROUP BY ALL
    ),
    -- Each task starts a run. A parent's copy of a task counts only where the agent's own file cannot have it.
    runs AS (
        SELECT *, count(nullif(kind = 'task', false)) OVER in_order AS run, row_number() OVER in_order AS place
        FROM (
            FROM own_messages JOIN speakers USING (session_id, agent_id) WHERE delegated
            UNION ALL BY NAME
            SELECT * EXCLUDE (is_spawn, first_task, tasks)
            FROM relayed_messages JOIN speakers USING (session_id, agent_id) LEFT JOIN told USING (session_id, agent_id)
            WHERE kind = 'answer' OR NOT coalesce(list_contains(tasks, text_digest), false) AND if(
                is_spawn, first_task IS NULL OR first_task > first_response, NOT has_transcript
            )
        )
        WINDOW in_order AS (
            PARTITION BY session_id, agent_id
            ORDER BY ts IS NULL AND kind = 'answer', ts NULLS FIRST, kind = 'answer', seq NULLS FIRST, pos, part
        )
    ),
    compared AS (
        SELECT
            *,
            bool_or(kind = 'answer') OVER same_words AS is_answered,
            min(place) FILTER (kind = 'answer') OVER same_words AS first_answer,
            max(place) FILTER (kind = 'reply') OVER same_words AS last_reply,
            place = max(place) OVER agent AND NOT bool_or(kind = 'answer') OVER (PARTITION BY session_id, agent_id, run) AS is_last_word,
            lead(if(kind = 'task', seq, NULL) IGNORE NULLS) OVER (agent ORDER BY place) AS next_task,
            lag(seq IGNORE NULLS) OVER (agent ORDER BY place) AS previous_seq
        FROM runs
        WINDOW agent AS (PARTITION BY session_id, agent_id), same_words AS (PARTITION BY session_id, agent_id, run, text_digest)
    )
SELECT file_id, pos, part, session_id, agent_id, seq, ts, kind
FROM own_messages JOIN speakers USING (session_id, agent_id) WHERE NOT delegated
UNION ALL
-- A reply that the parent got word for word is the answer, and so is the last one of a run whose answer is not recorded.
SELECT
    file_id, pos, part, session_id, agent_id,
    CASE
        WHEN seq IS NOT NULL THEN seq
        WHEN last_seq IS NULL THEN place
        WHEN kind = 'answer' THEN coalesce(next_task - 1, last_seq)
        ELSE coalesce(previous_seq, 0)
    END,
    ts,
    if(kind = 'reply' AND place = last_reply AND (is_answered OR (is_last_word AND outcome = 'completed')), 'answer', kind)
FROM compared WHERE kind <> 'answer' OR (place = first_answer AND last_reply IS NULL);
