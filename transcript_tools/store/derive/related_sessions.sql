-- Pairs of sessions that must be derived together, of which one is in `scope`: they share a record,
-- a response, a team or a plan.
WITH
    mine AS MATERIALIZED (SELECT file_id, pos, digest FROM _facts.records WHERE session_id IN (FROM scope)),
    -- Sessions are compared by hash, which keeps these rows small.
    records AS (
        SELECT digest FROM _facts.records WHERE digest IN (SELECT digest FROM mine)
        GROUP BY digest HAVING min(hash(session_id)) < max(hash(session_id))
    ),
    responses AS MATERIALIZED (
        SELECT file_id, pos, digest FROM _facts.responses
        WHERE digest IN (SELECT digest FROM _facts.responses SEMI JOIN mine USING (file_id, pos))
    ),
    keys AS (
        SELECT session_id, digest AS key FROM _facts.records WHERE digest IN (FROM records)
        UNION
        SELECT session_id, responses.digest FROM responses JOIN _facts.records USING (file_id, pos)
        UNION
        SELECT session_id, hash(unnest([uuid, copied_uuid])) FROM _facts.records WHERE copied_uuid IS NOT NULL
        UNION
        SELECT session_id, hash(team) FROM _facts.notes JOIN _facts.records USING (file_id, pos) WHERE team IS NOT NULL
        UNION
        SELECT session_id, text_digest FROM _facts.notes JOIN _facts.records USING (file_id, pos) WHERE kind = 'plan'
    ),
    shared AS (
        SELECT key, min(session_id) AS first FROM keys
        GROUP BY key HAVING count(*) > 1 AND bool_or(session_id IN (FROM scope))
    )
SELECT DISTINCT session_id, first FROM keys JOIN shared USING (key);
