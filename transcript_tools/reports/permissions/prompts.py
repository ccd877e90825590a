"""The questions that a person was asked, and the changes to a project's settings that would have spared them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import starmap
from typing import NamedTuple

from transcript_tools.reports.permissions.needs import AskedCall, NeededRule, needs_of
from transcript_tools.reports.permissions.safety import Refusals, accept_edits_covers, objection, rules_suffice
from transcript_tools.reports.runner import sql_file
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Values, query
from transcript_tools.words import duration, plural

LEAST_APPROVALS = 3
# After this long the person was away, and Claude would soon have stopped for them anyway.
AWAY_MS = 300_000

Rule = tuple[str | None, NeededRule]  # With its project.


class Prompt(NamedTuple):
    """A call that was asked about or refused. Each of its `needs` gets an equal share of the wait.

    `decision` is `approved`, `saved` (approved for good), `denied`, `blocked` or None. `is_ordinary` says that it was
    asked for want of a rule, and not because of an `ask` rule, a hook, or leaving the sandbox.
    """

    number: int
    call: AskedCall
    needs: list[NeededRule]
    decision: str | None
    waited_ms: int | None
    inferred: bool | None
    is_ordinary: bool
    mode: str | None
    thread: tuple[str, str]


class Change(NamedTuple):
    """Rules to allow in a project or, without `rules`, the mode `acceptEdits`. It would have `spared` those prompts."""

    project: str | None
    rules: list[str]
    spared: list[Prompt]
    refused_edits: int = 0

    @property
    def saving_ms(self) -> int:
        return sum(prompt.waited_ms for prompt in self.spared if prompt.waited_ms and prompt.waited_ms <= AWAY_MS)

    @property
    def evidence(self) -> str:
        untimed = sum(prompt.waited_ms is None for prompt in self.spared)
        away = sum((prompt.waited_ms or 0) > AWAY_MS for prompt in self.spared)
        unseen = "at least " if any(prompt.inferred for prompt in self.spared) else ""  # Quick answers leave no sign.
        estimate = "about " if unseen else "at least " if untimed else ""
        subject = "The mode `acceptEdits`" if not self.rules else "These rules" if self.rules[1:] else "This rule"
        text = f"{subject} would have spared you {unseen}{plural(len(self.spared), 'question')}"
        text += f" and {estimate}{duration(self.saving_ms)} of waiting." if self.saving_ms else "."
        if away:
            text += f" The time leaves out {plural(away, 'wait')} of over {AWAY_MS // 60_000} minutes (time away)."
        if self.refused_edits:
            text += f" It would also have let through {plural(self.refused_edits, 'edit')} that you refused."
        return text


def read_prompts(connection: Connection, values: Values) -> list[Prompt]:
    """The oldest first."""
    needs, size = cache(needs_of), len(AskedCall._fields)
    rows = query(connection, sql_file("permissions/calls"), values).rows
    return [Prompt(n, call := AskedCall(*row[:size]), needs(call), *row[size:]) for n, row in enumerate(rows)]


def judge_rules(connection: Connection, prompts: list[Prompt], risky: Sequence[str]) -> dict[Rule, str | None]:
    """Each need of a prompt, with the reason not to suggest its rule, or None."""
    objections = cache(lambda need: objection(need, risky))
    reasons = {rule: objections(rule[1]) for prompt in prompts for rule in _rules(prompt)}
    approvals: dict[Rule, list[Prompt]] = defaultdict(list)
    saved = set()
    for prompt in prompts:
        for rule in _rules(prompt):
            if prompt.decision == "approved":
                approvals[rule].append(prompt)
            elif prompt.decision == "saved":  # Approvals count from the last time that a rule was saved.
                approvals[rule].clear()
                saved.add(rule)

    def drop(reason: str, applies: Callable[[Rule], bool]) -> bool:
        dropped = [rule for rule, before in reasons.items() if not before and applies(rule)]
        reasons.update(dict.fromkeys(dropped, reason))
        return bool(dropped)

    drop("already saved", lambda rule: rule in saved and len(approvals[rule]) < LEAST_APPROVALS)
    drop("too few approvals", lambda rule: len(approvals[rule]) < LEAST_APPROVALS)
    refusals = cache(lambda: _refusals(connection))
    drop("covers a refused call", lambda rule: refusals().covered_by(rule[1]))
    # A command needs all its rules, so losing one can leave another with too little to spare.
    while drop("would still ask", lambda r: sum(_is_spared(p, reasons) for p in approvals[r]) < LEAST_APPROVALS):
        pass
    return reasons


def changes(prompts: list[Prompt], reasons: dict[Rule, str | None]) -> list[Change]:
    """The largest saving first."""
    by_rules: dict[str | None, list[Prompt]] = defaultdict(list)
    by_mode: dict[str | None, list[Prompt]] = defaultdict(list)
    refused: Counter[str | None] = Counter()
    for prompt in prompts:
        project = prompt.call.project
        if prompt.decision == "approved" and _is_spared(prompt, reasons):
            by_rules[project].append(prompt)
        elif prompt.is_ordinary and prompt.mode in (None, "default", "manual") and accept_edits_covers(prompt.call):
            by_mode[project] += [prompt] if prompt.decision in ("approved", "saved") else []
            refused[project] += prompt.decision == "denied"
    found = [
        Change(project, sorted({need.rule for prompt in spared for need in prompt.needs}), spared)
        for project, spared in by_rules.items()
    ]
    found += [Change(p, [], spared, refused[p]) for p, spared in by_mode.items() if len(spared) >= LEAST_APPROVALS]
    return sorted(found, key=lambda change: (-change.saving_ms, -len(change.spared), change.project or ""))


def _rules(prompt: Prompt) -> list[Rule]:
    return [(prompt.call.project, need) for need in prompt.needs]


def _is_spared(prompt: Prompt, reasons: dict[Rule, str | None]) -> bool:
    return prompt.is_ordinary and not any(map(reasons.get, _rules(prompt))) and rules_suffice(prompt.call)


def _refusals(connection: Connection) -> Refusals:
    """Of the whole history. The table's full name gets past the views that confine the MCP server to one project.

    Nothing of these calls is shown: they only withhold a suggestion.
    """
    database = connection.execute("SELECT current_database()").fetchall()[0][0].replace('"', '""')
    rows = connection.execute(
        f"""SELECT DISTINCT NULL, NULL, tool, target, target_cut, cwd FROM "{database}".main.tool_calls
        WHERE is_refused(outcome, decided_by) AND (is_shell(tool) OR tool = 'WebFetch')"""
    )
    return Refusals(starmap(AskedCall, rows.fetchall()))
