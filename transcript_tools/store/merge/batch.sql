-- Adds the rows of the files in `batch`, whose facts have just been stored. A file of only forgotten records gets none.
CREATE OR REPLACE TEMP TABLE added AS
FROM merged_files SEMI JOIN batch USING (new_id)
WHERE new_id IN (SELECT file_id FROM _facts.records) OR (is_better AND records = 0 AND replaces IS NULL AND path IS NOT NULL);

UPDATE _facts.files SET superseded = true, uncompared = true WHERE file_id IN (SELECT replaces FROM added);

-- It has no stamp, so the same file on this machine is read for itself. A URL is spoilt, since nobody here gave it.
INSERT INTO _facts.files BY NAME
SELECT * EXCLUDE (new_id, new_lineage, new_root, is_better, replaces, last_ts, records, message_chars) REPLACE (
    new_id AS file_id, new_lineage AS lineage, new_root AS root, NOT is_better AS superseded, false AS uncompared,
    replace(path, '://', ':/') AS path, NULL AS stamp, '' AS inode, NULL AS error, getvariable('other') AS merged_from
)
FROM added;

INSERT INTO _facts.problems
SELECT their_problems.* REPLACE (new_id AS file_id) FROM their_problems JOIN added USING (file_id);
