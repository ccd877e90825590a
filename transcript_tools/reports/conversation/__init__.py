"""The words of a session: reading them, and searching them."""

from transcript_tools.reports.declaration import AGENT, HISTORY, ONE_SESSION, SESSION_ID, Parameter, Report

SHOW = Report(
    "show",
    "Read a session's or a subagent's conversation.",
    function="conversation.entries:build",
    section=ONE_SESSION,
    example="tt show 56d7766d --agent a0b0bf4c",
    parameters=(SESSION_ID, AGENT),
    sortable=False,
)
SEARCH = Report(
    "search",
    "Find text in prompts, replies, tool inputs and results.",
    function="conversation.search:build",
    section=HISTORY,
    example='tt search "connection refused" --tool Bash --since 7d',
    parameters=(
        Parameter("text", "What to look for. Case counts if it has a capital letter.", "TEXT", str, ..., True),
        Parameter("regex", "Take the text as a regular expression.", type=bool, default=False),
        Parameter(
            "ignore_case",
            "Ignore case, or heed it.",
            type=bool | None,
            flags=("--ignore-case/--case-sensitive", "-i/-s"),
        ),
        Parameter("tool", "Only this tool's inputs and results, such as Bash.", "NAME"),
    ),
)
REPORTS = [SHOW, SEARCH]
