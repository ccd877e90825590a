"""Something shaped like a credential was sent to the model, and is in a transcript on disk."""

from collections.abc import Iterator

from transcript_tools.audit.finding import Checked, Finding, Result, Severity
from transcript_tools.audit.history import History

_SECRETS = """
SELECT
    project, session_id, agent_id, agent_type, s.kind, place, count(*) AS n, min(s.ts) AS ts,
    arg_min_null(tool_use_id, s.seq) AS call, arg_min_null(tool, s.seq) AS tool,
    arg_min_null(if(target_kind = 'file' AND mcp_server IS NULL, target, NULL), s.seq) AS file
FROM secrets AS s JOIN selected_agents USING (session_id, agent_id)
LEFT JOIN (
    SELECT DISTINCT ON (session_id, agent_id, tool_use_id) * EXCLUDE (seq, ts)
    FROM tool_calls SEMI JOIN secrets USING (session_id, agent_id, tool_use_id) ORDER BY seq
) USING (session_id, agent_id, tool_use_id)
WHERE true
    AND s.ts >= $since -- when: since
    AND s.ts <= $until -- when: until
GROUP BY ALL
"""
# These are known only by what stands before them, and are often examples or names of variables.
_VAGUE = ("password", "url_password", "bearer_token", "jwt")
_FIX = "If it is real, replace it. Pass secrets by environment variable, and deny reading their files."


def check(history: History) -> Iterator[Result]:
    yield Checked("session", len(history.sessions))
    for row in history.rows(_SECRETS):
        place = row["place"].replace("tool", row["tool"] or "tool")
        evidence = f"{row['kind']} in {place}{f' ({file})' if (file := row['file']) else ''}"
        evidence += f", the first of {row['n']:,}" if row["n"] > 1 else ""
        severity: Severity = "info" if row["kind"] in _VAGUE else "warning"
        yield Finding(severity, row["subject"], evidence, _FIX, row["ts"], row["call"])
