-- Keeps each record once, in the thread that first produced it, and puts every thread in order.

CREATE TEMP TABLE copies AS
WITH
    shared AS (
        SELECT digest, count(DISTINCT session_id) AS holders FROM stored
        WHERE digest IN (SELECT digest FROM stored GROUP BY digest HAVING count(*) > 1)
        GROUP BY digest
    ),
    repeated AS (FROM stored JOIN shared USING (digest)),
    -- The calls that spawned an agent whose transcript is in the same session.
    housed AS (
        SELECT DISTINCT n.session_id, tool_use_id FROM stored_notes AS n
        SEMI JOIN stored ON stored.session_id = n.session_id AND stored.agent_id = coalesce(about_agent, n.agent_id)
            AND origin = 'line'
        WHERE kind IN ('sidecar', 'link')
    ),
    -- Forks form a tree, so a session's history falls into spans held by fewer and fewer sessions.
    spans AS (
        SELECT
            session_id, coalesce(holders, 1) AS holders, min(ts) AS first_ts, max(ts) AS last_ts,
            count(DISTINCT copied_from) AS pointers
        FROM stored LEFT JOIN shared USING (digest)
        WHERE session_id IN (SELECT session_id FROM repeated WHERE holders > 1)
        GROUP BY ALL
    ),
    claims AS (
        SELECT
            session_id, holders, pointers, last_ts,
            min(first_ts) OVER (
                PARTITION BY session_id ORDER BY holders ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
            ) AS first_own_ts,
            agent_files
        FROM spans LEFT JOIN (
            SELECT session_id, holders, count(DISTINCT tool_use_id) AS agent_files
            FROM repeated JOIN _facts.calls USING (file_id, pos) JOIN housed USING (session_id, tool_use_id)
            GROUP BY ALL
        ) USING (session_id, holders)
    ),
    -- Equal lines without a uuid are different events; the nth in one file is the nth in its copy.
    numbered AS (
        SELECT *, if(has_uuid, 1, row_number() OVER (PARTITION BY file_id, digest ORDER BY pos)) AS occurrence
        FROM repeated
    ),
    ranked AS (
        SELECT
            file_id, pos, r.session_id,
            first_value(r.session_id) OVER best AS owner, row_number() OVER best AS place
        FROM numbered AS r
        JOIN threads USING (session_id, agent_id)
        LEFT JOIN claims USING (session_id, holders)
        JOIN _facts.files USING (file_id)
        WINDOW best AS (
            PARTITION BY digest, occurrence
            ORDER BY
                printed, copied_from IS NOT NULL, pointers, agent_files DESC NULLS LAST, coalesce(first_own_ts < last_ts, false) DESC,
                first_own_ts NULLS FIRST, r.session_id, thread, superseded, abs(parser) DESC, path, file_id DESC, pos
        )
    )
SELECT * EXCLUDE (place) FROM ranked WHERE place > 1
UNION ALL
-- A fork that renames records points at its source's names, which may be renamed ones too.
SELECT copy.file_id, copy.pos, copy.session_id, copy.copied_from
FROM _facts.records AS copy
WHERE copy.session_id IN (FROM scope) AND copy.copied_uuid IN (
    SELECT uuid FROM _facts.records
    WHERE copied_uuid IS NOT NULL AND copied_uuid <> uuid AND session_id IN (FROM scope)
)
UNION ALL
-- A transcript says more of a thread than a headless run printed of it, as far as it goes.
SELECT file_id, pos, session_id, session_id
FROM stored JOIN (
    SELECT session_id, agent_id, max(ts) AS last_ts FROM stored
    WHERE NOT printed AND origin = 'line' AND has_uuid AND session_id IN (SELECT session_id FROM stored WHERE printed) GROUP BY ALL
) USING (session_id, agent_id)
WHERE printed AND (origin = 'aside' OR ts IS NULL OR ts <= last_ts);

-- A file's lines keep their order. Where a thread has several files, they are merged by time.
CREATE TEMP TABLE lines AS
WITH
    kept AS (
        SELECT file_id, pos, thread, origin, has_uuid, ts, role, copied_from IS NOT NULL AS marked, printed
        FROM stored ANTI JOIN copies USING (file_id, pos) JOIN threads USING (session_id, agent_id)
        -- A branch renames a `progress` record, so the echo just behind it is not known for a copy by its digest.
        WHERE NOT (origin = 'echo' AND marked AND (file_id, pos - 1) IN (SELECT (file_id, pos) FROM copies))
    ),
    spread AS (
        SELECT thread FROM kept WHERE origin <> 'aside' GROUP BY thread HAVING min(file_id) < max(file_id)
    ),
    clocks AS (
        SELECT file_id, pos, max(ts) OVER (PARTITION BY thread, file_id ORDER BY pos) AS clock, superseded, path
        FROM stored JOIN threads USING (session_id, agent_id) JOIN (SELECT file_id, superseded, path FROM _facts.files) USING (file_id)
        WHERE thread IN (FROM spread)
    ),
    merged AS (
        SELECT file_id, pos, row_number() OVER (ORDER BY clock NULLS FIRST, superseded DESC, path, file_id, pos) AS place
        FROM clocks
    )
SELECT
    kept.*,
    row_number() OVER (PARTITION BY 2 * thread + (origin = 'aside')::INTEGER ORDER BY coalesce(place, pos))::INTEGER AS seq
FROM kept LEFT JOIN merged USING (file_id, pos);

CREATE TEMP TABLE notes AS
SELECT stored_notes.*, thread, seq, ts, origin
FROM stored_notes JOIN lines USING (file_id, pos);
