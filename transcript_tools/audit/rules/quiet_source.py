"""A source has stopped sending transcripts, or its root is missing."""

import os
from collections.abc import Iterator

from transcript_tools.audit.finding import Checked, Finding, Result, Severity, Subject
from transcript_tools.audit.history import History
from transcript_tools.config import cache_folder
from transcript_tools.files.opening import is_url

# The start of the period does not count: the longer a source is quiet, the more it matters.
_SOURCES = """
WITH known AS (
    SELECT coalesce(label, path) AS source, list(coalesce(merged_from, path)) FILTER (NOT is_default) AS paths,
        bool_or(label <> path AND NOT is_default) AS named, bool_or(is_default AND merged_from IS NULL) AS is_here
    FROM _facts.roots WHERE getvariable('sees_one_project') IS NULL GROUP BY ALL
), active AS (
    SELECT source, max(last_active(started_at, ended_at)) AS ts, count(*) AS sessions FROM sessions
    WHERE getvariable('sees_one_project') IS NULL GROUP BY ALL
)
SELECT source, paths, named, bool_or(is_here AND ts IS NOT NULL) OVER () AS is_personal, ts, sessions,
    (epoch(least(now(), selection().until)) - epoch(ts)) / 86400 AS days
FROM known FULL JOIN active USING (source) ORDER BY source
"""
_NO_ONE = Subject(None, None, None, None)
_FIX = "Check its upload. If the machine is retired or its owner is away, accept this in the baseline."


def check(history: History, *, days: float = 7) -> Iterator[Result]:
    """It is for sources that were given a label. Old or lone transcripts that are audited once raise no alarm."""
    if any(history.filters.get(name) is not None for name in ("session", "sessions", "project", "agent_type", "model")):
        return
    database = history.rows("SELECT path FROM duckdb_databases() WHERE database_name = current_database()")[0]["path"]
    is_kept = database and os.path.dirname(os.path.realpath(database)) != os.path.realpath(cache_folder())
    if not (is_kept or history.settings.watches_sources):
        return
    is_gate = history.settings.baseline or history.settings.writes_baseline or history.settings.fail_on
    for row in history.rows(_SOURCES):
        source, ts = row["source"], row["ts"]
        is_one_file = row["paths"] and all(".jsonl" in os.path.basename(path) for path in row["paths"])
        is_watched = row["named"] and source != "stdin" and not is_one_file
        if not is_watched or source not in (history.filters.get("source") or [source]):
            continue
        yield Checked("source")
        if row["paths"] and not any(is_url(path) or os.path.exists(path) for path in row["paths"]):
            what, evidence = "missing", f"the root of {source} is missing"
        elif row["sessions"] is None:
            what, evidence = "empty", f"{source} has sent no session"
        elif ts and row["days"] > days:  # A headless run may have no time at all.
            what, evidence = "quiet", f"{source} has sent nothing for {int(row['days']):,} days"
        else:
            continue
        severity: Severity = "warning" if is_gate and not row["is_personal"] else "info"
        yield Finding(severity, _NO_ONE, evidence, _FIX, ts, source=source, key=(what, source, ts))
