"""Where the marks of each chart go. Places are percentages, so a chart takes any width and its text keeps its size."""

from collections.abc import Callable
from datetime import timedelta
from math import ceil, floor, log10
from typing import NamedTuple

from transcript_tools.render.html.links import Links
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views.blocks import Chart
from transcript_tools.views.series import dated, layers, period_for, series, summed
from transcript_tools.views.text import between, describe, headline, when
from transcript_tools.words import count, plural

_SERIES = 5  # Further models share one colour.
_MOST_POINTS = 240
_MOST_DOTS = 400
_MOST_LINES = 12  # More compactions would hide the curve, and are short ticks.
_X_LABELS = 4
_OTHERS = "other models"
_DATES = {"day": "{0.day} {0:%b}", "week": "{0:%b %Y}", "month": "{0:%b %Y}", "year": "{0.year}"}


class Mark(NamedTuple):
    """Something to point at. `blocks` are its parts, each with its top, its height and its class."""

    x: float
    width: float
    tip: str
    link: str | None
    blocks: list[tuple[float, float, str]]


class Plot(NamedTuple):
    """Labels have their place from the left, or from the top. `legend` has classes by name."""

    marks: list[Mark]
    x_labels: list[tuple[float, str]]
    y_labels: list[tuple[float, str]]
    legend: dict[str, str]
    note: str = ""
    line: str = ""


def plot(chart: Chart, links: Links) -> Plot:
    return {"spend": _spend, "context": _context, "runs": _runs}[chart.kind](chart.result, links)


def _spend(days: Result, links: Links) -> Plot:
    """Cost over time from `usage` by day and model."""
    rows = dated(days.table.dicts())
    costs = series(rows, period_for([row["day"] for row in rows]))
    models = [name for name, usd in layers(rows, _model).items() if usd]
    legend = {name: f"series-{i}" for i, name in enumerate(models[:_SERIES])}
    legend |= {_OTHERS: "series-other"} if models[_SERIES:] else {}
    top, y_labels = _scale(max(summed(own)["cost_usd"] or 0 for own in costs.bars.values()), _dollars)
    columns = max(costs.bars) + 1
    width, marks = 100 / max(columns, 7), []
    for place, own in costs.bars.items():
        parts, blocks, y = layers(own, lambda row: _model(row) if _model(row) in legend else _OTHERS), [], 100.0
        for name in filter(parts.get, legend):
            y -= (height := 100 * parts[name] / top)
            blocks.append((y, height, legend[name]))
        since, until = costs.first_day(place), costs.first_day(place + 1) - timedelta(1)
        lines = [f"{name}: {describe('_usd', parts[name])}" for name in legend if parts.get(name)]
        tip = "\n".join([f"{between(since, until)}: {headline('cost_usd', summed(own))}", *lines])
        link = links.to("sessions", since=since, until=until, sort="cost_usd")
        marks.append(Mark(place * width, width, tip, link, blocks or [(97, 3, "unknown")]))
    if any(block[2] == "unknown" for mark in marks for block in mark.blocks):
        legend["no known cost"] = "unknown"
    labelled = range(0, columns, ceil(max(columns, 7) / _X_LABELS))
    x_labels = [((i + 0.5) * width, _DATES[costs.period.name].format(costs.first_day(i))) for i in labelled]
    return Plot(marks, x_labels, y_labels, legend)


