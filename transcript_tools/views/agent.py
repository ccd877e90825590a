"""One agent: what it was asked, did and answered."""

from collections.abc import Iterable
from typing import NamedTuple

from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views import checks, context, failures, files, shipped
from transcript_tools.views.blocks import (
    ALL_TEXT,
    Blocks,
    Cell,
    Facts,
    Figures,
    Notes,
    Quote,
    Section,
    Title,
    linked,
    section,
    to,
)
from transcript_tools.views.table import chosen, figure_of, project_cell
from transcript_tools.views.text import between, clean, describe, figure, one_line, session_name, short, who
from transcript_tools.views.tree import outcome_cell, tree_notes, tree_of
from transcript_tools.words import count, money, plural

_TEXT_LINES = {"task": 6, "answer": 12}
_RUNS = 4
_CHILDREN = 12
_BELOW = "Agents below it"
_FIGURES = {
    "cost_usd": "cost",
    "duration_ms": "time",
    "turns": "turns",
    "tool_calls": "tools",
    "errors": "errors",
    "peak_context_tokens": "peak context",
}
_REPORTED = {"reported_calls": "tools†", "reported_context_tokens": "last context†"}
_VERDICTS = {
    "paid": "Delegating paid",
    "even": "Delegating made little difference",
    "cost more": "Delegating cost more",
}


class AroundConversation(NamedTuple):
    """What a page shows around an agent's conversation. `runs` stand in for one that is not there."""

    title: Title
    card: Section
    beside: Blocks
    runs: Blocks


def agent_screen(result: Result, children: int = _CHILDREN) -> Blocks:
    """Without a limit, long lists are shortened. Only with a limit of 0 are long texts whole."""
    agent, parts, whole = result.table.first(), result.parts, result.request.limit is not None
    started = agent["started_at"] and describe("", agent["started_at"])
    about = [who(agent["agent_id"], agent["agent_type"]), f"session {agent['session_id'][:8]}", started]
    tree = tree_of(parts["children"], None if whole else children)
    runs = _runs(result, whole=result.request.limit == 0)
    return [
        Title(Cell(_name(agent)), [Cell(one_line(part)) for part in about if part]),
        _figures(agent),
        _facts(result),
        checks.last(parts["checks"]),
        *runs,
        shipped.listed(parts["commits"]),
        _failures(result, None),
        _files(result, None),
        section("children", _BELOW, parts["children"], lambda _: [tree]),
        Notes(_notes(result) + tree_notes(tree) + ([ALL_TEXT] if len(runs) < 2 * parts["runs"].count else [])),
    ]


def page(result: Result, turns: Result) -> AroundConversation:
    agent, children = result.table.first(), result.parts["children"]
    is_main, session = agent["agent_id"] == "main", agent["session_id"]
    about = [
        linked(agent["agent_type"], "type", agent_type=agent["agent_type"])
        if agent["agent_type"] and not is_main
        else None,
        agent["project"] and project_cell(agent["project"]),
        Cell(between(agent["started_at"], agent["ended_at"])),
        None if is_main else Cell(agent["agent_id"]),
    ]
    name = Cell("Main thread" if is_main else short(_name(agent), 160))
    above = linked(short(session_name(session, agent["title"]), 60), "session", id=session)
    notes = _notes(result) + (["These figures leave out the agents below it."] if children.count else [])
    beside = [
        Section("context", "Context", context.curve(turns), "tokens") if turns.count > 1 else None,
        checks.last(result.parts["checks"]),
        shipped.listed(result.parts["commits"], most=10),
        _failures(result, 5),
        _files(result, 10),
        section(
            "children", _BELOW, children, lambda it: [chosen(it, "description cost_usd", most=10, sort="cost_usd")]
        ),
    ]
    card = Section("card", "", [_figures(agent), _facts(result), Notes(notes)])
    title = Title(name, about, above=above, status=outcome_cell(agent))
    return AroundConversation(title, card, beside, [] if is_main else _runs(result, whole=True))


def _name(agent: Row) -> str:
    return one_line(agent["description"] or agent["agent_name"] or agent["agent_type"] or "Unnamed agent")


def _failures(result: Result, most: int | None) -> Section | None:
    agent, part = result.table.first(), result.parts["failures"]
    log = failures.log(part, agent["folder"], most=most or len(part.table.rows), within="agent")
    more = linked("All of the session", "failures", session=agent["session_id"])
    return section("failures", "Failures", part, lambda _: [log], more=more)


def _files(result: Result, most: int | None) -> Section | None:
    folder, part = result.table.first()["folder"], result.parts["files"]
    table = files.in_brief(part, folder, most or len(part.table.rows), by_whom=False)
    return section("files", files.TITLE, part, lambda _: [table])


def _figures(agent: Row) -> Figures:
    shown = _FIGURES
    if agent["unmeasured_agents"]:
        shown = {name: _FIGURES[name] for name in ("cost_usd", "duration_ms")}
        shown |= {name: label for name, label in _REPORTED.items() if agent[name] is not None}
    return Figures([figure_of(label, name, agent, int(name == "peak_context_tokens")) for name, label in shown.items()])


