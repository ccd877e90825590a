-- Recognises a record, and every copy of it, by hashes alone. A table of marks has them in its column `digest`.
--
-- A fork copies records as they are, so their digest finds them. A branch gives each a new uuid and points at the old one,
-- and a branch of that branch knows only the new. So a marked record's uuid is marked too, and then its copies' in turn.

-- The second name is for a fork that keeps a branch's uuids and drops its pointers. Other uuids are not compared with
-- each other, since the digest tells apart two responses that share one.
CREATE OR REPLACE MACRO _derived.names(uuid, copied_uuid) AS
    [md5_number_lower(uuid), if(copied_uuid <> uuid, md5_number_lower('renamed ' || uuid), NULL)];

-- The `records` that `marks` names, each with its row of that table as `mark`.
CREATE OR REPLACE MACRO _derived.marked(marks, records) AS TABLE
SELECT keyed.*, mark
FROM (
    SELECT
        file_id, pos, digest, uuid, copied_uuid,
        unnest([digest, md5_number_lower(copied_uuid), md5_number_lower('renamed ' || uuid)]) AS key
    FROM query_table(records)
) AS keyed
JOIN query_table(marks) AS mark ON mark.digest = key;

-- The marks that lead one step further, from marked records to their copies.
CREATE OR REPLACE MACRO _derived.next_marks(marks, records, with_digests) AS TABLE
SELECT mark.* REPLACE (name AS digest)
FROM (
    SELECT mark, unnest(list_append(_derived.names(uuid, copied_uuid), if(with_digests, digest, NULL))) AS name
    FROM _derived.marked(marks, records)
)
WHERE name IS NOT NULL
EXCEPT FROM query_table(marks);

-- The places of marked records, and of the summaries of them, which tell of the conversation all the same.
CREATE OR REPLACE MACRO _derived.forgotten(marks, records, notes) AS TABLE
SELECT file_id, pos FROM _derived.marked(marks, records)
UNION SELECT file_id, pos FROM query_table(notes) WHERE md5_number_lower(leaf_uuid) IN (FROM query_table(marks));
