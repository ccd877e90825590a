"""The size of contexts, turn by turn."""

from collections import defaultdict
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from transcript_tools.render.charts.canvas import Canvas, Data, Style, records, symbol
from transcript_tools.render.charts.gaps import absent_agents
from transcript_tools.render.charts.lettering import names, width
from transcript_tools.render.charts.theme import GREY, ThemeName, type_colours
from transcript_tools.store.query import Row
from transcript_tools.words import count, plural

_COLUMNS = "session_id agent_id agent_type turn context_tokens compacted cost_usd"
_LINES = 40


def context(
    turns: Data, *, ax: Axes | None = None, theme: ThemeName = "light", title: str = "Context size by turn"
) -> Figure:
    """Each agent's context over its turns, with compactions marked, from `t.context()`."""
    threads: dict[tuple[str, str], list[Row]] = defaultdict(list)
    rows = records(turns, _COLUMNS, "t.context()", only=True)
    for row in sorted(rows, key=lambda row: row["turn"]):
        if row["context_tokens"]:
            threads[row["session_id"], row["agent_id"]].append(row)
    canvas = Canvas(ax, theme, 4.6)
    if not threads:
        return canvas.empty(title, "No turn has a known context size.", absent_agents(rows, "contexts"))
    shown = sorted(threads.values(), key=lambda thread: (thread[0]["agent_id"] != "main", -_peak(thread)))[:_LINES]
    lead = shown[0]
    types = {thread[0]["agent_type"] or "unknown" for thread in shown}
    palette = {kind: colour for kind, colour in type_colours(rows).items() if kind in types}

    ax, ink = canvas.ax, canvas.theme.ink
    for thread in reversed(shown):
        xs, ys = [row["turn"] for row in thread], [row["context_tokens"] for row in thread]
        weight = 2.2 if thread is lead else 1.2
        colour = palette.get(thread[0]["agent_type"] or "unknown", GREY)
        ax.plot(xs, ys, color=colour, linewidth=weight, marker="o", markersize=weight * 2.4, markevery=[-1])
    ax.fill_between(xs, ys, color=colour, alpha=0.08, linewidth=0)
    lines = list(zip(names(palette), palette.values(), strict=True))
    if len(types) > len(palette):
        lines.append(("other", GREY))
    legend = [Line2D([], [], color=colour, linewidth=2.2, label=label) for label, colour in lines]
    # A compaction is marked where the context stood before it.
    if marked := [thread[max(i - 1, 0)] for thread in shown for i, row in enumerate(thread) if row["compacted"]]:
        look: Style = {"marker": "D", "markersize": 8, "color": ink, "markeredgecolor": canvas.theme.paper}
        places = [row["turn"] for row in marked], [row["context_tokens"] for row in marked]
        ax.plot(*places, linestyle="none", label="compaction", **look)
        legend.append(symbol("compaction", **look))

    first, last = min(thread[0]["turn"] for thread in shown), max(thread[-1]["turn"] for thread in shown)
    peak, margin = max(map(_peak, shown)), max((last - first) * 0.015, 0.5 if last > first else 1)
    ax.set(xlim=(first - margin, last + margin), ylim=(0, peak * 1.14))
    canvas.axis("x", "Turn of the agent", "count")
    canvas.axis("y", "Context (tokens)", "count")
    ax.xaxis.grid(False)
    note = f"Peak {count(peak)} tokens · {plural(sum(row['compacted'] for row in rows), 'compaction')}"
    if len(shown) < len(threads):
        note += f" · {len(shown)} of {len(threads):,} threads"
    canvas.heading(title, [note, *absent_agents(rows, "contexts")], legend)
    _label_drops(canvas, lead)
    return canvas.done()


def _peak(thread: list[Row]) -> int:
    return int(max(row["context_tokens"] for row in thread))


def _label_drops(canvas: Canvas, thread: list[Row]) -> None:
    across, (left, right) = canvas.room()[0], canvas.ax.get_xlim()
    free_from = 0.0
    for before, after in pairwise(thread):
        if after["compacted"]:
            text = f"{count(before['context_tokens'])} → {count(after['context_tokens'])}"
            at, wide = (before["turn"] - left) / (right - left) * across, width(text)
            start = min(max(at - wide / 2, 0), across - wide)
            if start >= free_from:
                canvas.write(before["turn"], before["context_tokens"], text, start - at, 13)
                free_from = start + wide + 8
