-- The start of a query: where the text of each selected event can still be read. $missing is a JSON
-- array of the files that are gone.
WITH
    present AS (
        SELECT file_id FROM _facts.files WHERE NOT superseded AND path IS NOT NULL
        EXCEPT SELECT unnest(from_json($missing, '["INTEGER"]'))
    ),
    spoken AS (
        SELECT p.session_id, p.agent_id, seq, r.ts, role, digest, file_id, pos, uuid, file_id IN (FROM present) AS in_place
        FROM _derived.places AS p
        SEMI JOIN selected_agents USING (session_id, agent_id)
        JOIN _facts.records AS r USING (file_id, pos)
        WHERE (role IS NOT NULL OR (p.session_id, p.agent_id, seq) IN (SELECT (session_id, agent_id, seq) FROM prompts))
            AND r.ts >= $since -- when: since
            AND r.ts <= $until -- when: until
    ),
    -- An event whose own file is gone may live on in a fork's copy.
    sources AS (
        SELECT session_id, agent_id, seq, ts, role, file_id, pos, uuid FROM spoken WHERE in_place
        UNION ALL
        SELECT lost.session_id, lost.agent_id, seq, lost.ts, lost.role, copy.file_id, copy.pos, copy.uuid
        FROM spoken AS lost JOIN _facts.records AS copy USING (digest)
        WHERE NOT in_place AND copy.origin = 'line' AND copy.file_id IN (FROM present)
        QUALIFY row_number() OVER (PARTITION BY lost.file_id, lost.pos ORDER BY copy.file_id, copy.pos) = 1
    )
