"""Claude Code refused to start a subagent, or a session had more or deeper ones than its default limits allow."""

from collections.abc import Iterator

from transcript_tools.audit.finding import Checked, Finding, Result
from transcript_tools.audit.history import History
from transcript_tools.claude_code.tools import SPAWNERS

_REFUSED = """
SELECT project, session_id, agent_id, agent_type, min(ts) AS ts, arg_min(tool_use_id, seq) AS call, count(*) AS n,
    regexp_extract(lower(error_text), '^(?:error: )?(concurrent subagent|subagent spawn|subagent nesting) limit', 1)
        AS "limit"
FROM selected_calls WHERE tool IN $spawners AND outcome <> 'ok' AND "limit" <> '' GROUP BY ALL
"""
# The defaults by version are from Claude Code's changelog. Teammates, workflow agents, forks and resumed
# runs are outside these limits.
_EXCEEDED = """
WITH subagents AS (
    SELECT session_id, agent_id, chain, depth, runs, started_at, ended_at, spawn_tool_use_id FROM agents
    WHERE kind = 'subagent' AND session_id IN (SELECT session_id FROM selected_sessions)
), measured AS (
    SELECT session_id, agent_id, 'depth' AS measure, count(*) AS n
    FROM (SELECT session_id, agent_id, unnest(string_split(chain, '/')) AS above FROM subagents WHERE depth > 1)
    WHERE (session_id, above) IN (SELECT (session_id, agent_id) FROM subagents) GROUP BY ALL
    UNION ALL
    SELECT session_id, agent_id, 'concurrency', sum(step) OVER (PARTITION BY session_id ORDER BY moment, step, agent_id)
    FROM (
        SELECT session_id, agent_id, unnest([started_at, ended_at]) AS moment, unnest([1, -1]) AS step
        FROM subagents WHERE runs = 1 AND ended_at > started_at
    )
    QUALIFY step = 1
    UNION ALL
    SELECT session_id, agent_id, 'count', row_number() OVER (PARTITION BY session_id ORDER BY started_at, agent_id)
    FROM subagents
), limited AS (
    SELECT *, version_number(client_version) AS v,
        nullif(CASE measure WHEN 'depth' THEN $depth WHEN 'concurrency' THEN $concurrency ELSE $count END, 0) AS chosen,
        coalesce(chosen, CASE
            WHEN measure = 'depth' THEN CASE
                WHEN v >= [2, 1, 219] THEN 3 WHEN v >= [2, 1, 217] THEN 1
                WHEN v >= [2, 1, 172] THEN 5 WHEN v IS NOT NULL THEN 1
            END
            WHEN measure = 'concurrency' AND v >= [2, 1, 217] THEN 20
            WHEN measure = 'count' AND v BETWEEN [2, 1, 212] AND [2, 1, 223] THEN 200
        END) AS most
    FROM measured JOIN selected_agents USING (session_id, agent_id) WHERE n > 1
)
SELECT project, session_id, agent_id, agent_type, ts, spawn_tool_use_id, client_version, measure, n, most, chosen
FROM limited WHERE n > most
QUALIFY row_number() OVER (PARTITION BY session_id, measure ORDER BY n DESC, ts, agent_id) = 1
"""
_WORDS = {
    "depth": ("ran {} layers below the main thread", "CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH"),
    "concurrency": ("was one of {} subagents running at once", "CLAUDE_CODE_MAX_CONCURRENT_SUBAGENTS"),
    "count": ("was subagent number {} of its session", "CLAUDE_CODE_MAX_SUBAGENTS_PER_SESSION"),
}
_MEASURES = {"subagent nesting": "depth", "concurrent subagent": "concurrency", "subagent spawn": "count"}


def check(history: History, *, depth: float = 0, concurrency: float = 0, count: float = 0) -> Iterator[Result]:
    """A threshold of 0 stands for the default of the session's version."""
    yield Checked("run", sum(run.kind == "subagent" for run in history.runs.values()))
    for row in history.rows(_REFUSED, spawners=SPAWNERS):
        measure = _MEASURES[row["limit"]]
        evidence = f"the {measure} limit kept {row['n']:,} of its subagents from starting"
        fix = f"Delegate less at a time, or raise {_WORDS[measure][1]}."
        key = row["session_id"], row["agent_id"], measure
        yield Finding("warning", row["subject"], evidence, fix, row["ts"], row["call"], key=key)
    for row in history.rows(_EXCEEDED, depth=depth, concurrency=concurrency, count=count):
        words, variable = _WORDS[row["measure"]]
        whose = "the threshold" if row["chosen"] else f"the default limit in {row['client_version']}"
        evidence = f"{words.format(row['n'])}; {whose} is {row['most']:g}"
        fix = f"Check {variable}. If this is meant, set the threshold `spawn-limit.{row['measure']}`."
        where = row["ts"], row["spawn_tool_use_id"]
        yield Finding("warning", row["subject"], evidence, fix, *where, key=(row["session_id"], row["measure"]))
