"""What delegation cost: bars for one layer, and for several an icicle, with a block as high as its cost."""

from collections import defaultdict
from dataclasses import dataclass, field

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from transcript_tools.render.charts.canvas import Canvas, Data, records, swatch
from transcript_tools.render.charts.gaps import cost_caveats, cost_text, unmeasured_look
from transcript_tools.render.charts.lettering import fit, names, width
from transcript_tools.render.charts.theme import GREY, ThemeName, type_colours
from transcript_tools.store.query import Row
from transcript_tools.views.series import summed
from transcript_tools.words import plural

_SINGLY = 40  # With more agents than this, or several sessions, a block or bar is all siblings of one type.
_BARS = 24
_LAYERS = 5
_ROOT_WIDTH = 0.3
_NESTED_SHARE = 0.1  # If the layers below the first cost less, they would be slivers beside a stack.
_VISIBLE = 0.005  # A last layer whose blocks all have less than this share would look empty.


@dataclass
class _Block:
    """It stands for `agents` agents. `rows` holds those and all below them."""

    agent_type: str = "total"
    task: str = ""
    agents: int = 0
    cost: float = 0
    rows: list[Row] = field(default_factory=list)
    below: dict[str, "_Block"] = field(default_factory=dict)

    def add(self, agent: Row) -> None:
        self.cost += agent["cost_usd"] or 0
        self.rows.append(agent)


def icicle(
    chains: Data, *, ax: Axes | None = None, theme: ThemeName = "light", title: str = "What delegation cost"
) -> Figure:
    """Delegation, sized by cost, from `t.chains()`. A block includes all that was delegated below it.

    Where the first layer of agents has nearly all the cost, it is a bar chart of each agent's own.
    """
    rows = records(chains, "session_id agent_id path kind agent_type description cost_usd", "t.chains()")
    agents = [row for row in rows if row["kind"] != "main"]
    if not agents:
        return Canvas(ax, theme, 3.2).empty(title, "Nothing was delegated.")
    sessions = len({row["session_id"] for row in agents})
    merged = sessions > 1 or len(agents) > _SINGLY
    root = _tree(agents, merged)
    placed = [(root, 0, 0.0)]
    for block, layer, top in placed:
        for child in sorted(block.below.values(), key=lambda child: -child.cost):
            placed.append((child, layer + 1, top))
            top += child.cost
    layers = max(layer for block, layer, _ in placed if layer < 2 or block.cost > root.cost * _VISIBLE)

    note = f"{plural(len(agents), 'agent')} in {plural(sessions, 'session')}"
    note += " cost an unknown sum" if summed(agents)["cost_usd"] is None else f" cost {cost_text(agents)}"
    if summed(mains := [row for row in rows if row["kind"] == "main"])["cost_usd"]:
        whose = "the main thread" if sessions == 1 else "their main threads"
        note += f", {whose} another {cost_text(mains)}"
    notes = [note, *cost_caveats(agents, len(agents))]
    if layers == 1 or sum(block.cost for block, layer, _ in placed if layer == 2) < root.cost * _NESTED_SHARE:
        bars = _bars(agents, merged)
        return _draw_bars(Canvas(ax, theme, 1.6 + 0.3 * max(len(bars), 2)), bars, agents, title, notes)
    notes.insert(1, "A block's cost includes that of the blocks to its right.")
    canvas = Canvas(ax, theme, 5.6 if len(agents) > 2 else 3.2)
    return _draw_icicle(canvas, [entry for entry in placed if entry[1] <= layers], title, notes)


def _type(agent: Row) -> str:
    return str(agent["agent_type"] or "unknown")


def _block_in(blocks: dict[str, _Block], agent: Row, merged: bool) -> _Block:
    new = _Block(_type(agent), "" if merged else agent["description"] or "")
    return blocks.setdefault(_type(agent) if merged else agent["agent_id"], new)


def _tree(agents: list[Row], merged: bool) -> _Block:
    """An agent hangs under those of its ancestors that are among the rows. The last layer stands for all below it."""
    by_id = {(agent["session_id"], agent["agent_id"]): agent for agent in agents}
    root = _Block()
    for agent in agents:
        above = (by_id.get((agent["session_id"], step)) for step in agent["path"].split("/")[:-1])
        block = root
        root.add(agent)
        for step in [*filter(None, above), agent][:_LAYERS]:
            block = _block_in(block.below, step, merged)
            block.add(agent)
            if step is agent:
                block.agents += 1
    return root


def _bars(agents: list[Row], merged: bool) -> list[_Block]:
    """Each agent or type with its own cost, the costliest first. Those of unknown cost go by their reported calls."""
    blocks: dict[str, _Block] = {}
    for agent in agents:
        block = _block_in(blocks, agent, merged)
        block.add(agent)
        block.agents += 1
    bars = sorted(blocks.values(), key=lambda block: (-block.cost, -_reported_calls(block)))
    if len(bars) <= _BARS:
        return bars
    rest = _Block(plural(len(bars) - _BARS + 1, "other"))
    for agent in (agent for block in bars[_BARS - 1 :] for agent in block.rows):
        rest.add(agent)
    return [*bars[: _BARS - 1], rest]


