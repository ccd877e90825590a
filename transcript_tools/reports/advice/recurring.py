"""Advice on a failure that comes up in session after session, because each one gets round it and forgets.

The line to paste is made of the words of Claude's own calls. Nothing that a tool printed goes into it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime

from transcript_tools.reports.advice.study import Advice, Study, quoted
from transcript_tools.reports.failures.commands import failed_command
from transcript_tools.shell.commands import Command, commands_of
from transcript_tools.store.query import Row, query
from transcript_tools.words import money, plural

Words = tuple[str, ...]

_LEAST_SESSIONS = 3
_CONSISTENT = 2 / 3
_QUIET_SESSIONS = 5  # It has stopped after so many without it, or after three of its usual gaps if that is more.
_PLAIN_WORDS = re.compile(r"[\w./:@+-]{1,40}(?: [\w./:@+-]{1,40}){0,5}")
_ASSUMPTION = "A proposal, made from the calls alone. If mending the cause is easy, do that instead."
_SESSIONS = """
SELECT count(*) FILTER (started_at > $last), count(*) FILTER (ended_at >= $first AND started_at <= $last)
FROM sessions WHERE project = $name
"""
_SUCCESSES = """
SELECT DISTINCT target FROM tool_calls SEMI JOIN (FROM sessions WHERE project = $name) USING (session_id)
WHERE outcome = 'ok' AND ts > $first AND is_shell(tool) = ($tool = 'Bash') AND contains(target, $words)
    AND (is_shell(tool) OR (target = $words AND target_kind IN ('skill', 'agent')))
"""


def advise(study: Study) -> Iterator[Advice]:
    problems = defaultdict(list)
    for failure in study.rows("recurring", least=_LEAST_SESSIONS):
        problems[failure["project"], failure["problem"]].append(failure)
    for failures in problems.values():
        yield from _of_commands(study, failures) if failures[0]["tool"] == "Bash" else _of_names(study, failures)
    for hook in study.rows("broken_hooks", least=_LEAST_SESSIONS):
        if _goes_on(study, hook["project"], hook["sessions"], hook["first_at"], hook["last_at"]):
            yield Advice(
                "recurring-failure",
                "Mend a hook that always fails",
                f"{quoted(hook['command'])} failed {_how_often(hook['failures'], hook['sessions'], hook['project'])}"
                f"{_with(hook['error_text'])}",
                "Claude Code may not record a run that succeeds and prints nothing.",
                "To mend or remove it, find where it is defined under",
                "/hooks",
                hook["example"],
                sessions=hook["sessions"],
            )


def _of_names(study: Study, failures: list[Row]) -> Iterator[Advice]:
    """A skill or an agent type that does not exist."""
    name, noun = failures[0]["target"], "skill" if failures[0]["tool"] == "Skill" else "agent type"
    if _PLAIN_WORDS.fullmatch(name) and _never_worked(study, failures, name):
        line = f"- There is no {noun} named `{name}`. Do that work without it."
        yield from _advice(study, failures, f"Stop calls to the missing {noun} {quoted(name)}", name, line)


def _of_commands(study: Study, failures: list[Row]) -> Iterator[Advice]:
    """A command that sometimes works gets no advice, since no instruction would mend that."""
    by_start = defaultdict(list)
    for failure in failures:
        if command := failed_command(failure["target"], None):
            failure.update(spelled=_spelled(command), instead=_instead(command, failure["next_commands"] or []))
            by_start[failure["spelled"][:1]].append(failure)
    for own in by_start.values():
        changes = Counter(_difference(f["spelled"], f["instead"]) for f in own if f["instead"])
        (wrong, right), times = changes.most_common(1)[0] if changes else (((), ()), 0)
        is_consistent = times >= max(_LEAST_SESSIONS, _CONSISTENT * changes.total())
        # The shortest start that never works: `python` if that is missing, but `npm test` if `npm install` works.
        spelled = Counter(failure["spelled"] for failure in own).most_common(1)[0][0]
        for end in range(
            len(wrong) if is_consistent and spelled[: len(wrong)] == wrong else len(spelled), len(spelled) + 1
        ):
            words, hit = " ".join(spelled[:end]), [f for f in own if f["spelled"][:end] == spelled[:end]]
            if not (_PLAIN_WORDS.fullmatch(words) and _never_worked(study, hit, words)):
                continue
            other = " ".join(right + spelled[len(wrong) : end])
            if is_consistent and spelled[: len(wrong)] == wrong and _PLAIN_WORDS.fullmatch(other):
                line = f"- Run `{other}` in place of `{words}`, which fails in this project."
                worked = f" {plural(times, 'time')}, {quoted(other)} worked next."
            else:
                line, worked = f"- Do not run `{words}`, which fails in this project.", ""
            yield from _advice(study, hit, f"Stop Claude trying {quoted(words)}", words, line, worked)
            break


def _spelled(command: Command) -> Words:
    """As it was written, from its wrappers to its verb."""
    words = command.step.words
    start = len(words) - len(command.words)
    verb = command.verb.rpartition(" ")[2]
    end = words.index(verb, start) if verb and verb in words[max(start, 0) :] else start
    return tuple(words[: max(end, 0) + 1])


def _instead(failed: Command, lines: list[str | None]) -> Words | None:
    """The first command after it that succeeded, and was for the same task or the same operands."""
    for line in filter(None, lines):
        for command in commands_of(line):
            is_alike = command.name == failed.name or (failed.check and command.check == failed.check)
            if is_alike or (failed.arguments and command.arguments == failed.arguments):
                return spelled if (spelled := _spelled(command)) != _spelled(failed) else None
    return None


def _difference(wrong: Words, right: Words) -> tuple[Words, Words]:
    """Without the end that they share, so that `python -m pytest` and `python3 -m pytest` are their first words."""
    while min(len(wrong), len(right)) > 1 and wrong[-1] == right[-1]:
        wrong, right = wrong[:-1], right[:-1]
    return wrong, right


def _never_worked(study: Study, failures: list[Row], words: str) -> bool:
    """Since its first failure, in all of the project's history."""
    first = failures[0]
    asked = {"name": first["project"], "first": first["ts"], "tool": first["tool"], "words": words}
    lines = [line for (line,) in query(study.connection, _SUCCESSES, asked).rows]
    if first["tool"] != "Bash":
        return not lines
    steps = (command.step for line in lines for command in commands_of(line))
    return not any(step.decides and f"{' '.join(step.words)} ".startswith(f"{words} ") for step in steps)


