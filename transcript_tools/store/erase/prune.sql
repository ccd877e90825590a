-- Compares the earlier readings of the files of `scope` with the later ones. A record is `replaced` if a later reading
-- has it, and `deleted` if someone took its line out. The rest was trimmed away, and stays as history.
CREATE OR REPLACE TEMP TABLE outdated AS
WITH
    held AS (
        SELECT lineage, superseded, parser, lines, file_id, pos, records.session_id, digest, uuid IS NOT NULL AS has_uuid
        FROM _facts.records JOIN _facts.files USING (file_id)
        WHERE lineage IN (SELECT lineage FROM _facts.files WHERE superseded) AND records.session_id IN (FROM scope)
    ),
    readings AS (SELECT lineage, file_id, parser, digest, count(*) AS n, bool_or(has_uuid) AS has_uuid FROM held GROUP BY ALL),
    -- Equal lines without a uuid go only if the later reading has as many, so that none is lost when a file is trimmed.
    successors AS (
        SELECT
            old.file_id, digest, max(new.file_id) AS successor, bool_or(old.has_uuid OR new.n >= old.n) AS replaced,
            bool_and(old.parser = new.parser) AS same_parser
        FROM readings AS old JOIN readings AS new USING (lineage, digest) WHERE new.file_id > old.file_id
        GROUP BY ALL
    ),
    -- Records with a uuid are the conversation. Those that are still there divide a file into stretches.
    counted AS (
        SELECT
            *,
            count(*) FILTER (has_uuid AND successor IS NOT NULL) OVER so_far AS stretch,
            count(*) FILTER (has_uuid AND successor IS NULL) OVER so_far AS lost
        FROM held LEFT JOIN successors USING (file_id, digest) WHERE superseded
        WINDOW so_far AS (PARTITION BY file_id, session_id ORDER BY pos)
    ),
    judged AS (
        SELECT
            *,
            -- Claude Code trims a file from its start, and may spare records here and there.
            max(stretch) FILTER (lost > greatest(stretch, 1) AND has_uuid) OVER reading AS trimmed_to,
            -- A crash, an unfinished copy or a restored backup loses the end.
            stretch = max(stretch) OVER reading
                AND bool_or(has_uuid AND successor IS NULL) OVER (PARTITION BY file_id, session_id, stretch) AS cut_off,
            -- What an earlier comparison left is not judged again. A file of titles alone may have no line unchanged.
            bool_or(replaced) OVER reading
                OR (count(*) OVER reading >= lines AND file_id < latest AND NOT bool_or(has_uuid) OVER reading) AS is_fresh
        FROM counted JOIN (SELECT lineage, max(file_id) AS latest FROM held GROUP BY lineage) USING (lineage)
        WINDOW reading AS (PARTITION BY file_id, session_id)
    )
SELECT
    file_id, pos, digest, has_uuid, successor, same_parser, coalesce(replaced, false) AS replaced,
    successor IS NULL AND is_fresh AND NOT cut_off AND (trimmed_to IS NULL OR (has_uuid AND stretch > trimmed_to)) AS deleted
FROM judged WHERE replaced OR deleted;
