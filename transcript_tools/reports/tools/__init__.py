"""Reports on tool calls."""

from transcript_tools.reports.columns import Column, column
from transcript_tools.reports.declaration import HISTORY, Chart, Parameter, Report
from transcript_tools.reports.groupings import PERIODS

_OUTCOMES = ("errors", "denied", "blocked", "interrupted", "pending", "error_rate")


def _chart(by: list[str]) -> Chart:
    if "agent_type" in by:
        return Chart("tools:tools_by_agent", (("tools", "tool", "agent_type"),))
    return Chart("tools:tools", (("tools",),))


REPORTS = [
    Report(
        "tools",
        "Count tool calls, their failures and durations.",
        sql="tools/tools",
        section=HISTORY,
        example="tt tools --by error",
        groupings=(
            *("tool", "server", "skill", "error"),
            *("session", "project", "source", "agent_type", "agent", "model", *PERIODS),
        ),
        previews={"server": "MCP servers", "skill": "Skills", "error": "Commonest failures"},
        omit=lambda asked: _OUTCOMES if "error" in asked else ("last_target",),
        columns={"last_target": None},
        totals=True,
        lacks_unmeasured=True,
        chart=_chart,
    ),
    Report(
        "files",
        "List the files that were changed, or who changed one, when and for what.",
        function="tools.files:build",
        section=HISTORY,
        example="tt files src/checkout.py",
        parameters=(Parameter("path", "A file or folder, or the end of its path.", "[PATH]", positional=True),),
        columns={
            "file": column("file")._replace(least=40),
            "ts": Column("last", drop_priority=2),
            "session_id": Column("in session", drop_priority=3),
            "sessions": Column("sessions", drop_priority=4),
            "agent_types": column("agent_types")._replace(drop_priority=1),
            **dict.fromkeys(("agent_id", "agent_type", "tool", "path", "folder", "unjudged_commands")),
        },
        lacks_unmeasured=True,
        screen="files:files_screen",
    ),
]
