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


def blind_spots(history: History) -> dict[str, list[Unchecked]]:
    """By the rule's name."""
    counts = history.rows(_COUNTS)[0]
    spots = defaultdict(list)
    for rules, lacking in ((_READ_CALLS, "calls"), (_READ_TIMES, "times")):
        for rule in rules:
            spots[rule].append(Unchecked("run", f"whose {lacking} were not recorded", counts[lacking]))
    return spots
