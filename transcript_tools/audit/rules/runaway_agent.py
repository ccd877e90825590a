"""A delegated agent took far more turns or money than a task should."""

from collections.abc import Iterator

from transcript_tools.audit.finding import Finding, Result, TurnsChange
from transcript_tools.audit.history import History

# A teammate is meant to last, and an agent that is resumed does a new task each time.
_AGENTS = """
SELECT project, session_id, agent_id, agent_type, ts, spawn_tool_use_id, turn_count, own_cost_usd
FROM selected_agents
WHERE delegated AND kind <> 'teammate' AND (turn_count > $turns * runs OR own_cost_usd > $usd * runs)
"""
_FIX = "Split the task."
_ADVICE = "Split the task, or cap the agent in a definition"


def check(history: History, *, turns: float = 200, usd: float = 25) -> Iterator[Result]:
    yield history.count("run", "selected_agents WHERE delegated AND kind <> 'teammate' AND turn_count > 0")
    for row in history.rows(_AGENTS, turns=turns, usd=usd):
        cost = "" if row["own_cost_usd"] is None else f" and ${row['own_cost_usd']:,.2f}"
        limit = max(1, int(min(turns, row["turn_count"] // 2)))
        run = history.runs.get((row["session_id"], row["agent_id"]))
        cap = TurnsChange(_ADVICE, run.path, limit, raises=False) if run else None
        evidence = f"took {row['turn_count']:,} {'turn' if row['turn_count'] == 1 else 'turns'}{cost}"
        key = row["session_id"], row["agent_id"]
        yield Finding(
            "warning", row["subject"], evidence, _FIX, row["ts"], row["spawn_tool_use_id"], change=cap, key=key
        )
