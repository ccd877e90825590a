"""How each column is shown and summed. A name means the same in every report, and its ending gives its unit:
`_usd`, `_ms`, `_tokens`, `_chars`, `_rate` or `_share`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

# The columns that stand beside a sum, and count what it lacks.
UNMEASURED, UNFINALISED, UNPRICED = GAPS = ("unmeasured_agents", "unfinalised_turns", "unpriced_turns")
# What headless runs were billed and did not print. It makes tokens and cost whole, but not counts or agents' shares.
UNPRINTED = "unprinted_sums"
# In rows that cannot tell which of them lacks such agents: their number in the whole selection, the same in each row.
SELECTED_UNMEASURED = "selected_unmeasured_agents"


class Column(NamedTuple):
    """On a narrow screen, text is first cut down to `least` cells, and then columns are dropped.

    Attributes:
        drop_priority: The highest is dropped first. One with 0 goes only if there is no other way.
        most: Text is always cut to this many cells.
        keep_end: Cut text at its start.
        is_prose: It is read from its start, which stays even if other rows begin alike.
        summed: Whether the total of all rows is its sum.
        ratio: The two summed columns whose quotient is its total.
        gaps: If one of these columns is above 0, its value is only a lower bound.
        alarm: The style of a value above 0.
        only_with: Show it only if this column's total is above 0.
    """

    header: str
    right: bool = False
    drop_priority: int = 0
    least: int | None = None
    most: int | None = None
    keep_end: bool = False
    summed: bool = False
    ratio: tuple[str, str] | None = None
    gaps: tuple[str, ...] = ()
    alarm: str = ""
    only_with: str | None = None
    is_prose: bool = False


def _sum(header: str, drop_priority: int = 0, gaps: tuple[str, ...] = (), alarm: str = "") -> Column:
    return Column(header, drop_priority=drop_priority, summed=True, gaps=gaps, alarm=alarm)


_WORK, _OUTPUT, _COUNT = (UNMEASURED,), (UNMEASURED, UNFINALISED), (UNMEASURED, UNPRINTED)

# A column that is not listed gets its name as a header. One that is None is in JSON and CSV, but not on a screen.
COLUMNS: dict[str, Column | None] = {
    "session_id": Column("session"),
    "title": Column("title", least=36, most=60, is_prose=True),
    "title_source": None,
    "project": Column("project", least=16, most=30, keep_end=True),
    "source": Column("source", least=12, most=40, keep_end=True),
    "agent_type": Column("agent type", least=16, most=40),
    "definition_digest": Column("version"),
    "saved_at": Column("saved", drop_priority=3),
    "agent_id": Column("agent", least=8, most=24),
    "description": Column("task", least=16, most=60),
    "model": Column("model", least=12, most=40),
    "branch": Column("branch", least=12, most=40),
    "git_branch": Column("branch", drop_priority=4, least=16, most=30),
    "prompt_id": None,
    "prompt": Column("prompt", least=24, most=80, is_prose=True),
    "skill": Column("skill", least=16, most=50),
    "pr": Column("pull request", least=12, most=50, keep_end=True),
    "tool": Column("tool", least=18, most=50),
    "mcp_server": Column("mcp server", least=16, most=50),
    "message": Column("message", least=40, most=120, is_prose=True),
    "file": Column("file", least=24, most=100, keep_end=True),
    "command": Column("command", least=28, most=70),
    "agent_types": Column("agent types", least=12, most=60),
    "kind": Column("kind", drop_priority=2),
    "seq": None,
    "ts": Column("when"),
    "started_at": Column("started", drop_priority=5),
    "ended_at": Column("ended"),
    "last_at": Column("last", drop_priority=6),
    "prompts": _sum("prompts", gaps=(UNPRINTED,)),
    "turns": _sum("turns", gaps=_COUNT),
    "turns_per_prompt": Column("per prompt", drop_priority=3, gaps=_COUNT),
    "internal_turns": _sum("internal", 5),
    "input_tokens": _sum("input", 4, _WORK),
    "output_tokens": _sum("output", 1, _OUTPUT),
    "cache_read_tokens": _sum("cache read", 4, _WORK),
    "cache_write_tokens": _sum("cache write", 4, _WORK),
    "total_tokens": _sum("tokens", gaps=_OUTPUT),
    "subagent_tokens": _sum("subagent tokens", gaps=(*_OUTPUT, UNPRINTED)),
    "cache_hit_rate": Column("cached", drop_priority=2),
    "peak_context_tokens": Column("peak context", drop_priority=2),
    "active_ms": _sum("active", 1),
    "cost_usd": _sum("cost", gaps=(*GAPS, "uncosted_compactions")),
    "repriced_usd": _sum("repriced", gaps=_OUTPUT),
    "subagent_cost_usd": _sum("by agents", gaps=(*GAPS, UNPRINTED)),
    "subagent_share": Column("subagents", ratio=("subagent_cost_usd", "cost_usd"), gaps=_COUNT),
    "subtree_cost_usd": Column("subtree", gaps=GAPS),
    "tokens_per_minute": _sum("tokens a minute"),
    "hourly_cost_usd": _sum("an hour", gaps=GAPS),
    "projected_cost_usd": _sum("by its end", gaps=GAPS),
    "tool_calls": _sum("calls", 3, _COUNT),
    "calls": _sum("calls", gaps=_WORK),
    "edits": _sum("edits"),
    "failures": _sum("failures"),
    "recovered_failures": _sum("recovered", 1),
    "unresolved_failures": _sum("unresolved", alarm="red"),
    "refused_failures": _sum("refused", 1),
    "unknown_failures": _sum("unknown", 1),
    "checked_agents": Column("checked", drop_priority=1, summed=True, only_with="failing_agents"),
    "failing_agents": Column("failing", summed=True),
    "failing_rate": Column("left failing", ratio=("failing_agents", "checked_agents"), only_with="failing_agents"),
    "commit": Column("next commit", drop_priority=3),
    "longest_ms": Column("longest", drop_priority=3),
    "total_ms": _sum("time", gaps=("untimed_runs",)),
    "untimed_runs": Column("untimed", drop_priority=4, summed=True, only_with="untimed_runs"),
    "errors": _sum("errors", gaps=_COUNT, alarm="red"),
    "audit_errors": _sum("errors", alarm="red"),
    "audit_warnings": _sum("warnings", alarm="yellow"),
    "denied": _sum("denied", alarm="yellow"),
    "blocked": _sum("blocked", alarm="yellow"),
    "waited_ms": _sum("waited", gaps=("untimed_waits",)),
    "interrupted": _sum("stopped", 1),
    "pending": _sum("pending", 2),
    "error_rate": Column("error rate", drop_priority=4, ratio=("errors", "calls")),
    "median_ms": Column("median", drop_priority=1),
    "p95_ms": Column("p95", drop_priority=1),
    "mean_result_chars": Column("mean size", drop_priority=3),
    "result_chars": _sum("chars", 2),
    "compactions": _sum("compactions"),
    "automatic": _sum("automatic"),
    "pre_tokens": Column("before"),
    "post_tokens": Column("after"),
    "turns_since_last": Column("turns since", drop_priority=1),
    "duration_ms": Column("took", drop_priority=3, gaps=("untimed_compactions",)),
    "untimed_compactions": Column("untimed", drop_priority=4, summed=True, only_with="untimed_compactions"),
    "uncosted_compactions": _sum("uncosted"),
    "micro": Column("micro", drop_priority=2, summed=True, only_with="micro"),
    "subagents": _sum("agents"),
    "agents": _sum("agents"),
    "measured_agents": Column("measured", summed=True, only_with=UNMEASURED),
    "runs": _sum("runs", 4),
    "completed": _sum("done"),
    "max_turns": _sum("limit", alarm="yellow"),
    "failed": _sum("failed", alarm="red"),
    "unfinished": _sum("open", 2),
    "median_turns": Column("med turns", drop_priority=3),
    "median_cost_usd": Column("med cost"),
    "p95_cost_usd": Column("p95 cost", drop_priority=2),
    SELECTED_UNMEASURED: None,
    **dict.fromkeys((*GAPS, UNPRINTED)),
}


def column(name: str) -> Column:
    header = name.removesuffix("_usd").removesuffix("_ms").removesuffix("_tokens").replace("_", " ")
    return COLUMNS.get(name) or Column(header, summed=name in (*GAPS, UNPRINTED))


def is_lower_bound(name: str, row: Mapping[str, Any]) -> bool:
    """Whether the row's value in that column is known to lack something."""
    return row[name] is not None and any(row.get(gap) for gap in column(name).gaps)
