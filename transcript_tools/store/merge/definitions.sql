-- Joins `their_definitions` to ours. Two databases may have seen the same version, or one the next.
CREATE OR REPLACE TEMP TABLE versions AS
WITH
    both_sides AS (
        FROM _facts.definitions
        UNION
        SELECT their_definitions.* REPLACE (new_root AS root) FROM their_definitions JOIN merged_roots ON their_root = root
        -- Definitions go with a project's last session.
        WHERE project IS NULL OR project IN (SELECT DISTINCT repository_folder(cwd) FROM _facts.records)
    ),
    sightings AS (
        SELECT
            *,
            lag(digest) OVER file IS DISTINCT FROM digest OR coalesce(lag(valid_until) OVER file <= valid_from, false) AS is_next
        FROM both_sides WINDOW file AS (PARTITION BY root, project, path, name ORDER BY valid_from, digest, valid_until NULLS FIRST)
    ),
    numbered AS (
        SELECT *, count(*) FILTER (is_next) OVER (PARTITION BY root, project, path, name ORDER BY valid_from, digest) AS version
        FROM sightings
    ),
    joined AS (
        SELECT
            root, project, path, name, digest, version, arg_min(fields, (valid_from, fields)) AS fields,
            min(valid_from) AS valid_from, max(valid_until) AS valid_until, max(last_seen_at) AS last_seen_at
        FROM numbered GROUP BY ALL
    )
SELECT * EXCLUDE (version) REPLACE (
    coalesce(valid_until, lead(valid_from) OVER file) AS valid_until,
    coalesce(last_seen_at, if(lead(valid_from) OVER file IS NULL, NULL, valid_from)) AS last_seen_at
)
FROM joined WINDOW file AS (PARTITION BY root, project, path, name ORDER BY version);

DELETE FROM _facts.definitions WHERE root IN (SELECT new_root FROM merged_roots);
INSERT INTO _facts.definitions BY NAME FROM versions WHERE root IN (SELECT new_root FROM merged_roots);

-- Where that is a root of ours, its files say which version is in place now.
UPDATE _facts.looks SET stamp = 0 WHERE root IN (SELECT new_root FROM merged_roots);
