"""A session over time, with a lane for each agent."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from transcript_tools.render.charts.canvas import Canvas, Data, Style, records, symbol
from transcript_tools.render.charts.gaps import cost_caveats, cost_text, unmeasured_look
from transcript_tools.render.charts.lettering import SIZE, fit, names, width
from transcript_tools.render.charts.theme import GREY, VERMILION, Theme, ThemeName, type_colours
from transcript_tools.store.query import Row
from transcript_tools.views.lanes import Clock, Lives, Step, lanes_of
from transcript_tools.words import duration, money, plural

_COLUMNS = "agent_id parent_agent_id depth kind agent_type description outcome started_at ended_at cost_usd"
_LANE_INCHES = 0.34
_MOST_INCHES = 13
_LABEL_POINTS = 12.5
_MAX_INDENT = 5
_PLACES = 1000  # Marks of one kind that are closer than this share of the axis are drawn once.
_LOOKS = {"call": "tool call", "delegation": "tool call", "refused": "refused or stopped"}
_ENDINGS = {"max_turns": "turn limit", "interrupted": "stopped", "failed": "failed", "unfinished": "unfinished"}


class _Work(NamedTuple):
    """Something that can run for long without a record: a tool call, or an agent that left none. Times are seconds."""

    start: float
    end: float
    lane: int
    name: str


def timeline(
    summary: Data,
    agents: Data,
    events: Data,
    *,
    ax: Axes | None = None,
    theme: ThemeName = "light",
    title: str | None = None,
) -> Figure:
    """One session's rows of `summary`, `chains` and `timeline`. Its title is shown unless that is a prompt."""
    about = records(summary, "session_id title title_source tool_calls errors", "t.session()")[0]
    if title is None:
        titled = about["title"] and about["title_source"] != "prompt"
        title = str(about["title"] if titled else f"Session {about['session_id'][:8]}")
    lanes = records(agents, _COLUMNS, "t.session()")
    lane_of = {agent["agent_id"]: i for i, agent in enumerate(lanes)}
    marks, lives, clock = lanes_of(
        lanes, records(events, "agent_id ts kind outcome tool duration_ms", "t.session()", only=True)
    )
    canvas = Canvas(ax, theme, min(1.9 + _LANE_INCHES * max(len(lanes), 3), _MOST_INCHES))
    if not clock:
        return canvas.empty(title, "Nothing was recorded with a time.")
    first, ax = datetime.fromtimestamp(clock.stretches[0][0], clock.zone), canvas.ax
    ax.set(xlim=(-0.015 * clock.length, 1.015 * clock.length), ylim=(len(lanes) - 0.4, -0.6))
    canvas.axis("x", f"Time ({first:%Z})" + (", with long gaps shortened" if clock.gaps() else ""))

    places: dict[str, set[tuple[float, int]]] = defaultdict(set)
    for mark in marks:
        place = round(clock.place(mark.event["ts"].timestamp()) / clock.length * _PLACES) * clock.length / _PLACES
        places[_LOOKS.get(mark.style, mark.style)].add((place, lane_of[mark.event["agent_id"]]))
    looks = {label: style for label, style in _looks(canvas.theme).items() if label in places}

    across, down = canvas.room()
    named = _label_lanes(canvas, lanes, across, (down - 70) / len(lanes))
    notes = _notes(about, lanes, f"{first:%Y-%m-%d}", named)
    legend = [symbol(label, **style) for label, style in looks.items()]
    unmeasured = Patch(label="no usage", **unmeasured_look([GREY]))
    canvas.heading(title, notes, [*legend, unmeasured] if any(map(_is_unmeasured, lanes)) else legend)

    across, down = canvas.room()
    ticks = clock.ticks(across)
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.xaxis.grid(True, color=canvas.theme.grid, linewidth=0.7)
    ax.yaxis.grid(True, color=canvas.theme.grid, linewidth=0.8, linestyle=":")
    _draw_lanes(canvas, lanes, lane_of, lives, clock, across)
    _draw_gaps(canvas, clock, _work(lanes, lane_of, marks, lives), across, down)
    for label, style in looks.items():
        style["markersize"] = max(
            min(style["markersize"], down / len(lanes) * 0.55), 1.5 if label == "tool call" else 6.5
        )
        lift = -0.36 if label == "prompt" else 0
        xs, ys = zip(*sorted(places[label]), strict=True)
        ax.plot(xs, [y + lift for y in ys], linestyle="none", label=label, zorder=4, **style)
    return canvas.done()