def _reported_calls(block: _Block) -> int:
    return sum(agent.get("reported_calls") or 0 for agent in block.rows)


def _times(block: _Block) -> str:
    return f" ×{block.agents:,}" if block.agents > 1 else ""


def _draw_bars(canvas: Canvas, bars: list[_Block], agents: list[Row], title: str, notes: list[str]) -> Figure:
    palette, room = type_colours(agents), canvas.room()[0] * 0.42
    kinds = names([block.agent_type for block in bars], room * (0.6 if any(block.task for block in bars) else 0.9))
    labels = []
    for kind, block in zip(kinds, bars, strict=True):
        task = fit(block.task, room - width(f"{kind} · "))
        labels.append(f"{kind} · {task}" if len(task) > 3 else kind + _times(block))
    lengths: list[float] = [block.cost for block in bars]
    fills = [palette.get(block.agent_type, GREY) for block in bars]
    if any(lengths):
        canvas.ax.barh(range(len(bars)), lengths, 0.68, color=fills, linewidth=0)
        canvas.axis("x", "Cost (USD)", "usd")
    else:
        lengths = [_reported_calls(block) for block in bars]
        canvas.ax.barh(range(len(bars)), lengths, 0.68, **unmeasured_look(fills))
        canvas.axis("x", "Tool calls, as reported to the parent", "count")
    canvas.rows(labels)
    canvas.heading(title, notes)
    texts = []
    for block in bars:
        calls = _reported_calls(block) if summed(block.rows)["cost_usd"] is None else 0
        texts.append(cost_text(block.rows) + (f" · {plural(calls, 'call')} reported" if calls else ""))
    canvas.label_bars(lengths, texts)
    return canvas.done()


def _draw_icicle(canvas: Canvas, placed: list[tuple[_Block, int, float]], title: str, notes: list[str]) -> Figure:
    """`placed` has each block with its layer and its top, the root first."""
    ax, root, layers = canvas.ax, placed[0][0], placed[-1][1]
    ax.set(xlim=(-_ROOT_WIDTH, layers), ylim=(root.cost, 0))
    ax.set_xticks([i + 0.5 for i in range(layers)], [str(i + 1) for i in range(layers)])
    canvas.axis("x", "Layers below the main thread")
    canvas.axis("y", "Delegated cost (USD)", "usd")
    ax.yaxis.grid(False)
    ax.spines["bottom"].set_visible(False)
    drawn = {block.agent_type for block, layer, _ in placed if layer and block.cost}
    palette = {kind: colour for kind, colour in type_colours(root.rows).items() if kind in drawn}
    legend = [swatch(name, to_rgba(colour, 0.6)) for name, colour in zip(names(palette), palette.values(), strict=True)]
    if drawn - palette.keys():
        legend.append(swatch("other", to_rgba(GREY, 0.6)))
    canvas.heading(title, notes, legend)

    across, down = canvas.room()
    shapes, fills, edges = [], [], []
    labelled = defaultdict(list)
    for block, layer, top in placed:
        left, right = (layer - 1, layer) if layer else (-_ROOT_WIDTH, 0)
        high = block.cost / root.cost * down
        shapes.append([(left, top), (right, top), (right, top + block.cost), (left, top + block.cost)])
        fills.append(to_rgba(palette.get(block.agent_type, GREY), 0.6) if layer else to_rgba(canvas.theme.wash))
        edges.append(min(1.5, high / 4))
        if high >= 11.5:
            labelled[left, right].append((block, top, high))
    ax.add_collection(PolyCollection(shapes, facecolors=fills, edgecolors=canvas.theme.paper, linewidths=edges), False)
    for (left, right), blocks in labelled.items():
        _label_layer(canvas, blocks, left, (right - left) / (layers + _ROOT_WIDTH) * across - 14)
    return canvas.done()


def _label_layer(canvas: Canvas, blocks: list[tuple[_Block, float, float]], left: float, wide: float) -> None:
    """`blocks` come with their tops, and their heights in points."""
    taken = max(width(f"{cost_text(block.rows)}  {_times(block)}", bold=True) for block, _, _ in blocks)
    kinds = names([block.agent_type for block, _, _ in blocks], wide - taken, bold=True)
    for kind, (block, top, high) in zip(kinds, blocks, strict=True):
        cost, name, down = cost_text(block.rows), kind + _times(block), -min(high / 2, 11)
        if kind:
            canvas.write(left, top, name, 7, down, fontweight="bold")
        if wide > width(cost):
            canvas.write(left, top, cost, 7 + wide, down, ha="right")
        indent = width(name, bold=True) + 8
        if high > 33 and block.task:
            canvas.write(left, top, fit(block.task, wide), 7, down - 13)
        elif (free := wide - indent - width(cost) - 8) > 50:
            canvas.write(left, top, fit(block.task, free), 7 + indent, down)
