"""How many turns the agents of each type take."""

from collections import Counter, defaultdict
from statistics import median, quantiles

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator

from transcript_tools.render.charts.canvas import Canvas, Data, Style, records, swatch, symbol
from transcript_tools.render.charts.lettering import names
from transcript_tools.render.charts.theme import BLUE, SKY, ThemeName
from transcript_tools.store.query import Row
from transcript_tools.words import plural

_TYPES = 16
_DOTS = 120
_LINEAR_UP_TO = 60
_GOLDEN = 0.618034  # Its multiples spread the dots evenly, and the same way each time.


def distribution(
    agents: Data, *, ax: Axes | None = None, theme: ThemeName = "light", title: str = "Turns per agent"
) -> Figure:
    """The turns of each agent by its type, from `t.agent_turns()` or `t.chains()`."""
    rows = records(agents, "agent_id agent_type turns", "t.agent_turns()")
    counts = Counter(row["agent_type"] for row in rows)
    turns: dict[str, list[int]] = defaultdict(list)
    for row in rows:
        if row["turns"] is not None:
            turns[row["agent_type"]].append(row["turns"])
    shown = sorted((kind for kind, _ in counts.most_common(_TYPES)), key=lambda kind: -median(turns[kind] or [-1]))
    canvas = Canvas(ax, theme, 1.8 + 0.38 * max(len(shown), 2))
    notes = _notes(rows, len(shown))
    most = max((value for kind in shown for value in turns[kind]), default=0)
    if not most:
        return canvas.empty(title, "No turn of an agent is known.", notes if rows else [])

    ax, box = canvas.ax, to_rgba(SKY, 0.35)
    dot: Style = {"marker": "o", "markersize": 5, "color": SKY if theme == "dark" else BLUE, "markeredgewidth": 0}
    bar: Style = {"marker": "|", "color": canvas.theme.ink, "markeredgewidth": 2}
    for y, kind in enumerate(shown):
        values = sorted(turns[kind])
        text = _summary(kind, values, counts[kind])
        canvas.write(1, y, text, 8, transform=ax.get_yaxis_transform(), color=canvas.theme.muted, in_layout=True)
        if not values:
            continue
        if len(values) > 1:
            low, _, high = quantiles(values, method="inclusive")
            ax.barh(y, high - low, 0.66, low, color=box, linewidth=0)
        dots = min(len(values), _DOTS)
        xs = [values[i * (len(values) - 1) // max(dots - 1, 1)] for i in range(dots)]
        ys = [y + ((i * _GOLDEN + 0.5) % 1 - 0.5) * 0.52 for i in range(dots)]
        ax.plot(xs, ys, linestyle="none", alpha=0.85 if dots < 30 else 0.5, zorder=3, **dot)
        ax.plot([median(values)], [y], markersize=18, label="median", zorder=4, **bar)

    if most > _LINEAR_UP_TO:
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)  # It has a place for 0.
        ax.set_xlim(-0.3 if any(0 in turns[kind] for kind in shown) else 0.8, most * 1.2)
        canvas.axis("x", "Turns (logarithmic)", "count")
        ticks = [0, *(step * 10**power for power in range(len(str(most))) for step in (1, 3))]
        ax.xaxis.set(major_locator=FixedLocator(ticks), minor_locator=NullLocator())
    else:
        ax.set_xlim(-0.015 * most, 1.05 * most)
        canvas.axis("x", "Turns", "count")
    canvas.rows(names(shown))
    thinned = any(len(turns[kind]) > _DOTS for kind in shown)
    legend = [symbol(f"agent (up to {_DOTS}, evenly by rank)" if thinned else "agent", **dot)]
    canvas.heading(title, notes, [*legend, symbol("median", markersize=9, **bar), swatch("middle half", box)])
    return canvas.done()


def _summary(agent_type: str, turns: list[int], agents: int) -> str:
    counted = plural(agents, "thread" if agent_type == "main" else "agent")
    if not turns:
        return f"unknown · {counted}"
    return f"median {median(turns):,g} · " + (counted if len(turns) == agents else f"{len(turns):,} of {counted}")


def _notes(rows: list[Row], shown: int) -> list[str]:
    """Agents are counted as everywhere else: those that left no usage are among them, and main threads are not."""
    agents = [row for row in rows if row["agent_type"] != "main"]
    parts = [f"{plural(len(agents), 'agent')} of {plural(len({row['agent_type'] for row in agents}), 'type')}"]
    if mains := len(rows) - len(agents):
        parts.append(plural(mains, "main thread"))
    if shown < len({row["agent_type"] for row in rows}):
        parts.append(f"the {shown} commonest types are drawn")
    notes = [" · ".join(parts)]
    if unknown := sum(row["turns"] is None for row in agents):
        notes.append(f"{unknown:,} of {plural(len(agents), 'agent')} left no usage, so their turns are unknown.")
    return notes
