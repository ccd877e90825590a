"""What filled a context, and its compactions."""

import re
from typing import Any

from transcript_tools.reports.columns import Column
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views.blocks import (
    Blocks,
    Cell,
    Chart,
    Field,
    Figures,
    Notes,
    Section,
    Sizes,
    Table,
    Title,
    joined,
    say,
    section,
)
from transcript_tools.views.failures import target_link
from transcript_tools.views.table import bar_of, chosen, fields_of, figure_of, notes_of, report_screen, with_rows
from transcript_tools.views.text import describe, headline, inside_folder, last_component, one_line, short
from transcript_tools.words import count, plural

_LISTED = {"kinds": 6, "contributors": 8, "compactions": 3, "agents": 5}
_FIGURES = {
    "peak_context_tokens": "peak",
    "first_context_tokens": "first",
    "last_context_tokens": "last",
    "turn_count": "turns",
    "cache_hit_rate": "cached",
    "cost_usd": "cost with output",
}
_CURVE = "Tokens in the context by turn"
_KINDS = {
    "start": "start: system prompt, tools, task",
    "summary": "restart: system prompt, summary",
    "output": "replies",
    "other": "other additions",
    "removed": "removed by the client",
}
_PATH = re.compile(r"(?:/|[A-Za-z]:[/\\])\S+")


def context_screen(result: Result) -> Blocks:
    """Without a limit, long lists are shortened. With a grouping, there are only the contributors."""
    if not result.document:
        if not result.count:
            return [say("Nothing matches.")]
        return [_contributors(result, result.parts["summary"].table.first()["project"]), Notes(notes_of(result))]
    summary, parts = result.table.first(), result.parts
    about = [summary["session_id"][:8], summary["agent_id"], summary["model"], summary["project"]]
    sizes: Blocks = [say("No turn of this agent records the size of its context.")]
    if summary["peak_context_tokens"]:
        figures = Figures([figure_of(label, name, summary) for name, label in _FIGURES.items()])
        sizes = [figures, Chart("context", parts["turns"], _CURVE)]

    def listed(name: str, title: str, rows: list[tuple[Any, ...]]) -> Section | None:
        if not rows:
            return None
        shown = with_rows(parts[name], rows[: _LISTED[name] if result.request.is_brief else None])
        draw = {"compactions": _compactions, "agents": _agents}.get(name)
        table = draw(shown) if draw else _contributors(shown, summary["project"])
        return Section(name, title, [table._replace(result=with_rows(parts[name], rows), most=shown.count)])

    others = parts["agents"].table.where("agent_id", lambda agent: agent != summary["agent_id"])
    legend = "~ is estimated from the length of the text. A cost includes the later turns that sent it again."
    return [
        Title(Cell(one_line(result.document.title)), [Cell(one_line(part)) for part in about if part]),
        *sizes,
        listed("kinds", "What filled it", parts["kinds"].table.rows),
        listed("contributors", "Largest results and prompts", parts["contributors"].table.where("target", bool).rows),
        listed("compactions", "Compactions", parts["compactions"].table.rows[::-1]),
        listed("agents", "Other agents, for --agent", others.rows),
        Notes(([legend] if parts["kinds"].table.rows else []) + result.caveats),
    ]


def compactions_screen(result: Result) -> Blocks:
    """Each compaction above a line with its largest contributors."""
    if result.request.by or not result.count:
        return report_screen(result)
    return [Table(result, fields_of(result), below=lambda row: [_filled_by(row)]), Notes(notes_of(result))]


def compactions(result: Result | None, *, of_many: bool = True) -> Section | None:
    narrow = f"{'title' if of_many else 'agent_type'} pre_tokens post_tokens"
    columns = narrow, "ts trigger", "agent_type kind turns_since_last"
    return section("compactions", "Compactions", result, lambda it: [chosen(it, *columns)])


def curve(turns: Result) -> Blocks:
    """For a page, from `context_turns`."""
    if len(turns.table.where("context_tokens", bool).rows) < 2:
        return [say("Too few turns recorded the size of their context to draw it.")]
    return [Chart("context", turns, _CURVE)]


