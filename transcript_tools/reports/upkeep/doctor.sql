-- Observations about what was read. Within a topic, the commonest come first.
SELECT topic, subject, count, detail FROM (
    SELECT 1 AS place, 'root' AS topic, roots.path AS subject, count(file_id) AS count,
        'files' || if(label = roots.path, '', ', as ' || label) AS detail
    FROM _facts.roots LEFT JOIN _facts.files ON coalesce(files.merged_from, root) = roots.path AND NOT superseded AND session_id IS NOT NULL
    WHERE roots.merged_from IS NULL
    GROUP BY roots.path, label
    UNION ALL
    SELECT 2, 'versions', arg_min(version, version_number(version)) || ' to ' || arg_max(version, version_number(version)),
        count(DISTINCT version), if(count(DISTINCT version) = 1, 'version', 'versions') || ' of Claude Code'
    FROM _facts.records WHERE version IS NOT NULL HAVING count(*) > 0
    UNION ALL
    SELECT 3, 'unknown record type', type, count(*), 'kept as events'
    FROM _facts.records WHERE NOT list_contains($known_types, type) AND type NOT LIKE 'artifact-%' GROUP BY type
    UNION ALL
    SELECT 4, 'damage', path, count(*), 'found: ' || string_agg(DISTINCT detail, '; ' ORDER BY detail) || coalesce(' (from line ' || min(line) || ')', '')
    FROM problems GROUP BY path
    UNION ALL
    SELECT 4.5, 'lost lines', session_id, count(DISTINCT digest), 'kept; `tt forget --missing` erases their text'
    FROM _facts.records SEMI JOIN _facts.missing USING (digest) SEMI JOIN (FROM _facts.files WHERE superseded) USING (file_id)
    GROUP BY session_id
    UNION ALL
    SELECT 5, 'unlinked agents', session_id, count(*), 'with no known spawning call'
    FROM agents WHERE delegated AND parent_agent_id IS NULL GROUP BY session_id
    UNION ALL
    SELECT 6, 'missing transcripts', session_id, count(*), 'ran, but no transcript was seen'
    FROM agents WHERE NOT has_transcript AND kind <> 'internal' GROUP BY session_id
    UNION ALL
    SELECT 7, 'unpriced model', coalesce(model, 'not recorded') || if(speed = 'fast', ' (fast)', ''), count(*), 'turns left out of costs'
    FROM turns WHERE cost_usd IS NULL GROUP BY ALL
)
ORDER BY place, count DESC, subject
