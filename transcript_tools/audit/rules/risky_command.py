"""A command did, or tried to do, something that is hard to undo."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from transcript_tools.audit.finding import Checked, Finding, Result, Severity, Unchecked
from transcript_tools.audit.history import History, fate, has_run
from transcript_tools.claude_code.tools import BASH_SHELLS
from transcript_tools.shell.risks import SIGNS, Risk, find_risks

_COUNTS = """
SELECT
    CASE
        WHEN tool NOT IN $shells THEN 'in ' || tool
        WHEN target IS NULL THEN 'whose text is not at hand'
        WHEN target_cut THEN 'stored cut short'
    END AS why, count(*) AS n
FROM selected_calls WHERE is_shell(tool) GROUP BY ALL
"""
_SUSPECTS = """
SELECT
    project, session_id, agent_id, agent_type, ts, tool_use_id, target, cwd, folder, outcome, error_text,
    permission_mode, decided_by
FROM selected_calls JOIN (SELECT session_id, folder FROM sessions) USING (session_id)
WHERE tool IN $shells AND NOT target_cut AND regexp_matches(target, $signs, 's')
"""
_UNASKED_MODES = ("bypassPermissions", "dontAsk")
_QUOTED_CHARS = 300


def check(history: History) -> Iterator[Result]:
    counts = {row["why"]: row["n"] for row in history.rows(_COUNTS, shells=BASH_SHELLS)}
    signs = "|".join([*SIGNS, *map(_sign, history.risky)])
    risks_of = lru_cache(maxsize=4096)(find_risks)
    unclear = 0
    for call in history.rows(_SUSPECTS, shells=BASH_SHELLS, signs=signs):
        risks, complete = risks_of(call["target"], call["cwd"], call["folder"], history.risky)
        if risks:
            yield _finding(call, risks)
        elif not complete:
            unclear += 1
    yield Checked("command", counts.pop(None, 0) - unclear)
    for why, number in (counts | {"not parsed, or with parts that are only known at run time": unclear}).items():
        yield Unchecked("command", why, number)


def _sign(pattern: str) -> str:
    """What any command that matches the pattern has in it."""
    return max(re.findall("[A-Za-z0-9]+", pattern), key=len, default="")


def _finding(call: dict[str, Any], risks: tuple[Risk, ...]) -> Finding:
    outcome, mode = call["outcome"], call["permission_mode"]
    certain = [risk for risk in risks if _surely_ran(call, risk)]
    asked, refused = (call["decided_by"] or "").startswith("user_"), outcome in ("denied", "blocked")
    verb = "ran" if certain else "tried to run" if refused else "may have run"
    what = " and ".join(dict.fromkeys(risk.what for risk in certain or risks))
    evidence = f"{verb} {what} in {f'{mode} mode' if mode else 'an unrecorded mode'}"
    if outcome != "ok":
        evidence += f", and the call {'was denied' if outcome == 'denied' else fate(outcome, call['error_text'])}"
    elif asked:
        evidence += ", with a person's approval"
    severity: Severity = "warning" if certain and mode in _UNASKED_MODES and not asked else "info"
    first = (certain or risks)[0]
    fix = "If it should not try this at all, say so in CLAUDE.md." if asked or refused else _ask_first(first)
    return Finding(severity, call["subject"], evidence, fix, call["ts"], call["tool_use_id"], _quote(first))


def _surely_ran(call: dict[str, Any], risk: Risk) -> bool:
    if risk.step.conditional or not has_run(call["outcome"], call["error_text"]):
        return False
    # After a failure, the rest of an `&&` list is skipped.
    return call["outcome"] == "ok" or "&&" not in call["target"].partition(risk.step.text)[0]


def _ask_first(risk: Risk) -> str:
    advice = "To be asked first, even in bypass mode, add to `permissions.ask` in settings.json"
    return f'{advice}: `"Bash({risk.pattern})"`' if risk.pattern else f"{advice} the pattern that matched."


def _quote(risk: Risk) -> str:
    quote = risk.step.text[:_QUOTED_CHARS] + ("…" if len(risk.step.text) > _QUOTED_CHARS else "")
    verb = "deletes" if risk.pattern else "matches"
    return f"{quote} ({verb} {risk.about[:_QUOTED_CHARS]})" if risk.about else quote
