-- Rules that several queries need. Users can call them in their own SQL.

CREATE OR REPLACE MACRO canonical_model(id) AS lower(trim(id))
    .regexp_replace('^.*(claude-)', '\1')
    .regexp_replace('(-\d{8}|-latest|-v\d+(:\d+)?|@.*|\[.*\])+$', '')
    .regexp_replace('^(claude-.*?)(-\d{8})?-fast$', '\1')
    .regexp_replace('^(claude-.*\d)\.(\d)', '\1-\2')
    .regexp_replace('^claude-([4-9](?:-\d+)?)-([a-z]+)$', 'claude-\2-\1')
    .regexp_replace('^(claude-[a-z]+-\d+)-0$', '\1');

CREATE OR REPLACE MACRO version_number(version) AS
    try_cast(regexp_extract(version, '^\d+\.\d+\.\d+').string_split('.') AS INTEGER[3])::INTEGER[];

-- The cloud that served a response, where its message id or its model tells.
CREATE OR REPLACE MACRO cloud_of(message_id, model) AS CASE
    WHEN starts_with(message_id, 'msg_bdrk_') OR regexp_matches(model, '^(arn:aws|([a-z-]+\.)?anthropic\.)') THEN 'bedrock'
    WHEN starts_with(message_id, 'msg_vrtx_') OR contains(model, '@') THEN 'vertex'
END;

-- A worktree counts as its repository, unless it is kept in a home folder. On Windows, a terminal writes `C:`
-- and VS Code `c:`.
CREATE OR REPLACE MACRO repository_folder(cwd) AS coalesce(
    nullif(regexp_extract(cwd, '^(/root|/home/[^/]+|(\w:)?[/\\]Users[/\\][^/\\]+)[/\\]\.worktrees[/\\][^/\\]+'), ''),
    regexp_replace(cwd, '([/\\]\.claude[/\\]|[/\\]?\.)worktrees[/\\].*', '')
).regexp_replace('^[a-z]:', upper(regexp_extract(cwd, '^[a-z]:')));

-- The length of a folder that is at or above `here`, and 0 for any other.
CREATE OR REPLACE MACRO nearness(folder, here) AS
    if(starts_with(replace(here, '\', '/') || '/', rtrim(replace(folder, '\', '/'), '/') || '/') AND folder <> '/', length(folder), 0);

-- Equal for all spellings of a Windows path, which differ in case and slashes.
CREATE OR REPLACE MACRO path_key(path) AS if(path[2] = ':', lower(replace(path, '\', '/')), path);

CREATE OR REPLACE MACRO skill_name(command) AS nullif(regexp_extract(command, '^/?(\S+)', 1), '');

-- With the next line, if the first is only an exit code.
CREATE OR REPLACE MACRO first_line(error) AS
    regexp_extract(error, '^(Exit code \d+\s+)?[^\n]*').regexp_replace('(\d)\s*\n\s*', '\1: ');

-- Equal for errors that differ only in paths and numbers.
CREATE OR REPLACE MACRO problem_of(cause) AS regexp_replace(cause[:160], '[^\s''"`]*[/\\][^\s''"`]*|\b[0-9a-f]*\d[0-9a-f.]*(m?s)?\b', '', 'g');

-- Prices change at midnight UTC. A request without a time gets the latest.
CREATE OR REPLACE MACRO price_day(ts) AS make_timestamp(coalesce(epoch_us(ts), 7e15::BIGINT))::DATE;

-- The list price of each row of a table or CTE. It needs the columns `model_name`, `speed`, `region`, `ts`,
-- `context_tokens` and the five counts of tokens, as in `turns`. The rates are for a million tokens.
CREATE OR REPLACE MACRO with_prices(requests) AS TABLE
SELECT
    request.*,
    CASE region WHEN 'us' THEN us_only WHEN 'regional' THEN regional ELSE 1 END AS region_factor,
    region_factor * input AS input_rate,
    region_factor * output AS output_rate,
    region_factor * cache_read AS cache_read_rate,
    region_factor * cache_write_5m AS cache_write_5m_rate,
    region_factor * cache_write_1h AS cache_write_1h_rate,
    web_search / 1e3 AS search_usd,
    input_tokens * input_rate / 1e6 AS input_usd,
    output_tokens * output_rate / 1e6 AS output_usd,
    cache_read_tokens * cache_read_rate / 1e6 AS cache_read_usd,
    (cache_write_tokens * cache_write_5m_rate + coalesce(cache_write_1h_tokens, 0) * (cache_write_1h_rate - cache_write_5m_rate)) / 1e6 AS cache_write_usd,
    input_usd + output_usd + cache_read_usd + cache_write_usd AS tokens_usd
FROM query_table(requests) AS request
LEFT JOIN prices
    ON prices.model = model_name AND prices.speed = if(request.speed = 'fast', 'fast', 'standard')
    AND price_day(ts) BETWEEN since AND coalesce(until - 1, '9999-01-01')
    AND greatest(context_tokens, 1) > above_tokens AND coalesce(context_tokens, 0) <= coalesce(up_to_tokens, 1e18::BIGINT);
