"""Cost over time, stacked."""

from collections import defaultdict
from datetime import date

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from transcript_tools.render.charts.canvas import Canvas, Data, Style, records, swatch, symbol
from transcript_tools.render.charts.gaps import cost_caveats, cost_text
from transcript_tools.render.charts.lettering import names
from transcript_tools.render.charts.theme import GREY, ThemeName, colours
from transcript_tools.reports.columns import GAPS
from transcript_tools.reports.spend import STACKS
from transcript_tools.store.query import Row
from transcript_tools.views.series import PERIODS, Series, series, summed
from transcript_tools.views.text import describe, last_component
from transcript_tools.words import plural

_DAILY_UP_TO = 180
_LABEL_POINTS = 56
_NAMELESS = {"model": "unknown model", "agent_type": "unknown type", "branch": "no branch", "skill": "no skill"}


def cost(days: Data, *, ax: Axes | None = None, theme: ThemeName = "light", title: str = "Cost over time") -> Figure:
    """Cost by day, week or month, from `t.usage(by=["day", "model"])`.

    It stacks by model, project, agent type, source, branch or skill. Beyond half a year, days are drawn as weeks.
    """
    period = next((name for name in ("day", "week", "month") if name in getattr(days, "columns", ())), "day")
    given = records(days, f"{period} cost_usd", 't.usage(by=["day", "model"])')
    rows = [row for row in given if row[period]]
    canvas = Canvas(ax, theme, 4.4)
    if not any(row["cost_usd"] for row in rows):
        return canvas.empty(title, "No turn has a known cost.", cost_caveats(given))
    for row in rows:
        row["start"] = date.fromisoformat(f"{row['month']}-01") if period == "month" else row[period]
    first, last = min(row["start"] for row in rows), max(row["start"] for row in rows)
    is_long = period == "day" and (last - first).days >= _DAILY_UP_TO
    costs = series(rows, PERIODS["week" if is_long else period], "start")
    stack = next((column for column in STACKS if column in rows[0]), "")

    ax, legend = canvas.ax, []
    tops: dict[int, float] = defaultdict(float)
    for label, colour, members in _layers(rows, stack):
        shapes, own = [], series(members, costs.period, "start")
        for place, bar in own.bars.items():
            x, usd = place + own.start - costs.start, summed(bar)["cost_usd"] or 0
            shapes.append([(x - 0.4, tops[x]), (x + 0.4, tops[x]), (x + 0.4, tops[x] + usd), (x - 0.4, tops[x] + usd)])
            tops[x] += usd
        ax.add_collection(PolyCollection(shapes, facecolors=colour, linewidths=0), False)
        if any(row.get(stack) or row["cost_usd"] for row in members):
            legend.append(swatch(f"{label}  {cost_text(members)}", colour))
    count, highest = max(tops) + 1, max(tops.values())
    marks = []
    if lacking := [place for place, bar in costs.bars.items() if any(map(summed(bar).get, GAPS))]:
        look: Style = {"marker": "+", "markersize": 5, "color": canvas.theme.muted}
        ax.plot(lacking, [tops[x] + highest * 0.03 for x in lacking], linestyle="none", label="at least", **look)
        marks.append(symbol("at least", **look))

    margin = max(0.7, (8 - count) / 2, count * 0.02)
    ax.set(xlim=(-margin, count - 1 + margin), ylim=(0, highest * 1.07))
    canvas.axis("y", f"Cost per {costs.period.name} (USD)", "usd")
    canvas.axis("x", costs.period.name.capitalize())
    _dates(canvas, costs, count, count + 2 * margin)
    note = f"{cost_text(given)} at list prices {_when(period, first, last)}"
    if summed(undated := [row for row in given if not row[period]])["cost_usd"]:
        note += f", of which {cost_text(undated)} has no date"
    canvas.heading(title, [note, *cost_caveats(given)], [*legend, *marks] if stack else marks)
    return canvas.done()


def _layers(rows: list[Row], stack: str) -> list[tuple[str, str, list[Row]]]:
    """Each layer's name, colour and rows, the costliest first. What has no colour of its own shares the last."""
    by_key = defaultdict(list)
    for row in rows:
        by_key[row.get(stack) or _NAMELESS.get(stack, "unknown")].append(row)
    palette = colours(sorted(by_key, key=lambda key: -(summed(by_key[key])["cost_usd"] or 0)))
    labels = names([_name(stack, key, list(palette)) for key in palette])
    layers = [(label, palette[key], by_key[key]) for label, key in zip(labels, palette, strict=True)]
    if others := [key for key in by_key if key not in palette]:
        layers.append((plural(len(others), "other"), GREY, [row for key in others for row in by_key[key]]))
    return layers


def _name(stack: str, key: str, shown: list[str]) -> str:
    if stack == "project" and [*map(last_component, shown)].count(last_component(key)) == 1:
        key = last_component(key)
    return describe(stack, key)


def _when(period: str, first: date, last: date) -> str:
    if period == "month":
        return f"in {first:%Y-%m}" if first == last else f"from {first:%Y-%m} to {last:%Y-%m}"
    if period == "week":
        return f"in the week of {first}" if first == last else f"from the week of {first} to that of {last}"
    return f"on {first}" if first == last else f"from {first} to {last}"


def _dates(canvas: Canvas, costs: Series, count: int, units: float) -> None:
    """Label as many of the bars as there is room for. The first label of each year has that year below it."""
    step = int(units * _LABEL_POINTS / canvas.room()[0]) + 1
    if step > 3 and costs.period.name == "day":
        step += -step % 7
    places, labels, year = range(0, count, step), [], None
    for day in map(costs.first_day, places):
        text = f"{day:%b}" if costs.period.name == "month" else f"{day.day} {day:%b}"
        labels.append(text if day.year == year else f"{text}\n{day.year}")
        year = day.year
    canvas.ax.set_xticks(places, labels)
    canvas.ax.tick_params(axis="x", length=3, color=canvas.theme.muted)
