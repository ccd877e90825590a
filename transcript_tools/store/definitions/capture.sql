-- Ends the versions that are no longer in the places whose files changed, and adds the new ones. The
-- variables `seen` and `found` hold the places and their definitions; see capture.py.

CREATE OR REPLACE TEMP TABLE changed_places AS
SELECT seen.root, seen.project, looked_at AS last_look
FROM (SELECT unnest(from_json(getvariable('seen'), '[{"root": "VARCHAR", "project": "VARCHAR", "changed": "BOOLEAN"}]'), recursive := true)) AS seen
LEFT JOIN _facts.looks ON (looks.root, looks.project) IS NOT DISTINCT FROM (seen.root, seen.project)
WHERE changed;

-- A file that was moved here keeps an old date, but cannot have applied before the last look.
CREATE OR REPLACE TEMP TABLE found_definitions AS
SELECT
    f.* EXCLUDE (mtime, fields), json_merge_patch(fields, json_object('absent_at', last_look)) AS fields,
    greatest(to_timestamp(least(greatest(mtime, 0), epoch(getvariable('looked_at')))), last_look) AS valid_from
FROM (
    SELECT unnest(from_json(getvariable('found'), '[{
        "root": "VARCHAR", "project": "VARCHAR", "path": "VARCHAR", "name": "VARCHAR", "digest": "VARCHAR",
        "mtime": "DOUBLE", "fields": "VARCHAR"}]'), recursive := true)
) AS f
JOIN changed_places AS p ON (p.root, p.project) IS NOT DISTINCT FROM (f.root, f.project);

UPDATE _facts.definitions AS d
SET last_seen_at = last_look, valid_until = coalesce(
    (SELECT min(valid_from) FROM found_definitions AS f WHERE (f.root, f.project, f.path) IS NOT DISTINCT FROM (d.root, d.project, d.path)),
    getvariable('looked_at')
)
FROM changed_places AS p
WHERE (p.root, p.project) IS NOT DISTINCT FROM (d.root, d.project) AND valid_until IS NULL AND NOT EXISTS (
    FROM found_definitions AS f
    WHERE (f.root, f.project, f.path, f.name, f.digest) IS NOT DISTINCT FROM (d.root, d.project, d.path, d.name, d.digest)
);

-- The same file may have loaded differently in an earlier release.
UPDATE _facts.definitions AS d
SET fields = json_merge_patch(f.fields, json_object('absent_at', d.fields::JSON ->> 'absent_at'))
FROM found_definitions AS f
WHERE valid_until IS NULL
    AND (f.root, f.project, f.path, f.name, f.digest) IS NOT DISTINCT FROM (d.root, d.project, d.path, d.name, d.digest);

INSERT INTO _facts.definitions BY NAME
FROM found_definitions AS f WHERE NOT EXISTS (
    FROM _facts.definitions AS d
    WHERE valid_until IS NULL
        AND (f.root, f.project, f.path, f.name, f.digest) IS NOT DISTINCT FROM (d.root, d.project, d.path, d.name, d.digest)
);
