"""Advice on a failure that comes up in session after session, because each one gets round it and forgets.

The line to paste is made of the words of Claude's own calls. Nothing that a tool printed goes into it.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime

from transcript_tools.reports.advice.study import Advice, AdviceContext, quoted
from transcript_tools.reports.failures.commands import failed_command
from transcript_tools.shell.commands import Command, commands_of
from transcript_tools.store.query import Row, query
from transcript_tools.words import money, plural

Words = tuple[str, ...]

_LEAST_SESSIONS = 3
_CONSISTENT = 2 / 3
_QUIET_SESSIONS = 5  # It has stopped after so many without it, or after three of its usual gaps if that is more.
_PLAIN_WORDS = re.compile(r"[\w./:@+-]{1,40}(?: [\w./:@+-]{1,40}){0,5}")
_ASSUMPTION = "This is a proposal. First look for a line in CLAUDE.md that asks for what fails."
_STARTS = (
    "SELECT project, list(epoch(started_at) ORDER BY started_at) FROM sessions WHERE started_at IS NOT NULL GROUP BY 1"
)
_SUCCESSES = """
SELECT DISTINCT target FROM tool_calls SEMI JOIN (FROM sessions WHERE project = $name) USING (session_id)
WHERE outcome = 'ok' AND ts > $first AND CASE $tool
    WHEN 'Bash' THEN tool = 'Bash' AND contains(target, $words)
    ELSE target_kind IN ('skill', 'agent') AND target = $words
END
"""


def advise(study: AdviceContext) -> Iterator[Advice]:
    starts = dict(query(study.connection, _STARTS, {}).rows)
    problems = defaultdict(list)
    for failure in study.rows("recurring", least=_LEAST_SESSIONS):
        command = failure["command"] = failed_command(failure["target"], None) if failure["tool"] == "Bash" else None
        failure["spelled"] = _spelled(command) if command else (failure["target"],)
        if command or failure["tool"] != "Bash":
            problems[failure["project"], failure["problem"], failure["spelled"][0]].append(failure)
    for (project, *_), failures in problems.items():
        if _goes_on(starts[project], _sessions(failures), failures[0]["ts"], failures[-1]["ts"]):
            yield from _of_command(study, failures) if failures[0]["command"] else _of_name(study, failures)
    for hook in study.rows("broken_hooks", least=_LEAST_SESSIONS):
        if _goes_on(starts[hook["project"]], hook["sessions"], hook["first_at"], hook["last_at"]):
            yield Advice(
                "recurring-failure",
                "Mend a hook that always fails",
                _evidence(hook["command"], hook["failures"], hook["sessions"], hook["project"], hook["error_text"]),
                "Claude Code may not record a run that succeeds and prints nothing.",
                "To mend or remove it, find where it is defined under",
                "/hooks",
                hook["example"],
                sessions=hook["sessions"],
            )


def _goes_on(starts: list[float], sessions: int, first: datetime, last: datetime) -> bool:
    """`starts` are those of all the project's sessions."""
    before, up_to = (bisect_right(starts, moment.timestamp()) for moment in (first, last))
    gap = (up_to - before + 1) / sessions
    return sessions >= _LEAST_SESSIONS and len(starts) - up_to < max(_QUIET_SESSIONS, 3 * gap)


def _of_name(study: AdviceContext, failures: list[Row]) -> Iterator[Advice]:
    """A skill or an agent type that does not exist."""
    name, noun = failures[0]["target"], "skill" if failures[0]["tool"] == "Skill" else "agent type"
    if _PLAIN_WORDS.fullmatch(name) and _never_worked(study, failures[0], name):
        line = f"- There is no {noun} named `{name}`. Do that work without it."
        yield _advice(study, failures, f"Stop calls to the missing {noun} {quoted(name)}", name, line)


