-- Chooses what to take of `their_files`, whose records `their_records` counts by digest. The variables `other` and
-- `label` are that database's path, and the label that was given to it, if any.
--
-- Copies of a transcript at two paths are both stored, as in any sync. Two readings of one path are two versions of one
-- file: the better takes the place of the other, as if the file had been read again.

-- One of their roots is the same as ours only under the same label, since two machines may have the same folders.
CREATE OR REPLACE TEMP TABLE merged_roots AS
SELECT
    theirs.path AS their_root, coalesce(getvariable('label'), theirs.label) AS new_label,
    if(coalesce(ours.label, theirs.label) = new_label, theirs.path, getvariable('other') || '#' || theirs.path) AS new_root
FROM their_roots AS theirs LEFT JOIN _facts.roots AS ours USING (path);

INSERT INTO _facts.roots
SELECT new_root, new_label, false, getvariable('other') FROM merged_roots WHERE new_root NOT IN (SELECT path FROM _facts.roots);

CREATE OR REPLACE TEMP MACRO merit(file) AS
    (abs(file.parser), coalesce(epoch(file.last_ts), 0), coalesce(file.read_at, 0), file.size);

CREATE OR REPLACE TEMP TABLE merged_files AS
WITH
    theirs AS (
        SELECT
            *, first_value(path_digest) OVER (PARTITION BY lineage ORDER BY superseded, file_id DESC) AS place,
            (SELECT coalesce(max(file_id), 0) FROM _facts.files) + row_number() OVER (ORDER BY file_id) AS new_id
        FROM their_files
    ),
    ours AS (
        FROM _facts.files LEFT JOIN (SELECT file_id, max(ts) AS last_ts FROM _facts.records GROUP BY file_id) USING (file_id)
        WHERE path_digest IN (SELECT place FROM theirs)
        QUALIFY row_number() OVER (PARTITION BY path_digest ORDER BY superseded, file_id DESC) = 1
    )
SELECT
    theirs.* EXCLUDE (place), coalesce(new_root, getvariable('other')) AS new_root,
    coalesce(ours.lineage, min(new_id) OVER (PARTITION BY place)) AS new_lineage,
    NOT theirs.superseded AND (ours.file_id IS NULL OR ours.superseded OR merit(theirs) > merit(ours)) AS is_better,
    if(is_better AND NOT ours.superseded, ours.file_id, NULL) AS replaces
FROM theirs LEFT JOIN ours ON ours.path_digest = place LEFT JOIN merged_roots ON their_root = theirs.root;

-- Of any other reading, only what ours lack. Equal lines without a uuid are counted, as when a file is read again.
CREATE OR REPLACE TEMP TABLE wanted AS
WITH ours AS (
    SELECT lineage AS new_lineage, digest, max(n) AS held FROM (
        SELECT lineage, file_id, digest, count(*) AS n FROM _facts.records JOIN _facts.files USING (file_id)
        WHERE lineage IN (SELECT new_lineage FROM merged_files WHERE NOT is_better) GROUP BY ALL
    ) GROUP BY ALL
)
SELECT file_id, digest, new_id
FROM their_records JOIN merged_files USING (file_id) LEFT JOIN ours USING (new_lineage, digest)
WHERE is_better OR held IS NULL OR (NOT has_uuid AND n > held);
