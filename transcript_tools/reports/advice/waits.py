"""Advice that spares questions for permission. It claims only the waits that its own line would have spared."""

import json
from collections import Counter
from collections.abc import Iterator

from transcript_tools.audit.settings import Settings, with_file
from transcript_tools.reports.advice.study import Advice, AdviceContext
from transcript_tools.store.query import query

_LEAST_WAIT_MS = 300_000
_LEAST_WAITS = 5
_MOST_REFUSED = 0.05  # Whoever refuses more edits than this uses the question to review them.
_TIMED = "SELECT count(*), sum(waited_ms) FROM selected_waits WHERE outcome IN ('ok', 'error')"


def advise(study: AdviceContext) -> Iterator[Advice]:
    calls, waited_ms = query(study.connection, _TIMED, study.values).rows[0]
    if calls < _LEAST_WAITS or (waited_ms or 0) < _LEAST_WAIT_MS:
        return
    from transcript_tools.reports.permissions.prompts import changes, judge_rules, read_prompts

    prompts = read_prompts(study.connection, study.values)
    for change in changes(prompts, judge_rules(study.connection, prompts, with_file(Settings(), None).risky)):
        spared = change.spared
        if len(spared) < _LEAST_WAITS or change.saving_ms < _LEAST_WAIT_MS:
            continue
        if change.refused_edits > _MOST_REFUSED * len(spared):
            continue
        if change.rules:
            summary, assumption = "Allow what you keep approving", "Assumes that you trust the project's own checks."
        else:
            summary, assumption = "Stop approving each edit", "Assumes that you can review the edits afterwards."
        if inferred := sum(bool(prompt.inferred) for prompt in spared):
            assumption += f" Inferred from a delay, and not recorded: {inferred:,} of the {len(spared):,}."
        setting = {"allow": change.rules} if change.rules else {"defaultMode": "acceptEdits"}
        yield Advice(
            "permission-waits",
            summary,
            change.evidence,
            assumption,
            f"In .claude/settings.local.json of {change.project or 'the project'}",
            f'"permissions": {json.dumps(setting)}',
            Counter(prompt.thread for prompt in spared).most_common(1)[0][0],
            saving_ms=change.saving_ms,
        )