def _context(turns: Result, links: Links) -> Plot:
    """One agent's context by turn. Of many turns, a mark stands for the largest of its stretch."""
    rows = turns.table.dicts()
    known = [row for row in rows if row["context_tokens"]]
    top, y_labels = _scale(max(row["context_tokens"] for row in known), lambda n: count(n).replace(".0", ""))
    size = ceil(len(known) / _MOST_POINTS)
    stretches = [known[i : i + size] for i in range(0, len(known), size)]
    tick = 100.0 if sum(row["compacted"] for row in known) <= _MOST_LINES else 4.0
    width, marks, points = 100 / len(stretches), [], []
    for i, stretch in enumerate(stretches):
        row = max(stretch, key=lambda row: row["context_tokens"])
        y = 100 - 100 * row["context_tokens"] / top
        points.append(f"{i * width:.2f},{y:.1f} {(i + 1) * width:.2f},{y:.1f}")
        compacted = any(each["compacted"] for each in stretch)
        growth = sum(each["growth_tokens"] or 0 for each in stretch)
        cause = max(stretch, key=lambda each: (each["compacted"], each["growth_tokens"] or 0))
        first, last = stretch[0]["turn"], stretch[-1]["turn"]
        turn = f"Turns {first:,} to {last:,}: up to" if stretch[1:] else f"Turn {first:,}:"
        lines = [f"{turn} {count(row['context_tokens'])} tokens", when(row["ts"])]
        lines += [f"{growth:+,} since the turn before" + (" them" if stretch[1:] else "")] if growth else []
        lines += ["The context was compacted here"] if compacted else []
        link = links.to("moment", session=row["session_id"], id=row["agent_id"], turn=cause["turn"])
        blocks = [(100 - tick, tick, "compaction")] if compacted else []
        marks.append(Mark(i * width, width, "\n".join(filter(None, lines)), link, blocks))
    labelled = range(0, len(stretches), ceil(len(stretches) / _X_LABELS))
    x_labels = [((i + 0.5) * width, f"turn {stretches[i][0]['turn']:,}") for i in labelled]
    legend = {"compaction": "compaction"} if any(mark.blocks for mark in marks) else {}
    note = f"{len(rows) - len(known):,} of {plural(len(rows), 'turn')} recorded no size." if rows[len(known) :] else ""
    note += f" Each step is the largest of {size:,} turns." if size > 1 else ""
    return Plot(marks, x_labels, y_labels, legend, note, " ".join(points))


def _runs(agents: Result, links: Links) -> Plot:
    """The cost of each of the latest measured runs, in the order in which they started."""
    rows = [row for row in agents.table.dicts() if row["cost_usd"] is not None and row["started_at"]]
    rows = sorted(rows, key=lambda row: row["started_at"])[-_MOST_DOTS:]
    top, y_labels = _scale(max(row["cost_usd"] for row in rows), _dollars)
    width, marks = 100 / max(len(rows), 12), []
    for i, row in enumerate(rows):
        height = 100 * row["cost_usd"] / top
        figures = f"{headline('cost_usd', row)} in {plural(row['turns'], 'turn')}"
        tip = "\n".join(
            [describe("", row["description"] or row["title"] or row["agent_id"]), when(row["started_at"]), figures]
        )
        link = links.to("agent", session=row["session_id"], id=row["agent_id"])
        style = "series-0" if row["outcome"] == "completed" else "series-1"
        marks.append(Mark(i * width, width, tip, link, [(100 - height, height, style)]))
    labelled = range(0, len(rows), ceil(max(len(rows), 12) / _X_LABELS))
    x_labels = [((i + 0.5) * width, _DATES["day"].format(rows[i]["started_at"])) for i in labelled]
    note = f"The chart has {len(rows):,} of {agents.count:,} runs: the latest whose cost is known."
    is_mixed = any(row["outcome"] != "completed" for row in rows)
    legend = {"done": "series-0", "not done": "series-1"} if is_mixed else {}
    return Plot(marks, x_labels, y_labels, legend, note if len(rows) < agents.count else "")


def _model(row: Row) -> str:
    return describe("model", row["model"] or "unknown")


def _dollars(usd: float) -> str:
    return f"${usd:,.0f}" if usd == int(usd) else f"${usd:.2f}" if usd >= 0.01 else f"${usd:.4f}".rstrip("0")


def _scale(highest: float, words: Callable[[float], str]) -> tuple[float, list[tuple[float, str]]]:
    """The top of an axis with up to four round steps, and its labels."""
    unit = 10.0 ** floor(log10(highest / 4))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 4 >= highest * 0.999999)
    steps = ceil(highest / step)
    return step * steps, [(100 - 100 * i / steps, words(round(step * i, 9))) for i in range(steps + 1)]
