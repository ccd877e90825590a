-- The files to search: the latest session first, and its agents as they started. Continues _sources.sql.
SELECT file_id, path, size, fingerprint, held.session_id
FROM (SELECT file_id, min(session_id) AS session_id, min(ts) AS first_ts FROM sources GROUP BY file_id) AS held
JOIN sessions USING (session_id)
JOIN _facts.files USING (file_id)
ORDER BY ended_at DESC, held.session_id, first_ts, path
