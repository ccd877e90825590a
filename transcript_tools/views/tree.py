"""Delegation as a tree."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from transcript_tools.reports.columns import GAPS, UNPRINTED, Column
from transcript_tools.reports.result import Result, totals_of
from transcript_tools.store.query import Row, Rows
from transcript_tools.views.blocks import Blocks, Branch, Cell, Notes, Tree, say, to
from transcript_tools.views.table import notes_of, shortened
from transcript_tools.views.text import describe, figure, headline, one_line, short_id
from transcript_tools.words import hinted, plural

RUNNING_FOR = timedelta(minutes=10)  # Claude Code gives up on an agent that has stalled for this long.
_MAX_INDENT = 6
_SESSIONS = 8
_ROWS = 60
_OUTCOMES = {
    "completed": Cell("done", "green"),
    "max_turns": Cell("turn limit", "yellow"),
    "interrupted": Cell("stopped", "yellow"),
    "failed": Cell("failed", "red"),
    "unfinished": Cell("unfinished", "yellow"),
    "running": Cell("running", "cyan"),
}
_COLUMNS = {
    "agent": Column("agent", least=24, most=48),
    "task": Column("task", least=22, most=60),
    "id": Column("id"),
    "model": Column("model", drop_priority=1, most=20),
    "outcome": Column("outcome"),
    "turns": Column("turns", right=True),
    "tools": Column("tools", right=True, drop_priority=3),
    "errors": Column("errors", right=True, drop_priority=4),
    "time": Column("time", right=True, drop_priority=2),
    "cost": Column("cost", right=True),
    "subtree": Column("subtree", right=True),
}
_BLANK = dict.fromkeys(_COLUMNS, Cell(""))


def last_heard(agent: Row) -> Any:
    return agent["ended_at"] or agent["started_at"]


def outcome_now(agent: Row) -> str:
    """An agent's outcome, or `running` if it has none and was heard from lately."""
    heard = last_heard(agent)
    running = agent["outcome"] == "unfinished" and heard and abs(datetime.now(UTC) - heard) < RUNNING_FOR
    return "running" if running else str(agent["outcome"])


def outcome_cell(agent: Row) -> Cell:
    return _OUTCOMES[outcome_now(agent)]


def chains_screen(result: Result) -> Blocks:
    """Without a limit, only the first trees are drawn, and large ones are folded."""
    if not result.count:
        return [say("No session delegated.")]
    brief = result.request.is_brief
    sessions: dict[str, list[Row]] = defaultdict(list)
    for agent in result.table.dicts():
        sessions[agent["session_id"]].append(agent)
    drawn = list(sessions.values())[: _SESSIONS if brief else None]
    branches = []
    for agents in drawn:
        title = "  ".join(describe(name, agents[0][name]) for name in ("session_id", "started_at", "title"))
        first, *rest = _branches(agents, _ROWS if brief else len(agents))
        branches += [first._replace(heading=title), *rest]
    tree = Tree(result, _COLUMNS, branches)
    return [tree, Notes(shortened(len(drawn), len(sessions), "sessions") + notes_of(result) + tree_notes(tree))]


def tree_of(agents: Result, most: int | None, session: Row | None = None) -> Tree:
    """Rows of `chains`, in their order. With the summary of their `session`, the tree adds up to its cost."""
    rows = agents.table.dicts()
    branches, columns = _branches(rows, most or len(rows)), dict(_COLUMNS)
    if session and all(branch.level <= 1 for branch in branches):  # The only subtree is then the whole session.
        del columns["subtree"]
    return Tree(agents, columns, branches + _internal(session))


def timeline(agents: Result, events: Result, session: Row, most: int | None, order: str) -> Blocks:
    """The tree with a lane for each agent. Of over `most` agents some are folded, but never the costliest."""
    rows = sorted(agents.table.dicts(), key=_worth, reverse=True)
    delegated = [row for row in agents.table.dicts() if row["kind"] != "main"]
    costliest = sorted(delegated, key=lambda row: _worth(row, "cost_usd"))[-1:]
    branches = _branches(rows, most or len(rows), [row["agent_id"] for row in costliest])
    tree = Tree(agents, _COLUMNS, branches + _internal(session), events, session["folder"], order)
    has_sums = any(branch.level for branch in branches)
    return [tree, Notes(tree_notes(tree) + (["Σ is an agent's cost with all agents below it."] if has_sums else []))]


