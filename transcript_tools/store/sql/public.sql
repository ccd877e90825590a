-- The public tables. The comment above a table and behind each column becomes its COMMENT, which
-- `tt schema` and the manual show. Any change to this file derives everything again.
-- A column that is not a key avoids the names in other tables, so that joins need no qualifiers.

-- A Claude Code session. Key: session_id.
CREATE OR REPLACE TABLE sessions (
    session_id VARCHAR,     -- The id that Claude Code gave it.
    project VARCHAR,        -- Its `folder`, or the name that settings.toml gives that.
    folder VARCHAR,         -- Its first working directory. A worktree in `.claude/worktrees/` or `.worktrees/` counts as its repository.
    title VARCHAR,          -- Its latest title, else the heading of the plan that it carries out, else its first prompt or skill.
    title_source VARCHAR,   -- `custom`, `ai`, `summary`, `plan` or `prompt`.
    git_branch VARCHAR,     -- The last branch recorded in the main thread.
    version VARCHAR,        -- The last Claude Code version that wrote to the main thread.
    source VARCHAR,         -- The label of the folder that it was read from, as in `--root LABEL=PATH`. Without one its path, or `local` for Claude Code's own.
    started_at TIMESTAMPTZ, -- The time of its first record, not counting history that it copied.
    ended_at TIMESTAMPTZ,   -- The time of its last record.
    forked_from VARCHAR,    -- The session whose history it copied.
    continues_session_id VARCHAR, -- The session whose approved plan it carries out.
    printed BOOLEAN,        -- Whether it is known only from what a headless run printed, which lacks its prompt and some responses.
    billed BOOLEAN,         -- Whether its turns add up to what a headless run's last result says. The agent `unprinted` has what the others lack.
    entrypoint VARCHAR      -- How it was started, where recorded: `cli`, `claude-vscode`, `sdk-cli` (`claude -p`), `sdk-py` and so on.
);

-- One thread of a session: the main one, a subagent, or Claude Code's own requests. Key: session_id, agent_id.
CREATE OR REPLACE TABLE agents (
    session_id VARCHAR,        -- Its session. A teammate that ran as a session of its own is under its lead's.
    agent_id VARCHAR,          -- `main`, or the recorded id. Without one, `inline-…` if it ran inside its parent's file, or else the id of the call that started it.
    parent_agent_id VARCHAR,   -- The agent that started it. NULL for `main`, for internal agents and when unknown.
    depth INTEGER,             -- Layers below `main`, which is 0. NULL when unknown.
    kind VARCHAR,              -- `main`, `subagent`, `fork`, `teammate`, `workflow`, `skill` or `internal`.
    delegated BOOLEAN,         -- Whether it is a subagent of any kind, so neither `main` nor `internal`.
    unmeasured BOOLEAN,        -- Whether it is a subagent whose usage was not recorded. Sums lack its work.
    agent_type VARCHAR,        -- The name of its definition. For the main thread `main`, and for an internal agent its purpose.
    definition_digest VARCHAR, -- The version of that definition that it started with, as in definitions.digest. NULL if that is not certain, or it is built in.
    description VARCHAR,       -- The task, as its parent put it in a few words.
    spawn_tool_use_id VARCHAR, -- The call that started it.
    link_method VARCHAR,       -- The evidence for its parent: `sidecar`, `result`, `result-text`, `progress`, `notification`, `workflow`, `name`, `resume`, `prompt`, `time`, `command` or `call`.
    has_transcript BOOLEAN,    -- False if it ran but its transcript was never seen.
    runs INTEGER,              -- 1, and one more each time it was resumed.
    background BOOLEAN,        -- Whether its parent went on without waiting for it.
    outcome VARCHAR,           -- Of its last run: `completed`, `max_turns`, `interrupted`, `failed`, or `unfinished` if no end was recorded.
    failure VARCHAR,           -- Why it failed, where that was recorded.
    started_at TIMESTAMPTZ,    -- The time of its first record or, without a transcript, of the call that started it.
    ended_at TIMESTAMPTZ,      -- The time of its last record or, without a transcript, of the end that its parent was told of.
    elapsed_ms BIGINT,         -- From started_at to ended_at.
    agent_name VARCHAR,        -- The name that others address it by.
    chain VARCHAR,             -- The agent ids from its topmost known ancestor down to it, joined by `/`.
    tree_order INTEGER,        -- Its place in a depth-first walk of the session's tree.
    spawn_prompt_id VARCHAR,   -- The prompt that led to it.
    reported BOOLEAN,          -- Whether its parent learnt that its last run had ended, from a result, a notification or `TaskOutput`.
    turn_limit INTEGER,        -- The turn limit that it ran into, where recorded.
    requested_model VARCHAR,   -- The model that its parent asked for.
    main_model VARCHAR,        -- The model of most of its turns, else the one that its parent recorded. Spelled as turns.model_name.
    isolated BOOLEAN,          -- Whether it was given a worktree, or the call asked for one.
    worktree VARCHAR,          -- That worktree's path, where recorded.
    start_cwd VARCHAR,         -- Its first working directory.
    client_version VARCHAR,    -- The last Claude Code version that wrote to it.
    turn_count INTEGER,        -- Its turns. NULL if nothing is known of them.
    call_count INTEGER,        -- Its tool calls.
    error_count INTEGER,       -- Its tool calls with the outcome `error`.
    reported_calls INTEGER,    -- The tool calls of its last run, as its parent was told.
    reported_context_tokens BIGINT, -- The size of its last request, as its parent was told. Not a sum of its usage.
    answer_chars INTEGER,      -- The length of its last answer, as its parent got it.
    unpriced_turns INTEGER,    -- Its turns with no known price.
    unfinalised_turns INTEGER, -- Its turns whose output count may be too low.
    own_cost_usd DOUBLE,       -- The cost of its priced turns.
    subtree_cost_usd DOUBLE,   -- The same, with all agents below it.
    subtree_is_lower_bound BOOLEAN -- Whether that sum lacks something: an agent's usage, a turn's price or a final output count.
);

