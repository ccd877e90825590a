"""Reports on delegated agents."""

from transcript_tools.reports.declaration import HISTORY, Chart, Parameter, Report
from transcript_tools.reports.groupings import PERIODS
from transcript_tools.reports.spend import AS_MODEL, SETUPS, unless_repriced

REPORTS = [
    Report(
        "agents",
        "Compare agent types across sessions.",
        sql="agents/agents",
        function="spend.repricing:tabulate",
        section=HISTORY,
        example="tt agents --since 30d",
        parameters=(AS_MODEL,),
        groupings=("agent_type", "definition", "model", "project", "source", "session", *PERIODS, *SETUPS),
        omit=unless_repriced,
        columns={"failing_agents": None},
        totals=True,
        chart=lambda by: Chart("distribution:distribution", (("delegated_turns",),)),
    ),
    Report(
        "chains",
        "Draw who delegated to whom, and at what cost.",
        sql="agents/chains",
        section=HISTORY,
        example="tt chains --session 56d7766d",
        screen="tree:chains_screen",
        screen_rows=None,
        chart=lambda by: Chart("icicle:icicle", (("chains",),)),
    ),
    Report(
        "agent",
        "What one agent was asked, did and answered.",
        function="agents.card:build",
        screen="agent:agent_screen",
        chart=lambda by: Chart("context:context", (("context_turns",),)),
    ),
    Report("delegations", "Each delegated agent, the costliest first.", sql="agents/delegations"),
    Report("versions", "The versions of the selected agent type's definitions.", sql="agents/versions"),
    Report("agent_turns", "How many turns each agent took, main threads too.", sql="agents/agent_turns"),
    Report(
        "delegated_turns",
        "How many turns each delegated agent took.",
        sql="agents/agent_turns",
        parameters=(Parameter("only_delegated", "Leave out main threads.", type=bool, default=True),),
    ),
]
