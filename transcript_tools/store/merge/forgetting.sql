-- Adds the marks in `their_tombstones`, `their_withheld` and `their_spared` to ours, so that none erases what is stored.
-- The variable `barred` lists the stored sessions that they have forgotten whole. Leaves `held_sessions`.

CREATE OR REPLACE TEMP TABLE held_records AS
SELECT session_id, digest, uuid, copied_uuid, leaf_uuid
FROM _facts.records LEFT JOIN (FROM _facts.notes WHERE leaf_uuid IS NOT NULL) USING (file_id, pos)
WHERE list_contains(getvariable('barred'), session_id)
    OR (file_id, pos) IN (SELECT (file_id, pos) FROM _derived.forgotten('their_tombstones', '_facts.records', '_facts.notes'));

-- A record that is marked as masked takes its text from the stored one, so these marks change nothing that is here.
CREATE OR REPLACE TEMP TABLE new_withheld AS FROM their_withheld EXCEPT FROM _facts.withheld;
INSERT INTO _facts.withheld FROM new_withheld;

CREATE OR REPLACE TEMP TABLE held_sessions AS
SELECT session_id FROM held_records
UNION SELECT session_id FROM _facts.records SEMI JOIN new_withheld USING (digest);

INSERT INTO _facts.spared (FROM their_spared UNION SELECT digest FROM held_records) EXCEPT FROM _facts.spared;

INSERT INTO _facts.tombstones
FROM their_tombstones
EXCEPT SELECT unnest([
    digest, md5_number_lower(uuid), md5_number_lower('renamed ' || uuid), md5_number_lower(copied_uuid), md5_number_lower(leaf_uuid)
]) FROM held_records
EXCEPT FROM _facts.tombstones;