-- Something that a person typed, also while Claude was working, apart from `/clear`. Key: prompt_id.
CREATE OR REPLACE TABLE prompts (
    prompt_id VARCHAR,  -- The record's uuid, or a hash where it has none.
    session_id VARCHAR, -- Its session.
    agent_id VARCHAR,   -- The thread that it was typed into.
    seq INTEGER,        -- Its order in the thread, comparable with `seq` in other tables.
    ts TIMESTAMPTZ,     -- When it was recorded.
    kind VARCHAR,       -- `text`, `command` (a slash command) or `shell` (a `!` command).
    text VARCHAR,       -- Its first 500 characters, with secrets masked.
    chars INTEGER,      -- Its whole length.
    typed_on_branch VARCHAR -- The git branch at the time.
);

-- One response of a model. It counts once, however often it was written or copied. Key: turn_id.
CREATE OR REPLACE TABLE turns (
    turn_id VARCHAR,              -- The message id, or a hash where an API gateway may reuse ids.
    prompt_id VARCHAR,            -- The last prompt in its thread, else the one that led to its agent. After a notification that woke the thread, the one that launched its task, if that is known.
    session_id VARCHAR,           -- The session that first produced it.
    agent_id VARCHAR,             -- The agent that first produced it.
    seq INTEGER,                  -- Its order in the thread, comparable with `seq` in other tables.
    message_id VARCHAR,           -- The id that the API gave it.
    ts TIMESTAMPTZ,               -- When its first line was recorded.
    model VARCHAR,                -- The model, as recorded.
    model_name VARCHAR,           -- The model without a provider's prefix, date or suffix.
    stop_reason VARCHAR,          -- Why the model stopped, where recorded.
    input_tokens BIGINT,          -- Input that was neither read from nor written to the cache.
    output_tokens BIGINT,         -- Output, thinking included.
    cache_read_tokens BIGINT,     -- Input read from the cache.
    cache_write_tokens BIGINT,    -- Input written to the cache.
    cache_write_1h_tokens BIGINT, -- The part of that which was written for an hour.
    context_tokens BIGINT,        -- The whole input: uncached, read and written. Of the last request, where the turn made several.
    usage_final BOOLEAN,          -- False if output_tokens may be too low. NULL if that cannot be told, as before Claude Code 2.1.98.
    cost_usd DOUBLE,              -- At list prices, with its advisors, declined attempts and web searches. NULL if unpriced.
    input_usd DOUBLE,             -- The part of cost_usd for uncached input.
    output_usd DOUBLE,            -- The part of cost_usd for output.
    cache_read_usd DOUBLE,        -- The part of cost_usd for cache reads.
    cache_write_usd DOUBLE,       -- The part of cost_usd for cache writes.
    cache_read_rate DOUBLE,       -- The price of a million cached tokens in this turn, in USD.
    active_ms BIGINT,             -- Time since the session's last prompt or turn, in any agent; 0 after a pause of over five minutes.
    speed VARCHAR,                -- `standard` or `fast`.
    region VARCHAR,               -- `us` for US-only inference and `regional` for a cloud's regional endpoint, which cost more.
    cache_miss_reason VARCHAR,    -- Why the cache missed, where the API says: `tools_changed`, `system_changed` and so on.
    skill VARCHAR,                -- The skill or slash command that it worked for.
    pull_request VARCHAR,         -- As in `acme/shop#12`: the pull request of the branch that its session was on.
    effort VARCHAR,               -- The effort level, where recorded.
    claude_version VARCHAR,       -- The version of Claude Code that recorded it.
    branch VARCHAR,               -- The git branch at the time.
    tool_limits VARCHAR           -- The tools that the agent had at the time, as JSON, where recorded.
);

