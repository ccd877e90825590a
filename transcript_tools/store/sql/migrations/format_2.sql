-- Format 1 kept every kind of note in a few shared columns. Format 2 names them.
CREATE TABLE _facts.named_notes AS
SELECT
    file_id, pos, kind, tool_use_id, agent_type, model, team, worktree, background, depth, turn_limit, chars,
    pre_tokens, post_tokens, duration_ms,
    agent AS about_agent,
    parent AS parent_agent_id,
    digest AS text_digest,
    CASE WHEN kind = 'prompt' THEN name END AS prompt_kind,
    CASE WHEN kind = 'prompt' THEN text END AS text,
    CASE WHEN kind = 'prompt' THEN ref END AS prompt_id,
    CASE WHEN kind = 'title' THEN name END AS title_source,
    CASE WHEN kind = 'title' THEN text END AS title,
    CASE WHEN kind = 'title' THEN ref END AS leaf_uuid,
    CASE WHEN kind = 'compaction' THEN name END AS "trigger",
    CASE WHEN kind = 'compaction' THEN ref END AS compaction_kind,
    CASE WHEN kind = 'model-call' THEN name END AS purpose,
    CASE WHEN kind = 'model-call' THEN ref END AS request_uuid,
    CASE WHEN kind IN ('spawn', 'sidecar', 'team') OR (kind = 'launch' AND ref = 'teammate') THEN name END AS agent_name,
    CASE WHEN kind IN ('spawn', 'sidecar') THEN text END AS description,
    CASE WHEN kind = 'spawn' THEN ref END AS isolation,
    CASE WHEN kind IN ('launch', 'sidecar') THEN ref END AS agent_kind,
    CASE WHEN kind = 'launch' AND ref = 'workflow' THEN name END AS workflow_run,
    CASE WHEN kind = 'link' THEN name WHEN kind = 'end' THEN ref END AS evidence,
    CASE WHEN kind = 'end' THEN name END AS outcome,
    CASE WHEN kind = 'opening' THEN name END AS opened_as,
    CASE WHEN kind = 'secret' THEN name END AS secret_kind,
    CASE WHEN kind = 'secret' THEN ref END AS place
FROM _facts.notes;

DROP TABLE _facts.notes;
ALTER TABLE _facts.named_notes RENAME TO notes;

-- Format 1 kept no messages. The next sync that a person sees says that they are kept now.
INSERT INTO _facts.meta VALUES ('untold', 'True');

-- Format 1 did not note what a forgotten session had only copied, so all that is stored may be that.
CREATE TABLE _facts.spared AS SELECT DISTINCT digest FROM _facts.records WHERE EXISTS (FROM _facts.tombstones);

CREATE TABLE _facts.withheld (digest UBIGINT, original UBIGINT, columns VARCHAR);
