-- Notes that the places in the variable `seen` were looked at, and what their listing was.
MERGE INTO _facts.looks
USING (SELECT unnest(from_json(getvariable('seen'), '[{"root": "VARCHAR", "project": "VARCHAR", "stamp": "UBIGINT"}]'), recursive := true)) AS seen
ON looks.root = seen.root AND looks.project IS NOT DISTINCT FROM seen.project
WHEN MATCHED THEN UPDATE SET stamp = seen.stamp, looked_at = getvariable('looked_at')
WHEN NOT MATCHED THEN INSERT VALUES (seen.root, seen.project, seen.stamp, getvariable('looked_at'));