-- A tool call and its result. Key: turn_id, tool_use_id.
CREATE OR REPLACE TABLE tool_calls (
    session_id VARCHAR,    -- Its session.
    agent_id VARCHAR,      -- The agent that made it.
    tool_use_id VARCHAR,   -- The call's id.
    turn_id VARCHAR,       -- The turn that made it.
    seq INTEGER,           -- Its order in the thread, comparable with `seq` in other tables.
    ts TIMESTAMPTZ,        -- When it was recorded.
    tool VARCHAR,          -- The tool's name, as recorded.
    tool_name VARCHAR,     -- Its present name, as in reports: `Agent` also for `Task`.
    server_side BOOLEAN,   -- Whether the API ran it, as it does the advisor.
    mcp_server VARCHAR,    -- The server of an MCP tool.
    target VARCHAR,        -- What it acted on, such as a file or a command, up to 16,384 characters, with secrets masked.
    target_kind VARCHAR,   -- `file`, `command`, `pattern`, `url`, `query`, `skill`, `agent` or `task`.
    target_cut BOOLEAN,    -- Whether the target was longer than that.
    cwd VARCHAR,           -- The working directory at the time.
    input_digest UBIGINT,  -- Equal for calls with equal input.
    input_chars INTEGER,   -- The length of its input's values.
    result_seq INTEGER,    -- The result's order in the thread.
    duration_ms BIGINT,    -- From the call's record to the result's, with any wait for permission.
    run_ms BIGINT,         -- The part of that in which the tool ran, where it times itself: WebFetch, WebSearch and Glob.
    result_chars INTEGER,  -- The length of the result's text.
    is_error BOOLEAN,      -- As recorded. NULL without a result.
    outcome VARCHAR,       -- `ok`, `error`, `denied`, `blocked` (by a hook), `interrupted` or `pending`. A command that failed later, in the background, has `error`.
    error_text VARCHAR,    -- The first 500 characters of a failed call's result, with secrets masked. What a person said in refusing it is in `messages`.
    error_cause VARCHAR,   -- The line of that result which says why, or the reason that a hook or auto mode gave.
    permission_mode VARCHAR, -- The last mode recorded in its thread, else the one under which its agent was started. Approving a plan changes it to an unknown one.
    decided_by VARCHAR,    -- Who allowed or refused it, where recorded: `config`, `hook`, or `user_…` if a person was asked.
    decision_reason VARCHAR, -- What that decision rested on, where recorded, such as `rule` or `hook`.
    unsandboxed BOOLEAN,   -- Whether it asked to leave the sandbox.
    denial_kind VARCHAR    -- How it was refused, where recorded: `user-rejected`, `permission-rule`, `automode-blocked` and so on.
);

-- One run of a hook. Key: session_id, agent_id, seq, command.
CREATE OR REPLACE TABLE hook_runs (
    session_id VARCHAR,  -- Its session.
    agent_id VARCHAR,    -- The thread that it ran in.
    seq INTEGER,         -- Its order in the thread, comparable with `seq` in other tables.
    ts TIMESTAMPTZ,      -- When it was recorded.
    event VARCHAR,       -- Such as `PreToolUse` or `Stop`.
    command VARCHAR,     -- Its first 500 characters, with secrets masked.
    duration_ms BIGINT,  -- How long it took, where recorded.
    outcome VARCHAR,     -- `ok`, `error` (also a timeout), `blocked` (also a Stop hook that sent Claude back to work) or `cancelled`. NULL where one of several hooks failed or blocked, and it is not known which.
    error_text VARCHAR,  -- The first 500 characters of its error, with secrets masked.
    hook_type VARCHAR,   -- `command`, `prompt`, `http` or `callback`.
    tool_use_id VARCHAR  -- The call that it ran for, or an id that the hooks of one event share.
);

