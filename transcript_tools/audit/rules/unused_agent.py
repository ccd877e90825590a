"""An agent of yours never ran, though its description takes up context in every session."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from transcript_tools.audit.definitions import OWN_SCOPES
from transcript_tools.audit.finding import Checked, Finding, Result, Subject, Unchecked
from transcript_tools.audit.history import History
from transcript_tools.claude_code.definitions.definition import type_key
from transcript_tools.store.definitions.versions import Home

# A use counts wherever it was: an agent that one project needs should not be removed for another.
_USED = """
SELECT DISTINCT agent_type FROM agents WHERE agent_type IS NOT NULL AND overlaps_period(started_at, ended_at)
"""


def check(history: History, *, sessions: float = 10) -> Iterator[Result]:
    if history.filters.keys() & {"session", "sessions", "agent_type", "model"}:
        return
    used = {type_key(row["agent_type"]) for row in history.rows(_USED)}
    sees_one_project = history.rows("SELECT getvariable('sees_one_project') AS value")[0]["value"]
    starts: dict[Home, list[float]] = defaultdict(list)
    for session in history.sessions.values():
        starts[session.home].append(session.started or 0)
    chances: Counter[tuple[str, str | None]] = Counter()
    projects = {}
    for home, definitions in history.definitions_today.items():
        # One with an initial prompt is meant to be a main thread, whose type is not recorded.
        for own in (d for d in definitions if d.scope in OWN_SCOPES and d.active and not d.initial_prompt):
            # Files that came with the transcripts have the date of the copy.
            saved = 0 if own.scope == "cli" else history.definitions.first_saved(home, own)
            chances[own.name, own.path] += sum(start >= saved for start in starts[home])
            projects[own.path] = home.project if own.scope == "project" else None
    for (name, path), number in chances.items():
        if type_key(name) in used:
            yield Checked("definition")
        elif sees_one_project and not projects[path]:
            yield Unchecked("definition", "that other projects may use")
        elif number < sessions:
            yield Unchecked("definition", f"seen by fewer than {sessions:g} sessions")
        else:
            yield Checked("definition")
            subject, evidence = (
                Subject(projects[path], None, None, name),
                f"{path} was not spawned in {number:,} sessions",
            )
            yield Finding(
                "info", subject, evidence, "Remove it, or say in its `description` when to use it.", key=(name,)
            )