def _is_unmeasured(agent: Row) -> bool:
    return bool(agent.get("unmeasured_agents"))


def _work(lanes: list[Row], lane_of: dict[str, int], marks: list[Step], lives: Lives) -> list[_Work]:
    unmeasured = [agent for agent in lanes if _is_unmeasured(agent) and agent["agent_id"] in lives]
    calls = [mark for mark in marks if mark.event["kind"] == "call"]
    return [
        *(
            _Work(*lives[each["agent_id"]], lane_of[each["agent_id"]], each["agent_type"] or "an agent")
            for each in unmeasured
        ),
        *(_Work(call.start, call.end, lane_of[call.event["agent_id"]], call.event["tool"]) for call in calls),
    ]


def _notes(about: Row, lanes: list[Row], day: str, named: int) -> list[str]:
    """The session's figures, and why the lanes' costs may not add up to its cost."""
    agents = sum(agent["kind"] != "main" for agent in lanes)
    counts = {"tool call": about["tool_calls"], "error": about["errors"]}
    if any(map(_is_unmeasured, lanes)):
        figures = [f"{number:,}+ {noun}s" for noun, number in counts.items()]
    else:
        figures = [plural(number, noun) for noun, number in counts.items()]
    if named < len(lanes):
        figures.append(f"{named} of {len(lanes)} lanes named")
    notes = [" · ".join([day, plural(agents, "agent"), *figures])]
    if internal := about.get("internal_cost_usd"):
        notes.append(f"Claude Code's own requests have no lane, and cost another {money(internal)}.")
    if unprinted := about.get("unprinted_cost_usd"):
        notes.append(f"What the run did not print has no lane, and cost another {money(unprinted)}.")
    return notes + cost_caveats(lanes, agents)


def _looks(theme: Theme) -> dict[str, Style]:
    """The marks, the topmost last."""
    ringed = {"markeredgecolor": theme.paper, "markeredgewidth": 0.8}
    return {
        "prompt": {"marker": "v", "markersize": 6, "color": theme.ink, "markeredgewidth": 0},
        "tool call": {"marker": "|", "markersize": 8, "color": theme.ink, "markeredgewidth": 0.8},
        "compaction": {"marker": "D", "markersize": 8, "color": theme.ink, **ringed},
        "refused or stopped": {"marker": "o", "markersize": 6.5, "color": VERMILION, "markerfacecolor": theme.paper},
        "error": {"marker": "X", "markersize": 10, "color": VERMILION, **ringed},
    }


def _label_lanes(canvas: Canvas, lanes: list[Row], across: float, pitch: float) -> int:
    """Name as many lanes as have room, first those that went wrong or cost most. Gives their number."""

    def weight(i: int) -> tuple[bool, bool, float]:
        return lanes[i]["kind"] == "main", lanes[i]["outcome"] != "completed", lanes[i]["cost_usd"] or 0

    chosen: list[int] = []
    for i in sorted(range(len(lanes)), key=weight, reverse=True):
        if all(abs(i - other) * max(pitch, 0.01) >= _LABEL_POINTS for other in chosen):
            chosen.append(i)
    chosen.sort()
    kinds = names((lanes[i]["agent_type"] or lanes[i]["kind"] for i in chosen), across * 0.22)
    left = [_label(lanes[i], kind, across * 0.36) for i, kind in zip(chosen, kinds, strict=True)]
    canvas.ax.set_yticks(chosen, left, ha="left", color=canvas.theme.ink)
    canvas.ax.tick_params(axis="y", pad=max(map(width, left)) + 6)
    for i in chosen:
        ending = _ENDINGS.get(lanes[i]["outcome"], "")
        text = f"{cost_text([lanes[i]])}  {ending}".strip()
        colour = VERMILION if ending else canvas.theme.muted
        canvas.write(1, i, text, 6, transform=canvas.ax.get_yaxis_transform(), color=colour, in_layout=True)
    return len(chosen)