-- A request to the API that failed. Key: session_id, agent_id, seq.
CREATE OR REPLACE TABLE api_errors (
    session_id VARCHAR, -- Its session.
    agent_id VARCHAR,   -- The agent that made it. Claude Code does not record the retries of subagents.
    seq INTEGER,        -- Its order in the thread, comparable with `seq` in other tables.
    ts TIMESTAMPTZ,     -- When it was recorded.
    status INTEGER,     -- The HTTP status, where recorded.
    kind VARCHAR,       -- Such as `rate_limit`, `overloaded`, `invalid_request` or `connection`.
    retried BOOLEAN,    -- False if Claude Code gave up.
    error_cause VARCHAR -- The error's message, with secrets masked.
);

-- A run of tests, a build or a linter. Key: session_id, agent_id, seq, tool_use_id, kind.
CREATE OR REPLACE TABLE checks (
    session_id VARCHAR,  -- Its session.
    agent_id VARCHAR,    -- The agent that ran it.
    seq INTEGER,         -- Its call's order in the thread.
    ts TIMESTAMPTZ,      -- When that call was recorded.
    tool_use_id VARCHAR, -- That call.
    kind VARCHAR,        -- `test`, `build` or `lint`, which includes type checks.
    passed BOOLEAN,      -- From the runner's summary, or from an exit status that no pipe hides. NULL if the transcript cannot tell.
    failed_tests INTEGER, -- How many tests failed, where the summary counts them.
    failure VARCHAR      -- The line of its output that says what failed, with secrets masked.
);

-- A commit that git reported to an agent. Key: session_id, sha.
CREATE OR REPLACE TABLE commits (
    session_id VARCHAR,  -- Its session.
    agent_id VARCHAR,    -- The agent that made it.
    seq INTEGER,         -- Its call's order in the thread.
    ts TIMESTAMPTZ,      -- When git's answer was recorded.
    tool_use_id VARCHAR, -- That call.
    sha VARCHAR,         -- As short as git printed it.
    branch VARCHAR,      -- NULL on a detached HEAD, as during a rebase, and after `git commit -q`.
    subject VARCHAR      -- The first line of its message, with secrets masked.
);

-- A pull request that a session was linked to. Key: session_id, repository, number.
CREATE OR REPLACE TABLE pull_requests (
    session_id VARCHAR, -- The session.
    repository VARCHAR, -- As in `acme/shop`.
    number INTEGER,     -- Its number there.
    ts TIMESTAMPTZ      -- When the link was first recorded.
);

-- A reading of one of a subscription's limits, from the status line, a refusal or a headless run. Key: all columns.
CREATE OR REPLACE TABLE limit_readings (
    session_id VARCHAR,    -- The session that was told of it. The limit is its source's.
    ts TIMESTAMPTZ,        -- When it was read.
    "window" VARCHAR,      -- Such as `five_hour` or `seven_day`.
    resets_at TIMESTAMPTZ, -- When that window ends.
    used_percent DOUBLE,   -- How full it was, where recorded.
    hit BOOLEAN            -- Whether a request was refused for it.
);

-- One shrinking of an agent's context. Key: session_id, agent_id, seq.
CREATE OR REPLACE TABLE compactions (
    session_id VARCHAR,       -- Its session.
    agent_id VARCHAR,         -- The agent whose context shrank.
    seq INTEGER,              -- Its order in the thread, comparable with `seq` in other tables.
    ts TIMESTAMPTZ,           -- When it ended.
    kind VARCHAR,             -- `full` (a summary replaces the history) or `micro` (old tool results are cleared).
    "trigger" VARCHAR,        -- `auto` or `manual`.
    pre_tokens BIGINT,        -- The context before.
    post_tokens BIGINT,       -- The context after, where recorded.
    duration_ms BIGINT,       -- How long it took, where recorded.
    cost_usd DOUBLE,          -- The summarising request, where recorded. It is also a row of turns.
    turns_since_last INTEGER  -- The agent's turns since its last full compaction, or its start.
);