def _advice(
    study: Study, failures: list[Row], summary: str, what: str, line: str, worked: str = ""
) -> Iterator[Advice]:
    last, sessions = failures[-1], len({failure["session_id"] for failure in failures})
    if sessions < _LEAST_SESSIONS or not _goes_on(study, last["project"], sessions, failures[0]["ts"], last["ts"]):
        return
    costs = [failure["cost_usd"] for failure in failures]
    cost = "" if None in costs else f" and {money(sum(costs))}"
    turns = plural(len({failure["turn_id"] for failure in failures}), "turn")
    evidence = (
        f"{quoted(what)} failed {_how_often(len(failures), sessions, last['project'])}{_with(last['error_cause'])}"
    )
    where = "Add to the project's CLAUDE.md"
    if len({failure["agent_type"] for failure in failures}) == 1 and last["agent_id"] != "main" and last["agent_type"]:
        own = study.definition(last["agent_type"]).where
        where = own.replace("In the frontmatter of", "Add to the instructions in") if own else where
    yield Advice(
        "recurring-failure",
        summary,
        f"{evidence} Those calls took {turns}{cost}.{worked}",
        _ASSUMPTION,
        where,
        line,
        (last["session_id"], last["agent_id"]),
        basis_usd=None if None in costs else sum(costs),
        sessions=sessions,
    )


def _goes_on(study: Study, project: str, sessions: int, first: datetime, last: datetime) -> bool:
    since, meanwhile = query(study.connection, _SESSIONS, {"name": project, "first": first, "last": last}).rows[0]
    return bool(since < max(_QUIET_SESSIONS, 3 * meanwhile / sessions))


def _how_often(failures: int, sessions: int, project: str) -> str:
    return f"{plural(failures, 'time')} in {plural(sessions, 'session')} of {project}"


def _with(error: str | None) -> str:
    return f", with {quoted(re.sub(r'^Exit code [0-9]+: ', '', error))}." if error else "."
