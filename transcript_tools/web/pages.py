"""The served pages, each with the reports that it needs and its view. The navigation is made from this list."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from werkzeug import Response

from transcript_tools.errors import NotFound
from transcript_tools.reports.catalogue import REPORTS
from transcript_tools.reports.conversation.search import search as find
from transcript_tools.reports.result import Request
from transcript_tools.views import advice, agent_types, audit, comparison, failures, files, overview, permissions, tools
from transcript_tools.views.blocks import Blocks, Cell, Pending, Section, Title, section
from transcript_tools.views.table import screen_of, with_rows
from transcript_tools.web import session_pages
from transcript_tools.web.moment import moment
from transcript_tools.web.results import ADVICE, AUDIT, COMPACTIONS, Part
from transcript_tools.web.visit import Visit

_HITS = 25
_SESSIONS = Part("sessions")
_CHOICES = {"choices": Part("choices", only={})}


class Page(NamedTuple):
    """It has an entry in the navigation, unless it stands `under` that of another."""

    answer: Callable[[Visit], str | Response]
    under: str | None = None
    filtered: bool = True


def _page(view: Callable[..., Blocks], parts: Mapping[str, Part], *asked: str, under: str | None = None) -> Page:
    """`view` takes the results of `parts`, and then what the address says for each name in `asked`."""

    def answer(visit: Visit) -> str:
        with visit.opened() as connection:
            visit.gather(connection, {**_CHOICES, **parts})
        return visit.render(blocks=view(visit.found, *map(visit.query.get, asked)))

    return Page(answer, under)


def _declared(name: str) -> Page:
    """The page of a report that has none of its own: what its command shows, with all rows."""

    def view(parts: Pending) -> Blocks:
        title, result = Title(Cell(name.capitalize()), [Cell(REPORTS[name].summary)]), parts[name]
        return [title, Section(name, "", result and screen_of(result))]

    return _page(view, {"sessions": _SESSIONS, name: Part(name, Request(limit=0, format="table"), stage=1)})


def _failures(visit: Visit) -> str | Response:
    """The problems of all kinds, or each failed call of one `tool`."""
    if "tool" not in visit.query:
        return _page(failures.page, _FAILURES).answer(visit)
    parts = {"sessions": _SESSIONS, "failures": Part("failures", stage=1)}
    return _page(tools.failures_page, parts, "tool", "outcome").answer(visit)


def _comparison(visit: Visit) -> Part:
    return Part("compare", Request(arguments={"at": visit.query.get("at")}, format="table"), stage=1)


def _compare(visit: Visit) -> str | Response:
    return _page(comparison.page, {"compare": _comparison(visit)}, "agent_type").answer(visit)


def _agent_type(visit: Visit) -> str:
    name = visit.text("agent_type")
    parts = {
        "sessions": _SESSIONS,
        "types": Part("agents"),
        "by_version": Part("agents", Request("definition")),
        "versions": Part("versions"),
        "runs": Part("chains"),
    }
    with visit.opened() as connection:
        visit.gather(connection, _CHOICES | parts)
        if not visit.result("types").count:  # Main threads and Claude Code's own requests are no delegations.
            visit.gather(connection, {"totals": Part("totals")})
        has_runs, is_defined = (visit.result(part).count for part in ("runs", "versions"))
        if not (has_runs or is_defined or ("agent_type", name) in visit.result("choices").table.rows):
            raise NotFound(f"No agent of the type {name!r} has run, and no file defines it.")
        visit.gather(connection, {"audit": AUDIT} | ({"compare": _comparison(visit)} if has_runs else {}))
    return visit.render(blocks=agent_types.page_of_one(visit.found, name))


def _file(visit: Visit) -> str | Response:
    changes = Part("files", Request(arguments={"path": visit.text("path")}), stage=1)
    return _page(files.page_of_one, {"sessions": _SESSIONS, "changes": changes}, "path").answer(visit)


def _search(visit: Visit) -> str:
    text, number = visit.query.get("q", ""), visit.number("page") or 1
    with visit.opened() as connection:
        visit.gather(connection, _CHOICES | {"sessions": _SESSIONS, "commits": Part("commits")})
    sessions, commits = visit.result("sessions"), visit.result("commits").table.dicts()
    made = {commit["session_id"] for commit in commits if commit["sha"][:7] == text[:7].lower()}
    rows = [
        row
        for row in sessions.table.rows
        if text.casefold() in (row[1] or "").casefold() or row[0].startswith(text) or row[0] in made
    ]
    titled = with_rows(sessions, rows if text and number == 1 else [])
    named = section("titles", "Sessions with this title or commit", titled, partial(overview.sessions_table, most=8))
    is_regex, offset = "regex" in visit.query, (number - 1) * _HITS
    hits = partial(find, visit.results.database, text, visit.filters, regex=is_regex, limit=_HITS, offset=offset)
    can_search = bool(text) and not visit.is_export
    found = visit.results.recall((text, is_regex, offset, visit.selected), hits, can_search and visit.stage > 0)
    visit.later_stages += [1] if can_search and not found else []
    heading = Title(Cell("Search"), [Cell("Prompts, replies, calls and their results")])
    return visit.render("search", heading=heading, named=named, found=found, number=number, can_search=can_search)


_OVERVIEW = {
    "totals": Part("totals"),
    "days": Part("usage", Request("day,model")),
    "sessions": _SESSIONS,
    "projects": Part("usage", Request("project"), stage=1),
    "types": Part("usage", Request("agent_type"), stage=1),
    "models": Part("usage", Request("model"), stage=1),
    "compare": Part("compare", Request(format="table"), stage=1, optional=True),
    "audit": AUDIT,
    "advice": Part("best_advice", stage=2),
    "unresolved": Part("unresolved", stage=1),
}
_FAILURES = {
    "sessions": _SESSIONS,
    "unresolved": Part("unresolved", stage=1),
    "failures": Part("failures", Request(limit=0, format="table"), stage=2),
}
_TOOLS = {
    "tools": Part("tools"),
    "tools_by_type": Part("tools", Request("tool,agent_type")),
    "hooks": Part("hooks"),
    "compactions": COMPACTIONS,
}


def pages() -> dict[str, Page]:
    return {
        "overview": _page(overview.page, _OVERVIEW, "project"),
        "sessions": _page(overview.sessions_page, {"sessions": _SESSIONS}),
        "agents": _page(agent_types.page, {"types": Part("agents"), "runs": Part("delegations")}),
        "advice": _page(advice.page, {"totals": Part("totals"), "sessions": _SESSIONS, "advice": ADVICE}),
        "compare": Page(_compare),
        "failures": Page(_failures),
        "audit": _page(audit.page, {"sessions": _SESSIONS, "audit": AUDIT}, "rule"),
        "permissions": _page(permissions.page, {"permissions": Part("permissions", stage=1)}),
        "files": _page(files.page, {"files": Part("files", stage=1)}),
        "tools": _page(tools.page, _TOOLS),
        **{name: _declared(name) for name, report in REPORTS.items() if report.page},
        "projects": _page(
            partial(overview.shares_page, by="project"), {"usage": Part("usage", Request("project"))}, under="overview"
        ),
        "models": _page(
            partial(overview.shares_page, by="model"), {"usage": Part("usage", Request("model"))}, under="overview"
        ),
        "type": Page(_agent_type, "agents"),
        "file": Page(_file, "files"),
        "search": Page(_search, "search"),
        "session": Page(session_pages.session, "sessions", filtered=False),
        "agent": Page(session_pages.agent, "sessions", filtered=False),
        "moment": Page(moment, "sessions", filtered=False),
    }
