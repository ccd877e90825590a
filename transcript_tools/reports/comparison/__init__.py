"""Before against after: two versions of an agent's definition, or two periods."""

from transcript_tools.reports.declaration import DECIDE, Parameter, Report

REPORTS = [
    Report(
        "compare",
        "Tell what changed: between two periods, two sources, or two versions of an agent.",
        function="comparison.compare:build",
        sql_by="comparison/movers",
        section=DECIDE,
        example="tt compare --agent-type code-reviewer",
        parameters=(Parameter("at", "Compare what came before this day or time with what came from then on.", "DATE"),),
        groupings=("project", "model", "agent_type", "source", "branch", "skill", "version", "entrypoint"),
        previews={"project": "Projects", "model": "Models", "agent_type": "Agent types"},
        screen="comparison:comparison_screen",
    ),
]