def filled(result: Result | None, folder: str | None) -> Section | None:
    """For a page, the largest rows of `context` by target."""

    def what(row: Row) -> Cell:
        target = Cell(short(inside_folder(row["target"] or "", folder), 70), "dim", link=target_link(row))
        return joined(f"{_label(row)} ", target)

    def size(row: Row) -> Cell:
        return Cell(("~" if row["estimated_tokens"] else "") + count(_size(row)))

    def blocks(result: Result) -> Blocks:
        cost = Field("cost", Column("cost", True), lambda row: Cell(headline("cost_usd", row)))
        fields = [Field("what", Column("what"), what), Field("tokens", Column("tokens", True), size), cost]
        note = "A cost includes the later turns that sent it again. A ~ marks an estimate."
        return [Table(result, fields, len(result.table.rows), narrow="what tokens cost"), Notes([note])]

    return section("filled", "What filled it", result, blocks, "Nothing is known of it.")


def trigger(row: Row) -> Cell:
    return Cell(one_line(row["trigger"] or "") + (" micro" if row["kind"] == "micro" else ""))


def _label(row: Row) -> str:
    if row.get("tool"):
        return one_line(row["tool"]) + (" input" if row["kind"] == "output" else "")
    return str(_KINDS.get(kind := row.get("kind", ""), kind))


def _size(row: Row) -> int:
    return int(row["measured_tokens"] + row["estimated_tokens"])


def _plain(name: str, how: Column) -> Field:
    return Field(name, how, lambda row: Cell(describe(name, row[name])))


def _tokens(name: str, header: str, mark: str = "") -> Field:
    def cell(row: Row) -> Cell:
        number = row[name]
        return Cell(f"{mark}{'-' if number < 0 else ''}{count(abs(number))}") if number else Cell("-", "dim")

    return Field(name, Column(header, True), cell)


def _contributors(result: Result, project: str | None) -> Table:
    def what(row: Row) -> Cell:
        return Cell(f"{_label(row)} {one_line(inside.sub('', row.get('target') or ''))}".rstrip())

    inside = re.compile(re.escape(project) + r"[/\\]" if project else "^")
    largest = max(1, *map(_size, result.table.dicts()))
    steps = [_plain("turn", Column("turn", True)), _tokens("growth_tokens", "growth")]
    return Table(result, [
        *(steps if "turn" in result.table.columns else []),
        Field("what", Column("", least=33, most=100, is_prose=True), what, "what"),
        _plain("times", Column("times", True, drop_priority=1)),
        _tokens("measured_tokens", "measured"),
        _tokens("estimated_tokens", "estimated", "~"),
        _plain("carried_turns", Column("carried", True)),
        _plain("cost_usd", Column("cost", True)),
        bar_of(lambda row: _size(row) / largest, drop_priority=2),
    ])  # fmt: skip


def _filled_by(compaction: Row) -> Sizes:
    sizes = []
    for row in compaction.get("contributors") or ():
        target = row["target"] or ""
        name = f"{_label(row)} {last_component(target) if _PATH.fullmatch(target) else target}"
        sizes.append((one_line(name), f"~{count(row['tokens'])}"))
    return Sizes("filled by", sizes)


def _compactions(result: Result) -> Table:
    def files(row: Row) -> Cell:
        return Cell(plural(len(row["rereads"]), "file"), "yellow") if row["rereads"] else Cell("-", "dim")

    def below(row: Row) -> list[Sizes]:
        again = [(one_line(last_component(read["file"])), f"~{count(read['tokens'])}") for read in row["rereads"] or ()]
        return [_filled_by(row), Sizes("read again", again[:3])]

    fields = [
        _plain("after_turn", Column("after turn")),
        Field("trigger", Column("trigger"), trigger),
        _plain("pre_tokens", Column("before", True)),
        _plain("next_tokens", Column("next turn", True)),
        _tokens("dropped_tokens", "dropped"),
        Field("again", Column("read again", True), files),
        _plain("reread_cost_usd", Column("costing", True)),
    ]
    return Table(result, fields, below=below)


def _agents(result: Result) -> Table:
    return Table(result, [
        Field("agent_id", Column("agent", most=40), lambda row: Cell(one_line(row["agent_id"]), "dim")),
        _plain("agent_type", Column("type", least=12)),
        _plain("description", Column("task", least=16, most=60)),
        _plain("turn_count", Column("turns", True)),
        _plain("peak_context_tokens", Column("peak", True)),
    ])  # fmt: skip
