-- Finds what people typed.

-- Older clients record a prompt that was taken in mid-turn only as `enqueue` and then `remove`. Newer ones
-- write it again before the next response, and `popAll` takes it back.
CREATE TEMP TABLE queued_prompts AS
WITH
    busy AS (SELECT DISTINCT thread FROM notes WHERE operation = 'remove'),
    steps AS (
        SELECT thread, seq, coalesce(operation, kind) AS step, text_digest FROM notes
        WHERE kind IN ('queue', 'prompt') AND thread IN (FROM busy)
        UNION ALL
        SELECT thread, seq, 'response', NULL FROM lines WHERE role IN ('reply', 'call', 'answer') AND thread IN (FROM busy)
    ),
    marked AS (
        SELECT
            *,
            lead(if(step IN ('remove', 'dequeue', 'popAll'), step, NULL) IGNORE NULLS) OVER in_order AS next_change,
            step = 'popAll' OR (
                step = 'prompt' AND lag(if(step IN ('prompt', 'enqueue'), NULL, step) IGNORE NULLS) OVER in_order <> 'response'
            ) AS from_queue
        FROM steps WINDOW in_order AS (PARTITION BY thread ORDER BY seq)
    )
SELECT thread, seq FROM marked WHERE text_digest IS NOT NULL AND step IN ('enqueue', 'prompt', 'popAll')
QUALIFY step = 'enqueue' AND next_change = 'remove'
    AND lead(from_queue) OVER (PARTITION BY thread, text_digest ORDER BY seq) IS NOT true;

CREATE TEMP TABLE new_prompts AS
SELECT
    coalesce(prompt_id, hex(record) || '-' || seq) AS prompt_id, session_id, agent_id, thread, seq, ts,
    prompt_kind AS kind, text, chars, file_id, pos
FROM notes WHERE (kind = 'prompt' OR (kind = 'queue' AND (thread, seq) IN (SELECT (thread, seq) FROM queued_prompts)))
    -- It ended the session before, and is recorded in the one that it opened.
    AND (prompt_kind, text) IS DISTINCT FROM ('command', '/clear');