def _facts(result: Result) -> Facts:
    agent, tools = result.table.first(), result.parts["tools"]
    ending, parent = outcome_cell(agent), agent["parent_agent_id"]
    turns = agent["outcome"] == "max_turns" and agent["turn_limit"]
    limit = turns and f"stopped after {plural(turns, 'turn')}"
    runs = agent["run_count"] > 1 and f"in the last of {agent['run_count']:,} runs"
    starter = [
        who(parent, agent["parent_agent_type"]) if parent else "unknown",
        agent["background"] and "in the background",
    ]
    outcome = ": ".join(filter(None, [ending.text, agent["failure"] or limit]))
    used = [f"{row['tool'] or 'unknown'} {row['calls']:,}" for row in tools.table.dicts()]
    facts = {
        "Outcome": Cell(_listed([outcome, runs]), ending.style),
        "Started by": Cell(
            "" if agent["kind"] == "main" else _listed(starter),
            link=parent and to("moment", session=agent["session_id"], id=parent, child=agent["agent_id"]),
        ),
        "Model": Cell(_listed([
            describe("model", agent["model"] or "unknown"),
            agent["requested_model"] and f"asked for as {agent['requested_model']}",
        ])),
        "Definition": Cell(_definition(agent)),
        "Worktree": Cell(_listed([agent["worktree"]])),
        "Calls": Cell(_listed([*used, len(used) < tools.count and "…"])),
        "Payoff": Cell(_payoff(agent)),
    }  # fmt: skip
    return Facts({label: cell for label, cell in facts.items() if cell.text})


def _notes(result: Result) -> list[str]:
    agent = result.table.first()
    notes = result.caveats + result.parts["files"].caveats
    if agent["unmeasured_agents"]:
        notes.append("This agent left no transcript, so its usage, failures and files are unknown.")
        if (agent["reported_calls"], agent["reported_context_tokens"]) != (None, None):
            notes.append("† is what its parent was told.")
    return notes


def _runs(result: Result, *, whole: bool) -> list[Section]:
    """The task and the answer of each run. Of many runs, the first and the last ones are shown."""
    agent, runs = result.table.first(), result.parts["runs"].table.dicts() or [{"task": None, "answer": None}]
    shown = runs if whole or len(runs) <= _RUNS else [runs[0], *runs[1 - _RUNS :]]
    sections = []
    for run in shown:
        for name, title in (("task", "Asked"), ("answer", "Answered")):
            text = Cell(clean(run[name])) if run[name] else Cell("None was recorded.", "dim")
            if not agent["text_kept"]:
                size = name == "answer" and len(runs) == 1 and agent["answer_chars"]
                text = Cell(
                    f"{plural(size, 'character')}, which are not kept." if size else "Its text is not kept.", "dim"
                )
            quote = Quote(text, None if whole else max(_TEXT_LINES[name] // len(shown), 3))
            if len(runs) > 1 and name == "task":
                sections.append(Section("", f"Asked, run {run['run']} of {len(runs)}", [quote], _run_figures(run)))
            else:
                sections.append(Section("", title, [quote]))
    return sections


def _run_figures(run: Row) -> str:
    turns = run["turns"] is not None and plural(run["turns"], "turn")
    cost = run["cost_usd"] is not None and figure("cost_usd", run)
    return _listed([describe("", run["started_at"]), describe("_ms", run["duration_ms"]), turns, cost])


def _definition(agent: Row) -> str:
    if not agent["definition_scope"]:
        return "" if agent["kind"] in ("main", "fork", "internal") else "none was found"
    if agent["definition_scope"] == "built-in":
        return "built in"
    doubt = "" if agent["definition_is_certain"] else " (it may have run with another version)"
    return _listed([
        f"{agent['definition_path']}{doubt}",
        agent["definition_tools"] is not None and f"tools: {' '.join(agent['definition_tools']) or 'none'}",
        agent["definition_disallowed_tools"] and f"not: {' '.join(agent['definition_disallowed_tools'])}",
        agent["definition_model"] and f"model: {agent['definition_model']}",
        agent["definition_max_turns"] and f"maxTurns: {agent['definition_max_turns']}",
    ])  # fmt: skip


def _payoff(agent: Row) -> str:
    if agent["kind"] in ("main", "internal"):
        return ""
    read, returned = agent["read_tokens"], agent["returned_tokens"]
    sizes = [f"read {count(read)} tokens"] if read else []
    sizes += [f"returned about {count(returned)}{'' if sizes else ' tokens'}"] if returned is not None else []
    sentences = [f"It {' and '.join(sizes)}."] if sizes else []
    if agent["payoff"] == "read again":
        sentences.append(f"Its parent then read {agent['reread_files']} of its {agent['read_files']} files itself.")
    elif agent["payoff"]:
        costs = f"{figure('cost_usd', agent)}, against an estimated {money(agent['inline_cost_usd'])}"
        sentences.append(f"{_VERDICTS[agent['payoff']]}: {costs} in its parent's context.")
    else:
        cause = "a part of its usage is not recorded" if agent["outcome"] == "completed" else "it did not finish"
        sentences.append(f"Whether delegating paid is unknown: {cause}.")
    return " ".join(sentences)


def _listed(parts: Iterable[object]) -> str:
    return one_line(", ".join(str(part) for part in parts if part))
