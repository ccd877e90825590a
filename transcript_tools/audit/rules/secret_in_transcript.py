"""Something shaped like a credential was sent to the model, and is in a transcript on disk."""

from collections.abc import Iterator

from transcript_tools.audit.finding import Checked, Finding, Result, Severity
from transcript_tools.audit.history import History

# A file counts once for each agent, and anything else by its call or its time, so that a later leak is a new finding.
_SECRETS = """
SELECT
    project, session_id, agent_id, agent_type, s.kind, place, count(*) AS n, min(s.ts) AS ts,
    coalesce(if(target_kind = 'file', target, NULL), tool_use_id, epoch_ms(s.ts)::VARCHAR) AS origin,
    arg_min_null(tool_use_id, s.seq) AS call, arg_min_null(tool, s.seq) AS tool,
    arg_min_null(if(target_kind = 'file' AND mcp_server IS NULL, target, NULL), s.seq) AS file,
    bool_and(
        target_kind IS NOT DISTINCT FROM 'file' AND regexp_matches(replace(target, coalesce(cwd, ''), ''), $test_file)
    ) AS only_in_tests
FROM secrets AS s JOIN selected_agents USING (session_id, agent_id)
LEFT JOIN (
    SELECT DISTINCT ON (session_id, agent_id, tool_use_id) * EXCLUDE (seq, ts)
    FROM tool_calls SEMI JOIN secrets USING (session_id, agent_id, tool_use_id) ORDER BY seq
) USING (session_id, agent_id, tool_use_id)
WHERE in_period(s.ts)
GROUP BY ALL
"""
# These are known only by what stands before them, or often expire within the hour.
_VAGUE = ("password", "url_password", "bearer_token", "cookie", "jwt")
# Tests hold keys that were made for them, and that nothing tells from real ones. The path is below the working folder.
_TEST_FILE = r"(^|[/\\_.-])(tests?|specs?|testdata|fixtures?|mocks?|examples?)([/\\_.-]|$)"
_FIX = "If it is real, replace it. Pass secrets by environment variable, and deny reading their files."


def check(history: History) -> Iterator[Result]:
    yield Checked("session", len(history.sessions))
    for row in history.rows(_SECRETS, test_file=_TEST_FILE):
        is_vague = row["kind"] in _VAGUE
        if is_vague and row["only_in_tests"]:
            continue
        place = row["place"].replace("tool", row["tool"] or "tool")
        evidence = f"{row['kind']} in {place}{f' ({file})' if (file := row['file']) else ''}"
        evidence += f", the first of {row['n']:,}" if row["n"] > 1 else ""
        severity: Severity = "info" if is_vague or row["only_in_tests"] else "warning"
        key = tuple(row[name] for name in ("session_id", "agent_id", "kind", "place", "origin"))
        yield Finding(severity, row["subject"], evidence, _FIX, row["ts"], row["call"], key=key)
