-- Format 1: what the files said. These tables outlive the files, so they change only through a
-- migration (see migrations.py). Everything else in the database can be derived again from them.
CREATE SCHEMA _facts;

-- `format`, and digests of the SQL and prices that the public tables were derived with.
CREATE TABLE _facts.meta (key VARCHAR, value VARCHAR);

CREATE TABLE _facts.roots (path VARCHAR, label VARCHAR, is_default BOOLEAN);

-- One reading of a file. A file that was rewritten or moved gets a new row of the same lineage.
CREATE TABLE _facts.files (
    file_id INTEGER,
    lineage INTEGER,
    superseded BOOLEAN,
    path VARCHAR,          -- NULL once its history is forgotten
    path_digest UBIGINT,
    name_digest UBIGINT,
    root VARCHAR,
    parser INTEGER,
    stamp UBIGINT,         -- NULL until the file has been read to its end
    size BIGINT,
    inode VARCHAR,
    fingerprint UBIGINT,   -- of the first `size` bytes
    read_to BIGINT,        -- where the last finished line ends
    lines BIGINT,
    session_id VARCHAR,    -- NULL for a file that is no transcript
    agent_id VARCHAR,
    workflow_run VARCHAR,
    flat BOOLEAN,
    error VARCHAR
);

-- One row for each record in each file; copies are merged only when deriving. The other tables
-- refer to a record by (file_id, pos).
CREATE TABLE _facts.records (
    file_id INTEGER,
    pos BIGINT,
    digest UBIGINT,        -- of the uuid that it was first written with, else of its thread and content
    session_id VARCHAR,
    agent_id VARCHAR,      -- NULL in an inline sidechain
    origin VARCHAR,        -- line; echo (repeated inside a `progress` record); aside (sidecar or journal)
    uuid VARCHAR,
    parent_uuid VARCHAR,
    ts TIMESTAMPTZ,
    type VARCHAR,
    subtype VARCHAR,
    role VARCHAR,          -- see events.role
    cwd VARCHAR,
    version VARCHAR,
    branch VARCHAR,
    copied_from VARCHAR,   -- the session that it says it was copied from
    copied_uuid VARCHAR
);

-- The usage on one line of a response. Part 0 is the response, and further parts are its advisors.
CREATE TABLE _facts.responses (
    file_id INTEGER,
    pos BIGINT,
    part INTEGER,
    digest UBIGINT,        -- of the message id; NULL where that id may recur
    message_id VARCHAR,
    model VARCHAR,
    stop_reason VARCHAR,
    tool_limits VARCHAR,
    speed VARCHAR,
    inference_geo VARCHAR,
    input_tokens INTEGER,
    output_tokens INTEGER,
    cache_read_tokens INTEGER,
    cache_write_tokens INTEGER,
    cache_write_1h_tokens INTEGER,
    web_searches INTEGER,
    has_iterations BOOLEAN
);

CREATE TABLE _facts.calls (
    file_id INTEGER,
    pos BIGINT,
    part INTEGER,
    tool_use_id VARCHAR,
    tool VARCHAR,
    target VARCHAR,
    target_kind VARCHAR,
    target_cut BOOLEAN,
    input_digest UBIGINT,
    input_chars INTEGER
);

CREATE TABLE _facts.results (
    file_id INTEGER,
    pos BIGINT,
    tool_use_id VARCHAR,
    outcome VARCHAR,
    error_text VARCHAR,
    is_error BOOLEAN,
    chars INTEGER,
    web_searches INTEGER
);

-- Whatever is rare. `agent` is the agent that a note is about; the columns that each kind fills:
--   prompt      name (its kind), text, ref (uuid), chars
--   title       name (its source), text, ref (the uuid that a summary is for)
--   compaction  name (trigger), ref (full, micro or summary), pre_tokens, post_tokens, duration_ms
--   model-call  name (purpose), agent, ref (uuid), model
--   spawn       tool_use_id, name, text (description), agent (if it resumes one), ref (isolation),
--               agent_type, model, team, digest (of the prompt), background
--   launch      tool_use_id, ref (teammate or workflow), name (teammate or run), team
--   link        tool_use_id, agent, name (the evidence), agent_type, worktree
--   end         name (outcome), agent or tool_use_id, ref (the evidence), turn_limit
--   opening     name (task, teammate, fork, skill or warmup), digest (of the prompt)
--   sidecar     tool_use_id, name, text, ref (kind), agent_type, model, team, parent, worktree,
--               background, depth
--   team        team, name (unless the session leads it), agent_type
--   limit       turn_limit
--   block       tool_use_id (the call that a hook refused)
--   secret      name (its kind), ref (place), tool_use_id
CREATE TABLE _facts.notes (
    file_id INTEGER,
    pos BIGINT,
    kind VARCHAR,
    name VARCHAR,
    text VARCHAR,
    agent VARCHAR,
    tool_use_id VARCHAR,
    ref VARCHAR,
    agent_type VARCHAR,
    model VARCHAR,
    team VARCHAR,
    parent VARCHAR,
    worktree VARCHAR,
    digest UBIGINT,
    background BOOLEAN,
    depth INTEGER,
    turn_limit INTEGER,
    chars INTEGER,
    pre_tokens INTEGER,
    post_tokens INTEGER,
    duration_ms INTEGER
);

CREATE TABLE _facts.problems (file_id INTEGER, pos BIGINT, line BIGINT, kind VARCHAR, detail VARCHAR);

-- Sessions whose facts changed after their public rows were derived.
CREATE TABLE _facts.pending (session_id VARCHAR);

-- Digests of forgotten sessions and records.
CREATE TABLE _facts.tombstones (digest UBIGINT);

-- One version of an agent's definition. `project` is NULL for what all of a root's sessions see.
CREATE TABLE _facts.definitions (
    root VARCHAR,
    project VARCHAR,
    path VARCHAR,
    name VARCHAR,
    digest VARCHAR,
    fields VARCHAR,        -- the other columns of the view `definitions`, as JSON
    valid_from TIMESTAMPTZ,
    valid_until TIMESTAMPTZ,
    last_seen_at TIMESTAMPTZ
);

-- The last time that the definition files of a root or a project were listed.
CREATE TABLE _facts.looks (root VARCHAR, project VARCHAR, stamp UBIGINT, looked_at TIMESTAMPTZ);