def folded_agents(tree: Tree) -> int:
    return sum(len(branch.agents) for branch in tree.branches if branch.folded)


def tree_notes(tree: Tree) -> list[str]:
    notes: list[str] = []
    if folded := folded_agents(tree):
        summed = f"Those that went wrong or cost most are listed, and {folded:,} more are summed up."
        notes.append(summed if tree.events else hinted("Large trees are folded", "; --limit 0 shows all", "."))
    if any(_is_reported(agent) for branch in tree.branches for agent in branch.agents):
        notes.append("† is what the parent was told of an agent that left no usage: its calls and its last context.")
    return notes


def _worth(agent: Row, cost: str = "subtree_cost_usd") -> tuple[bool, float, int]:
    """Agents that left no usage are ranked by what their parent was told."""
    return agent["kind"] == "main", agent[cost] or 0, agent["reported_context_tokens"] or 0


def _branches(agents: list[Row], most: int, always: Iterable[str] = ()) -> list[Branch]:
    """One session's agents. If there are over `most`, those that went wrong or cost most are shown,
    and the rest are summed up in one row under each parent. Those in `always` are shown with their ancestors."""
    by_id = {agent["agent_id"]: agent for agent in agents}
    children: dict[str | None, list[Row]] = defaultdict(list)
    for agent in agents:
        children[agent["parent_agent_id"] if agent["parent_agent_id"] in by_id else None].append(agent)
    shown = set(by_id) if len(agents) <= most else _notable(by_id, most)
    for name in always:
        shown.update(by_id[name]["path"].split("/"))

    subtrees = {name: {gap: agent[gap] for gap in GAPS} for name, agent in by_id.items()}
    for agent in reversed(list(_with_descendants(children[None], children))):
        if above := subtrees.get(agent["parent_agent_id"]):
            above.update({gap: above[gap] + subtrees[agent["agent_id"]][gap] for gap in GAPS})

    lines = []
    # Each entry is an agent or a list of folded ones, with whether each ancestor has a sibling below it.
    pending: list[tuple[Row | list[Row], tuple[bool, ...]]] = []

    def push(parent: str | None, rails: tuple[bool, ...] | None) -> None:
        folded = [agent for agent in children[parent] if agent["agent_id"] not in shown]
        below: list[Row | list[Row]] = [a for a in children[parent] if a["agent_id"] in shown]
        for i, item in enumerate(reversed([*below, folded] if folded else below)):
            pending.append((item, () if rails is None else (*rails, i > 0)))

    push(None, None)
    while pending:
        item, rails = pending.pop()
        if isinstance(item, list):
            folded = list(_with_descendants(item, children))
            lines.append(Branch(folded, True, len(rails), _folded_row(folded, _lead(rails))))
        else:
            subtree = item | subtrees[item["agent_id"]] if children[item["agent_id"]] else None
            lines.append(Branch([item], False, len(rails), _row(item, _lead(rails), subtree)))
            push(item["agent_id"], rails)
    return lines


def _notable(by_id: dict[str, Row], most: int) -> set[str]:
    def weight(agent: Row) -> tuple[bool, int, float, int]:
        trouble = {"completed": 0, "unfinished": 1}.get(agent["outcome"], 2)
        return agent["kind"] == "main", trouble, agent["subtree_cost_usd"] or 0, agent["reported_context_tokens"] or 0

    shown: set[str] = set()
    for agent in sorted(by_id.values(), key=weight, reverse=True):
        line, name = [], agent["agent_id"]
        while name in by_id and name not in shown:
            line.append(name)
            name = by_id[name]["parent_agent_id"]
        room = most * 2 // 3 - len(shown)  # The rest is for the rows that sum up.
        if room <= 0:
            break
        shown.update(line[-room:])
    return shown


def _with_descendants(agents: list[Row], children: dict[str | None, list[Row]]) -> Iterator[Row]:
    pending = list(agents)
    while pending:
        yield (agent := pending.pop())
        pending += children[agent["agent_id"]]


