"""The audit as a report. Its rules are in `transcript_tools.audit`."""

from transcript_tools.reports.declaration import DECIDE, Parameter, Report

_MANY = list[str] | None

AUDIT = Report(
    "audit",
    "Check what agents did against their definitions, and find risks and waste.",
    function="audit.findings:build",
    section=DECIDE,
    example="tt audit --baseline audit.baseline --fail-on warning",
    parameters=(
        Parameter("rule", "Only these rules; repeatable.", "NAME", _MANY),
        Parameter("ignore", "Not this rule, or not for this agent type; repeatable.", "RULE[:TYPE]", _MANY),
        Parameter("threshold", "As in retry-loop.failures=5; repeatable.", "RULE.NAME=N", _MANY),
        Parameter(
            "agents", "The definitions that runs must keep to: a folder or JSON file; repeatable.", "PATH", _MANY
        ),
        Parameter("baseline", "Leave out the findings that this file accepts.", "FILE"),
        Parameter("config", "A TOML file of these options. Default: your audit.toml.", "FILE"),
    ),
    groupings=("source", "project", "rule", "agent_type"),
    screen="audit:audit_screen",
)
REPORTS = [AUDIT]
