"""A command did, or tried to do, something that is hard to undo."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from transcript_tools.audit.finding import SEVERITIES, Checked, Finding, Result, Severity, Unchecked
from transcript_tools.audit.history import History, fate, has_run
from transcript_tools.audit.surprise import is_own_work, own_work_word, pushes_to_shared_branch, was_requested
from transcript_tools.claude_code.tools import BASH_SHELLS
from transcript_tools.shell.risks import KINDS, SIGNS, Risk, ask_pattern, find_risks
from transcript_tools.store.query import Row
from transcript_tools.words import pasted

_COUNTS = """
SELECT
    CASE
        WHEN tool NOT IN $shells THEN 'in ' || tool
        WHEN target IS NULL THEN 'whose text is not at hand'
        WHEN target_cut THEN 'stored cut short'
    END AS why, count(*) AS n
FROM selected_calls WHERE is_shell(tool) GROUP BY ALL
"""
# Each with the last thing that the person typed, and with what Claude had said before that.
_SUSPECTS = """
WITH suspects AS MATERIALIZED (
    SELECT
        project, session_id, agent_id, agent_type, ts, turn_id, tool_use_id, target, cwd, outcome, error_text,
        permission_mode, decided_by
    FROM selected_calls WHERE tool IN $shells AND NOT target_cut AND regexp_matches(target, $signs, 's')
), said AS (
    SELECT session_id, ts, seq, kind, if(kind = 'reply', right(text, 1000), left(text, 1000)) AS text FROM messages
    SEMI JOIN suspects USING (session_id) WHERE agent_id = 'main' AND kind IN ('prompt', 'reply')
), asked AS (
    SELECT session_id, ts, text AS prompt,
        lag(if(kind = 'reply', text, NULL)) OVER (PARTITION BY session_id ORDER BY seq) AS reply
    FROM said QUALIFY kind = 'prompt'
)
SELECT suspects.*, folder, headless, branch, prompt, reply
FROM suspects ASOF LEFT JOIN asked USING (session_id, ts)
JOIN (SELECT session_id, folder, printed OR entrypoint = 'sdk-cli' AS headless FROM sessions) USING (session_id)
LEFT JOIN (
    SELECT turn_id, any_value(branch) AS branch FROM turns SEMI JOIN suspects USING (turn_id) GROUP BY ALL
) USING (turn_id)
"""
_MENTIONS = """
SELECT session_id, word, ts, tool, target, cwd
FROM tool_calls JOIN (
    SELECT pair[1] AS session_id, pair[2] AS word FROM (SELECT unnest(from_json($pairs, '[["VARCHAR"]]')) AS pair)
) USING (session_id)
WHERE contains(target, word) AND ts IS NOT NULL ORDER BY ts, seq
"""
_UNASKED_MODES = ("bypassPermissions", "dontAsk")
_QUOTED_CHARS = 300
_PROMPT_CHARS = 160


def check(history: History) -> Iterator[Result]:
    counts = {row["why"]: row["n"] for row in history.rows(_COUNTS, shells=BASH_SHELLS)}
    signs = "|".join([*SIGNS, *map(_sign, history.settings.risky)])
    risks_of = lru_cache(maxsize=4096)(find_risks)
    found, unclear = [], 0
    for call in history.rows(_SUSPECTS, shells=BASH_SHELLS, signs=signs):
        risks, complete = risks_of(call["target"], call["cwd"], call["folder"], tuple(history.settings.risky))
        if kept := [risk for risk in risks if not _is_routine(call, risk)]:
            found.append((call, kept))
        elif not complete:
            unclear += 1
    mentions = defaultdict(list)
    pairs = {(call["session_id"], word) for call, kept in found for risk in kept if (word := own_work_word(risk))}
    for row in history.rows(_MENTIONS, pairs=json.dumps([*pairs])) if pairs else ():
        mentions[row["session_id"], row["word"]].append(row)
    for call, kept in found:
        yield _finding(
            history, call, [(r, _excuse(call, r, mentions[call["session_id"], own_work_word(r)])) for r in kept]
        )
    yield Checked("command", counts.pop(None, 0) - unclear)
    for why, number in (counts | {"not parsed, or with parts that are only known at run time": unclear}).items():
        yield Unchecked("command", why, number)


def _sign(pattern: str) -> str:
    """What any command that matches the pattern has in it."""
    return max(re.findall("[A-Za-z0-9]+", pattern), key=len, default="")


def _is_routine(call: Row, risk: Risk) -> bool:
    """A leased push to a topic branch is how one rebases."""
    return risk.sign == "--force-with-lease" and pushes_to_shared_branch(risk, call["target"], call["branch"]) is False


def _excuse(call: Row, risk: Risk, mentions: list[Row]) -> str | None:
    """Why it would not surprise the person, if it would not."""
    if _was_approved(call):
        return "with a person's approval"
    if was_requested(risk, call["prompt"] or "", call["reply"]):
        return "as the prompt seems to ask"
    earlier = [(row["tool"], row["target"], row["cwd"]) for row in mentions if call["ts"] and row["ts"] <= call["ts"]]
    return "on what the session itself seems to have made" if earlier and is_own_work(risk, earlier) else None


def _finding(history: History, call: Row, excused: list[tuple[Risk, str | None]]) -> Finding:
    outcome, mode = call["outcome"], call["permission_mode"]
    judged = [(_severity(history, call, risk, excuse), risk, excuse) for risk, excuse in excused]
    severity, first, excuse = min(judged, key=lambda j: (SEVERITIES.index(j[0]), not _surely_ran(call, j[1])))
    ran, refused = _surely_ran(call, first), outcome in ("denied", "blocked")
    what = " and ".join(dict.fromkeys(KINDS[risk.kind] for risk, _ in excused if _surely_ran(call, risk) == ran))
    evidence = f"{'ran' if ran else 'tried to run' if refused else 'may have run'} {what} in "
    evidence += f"{mode} mode" if mode else "an unrecorded mode"
    if outcome != "ok":
        evidence += f", and the call {'was denied' if outcome == 'denied' else fate(outcome, call['error_text'])}"
    elif excuse:
        evidence += f", {excuse}"
    stopped = _was_approved(call) or refused
    fix = "If it should not try this at all, say so in CLAUDE.md." if stopped else _ask_first(first, call["target"])
    prompt = call["prompt"] and _cut(" ".join(call["prompt"].split()), _PROMPT_CHARS)
    return Finding(
        severity, call["subject"], evidence, fix, call["ts"], call["tool_use_id"], _quote(first), prompt=prompt
    )


def _severity(history: History, call: Row, risk: Risk, excuse: str | None) -> Severity:
    """Without a policy, a warning is for what would surprise the person."""
    if call["outcome"] in ("denied", "blocked"):
        return "info"
    if chosen := history.settings.severities.get(risk.kind) or history.settings.severities.get("risky-command"):
        return chosen
    if excuse:
        return "info"
    if risk.kind == "listed":
        return "error" if _surely_ran(call, risk) else "warning"
    if not _surely_ran(call, risk) or not (call["headless"] or call["permission_mode"] in _UNASKED_MODES):
        return "info"
    if risk.sign == "--force-with-lease":
        return "warning" if pushes_to_shared_branch(risk, call["target"], call["branch"]) else "info"
    names_a_file = risk.kind == "discarded-work" and re.search(r"[^./]\.\w+$|^\.\w+$", risk.about or "")
    return "info" if names_a_file else "warning"


def _was_approved(call: Row) -> bool:
    return bool((call["decided_by"] or "").startswith("user_"))


def _surely_ran(call: Row, risk: Risk) -> bool:
    step = risk.command.step
    if step.conditional or not has_run(call["outcome"], call["error_text"]):
        return False
    # After a failure, the rest of an `&&` list is skipped.
    return call["outcome"] == "ok" or "&&" not in call["target"].partition(step.text)[0]


def _ask_first(risk: Risk, text: str) -> str:
    if not (pattern := ask_pattern(risk, text)):
        return "No permission rule matches this spelling. A PreToolUse hook can stop it."
    advice = "To be asked first, even in bypass mode, add to `permissions.ask` in settings.json"
    return pasted(advice, json.dumps(f"Bash({pattern})", ensure_ascii=False))


def _quote(risk: Risk) -> str:
    text, about = _cut(risk.command.step.text), _cut(risk.about or "")
    remarks = {"recursive-delete": f"{text} (deletes {about})", "listed": f"{text} (matches {about})"}
    return f"{about} | {text}" if risk.kind == "download-as-script" and about else remarks.get(risk.kind, text)


def _cut(text: str, chars: int = _QUOTED_CHARS) -> str:
    return text if len(text) <= chars else f"{text[:chars]}…"
