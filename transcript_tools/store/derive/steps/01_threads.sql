-- Gives every stored record of the sessions in `scope` its thread. Text is slow to copy and sort, so the
-- large tables of these steps carry little of it, and join the facts where they need more.

-- The first record of each chain that has no agent id of its own: an inline sidechain, or one of the
-- client's model calls. Each step doubles the distance covered, and a cycle ends at the step limit.
CREATE TEMP TABLE chain_roots AS
WITH RECURSIVE
    chained AS (
        SELECT session_id, uuid, min(parent_uuid) AS parent
        FROM _facts.records
        WHERE coalesce(agent_id, 'model-calls') = 'model-calls' AND session_id IN (FROM scope)
        GROUP BY ALL
    ),
    up (session_id, uuid, root, step) USING KEY (session_id, uuid) AS (
        SELECT a.session_id, a.uuid, coalesce(b.uuid, a.uuid), 0
        FROM chained AS a LEFT JOIN chained AS b ON b.session_id = a.session_id AND b.uuid = a.parent
        UNION ALL
        SELECT a.session_id, a.uuid, b.root, a.step + 1
        FROM up AS a JOIN recurring.up AS b ON b.session_id = a.session_id AND b.uuid = a.root
        WHERE b.root <> a.root AND a.step < 32
    )
SELECT session_id, uuid, root FROM up;

-- Teammates that ran as sessions of their own. Team names recur, so the lead is the session that last
-- spawned that name into that team, or failing that the last one to lead the team.
CREATE TEMP TABLE teammates AS
WITH
    mentions AS (
        SELECT session_id, agent_id, ts, copied_from, kind, agent_name AS name, team, agent_type
        FROM _facts.notes JOIN _facts.records USING (file_id, pos)
        WHERE team IS NOT NULL AND session_id IN (FROM scope)
    ),
    members AS (
        SELECT session_id, ts, name, team, agent_type FROM mentions
        WHERE kind = 'team' AND agent_id = 'main' AND name <> 'team-lead'
        QUALIFY row_number() OVER (PARTITION BY session_id ORDER BY ts, team, name, agent_type) = 1
    )
SELECT members.session_id, lead.session_id AS lead, members.name, members.agent_type
FROM members JOIN mentions AS lead
    ON lead.team = members.team AND (lead.kind = 'team' OR lead.name = members.name)
    AND lead.ts <= members.ts + INTERVAL 1 MINUTE
WHERE lead.session_id NOT IN (SELECT session_id FROM members)
QUALIFY row_number() OVER (
    PARTITION BY members.session_id
    ORDER BY lead.kind = 'team', lead.ts DESC, lead.copied_from NULLS FIRST, lead.session_id
) = 1;

CREATE TEMP TABLE stored AS
SELECT
    coalesce(lead, r.session_id) AS session_id,
    CASE
        WHEN r.agent_id IS NULL THEN 'inline-' || md5(coalesce(root, ''))[:8]
        WHEN r.agent_id = 'main' AND lead IS NOT NULL THEN r.session_id
        ELSE r.agent_id
    END AS agent_id,
    file_id, pos, digest, origin::ENUM('line', 'echo', 'aside') AS origin, r.uuid IS NOT NULL AS has_uuid, ts,
    role, if(copied_from IS NULL, NULL, hash(copied_from)) AS copied_from, coalesce(printed, false) AS printed
FROM _facts.records AS r
LEFT JOIN teammates USING (session_id)
LEFT JOIN chain_roots ON chain_roots.session_id = r.session_id AND chain_roots.uuid = r.uuid
WHERE r.session_id IN (FROM scope);

CREATE TEMP TABLE stored_notes AS
SELECT notes.*, session_id, agent_id, stored.digest AS record FROM _facts.notes JOIN stored USING (file_id, pos);

-- Of two threads that hold one message, the one that is not made of replays produced it.
CREATE TEMP TABLE threads AS
WITH marks AS (
    SELECT session_id, agent_id, max(depth) AS depth, bool_or(coalesce(opened_as, agent_kind) = 'fork') AS forked
    FROM stored_notes WHERE kind IN ('opening', 'sidecar') GROUP BY ALL
)
SELECT
    session_id,
    agent_id,
    CASE
        WHEN agent_id = 'model-calls' OR regexp_matches(agent_id, '^a?compact-[0-9a-f]+$') THEN 'compaction'
        WHEN regexp_matches(agent_id, '^a?side_question-') THEN 'side-question'
        WHEN regexp_matches(agent_id, '^a?prompt_suggestion-') THEN 'prompt-suggestion'
        WHEN agent_id = 'unprinted' THEN 'unprinted'
    END AS purpose,
    coalesce(forked, false) AS is_fork,
    row_number() OVER (
        ORDER BY agent_id <> 'main', purpose IS NOT NULL, is_fork, depth, last_ts, session_id, agent_id
    ) AS thread
FROM (SELECT session_id, agent_id, max(ts) AS last_ts FROM stored GROUP BY ALL)
LEFT JOIN marks USING (session_id, agent_id);
