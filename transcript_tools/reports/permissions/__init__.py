"""What was denied and what was waited for, and the rules that would spare the waits."""

from transcript_tools.reports.columns import Column, column
from transcript_tools.reports.declaration import DECIDE, Parameter, Report

REPORTS = [
    Report(
        "permissions",
        "List what was denied or waited for, and suggest rules to allow.",
        function="permissions.table:build",
        section=DECIDE,
        example="tt permissions --since 30d",
        parameters=(
            Parameter(
                "config", "A TOML file whose `risky` patterns no rule may cover. Default: your audit.toml.", "FILE"
            ),
        ),
        columns={
            "rule": Column("rule", least=28, most=60),
            "project": column("project")._replace(drop_priority=2),
            "approved": Column("approved", drop_priority=3),
            "blocked": column("blocked")._replace(drop_priority=4, only_with="blocked"),
            "reason": Column("suggested", drop_priority=1),
            **dict.fromkeys(("suggested", "inferred_waits", "untimed_waits")),
        },
        totals=True,
        lacks_unmeasured=True,
        screen="permissions:permissions_screen",
    )
]
