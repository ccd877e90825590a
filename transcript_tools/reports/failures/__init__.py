"""Reports on what went wrong, and on hooks."""

from transcript_tools.reports.columns import Column, column
from transcript_tools.reports.declaration import HISTORY, Parameter, Report
from transcript_tools.reports.groupings import PERIODS

_PLACES = ("session", "project", "source", "agent_type", "agent", "model", *PERIODS)

REPORTS = [
    Report(
        "failures",
        "List failed calls, hooks, requests and agents, and whether they recovered.",
        function="failures.build:failures",
        sql_by="failures/failures",
        section=HISTORY,
        example="tt failures --unresolved --since 7d",
        parameters=(Parameter("unresolved", "Only work that was left failing.", type=bool, default=False),),
        groupings=("kind", "tool", "error", *_PLACES),
        columns={"sessions": Column("sessions")},
        totals=True,
        lacks_unmeasured=True,
        screen="failures:failures_screen",
    ),
    Report("unresolved", "Each thing that was left failing, once.", function="failures.build:unresolved"),
    Report(
        "corrections",
        "List where you refused a call or interrupted Claude, and what you said.",
        sql="failures/corrections",
        section=HISTORY,
        example="tt corrections --project shop --since 30d",
        screen="corrections:corrections_screen",
        screen_rows=10,
        page=True,
    ),
    Report("last_checks", "The last run of each kind of check.", function="failures.last_checks:build"),
    Report(
        "hooks",
        "Count the runs of your hooks, their failures and their time.",
        sql="failures/hooks",
        section=HISTORY,
        example="tt hooks --since 7d",
        groupings=("hook", "event", *_PLACES),
        columns={
            "runs": column("runs")._replace(drop_priority=0),
            **{name: column(name)._replace(drop_priority=2, only_with=name) for name in ("blocked", "interrupted")},
        },
        totals=True,
    ),
]
