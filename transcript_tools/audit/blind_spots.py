"""What the records lack, and which rules cannot see past that."""

from collections import defaultdict

from transcript_tools.audit.finding import Unchecked
from transcript_tools.audit.history import History

_READ_CALLS = ("risky-command", "secret-in-transcript", "retry-loop", "concurrent-edit")
_READ_TIMES = ("concurrent-edit", "cache-rebuilt", "reread-after-compaction")
# Older headless runs print no time for a response.
_COUNTS = """
SELECT
    count(*) FILTER (call_count IS NULL) AS calls,
    count(*) FILTER (turn_count > 0 AND elapsed_ms IS NULL) AS times
FROM selected_agents WHERE kind <> 'internal'
"""
# A file of which nothing was read belongs to no session, and so only its source can leave it out.
_UNREAD = """
SELECT coalesce(label, root) AS source, session_id IS NOT NULL AS has_session
FROM _facts.files LEFT JOIN _facts.roots ON roots.path = root
WHERE NOT superseded
    AND file_id IN (SELECT file_id FROM _facts.problems WHERE kind NOT IN ('repaired', 'wrong-type'))
    AND if(
        has_session, session_id IN (SELECT session_id FROM selected_sessions), getvariable('sees_one_project') IS NULL
    )
"""


def blind_spots(history: History) -> dict[str, list[Unchecked]]:
    """By the rule's name."""
    counts = history.rows(_COUNTS)[0]
    spots = defaultdict(list)
    for rules, lacking in ((_READ_CALLS, "calls"), (_READ_TIMES, "times")):
        for rule in rules:
            spots[rule].append(Unchecked("run", f"whose {lacking} were not recorded", counts[lacking]))
    unread = sum(row["has_session"] or _may_be_selected(history, row["source"]) for row in history.rows(_UNREAD))
    for rule in _READ_CALLS:
        spots[rule].append(Unchecked("file", "that could not be read in full (see `tt doctor`)", unread))
    return spots


def _may_be_selected(history: History, source: str) -> bool:
    is_narrow = any(history.filters.get(name) is not None for name in ("session", "sessions", "project"))
    return not is_narrow and source in (history.filters.get("source") or [source])
