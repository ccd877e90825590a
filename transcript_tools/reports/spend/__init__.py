"""Reports on tokens and cost."""

from transcript_tools.reports.columns import column
from transcript_tools.reports.declaration import HISTORY, Chart, Parameter, Report
from transcript_tools.reports.groupings import PERIODS

STACKS = ("model", "project", "agent_type", "source", "branch", "skill")  # What a chart can stack cost by.
SETUPS = ("version", "entrypoint", "depth")
_PURPOSES = ("prompt", "skill", "pr")
_OF_THE_OPEN_BLOCK = ("block_end", "is_open", "tokens_per_minute", "hourly_cost_usd", "projected_cost_usd")
AS_MODEL = Parameter("as_model", "Also price the same tokens on this model, or the newest of this family.", "NAME")


def unless_repriced(asked: set[str]) -> tuple[str, ...]:
    """For the `omit` of a report that takes AS_MODEL."""
    return () if AS_MODEL.name in asked else ("repriced_usd",)


def _cost_chart(by: list[str]) -> Chart:
    period = next((name for name in PERIODS if name in by), "day")
    return Chart("cost:cost", (("usage", period, next((name for name in by if name in STACKS), "model")),))


REPORTS = [
    Report(
        "usage",
        "Sum tokens and cost over time, with the subagents' share.",
        sql="spend/usage",
        function="spend.repricing:tabulate",
        section=HISTORY,
        example="tt usage --by week,model --since 30d",
        parameters=(AS_MODEL,),
        groupings=(
            *PERIODS,
            "block",
            "model",
            "project",
            "branch",
            "agent_type",
            "session",
            "source",
            *_PURPOSES,
            *SETUPS,
        ),
        omit=lambda asked: unless_repriced(asked) + (() if "block" in asked else _OF_THE_OPEN_BLOCK),
        columns={
            **dict.fromkeys(("subagent_tokens", "subagent_cost_usd", *_OF_THE_OPEN_BLOCK)),
            "turns": column("turns")._replace(drop_priority=5),
            "cache_read_tokens": column("cache_read_tokens")._replace(drop_priority=2),
            "cache_write_tokens": column("cache_write_tokens")._replace(drop_priority=2),
        },
        totals=True,
        bar="cost_usd",
        screen="usage:usage_screen",
        chart=_cost_chart,
    ),
    Report(
        "turns",
        "Count prompts, turns, tokens, cost and active time.",
        sql="spend/turns",
        function="spend.repricing:tabulate",
        section=HISTORY,
        example="tt turns --by agent-type,model",
        parameters=(AS_MODEL,),
        groupings=(
            "session",
            "project",
            "source",
            "agent_type",
            "agent",
            "model",
            "branch",
            *PERIODS,
            *_PURPOSES,
            *SETUPS,
        ),
        omit=unless_repriced,
        totals=True,
        chart=lambda by: Chart("distribution:distribution", (("agent_turns",),)),
    ),
    Report("next_turn", "An estimate of what one session's next turn costs.", sql="spend/next_turn"),
]