def _of_command(study: AdviceContext, failures: list[Row]) -> Iterator[Advice]:
    """One that sometimes works gets no advice, since no instruction would mend that."""
    spelled = Counter(failure["spelled"] for failure in failures).most_common(1)[0][0]
    followers = ((f["spelled"], _instead(f["command"], f["next_commands"] or [])) for f in failures)
    changes = Counter(_difference(failed, follower) for failed, follower in followers if follower)
    (wrong, right), times = changes.most_common(1)[0] if changes else ((spelled, ()), 0)
    if wrong == right:
        return
    is_consistent = times >= max(_LEAST_SESSIONS, _CONSISTENT * changes.total()) and spelled[: len(wrong)] == wrong
    # The shortest start that never works: `python` if that is missing, but `npm test` if `npm install` works.
    for end in range(len(wrong if is_consistent else spelled), len(spelled) + 1):
        words, other = " ".join(spelled[:end]), " ".join(right + spelled[len(wrong) : end])
        own = [failure for failure in failures if failure["spelled"][:end] == spelled[:end]]
        if _sessions(own) >= _LEAST_SESSIONS and _PLAIN_WORDS.fullmatch(words) and _never_worked(study, own[0], words):
            line, worked = f"- Do not run `{words}`, which fails in this project.", ""
            if is_consistent and _PLAIN_WORDS.fullmatch(other):
                line = f"- Run `{other}` in place of `{words}`, which fails in this project."
                worked = f" What worked next was {quoted(other)}, {plural(times, 'time')}."
            yield _advice(study, own, f"Stop Claude trying {quoted(words)}", words, line, worked)
            return


def _spelled(command: Command) -> Words:
    """As it was written, from its wrappers to its verb."""
    words = command.step.words
    start = len(words) - len(command.words)
    verb = command.verb.rpartition(" ")[2]
    end = words.index(verb, start) if verb and verb in words[max(start, 0) :] else start
    return tuple(words[: max(end, 0) + 1])


def _instead(failed: Command, lines: list[str | None]) -> Words | None:
    """The first command after it that succeeded, which may be the same one, and was for the same job."""
    for line in filter(None, lines):
        for command in commands_of(line):
            is_alike = command.name == failed.name or (failed.check and command.check == failed.check)
            if is_alike or (failed.arguments and command.arguments[-len(failed.arguments) :] == failed.arguments):
                return _spelled(command)
    return None


def _difference(wrong: Words, right: Words) -> tuple[Words, Words]:
    """Without the end that they share, so that `python -m pytest` and `python3 -m pytest` are their first words."""
    while min(len(wrong), len(right)) > 1 and wrong[-1] == right[-1]:
        wrong, right = wrong[:-1], right[:-1]
    return wrong, right


def _never_worked(study: AdviceContext, first: Row, words: str) -> bool:
    """Since this first failure, in all of the project's history."""
    asked = {"name": first["project"], "first": first["ts"], "tool": first["tool"], "words": words}
    lines = [line for (line,) in query(study.connection, _SUCCESSES, asked).rows]
    if first["tool"] != "Bash":
        return not lines
    steps = (command.step for line in lines for command in commands_of(line))
    return not any(step.decides and f"{' '.join(step.words)} ".startswith(f"{words} ") for step in steps)


def _advice(study: AdviceContext, failures: list[Row], summary: str, what: str, line: str, worked: str = "") -> Advice:
    last, sessions, costs = failures[-1], _sessions(failures), [failure["cost_usd"] for failure in failures]
    cost = None if None in costs else sum(costs)
    took = plural(len({failure["turn_id"] for failure in failures}), "turn") + (f" and {money(cost)}" if cost else "")
    evidence = _evidence(what, len(failures), sessions, last["project"], last["error_cause"])
    where = "Add to the project's CLAUDE.md"
    if len({failure["agent_type"] for failure in failures}) == 1 and last["agent_id"] != "main" and last["agent_type"]:
        own = study.definition(last["agent_type"]).where
        where = own.replace("In the frontmatter of", "Add to the instructions in") if own else where
    return Advice(
        "recurring-failure",
        summary,
        f"{evidence} Those calls took {took}.{worked}",
        _ASSUMPTION,
        where,
        line,
        (last["session_id"], last["agent_id"]),
        basis_usd=cost,
        sessions=sessions,
    )


def _sessions(failures: list[Row]) -> int:
    return len({failure["session_id"] for failure in failures})


def _evidence(what: str, failures: int, sessions: int, project: str, error: str | None) -> str:
    """A pipe can hide further failures."""
    cause = f", with {quoted(re.sub(r'^Exit code [0-9]+: ', '', error))}" if error else ""
    often = f"at least {plural(failures, 'time')} in {plural(sessions, 'session')}"
    return f"{quoted(what)} failed {often} of {project}{cause}."
