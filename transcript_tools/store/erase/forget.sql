-- Chooses what to forget of the sessions in `scope`: all of them, or if the variable `before` is set, what they
-- recorded before it. It only reads, and leaves the sessions as `chosen`, and their records as `old`.

-- A teammate's facts are stored under its own session id.
CREATE OR REPLACE TEMP TABLE chosen AS
SELECT session_id FROM scope
UNION SELECT agent_id FROM agents WHERE kind = 'teammate' AND session_id IN (FROM scope) AND agent_id IN (SELECT session_id FROM _facts.records);

CREATE OR REPLACE TEMP TABLE old AS
WITH
    -- A record without a date goes with the dated ones around it; a sidecar goes with its agent.
    dated AS (
        SELECT digest, uuid, copied_uuid FROM _facts.records WHERE session_id IN (FROM chosen)
        QUALIFY getvariable('before') IS NULL OR coalesce(
            ts,
            first_value(ts IGNORE NULLS) OVER (PARTITION BY file_id ORDER BY pos ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING),
            max(ts) OVER (PARTITION BY session_id, agent_id),
            max(ts) OVER (PARTITION BY session_id)
        ) < getvariable('before')
    ),
    -- An echo lies just behind the `progress` record that holds it, and has no place of its own.
    others AS (
        SELECT digest
        FROM _derived.places JOIN (FROM _facts.records SEMI JOIN dated USING (digest)) AS r
            ON r.file_id = places.file_id AND r.pos - (r.origin = 'echo')::INTEGER = places.pos
        WHERE places.session_id NOT IN (FROM scope)
    ),
    renamed AS (
        SELECT DISTINCT digest, uuid FROM _facts.records WHERE copied_uuid <> uuid AND session_id NOT IN (FROM chosen)
    )
SELECT
    dated.*,
    -- What a session produced goes from its forks' copies too. What it only copied stays with the original.
    digest NOT IN (FROM others) AND coalesce(copied_uuid NOT IN (SELECT uuid FROM renamed), true) AS produced,
    -- A branch is the only link between the uuids that it gave and the original, which may be forgotten later.
    -- So its own branches' copies go with it. The original still has all that they say.
    copied_uuid <> uuid AND (digest, uuid) NOT IN (SELECT (digest, uuid) FROM renamed) AND getvariable('before') IS NULL AS is_link
FROM dated;