-- A kind of secret that a record holds. The value is never stored. Key: all columns.
CREATE OR REPLACE TABLE secrets (
    session_id VARCHAR,  -- Its session.
    agent_id VARCHAR,    -- The thread that holds it.
    seq INTEGER,         -- The record's order in the thread.
    ts TIMESTAMPTZ,      -- When it was recorded.
    kind VARCHAR,        -- Such as `aws_key` or `private_key`.
    place VARCHAR,       -- `prompt`, `instruction`, `tool input` or `tool result`.
    tool_use_id VARCHAR  -- The call whose input or result holds it.
);

-- The list prices in use, in USD. Key: model, speed, since, above_tokens.
CREATE OR REPLACE TABLE prices (
    model VARCHAR,         -- Spelled as turns.model_name.
    speed VARCHAR,         -- `standard` or `fast`.
    since DATE,            -- The first day (UTC).
    until DATE,            -- The day after the last. NULL while it holds.
    above_tokens BIGINT,   -- The price applies to contexts larger than this.
    up_to_tokens BIGINT,   -- The largest context that it applies to. NULL if there is no limit.
    input DOUBLE,          -- The price of a million uncached input tokens.
    output DOUBLE,         -- The price of a million output tokens.
    cache_write_5m DOUBLE, -- The price of writing a million tokens to the cache for five minutes.
    cache_write_1h DOUBLE, -- The price of writing them for an hour.
    cache_read DOUBLE,     -- The price of reading a million tokens from the cache.
    web_search DOUBLE,     -- The price of a thousand web searches.
    us_only DOUBLE,        -- The factor for US-only inference.
    regional DOUBLE        -- The factor for a cloud's regional endpoint.
);

CREATE SCHEMA IF NOT EXISTS _derived;

CREATE OR REPLACE TABLE _derived.places (
    file_id INTEGER, pos BIGINT, session_id VARCHAR, agent_id VARCHAR, seq INTEGER
);

CREATE OR REPLACE TABLE _derived.message_places (
    file_id INTEGER, pos BIGINT, part INTEGER, session_id VARCHAR, agent_id VARCHAR, seq INTEGER, ts TIMESTAMPTZ, kind VARCHAR
);

-- The text of a prompt, reply, task, answer or summary. It is here once, however often it was copied. Key: session_id, agent_id, seq, ts, text.
CREATE OR REPLACE VIEW messages AS SELECT
    session_id,  -- Its session.
    agent_id,    -- Its thread. A task and its answer belong to the subagent, even if only its parent's file has them.
    seq,         -- Its order in the thread, comparable with `seq` in other tables.
    ts,          -- When it was recorded.
    places.kind, -- `prompt`, `task` (what an agent was told), `reply`, `answer` (what its parent got back), `summary` or `refusal` (what a person said in refusing a call).
    text,        -- Up to 100,000 characters, with secrets masked.
    chars        -- Its whole length.
FROM _derived.message_places AS places JOIN _facts.messages USING (file_id, pos, part);

-- A skill or MCP server that Claude Code offered to an agent. It is listed again after a compaction. Key: all columns.
CREATE OR REPLACE VIEW listings AS SELECT
    session_id, -- Its session.
    agent_id,   -- The agent in whose context it was.
    seq,        -- Its order in the thread, comparable with `seq` in other tables.
    kind,       -- `skill` or `mcp-server`.
    name,       -- As in turns.skill or tool_calls.mcp_server.
    chars       -- The characters that it took up: a skill's description, a server's instructions, or the names of a server's tools.
FROM (
  SELECT session_id, agent_id, seq, listed AS kind, unnest(map_keys(entries)) AS name, unnest(map_values(entries)) AS chars
  FROM (SELECT file_id, pos, listed, sizes::JSON::MAP(VARCHAR, INTEGER) AS entries FROM _facts.notes WHERE kind = 'listing')
  JOIN _derived.places USING (file_id, pos)
);

