"""Advice: what to change, and what that would have saved. docs/methods.md says how savings are estimated."""

from transcript_tools.reports.declaration import DECIDE, SESSION_ID, Report

REPORTS = [
    Report(
        "advise",
        "Say where the money went, and which changes would save the most.",
        function="advice.build:build",
        section=DECIDE,
        example="tt advise --since 30d",
        parameters=(SESSION_ID._replace(help="The start of a session's or an agent's id. Default: all sessions."),),
        screen="advice:advice_screen",
        screen_rows=8,
    ),
    Report("best_advice", "The change that would save the most.", function="advice.build:best"),
]
