-- Where the events of one agent can be read. Continues _sources.sql.
SELECT file_id, path, size, fingerprint, pos, uuid, seq, ts, role
FROM sources JOIN _facts.records USING (file_id, pos) JOIN _facts.files USING (file_id)
WHERE sources.agent_id = $agent
ORDER BY file_id, pos