-- One distinct record of a transcript, of any type. Key: session_id, agent_id, seq.
CREATE OR REPLACE VIEW events AS SELECT
    places.session_id, -- The session that first produced it.
    places.agent_id,   -- The thread that first produced it.
    seq,               -- Its order in the thread. Timestamps can step backwards; this cannot.
    uuid,              -- Its id. Titles and other metadata have none.
    parent_uuid,       -- The record that it follows.
    ts,                -- When it was recorded.
    type,              -- As recorded; unknown types too.
    subtype,           -- A system record's subtype, an attachment's or progress record's type, or a queue's operation.
    role               -- Its part in the conversation: `prompt`, `command`, `instruction`, `injected`, `notification`, `summary`, `interrupt`, `reply`, `call`, `result`, `answer`, `api-error` or `limit`.
FROM _derived.places JOIN _facts.records USING (file_id, pos);

-- A line or file that was repaired or lost. Key: all columns.
CREATE OR REPLACE VIEW problems AS SELECT DISTINCT
    path,  -- The file.
    line,  -- Counted from 1. NULL for a whole file.
    kind,  -- `repaired`, `lost`, `wrong-type`, `too-long`, `too-deep` or `unreadable`.
    detail -- What was wrong. Never a quote of the line.
FROM _facts.problems JOIN (
    SELECT file_id, regexp_replace(replace(path, '\\?\UNC\', '\\'), '^\\\\\?\\', '') AS path
    FROM _facts.files WHERE NOT superseded AND path IS NOT NULL
) USING (file_id);

-- One version of an agent's definition, as a sync found it. Key: root, project, path, name, valid_from.
CREATE OR REPLACE VIEW definitions AS SELECT
    name,                -- The agent type that it defines; `plugin:name` in a plugin.
    scope,               -- `managed`, `cli` (the `agents` folder of a root), `project`, `user` or `plugin`.
    path,                -- Its file.
    root,                -- The folder of transcripts whose sessions it applies to.
    source,              -- That folder's label.
    project,             -- The project that it applies to. NULL if it applies to all.
    digest,              -- The SHA-256 of the file.
    absent_at,           -- The last sync that did not find it yet. NULL if the first one did.
    valid_from,          -- When the file was saved, or absent_at if that is later.
    valid_until,         -- When it was replaced, or found to be gone. NULL while it is in place.
    last_seen_at,        -- The last sync that found it before then. NULL while it is in place.
    description,         -- Its first 500 characters, with secrets masked.
    tools,               -- The tools that it may use. NULL if it inherits every tool.
    disallowed_tools,    -- The tools that it may not use.
    model,               -- An alias, a model id or `inherit`.
    permission_mode,     -- `permissionMode`.
    max_turns,           -- `maxTurns`.
    skills,              -- The skills that are preloaded.
    mcp_servers,         -- The names in `mcpServers`, without their settings.
    hooks,               -- The events in `hooks`, without their commands.
    memory,              -- `user`, `project` or `local`.
    background,          -- Whether it always runs in the background.
    isolation,           -- `worktree`, if it runs in one.
    effort,              -- From `low` to `max`, or a number.
    color,               -- Its colour in Claude Code.
    initial_prompt,      -- The first 500 characters of `initialPrompt`, with secrets masked.
    cache_ttl,           -- `experimental.cacheTtl`.
    omit_claude_md,      -- `omitClaudeMd`.
    auto_compact_window, -- `autoCompactWindow`.
    faults               -- What is wrong with it, each with a `kind`, a `detail` and a `fix`.
FROM (
    SELECT d.* EXCLUDE (fields), label AS source, unnest(from_json(fields, '{
        "scope": "VARCHAR", "description": "VARCHAR", "tools": ["VARCHAR"], "disallowed_tools": ["VARCHAR"],
        "model": "VARCHAR", "permission_mode": "VARCHAR", "max_turns": "INTEGER", "skills": ["VARCHAR"],
        "mcp_servers": ["VARCHAR"], "hooks": ["VARCHAR"], "memory": "VARCHAR", "background": "BOOLEAN",
        "isolation": "VARCHAR", "effort": "VARCHAR", "color": "VARCHAR", "initial_prompt": "VARCHAR",
        "cache_ttl": "VARCHAR", "omit_claude_md": "BOOLEAN", "auto_compact_window": "INTEGER", "absent_at": "TIMESTAMPTZ",
        "faults": [{"kind": "VARCHAR", "detail": "VARCHAR", "fix": "VARCHAR"}]}'))
    FROM _facts.definitions AS d JOIN _facts.roots ON roots.path = d.root
);
