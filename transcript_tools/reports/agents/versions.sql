-- Each version of the definitions of the selected agent types, those in place first. Names compare as in `type_key`.
SELECT digest AS definition_digest, valid_from AS saved_at, * EXCLUDE (digest, valid_from, root, absent_at, last_seen_at)
FROM definitions
WHERE regexp_replace(lower(name), '[\s_-]+', '', 'g') IN (SELECT regexp_replace(unnest(selection().agent_type), '[\s_-]+', '', 'g'))
    AND among(source, selection().source)
    AND (project IS NULL OR project IN (SELECT folder FROM _derived.selected_homes))
ORDER BY valid_until DESC NULLS FIRST, valid_from DESC, path