def _lead(rails: tuple[bool, ...]) -> str:
    if not rails:
        return ""
    above = "".join("│ " if rail else "  " for rail in rails[:-1])
    if len(rails) > _MAX_INDENT:
        above = above[: 2 * _MAX_INDENT - 6] + f"{len(rails):>3} "
    return above + ("├ " if rails[-1] else "└ ")


def _is_reported(agent: Row) -> bool:
    figures = agent["reported_calls"], agent["reported_context_tokens"]
    return bool(agent["unmeasured_agents"]) and figures != (None, None)


def _row(agent: Row, lead: str, subtree: Row | None) -> dict[str, Cell]:
    """`subtree` is the agent with the gaps of all below it, if there are any below it."""
    main = agent["kind"] == "main"
    marks = {
        "unlinked": not main and agent["parent_agent_id"] is None,
        f"{agent['runs']} runs": agent["runs"] > 1,
    }
    task = " ".join([*(f"[{mark}]" for mark in marks if marks[mark]), one_line(agent["description"] or "")]).strip()

    def measured(name: str, reported: str) -> Cell:
        if agent["unmeasured_agents"] and agent[reported] is not None:
            return Cell(f"{describe(reported, agent[reported])}†", "dim")
        return Cell(figure(name, agent), long=headline(name, agent), value=agent[name])

    link = to("agent", session=agent["session_id"], id=agent["agent_id"])
    calls = measured("tool_calls", "reported_calls")
    told = f"{calls.text} calls" if agent["turns"] is None and agent["reported_calls"] is not None else None
    return {
        "agent": Cell(one_line(agent["agent_type"] or agent["kind"]), "bold" if main else "", lead, link),
        "task": Cell(task),
        "id": Cell("" if main else short_id(agent["agent_id"]), "dim"),
        "model": Cell(describe("model", agent["model"]), "dim"),
        "outcome": outcome_cell(agent),
        "turns": Cell(describe("", agent["turns"]), long=told),
        "tools": calls,
        "errors": Cell(describe("", agent["errors"]), "red" if agent["errors"] else "dim"),
        "time": Cell(describe("_ms", agent["duration_ms"]), value=agent["duration_ms"]),
        "cost": measured("cost_usd", "reported_context_tokens"),
        "subtree": Cell(figure("subtree_cost_usd", subtree), "bold", value=subtree["subtree_cost_usd"])
        if subtree
        else Cell(""),
    }


def _folded_row(agents: list[Row], lead: str) -> dict[str, Cell]:
    totals = totals_of(Rows([*agents[0]], [tuple(agent.values()) for agent in agents]))
    sums = {"turns": "turns", "tools": "tool_calls", "errors": "errors", "cost": "cost_usd"}
    types = Counter(one_line(agent["agent_type"] or agent["kind"]) for agent in agents)
    unwell = sum(agent["outcome"] != "completed" for agent in agents)
    return _BLANK | {
        "agent": Cell(f"{len(agents):,} more", "dim", lead),
        "task": Cell(", ".join(f"{n} {name}" for name, n in types.most_common()), "dim"),
        "outcome": Cell(f"{unwell} not done", "yellow") if unwell else Cell("done", "dim"),
        **{key: Cell(figure(name, totals), "dim", long=headline(name, totals)) for key, name in sums.items()},
    }


def _internal(session: Row | None) -> list[Branch]:
    """What no agent is charged for, without which a session's tree would not add up to its cost."""
    if not session:
        return []
    lines = [
        ("Claude Code's own", f"{plural(session['internal_turns'], 'request')}, such as compactions", "internal"),
        ("Not printed", "the rest of the bill", "unprinted"),
    ]
    branches = []
    for (name, task, part), count in zip(lines, (session["internal_turns"], session[UNPRINTED]), strict=True):
        cost = Cell(describe("_usd", session[f"{part}_cost_usd"]), "dim", long=headline(f"{part}_cost_usd", session))
        cells = _BLANK | {"agent": Cell(name, "dim"), "task": Cell(task, "dim"), "cost": cost}
        branches += [Branch([], False, 0, cells)] if count else []
    return branches
