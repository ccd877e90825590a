-- Pairs of sessions that must be derived together, of which one is in `scope`: they share a record,
-- a response or a team.
WITH
    keys AS NOT MATERIALIZED (
        SELECT session_id, digest AS key FROM _facts.records
        UNION ALL
        SELECT session_id, responses.digest FROM _facts.responses JOIN _facts.records USING (file_id, pos)
        UNION ALL
        SELECT session_id, hash(unnest([uuid, copied_uuid])) FROM _facts.records WHERE copied_uuid IS NOT NULL
        UNION ALL
        SELECT session_id, hash(team) FROM _facts.notes JOIN _facts.records USING (file_id, pos)
        WHERE team IS NOT NULL
    ),
    shared AS (
        SELECT key FROM keys
        WHERE key IN (SELECT key FROM keys WHERE session_id IN (FROM scope))
        GROUP BY key HAVING min(hash(session_id)) <> max(hash(session_id))
    )
SELECT DISTINCT session_id, min(session_id) OVER (PARTITION BY key)
FROM keys WHERE key IN (FROM shared);
