-- Writes the readings of limits. Unlike other facts, those of a printed run count beside its transcript, which lacks them.

INSERT INTO limit_readings BY NAME
SELECT
    session_id, coalesce(to_timestamp(read_at), ts) AS ts, limit_window AS "window", to_timestamp(resets_at) AS resets_at,
    used_permille / 10 AS used_percent, hit
FROM (FROM stored_notes WHERE kind = 'limit-reading') JOIN (SELECT file_id, pos, ts, copied_from FROM stored) USING (file_id, pos)
QUALIFY row_number() OVER (PARTITION BY record, limit_window ORDER BY copied_from NULLS FIRST, session_id) = 1;
