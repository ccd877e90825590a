-- Compares the earlier readings of the files in `lineages` with the present one. Leaves the table `outdated`, where each
-- earlier record has a `fate`:
--   renewed   The present reading has it.
--   reworded  It has no uuid, and so is known by its content, and another of its kind stands in its place.
--   missing   It is gone, and not through Claude Code's own trimming.
-- The table `garbled` has the present records that damage has changed. They count as not having come back.

CREATE OR REPLACE TEMP TABLE held AS
SELECT
    lineage, superseded, file_id, pos, digest, uuid IS NOT NULL AS has_uuid, type, subtype, ts,
    (file_id, pos - (origin = 'echo')::INTEGER) IN (
        SELECT (file_id, pos) FROM _facts.problems WHERE starts_with(detail, 'Invalid text')
    ) AS is_repaired
FROM _facts.records JOIN _facts.files USING (file_id) WHERE lineage IN (FROM lineages);

CREATE OR REPLACE TEMP TABLE garbled AS
SELECT file_id, pos FROM held SEMI JOIN (FROM held WHERE superseded AND NOT is_repaired) USING (lineage, digest)
WHERE is_repaired AND NOT superseded;

CREATE OR REPLACE TEMP TABLE outdated AS
WITH
    readings AS (
        SELECT *, (SELECT count(*) FROM _facts.problems WHERE problems.file_id = files.file_id) AS faults
        FROM _facts.files WHERE lineage IN (FROM lineages)
    ),
    pairs AS (
        SELECT
            old.file_id, new.file_id AS successor, old.parser = new.parser AS same_parser, old.uncompared,
            new.faults > old.faults AS is_damaged,
            old.path_digest = new.path_digest AND coalesce(old.session_id = new.session_id, true) AS same_path,
            -- Another database's copy may simply have been longer, and a forgotten session's file has no path.
            old.merged_from IS NULL AND new.merged_from IS NULL AND new.path IS NOT NULL AS is_own
        FROM readings AS old JOIN readings AS new USING (lineage) WHERE old.superseded AND NOT new.superseded
    ),
    counted AS (
        SELECT
            *, count(*) OVER (PARTITION BY file_id, digest) AS equals,
            last_value(if(has_uuid, digest, NULL) IGNORE NULLS) OVER so_far AS follows, max(ts) OVER so_far AS clock
        FROM held ANTI JOIN garbled USING (file_id, pos)
        WINDOW so_far AS (PARTITION BY file_id ORDER BY pos)
    ),
    present AS (SELECT lineage, digest, count(*) AS present FROM counted WHERE NOT superseded GROUP BY ALL),
    newcomers AS (
        FROM counted ANTI JOIN (FROM held WHERE superseded) USING (lineage, digest) WHERE NOT superseded AND NOT has_uuid
    ),
    compactions AS (
        SELECT lineage, min(ts) AS compacted_at FROM held JOIN _facts.notes USING (file_id, pos)
        WHERE NOT superseded AND compaction_kind = 'full' GROUP BY lineage
    ),
    earlier AS (
        SELECT
            *, present IS NULL AS is_gone, coalesce(clock, '-infinity') <= compacted_at AS is_compacted,
            -- Claude Code trims what lies before a compaction, from the start, and spares a few records.
            coalesce(
                is_compacted AND arg_min(is_gone, pos) FILTER (has_uuid) OVER reading
                    AND avg(is_gone::INTEGER) FILTER (has_uuid AND is_compacted) OVER reading >= 0.5,
                false
            ) AS is_trimmed,
            -- A new file may only have the name of one that is gone, as the log of the next run does.
            (same_path AND is_own) OR NOT bool_and(is_gone) OVER reading AS same_file
        FROM counted JOIN pairs USING (file_id) LEFT JOIN present USING (lineage, digest) LEFT JOIN compactions USING (lineage)
        WINDOW reading AS (PARTITION BY file_id)
    )
SELECT
    file_id, pos, digest, successor, same_parser,
    CASE
        -- Equal lines without a uuid go only if as many came back, so that none is lost when a file is trimmed.
        WHEN NOT is_gone THEN if(has_uuid OR present >= equals, 'renewed', NULL)
        WHEN is_trimmed OR NOT uncompared OR NOT same_file THEN NULL
        WHEN NOT has_uuid AND NOT is_damaged AND EXISTS (
            FROM newcomers AS new
            WHERE new.lineage = earlier.lineage AND (new.follows, new.type, new.subtype, new.ts)
                IS NOT DISTINCT FROM (earlier.follows, earlier.type, earlier.subtype, earlier.ts)
        ) THEN 'reworded'
        WHEN is_own THEN 'missing'
    END AS fate
FROM earlier WHERE fate IS NOT NULL;
