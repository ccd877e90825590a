"""Every report by name, in the order of the help."""

from transcript_tools.reports import (
    advice,
    agents,
    audit,
    comparison,
    contexts,
    conversation,
    failures,
    limits,
    permissions,
    sessions,
    spend,
    tools,
    upkeep,
)
from transcript_tools.reports.declaration import Report

REPORTS: dict[str, Report] = {
    report.name: report
    for subject in (
        sessions,
        conversation,
        spend,
        limits,
        tools,
        failures,
        agents,
        contexts,
        advice,
        comparison,
        audit,
        permissions,
        upkeep,
    )
    for report in subject.REPORTS
}
