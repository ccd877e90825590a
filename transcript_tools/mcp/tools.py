"""The tools, as a model is told of them. Only the arguments that are named here are offered: some others name files."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, create_model

from transcript_tools.mcp import answers, sql
from transcript_tools.mcp.pages import Answer
from transcript_tools.reports.catalogue import REPORTS
from transcript_tools.reports.filters import BY_NAME, FILTER_HELP
from transcript_tools.store.database import Database
from transcript_tools.store.schema import public_tables

_Count = Annotated[int, Field(ge=0, lt=2**31)]
_FILTERS = "since until session agent_type"
# Blocks of five hours are the account's, and one project's turns would open others.
_ONLY_FOR_ALL_PROJECTS = ("project", "source", "block")
# Each one's type and description. A report's own parameters bring theirs.
_ARGUMENTS: dict[str, tuple[Any, str]] = {
    **{
        name: (str | list[str] if name in BY_NAME else str, help.text.replace("; repeatable", "; a list means any"))
        for name, help in FILTER_HELP.items()
    },
    "id": (str, "A session's or a subagent's id, or its start. Default: the latest session, usually the current one."),
    "agent": (str, "One subagent of that session, by its id."),
    "sort": (str, "A column, such as cost."),
    "limit": (_Count, "At most this many rows. With 0, no list or text is shortened."),
    "page": (Annotated[int, Field(ge=1)], "Of a long result."),
    "text": (str, "What to look for. Case counts if it has a capital letter."),
    "regex": (bool, "Whether `text` is a regular expression."),
    "tool": (str, "Only this tool's inputs and results, such as Bash."),
    "offset": (_Count, "Skip this many hits."),
    "first_seq": (_Count, "Start at this place, such as the seq of a search hit."),
    "full": (bool, "Unfold tool inputs and results."),
    "query": (str, "One SELECT."),
}
_REQUIRED = ("text", "query")


class Tool(NamedTuple):
    """`arguments` are names with spaces between them. By default, it runs the report of its name."""

    name: str
    description: str
    arguments: str
    answer: Callable[[Database, bool, str, dict[str, Any]], Answer] = answers.report


_TOOLS = [
    Tool(
        "sessions",
        "List past Claude Code sessions with their ids, titles, dates and costs, the latest first. Use it to find a "
        "session's id, or with sort=cost the most expensive ones.",
        "since until agent_type project sort limit",
    ),
    Tool(
        "session",
        "What happened in one session: its cost, its tree of subagents with their ids and costs, how its last checks "
        "ended, its commits, tools, failures and changed files. `commit` finds the session that made one. With a "
        "subagent's id: what that agent was asked, did and answered (limit=0 gives its whole answer).",
        "id agent commit limit",
    ),
    Tool(
        "advise",
        "Explain why a session or a period was expensive or slow: where the money went, the costliest prompts and "
        "agents, and which changes would have saved the most, each with the setting to paste.",
        "id since until agent_type project limit",
    ),
    Tool(
        "usage",
        "Sum tokens and cost by day, model, agent type, branch, prompt, skill or pull request. Use it for how much "
        "was spent, and `advise` for why.",
        f"by {_FILTERS} model project as_model sort limit",
    ),
    Tool(
        "limits",
        "List the five-hour and weekly windows of the user's subscription: how full each got, whether they were "
        "locked out, and what was spent in it. by=[session] shows what used it up.",
        "window by since until project limit",
    ),
    Tool(
        "agents",
        "List the types of subagent that ran, with their runs, outcomes, turns and costs. With agent_type it also "
        "lists that type's runs with their ids: the first step to what a reviewer or another agent found.",
        f"by {_FILTERS} project as_model sort limit",
    ),
    Tool(
        "audit",
        "Check subagents against their definitions, and find risks and waste: tools granted but never used, read-only "
        "agents that wrote, turn limits hit, risky commands, secrets. Each finding has a fix. Use it to tighten an "
        "agent's `tools` or improve its definition.",
        f"{_FILTERS} project rule limit",
    ),
    Tool(
        "failures",
        "List the tool calls, hooks, API requests and subagents that failed, with the cause and whether they "
        "recovered. by=[error] gives the commonest causes.",
        f"unresolved by {_FILTERS} project limit",
    ),
    Tool(
        "corrections",
        "List where the user refused a call with a reason, or interrupted and then typed a prompt, with their words. "
        "Use it to propose rules for CLAUDE.md. Not every one is a correction.",
        f"{_FILTERS} project limit",
    ),
    Tool(
        "files",
        "List the files that past sessions changed. With a path: which session and agent changed it, when and for "
        "what.",
        f"path {_FILTERS} project limit",
    ),
    Tool(
        "permissions",
        "List the calls that waited for the user's permission or were denied, and suggest `permissions.allow` rules "
        "for Claude Code's settings. For a subagent's list of tools, use `audit`.",
        f"{_FILTERS} project limit",
    ),
    Tool(
        "compare",
        "Tell whether a change helped: this period against the one before, or with agent_type the last two versions "
        "of that agent's definition. Says whether each difference is more than chance.",
        "at by since until agent_type project",
    ),
    Tool(
        "search",
        "Find text in past prompts, replies, subagents' answers, tool inputs and results. Each hit has the session, "
        "agent and seq that `show` takes.",
        f"text regex tool {_FILTERS} project offset",
        answers.search,
    ),
    Tool(
        "show",
        "Read a session's or a subagent's conversation, a stretch at a time. It is long: try `session` or `search` "
        "first.",
        "id agent first_seq full",
        answers.show,
    ),
]
_SQL = Tool(
    "sql",
    f"Run a read-only DuckDB query, for what no other tool answers: {sql.ROWS} rows at most, in {sql.SECONDS} s. "
    f"Tables: {', '.join(table.name for table in public_tables())}. The views selected_turns, selected_calls and "
    "selected_agents add project, title and agent_type. To learn a table: SELECT column_name, comment FROM "
    "duckdb_columns() WHERE table_name = 'turns' AND schema_name = 'main'. Sums lack the `unmeasured` agents.",
    "query",
    sql.sql,
)


def offered(*, all_projects: bool) -> list[Tool]:
    return [*_TOOLS, _SQL] if all_projects else _TOOLS


def arguments_model(tool: Tool, *, all_projects: bool) -> type[BaseModel]:
    """It refuses any other argument, which a model would otherwise believe to have had an effect."""
    known, hidden = dict(_ARGUMENTS), () if all_projects else _ONLY_FOR_ALL_PROJECTS
    if report := REPORTS.get(tool.name):
        known |= {own.name: (own.type, own.help) for own in report.parameters if own.name not in ("id", "agent")}
        if tool.name == "advise":
            known["id"] = (str, "One session's id, or its start. Default: all sessions.")
        if groupings := tuple(name for name in report.groupings if name not in hidden):
            known["by"] = (list[Literal[groupings]], "Group by these.")  # type: ignore[valid-type]
    fields: dict[str, Any] = {
        name: (known[name][0], Field(... if name in _REQUIRED else None, description=known[name][1]))
        for name in [*tool.arguments.split(), "page"]
        if name not in hidden
    }
    return create_model(tool.name, __config__=ConfigDict(extra="forbid", coerce_numbers_to_str=True), **fields)
