"""Soon after a compaction, an agent read unchanged files again that it had read before."""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase

from transcript_tools.audit.finding import Finding, Result
from transcript_tools.audit.history import History
from transcript_tools.claude_code.tools import BASH_SHELLS
from transcript_tools.claude_code.writes import files_written
from transcript_tools.shell.git import LEAVES_FILES
from transcript_tools.shell.paths import is_inside, resolve_path
from transcript_tools.store.query import Row

# A read is repeated if it has the same input and as long a result, and no agent of any session edited the file
# in between. A token is taken as four characters, and priced as the next turn's cache write.
_REREADS = """
WITH compacted AS (
    FROM selected_compactions WHERE kind = 'full'
), reads AS (
    SELECT session_id, agent_id, seq, tool_use_id, target, cwd, result_chars, result_seq,
        lag(seq) OVER same AS earlier_seq, epoch_ms(lag(ts) OVER same) AS from_ms,
        epoch_ms(ts) + coalesce(duration_ms, 0) AS to_ms
    FROM tool_calls SEMI JOIN compacted USING (session_id, agent_id)
    WHERE tool = 'Read' AND outcome = 'ok' AND target IS NOT NULL
    WINDOW same AS (PARTITION BY session_id, agent_id, input_digest, result_chars ORDER BY seq)
), counted AS (
    SELECT session_id, agent_id, seq, cache_write_usd / nullif(cache_write_tokens, 0) AS price,
        row_number() OVER (PARTITION BY session_id, agent_id ORDER BY seq) AS number
    FROM turns SEMI JOIN compacted USING (session_id, agent_id)
), boundaries AS (
    SELECT c.*, number AS first_turn FROM compacted AS c
    ASOF JOIN counted AS t ON t.session_id = c.session_id AND t.agent_id = c.agent_id AND c.seq < t.seq
)
SELECT
    project, c.session_id, c.agent_id, agent_type, c.ts, c.seq AS compaction, tool_use_id, target, cwd, from_ms, to_ms,
    result_chars / 4 AS tokens, result_chars / 4 * price AS waste
FROM reads AS r
ASOF JOIN boundaries AS c ON c.session_id = r.session_id AND c.agent_id = r.agent_id AND r.seq > c.seq
ASOF JOIN counted AS t ON t.session_id = r.session_id AND t.agent_id = r.agent_id AND r.result_seq < t.seq
WHERE earlier_seq < c.seq AND number - first_turn <= $turns AND from_ms <= to_ms AND NOT EXISTS (
    FROM tool_calls AS edit WHERE is_editor(edit.tool) AND edit.outcome = 'ok'
        AND path_key(edit.target) = path_key(r.target)
        AND epoch_ms(edit.ts) <= to_ms AND epoch_ms(edit.ts) + coalesce(edit.duration_ms, 0) >= from_ms
)
QUALIFY sum(result_chars / 4) OVER (PARTITION BY c.session_id, c.agent_id, c.seq) >= $tokens
ORDER BY r.seq, tool_use_id
"""
_COMMANDS = """
SELECT session_id, tool, target, cwd, target_cut, epoch_ms(ts) AS from_ms, from_ms + coalesce(duration_ms, 0) AS to_ms
FROM tool_calls WHERE tool IN $shells AND outcome NOT IN ('denied', 'blocked') AND ts IS NOT NULL
    AND session_id IN (SELECT unnest(from_json($sessions, '["VARCHAR"]')))
ORDER BY ts
"""
_FIX = "Compact between tasks, name what to keep (`/compact keep …`), or leave wide reading to a subagent."


def check(history: History, *, tokens: float = 2000, turns: float = 20) -> Iterator[Result]:
    yield history.count("compaction", "selected_compactions WHERE kind = 'full'")
    rereads = history.rows(_REREADS, tokens=tokens, turns=turns)
    commands = defaultdict(list)
    if sessions := list({read["session_id"] for read in rereads}):
        for command in history.rows(_COMMANDS, shells=BASH_SHELLS, sessions=json.dumps(sessions)):
            commands[command["session_id"]].append(command)
    by_compaction = defaultdict(list)
    for read in rereads:
        if not _changed_by_a_command(read, commands[read["session_id"]]):
            by_compaction[read["subject"], read["compaction"]].append(read)
    for reads in by_compaction.values():
        if (total := int(sum(read["tokens"] for read in reads))) >= tokens:
            yield _finding(reads, total)


def _changed_by_a_command(read: Row, commands: list[Row]) -> bool:
    """Whether a command between the two reads wrote to the file, or to a folder above it."""
    path = resolve_path(read["target"], read["cwd"]) or read["target"]
    for command in commands[: bisect_right(commands, read["to_ms"], key=lambda command: command["from_ms"])]:
        if command["to_ms"] >= read["from_ms"]:
            writes, _ = files_written(
                command["tool"], command["target"], command["cwd"], target_cut=command["target_cut"]
            )
            places = (w.path for w in writes if w.path and w.reason not in ("mkdir", *LEAVES_FILES))
            if any(is_inside(path, place) or fnmatchcase(path, place) for place in places):
                return True
    return False


def _finding(reads: list[Row], tokens: int) -> Finding:
    first, largest = reads[0], max(reads, key=lambda read: (read["tokens"], read["target"]))
    others = len({read["target"] for read in reads}) - 1
    files = largest["target"] + (f" and {others} more" if others else "")
    priced = [read["waste"] for read in reads if read["waste"] is not None]
    evidence = f"compacted, then read about {tokens:,} tokens again: {files}"
    waste = sum(priced) if priced else None
    return Finding("info", first["subject"], evidence, _FIX, first["ts"], first["tool_use_id"], waste_usd=waste)
