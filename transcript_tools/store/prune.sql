-- The records of `scope` that a later reading of the same file has replaced. Equal lines without a
-- uuid go only if the later reading has as many, so that none is lost when a file is trimmed.
CREATE OR REPLACE TEMP TABLE doomed AS
WITH
    readings AS (
        SELECT lineage, file_id, digest, count(*) AS n, count(uuid) > 0 AS has_uuid
        FROM _facts.records JOIN _facts.files USING (file_id)
        WHERE lineage IN (SELECT lineage FROM _facts.files WHERE superseded)
            AND records.session_id IN (FROM scope)
        GROUP BY ALL
    ),
    replaced AS (
        FROM readings AS old SEMI JOIN readings AS new
        ON new.lineage = old.lineage AND new.digest = old.digest AND new.file_id > old.file_id
            AND (old.has_uuid OR new.n >= old.n)
    )
SELECT file_id, pos FROM _facts.records SEMI JOIN replaced USING (file_id, digest);
