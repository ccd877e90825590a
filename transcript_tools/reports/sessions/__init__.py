"""Reports on sessions."""

from transcript_tools.reports.columns import column
from transcript_tools.reports.declaration import AGENT, HISTORY, ONE_SESSION, SESSION_ID, Chart, Parameter, Report

REPORTS = [
    Report(
        "session",
        "Show what happened in one session, or to one of its agents.",
        function="sessions.session:build",
        section=ONE_SESSION,
        example="tt session 56d7766d",
        parameters=(
            SESSION_ID._replace(help="The start of a session's or an agent's id. Default: the latest session."),
            AGENT,
            Parameter("commit", "The session that made this commit.", "SHA"),
        ),
        screen="session:session_screen",
        chart=lambda by: Chart("timeline:timeline", (("summary",), ("chains",), ("timeline",))),
    ),
    Report(
        "sessions",
        "List sessions by title, the latest first.",
        sql="sessions/sessions",
        section=HISTORY,
        example="tt sessions --project shop --since 7d",
        columns={
            "source": None,
            "prompts": column("prompts")._replace(drop_priority=2),
            **{name: column(name)._replace(drop_priority=1) for name in ("agents", "turns")},
        },
        totals=True,
    ),
    Report("commits", "The commits that were made.", sql="sessions/commits"),
    Report("pull_requests", "The pull requests that sessions were linked to.", sql="sessions/pull_requests"),
    Report("totals", "The headline figures of a selection.", sql="sessions/totals"),
    Report("choices", "The values that the filters can take.", sql="sessions/choices"),
    Report("summary", "One session with its headline figures.", function="sessions.session:summary"),
    Report("timeline", "Each prompt, turn, call and compaction, in order of time.", sql="sessions/timeline"),
]