def _label(agent: Row, kind: str, room: float) -> str:
    depth = min(agent["depth"] or 0, _MAX_INDENT)
    start = "\xa0" * 3 * (depth - 1) + f"└ {kind}" if depth else kind
    task = fit(agent["description"] or "", room - width(f"{start} · "))
    return f"{start} · {task}" if len(task) > 3 else start


def _draw_lanes(
    canvas: Canvas, lanes: list[Row], lane_of: dict[str, int], lives: Lives, clock: Clock, across: float
) -> None:
    palette = type_colours(lanes)
    bars, fills, hatched, tints, links = [], [], [], [], []
    for i, agent in enumerate(lanes):
        if ends := [*map(clock.place, lives.get(agent["agent_id"], ()))]:
            left, right = min(ends), max(*ends, min(ends) + 2 * clock.length / across)
            shape = [(left, i - 0.29), (right, i - 0.29), (right, i + 0.29), (left, i + 0.29)]
            colour = palette.get(agent["agent_type"] or "unknown", GREY)
            if _is_unmeasured(agent):
                hatched.append(shape)
                tints.append(colour)
            else:
                bars.append(shape)
                fills.append(colour)
            if (parent := lane_of.get(agent["parent_agent_id"])) is not None:
                links.append([(left, parent + 0.29), (left, i - 0.29)])
    faint = min(1.0, 20 / len(lanes))
    canvas.ax.add_collection(LineCollection(links, colors=GREY, linewidths=0.7, alpha=max(faint, 0.1), zorder=1), False)
    canvas.ax.add_collection(PolyCollection(bars, facecolors=fills, linewidths=0, alpha=0.65, zorder=2), False)
    if hatched:
        canvas.ax.add_collection(PolyCollection(hatched, **unmeasured_look(tints)), False)


def _draw_gaps(canvas: Canvas, clock: Clock, work: list[_Work], across: float, down: float) -> None:
    """A gap is a pause only if nothing ran all through it. Else it is named for the last such thing to start."""
    gaps = clock.gaps()
    shortest = min((end - start for start, end in gaps), default=0)
    long_work = [each for each in work if each.end - each.start >= shortest]
    for start, end in gaps:
        left, right, length = clock.place(start), clock.place(end), duration((end - start) * 1000)
        canvas.ax.axvspan(left, right, color=canvas.theme.wash, alpha=0.92, linewidth=0, zorder=3)
        text, ink = f"{length} pause", canvas.theme.muted
        if running := [each for each in long_work if each.start <= start and end <= each.end]:
            innermost = max(running, key=lambda each: each.start)
            text, ink = f"{length} in {names([innermost.name], 90)[0]}", canvas.theme.ink
            canvas.ax.hlines(innermost.lane, left, right, color=ink, linewidth=1.5, zorder=4)
        room = (right - left) / clock.length * across
        upright = room < width(text) + 14
        if not upright or (room > SIZE + 10 and down > width(text) + 8):
            style: Style = {"ha": "center", "color": ink, "rotation": 90 if upright else 0, "zorder": 5}
            if running:  # The line of what ran may cross it.
                style["bbox"] = {"facecolor": canvas.theme.wash, "linewidth": 0, "pad": 1.5}
            canvas.write((left + right) / 2, 0.5, text, transform=canvas.ax.get_xaxis_transform(), **style)
