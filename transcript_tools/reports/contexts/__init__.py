"""Reports on context windows and their compactions."""

from transcript_tools.reports.columns import Column, column
from transcript_tools.reports.declaration import AGENT, HISTORY, ONE_SESSION, SESSION_ID, Chart, Parameter, Report
from transcript_tools.reports.groupings import PERIODS

REPORTS = [
    Report(
        "context",
        "Explain what filled an agent's context window, and what that cost.",
        function="contexts.explain:context",
        section=ONE_SESSION,
        example="tt context 56d7766d --agent a6e4caf0",
        parameters=(SESSION_ID, AGENT),
        groupings=("target", "kind", "turn"),
        sql_by="contexts/contributors",
        screen="context:context_screen",
        chart=lambda by: Chart("context:context", (("context_turns",),)),
    ),
    Report(
        "compactions",
        "List the times that a context was compacted, and what had filled it.",
        sql="contexts/compactions",
        sql_by="contexts/compactions_by",
        function="contexts.explain:compactions",
        section=HISTORY,
        example="tt compactions --agent-type main",
        parameters=(Parameter("contributors", "Say what had filled each context.", type=bool, default=True),),
        groupings=("agent_type", "session", "project", "source", "agent", "model", "trigger", *PERIODS),
        columns={
            "title": column("title")._replace(drop_priority=4),
            "agent_id": column("agent_id")._replace(drop_priority=5),
            "cost_usd": Column("cost", drop_priority=3),
            "uncosted_compactions": None,
            "contributors": None,
        },
        totals=True,
        screen="context:compactions_screen",
    ),
    Report("context_turns", "The size of the context at each turn.", sql="contexts/turns"),
    Report("context_agents", "The agents' contexts at a glance.", sql="contexts/agents"),
]
