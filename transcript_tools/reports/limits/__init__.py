"""The limits of a subscription, and what used them up."""

from transcript_tools.reports.columns import Column, column
from transcript_tools.reports.declaration import HISTORY, Parameter, Report

REPORTS = [
    Report(
        "limits",
        "List a plan's limit windows: how full they got, and what used them up.",
        sql="limits/windows",
        function="limits.build:build",
        section=HISTORY,
        example="tt limits --window five_hour --by project",
        parameters=(Parameter("window", "Only this kind of window, such as five_hour or seven_day.", "KIND"),),
        groupings=("session", "project", "agent_type", "model"),
        screen="limits:limits_screen",
        page=True,
        columns={
            "source": column("source")._replace(only_with="other_sources"),
            "started_at": None,
            "hit": None,
            "resets_at": Column("resets"),
            "used_percent": Column("used"),
            "locked_ms": Column("locked out"),
            "cost_share": Column("share", drop_priority=2),
            "turns": column("turns")._replace(drop_priority=3),
            "total_tokens": column("total_tokens")._replace(drop_priority=4),
        },
    ),
]
