"""What each tool does: it syncs, runs a report, and gives the lines that the command of its name prints."""

from typing import Any, cast

from transcript_tools.errors import NotFound
from transcript_tools.mcp.confinement import ProjectDatabase
from transcript_tools.mcp.pages import Answer, quoted
from transcript_tools.render.terminal.grid import Screen
from transcript_tools.render.terminal.painter import result_screen
from transcript_tools.reports.declaration import DECIDE
from transcript_tools.reports.filters import FILTER_HELP, Filters
from transcript_tools.reports.lookup import choose
from transcript_tools.reports.resolving import period_notes, resolve, selection_notes
from transcript_tools.reports.result import Request
from transcript_tools.reports.runner import run
from transcript_tools.store.connection import Connection
from transcript_tools.store.database import Database
from transcript_tools.store.query import names_of
from transcript_tools.views.text import describe, last_component, one_line, short

Arguments = dict[str, Any]

_ENTRIES, _HITS = 60, 30
_TYPES = "SELECT agent_type FROM agents WHERE agent_type IS NOT NULL UNION SELECT name FROM definitions ORDER BY 1"
_ONE_PROJECT = "Only this project was seen. Agents and settings of the user's own folder may serve other projects too."


def report(database: Database, sync: bool, name: str, given: Arguments) -> Answer:
    filters = _take_filters(given)
    by, sort, limit = (given.pop(key, None) for key in ("by", "sort", "limit"))
    # A definition may have been edited where no session has run since.
    with database.open(sync=sync, all_projects=name == "audit") as connection:
        _refuse_unknown_type(connection, filters)
        values = resolve(connection, filters)
        result = run(connection, name, values, Request(by, sort, limit, given, "table"))
        lines = result_screen(Screen(), result)
        if name == "agents" and "agent_type" in values and result.count:
            runs = run(connection, "chains", values, Request(limit=limit, format="table"))
            lines += [
                "",
                "Its runs, by session, the latest first. `session` with an id gives its answer.",
                *result_screen(Screen(), runs),
            ]
        notes = [*result.caveats, *selection_notes(values)]
        notes += [] if name == "audit" else period_notes(connection, values)  # The audit says so itself.
    if isinstance(database, ProjectDatabase) and result.report.section == DECIDE:
        notes.append(_ONE_PROJECT)
    return Answer(lines, notes)


def show(database: Database, sync: bool, name: str, given: Arguments) -> Answer:
    from transcript_tools.render.terminal.conversation import conversation_screen
    from transcript_tools.reports.conversation.entries import conversation

    with database.open(sync=sync) as connection:
        chosen = choose(connection, {}, given)
        found = conversation(connection, chosen["session"], chosen["agent"], _ENTRIES, given.get("first_seq", 0))
    lines = conversation_screen(Screen(), found, full=given.get("full", False))
    return Answer(lines, found.notes, f"first_seq={found.next_seq}" if found.next_seq else None)


def search(database: Database, sync: bool, name: str, given: Arguments) -> Answer:
    from transcript_tools.reports.conversation import search

    filters = _take_filters(given)
    with database.open(sync=sync) as connection:
        _refuse_unknown_type(connection, filters)
    found = search.search(database, filters=filters, limit=_HITS, **given)
    lines, session = [], None
    for hit in found.hits.dicts():
        if hit["session_id"] != session:
            session = hit["session_id"]
            project, title = last_component(hit["project"] or ""), short(hit["title"] or "", 60)
            lines.append(one_line(f"session {describe('session_id', session)} {project} {title}"))
        place = [describe("ts", hit["ts"]), hit["agent_id"] != "main" and hit["agent_type"], hit["agent_id"]]
        place += [f"seq={hit['seq']}", hit["tool"], hit["kind"]]
        lines.append("  " + one_line(f"{' '.join(filter(None, place))}: {hit['snippet']}"))
    sequel = f"offset={given.get('offset', 0) + _HITS}" if found.has_more else None
    return Answer(["Hits, the latest session first:", *lines] if lines else ["Nothing matches."], found.notes, sequel)


def _take_filters(given: Arguments) -> Filters:
    return cast(Filters, {name: given.pop(name) for name in FILTER_HELP if name in given})


def _refuse_unknown_type(connection: Connection, filters: Filters) -> None:
    """A model guesses at a type's name from the user's words, and must not take a miss for an empty history."""
    for wanted in names_of(filters, "agent_type") or ():
        known = [name for (name,) in connection.execute(_TYPES).fetchall()]
        if wanted.lower() not in map(str.lower, known):
            raise NotFound(f"No agent type is named {wanted!r}. The types follow. {quoted(', '.join(known))}")
