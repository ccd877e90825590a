"""A session, a day, a project or a source cost more than the budget that you set."""

import shlex
from collections.abc import Iterator

from transcript_tools.audit.finding import Checked, Finding, Result, Subject, Unchecked
from transcript_tools.audit.history import History
from transcript_tools.store.query import Row
from transcript_tools.words import money, pasted

_SUMS = """
SELECT
    {key} AS key, {owner} AS owner, if(count(DISTINCT project) = 1, min(project), NULL) AS project,
    if(count(DISTINCT source) = 1, min(source), NULL) AS only_source, max(ts) AS ts, round(sum(cost_usd), 6) AS cost,
    bool_or(unmeasured) OR count_unpriced(turn_id, cost_usd) + count_unfinalised(turn_id, usage_final) > 0 AS lacking
FROM _derived.selected_usage GROUP BY key, owner HAVING key IS NOT NULL
"""
# What each budget is for: its key, and the command that breaks such a cost down.
_SCOPES = {
    "session": ("session_id", "tt session {0}"),
    "day": ("ts::DATE", "tt sessions --since {0} --until {0} --sort cost"),
    "month": ("date_trunc('month', ts::DATE)::DATE", "tt usage --since {0} --by week"),
    "project": ("project", "tt sessions --project {0} --sort cost"),
    "source": ("source", "tt sessions --source {0} --sort cost"),
}


def check(
    history: History, *, session: float = 0, day: float = 0, project: float = 0, source: float = 0
) -> Iterator[Result]:
    """The budgets are in dollars, and 0 is none."""
    budgets = history.settings.budgets  # Those of single sources, and of `*` for every source.
    for scope, budget in (("session", session), ("day", day), ("project", project), ("source", source)):
        for row in history.rows(_SUMS.format(key=_SCOPES[scope][0], owner="NULL::VARCHAR")) if budget else ():
            yield from _judged(scope, row, budget)
    for scope in sorted({scope for own in budgets.values() for scope in own}):
        for row in history.rows(_SUMS.format(key=_SCOPES[scope][0], owner="source")):
            if budget := {
                **budgets.get("*", {}),
                **budgets.get(row["owner"], {}),
            }.get(scope, 0):
                yield from _judged(scope, row, budget)
    if named := budgets.keys() - {"*"}:
        known = {row["source"] for row in history.rows("SELECT DISTINCT source FROM sessions")}
        yield Unchecked("budget", "for a source that has no session", len(named - known))


def _judged(scope: str, row: Row, budget: float) -> Iterator[Result]:
    is_over = (row["cost"] or 0) > budget
    if row["lacking"] and not is_over:
        yield Unchecked(scope, "within budget as far as the cost is known")
        return
    yield Checked(scope)
    if is_over:
        owner = row["owner"]
        subject = Subject(row["project"], row["key"] if scope == "session" else None, None, None)
        cost = f"{'at least ' if row['lacking'] else ''}{money(row['cost'])}"
        evidence = f"the {scope}{f' of {owner}' if owner else ''} had cost {cost}, against a budget of {money(budget)}"
        command = _SCOPES[scope][1].format(shlex.quote(str(row["key"])))
        command += f" --source {shlex.quote(owner)}" if owner and scope != "session" else ""
        fix, key = pasted("See where the money went", command), (scope, row["key"], owner)
        yield Finding("error", subject, evidence, fix, row["ts"], source=row["only_source"], key=key)
