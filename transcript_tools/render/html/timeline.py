"""A session's tree of agents, each with its lane on one clock."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from markupsafe import Markup, escape

from transcript_tools.store.query import Row
from transcript_tools.views.blocks import Branch, Cell, Tree
from transcript_tools.views.lanes import Clock, Step, lanes_of
from transcript_tools.views.text import inside_folder, one_line, short, shorten
from transcript_tools.words import count, duration, plural

_MOST_MARKS = 2500
_RESOLUTIONS = (8000, 2000, 500, 120, 30, 1)  # Marks that start in the same such part of a lane are drawn as one.
_AXIS_WIDTHS = (200, 300, 560, 1100, 4000)  # In pixels. The style sheet shows the labels that fit.
_TIP_CELLS = 140
_DRAWING_ORDER = ("compaction", "delegation", "call", "refused", "error", "prompt")
_HEIGHTS = {"prompt": (6, 1), "compaction": (8, 26), "life": (19, 4)}  # The top of each, and its height.
_NOUNS = {"error": "failed call", "refused": "refused or stopped call"}


class Mark(NamedTuple):
    """`x` and `width` are percentages of the lane. `seq` is its place in the conversation."""

    style: str
    x: float
    width: float
    tip: str
    seq: int | None = None


class Lane(NamedTuple):
    """`agent` is None for the row that sums up folded agents. `ranks` are its places in each order of the tree."""

    agent: Row | None
    level: int
    has_children: bool
    cells: dict[str, Cell]
    marks: list[Mark]
    ranks: dict[str, int]


class Timeline(NamedTuple):
    """`axes` has the labels for each of several widths. `gaps` are the long pauses, which are drawn shorter."""

    lanes: list[Lane]
    axes: list[list[tuple[float, list[str]]]]
    gaps: list[Mark]
    styles: list[str]
    note: str


def build(tree: Tree) -> Timeline:
    """Its branches are in the order of cost, and the rows of its result in that of time."""
    assert tree.events
    members, happened = tree.result.table.dicts(), tree.events.table.dicts()
    lines = [branch for branch in tree.branches if branch.agents]
    ranks = {"cost": [*range(len(lines))], "time": _ranks_by_time(lines, members)}

    steps, lives, known_clock = lanes_of(members, happened)
    clock = known_clock or Clock([0], None)

    def placed(span: tuple[float, float]) -> tuple[float, float]:
        return 100 * clock.place(span[0]) / clock.length, 100 * clock.place(span[1]) / clock.length

    shown = {line.agents[0]["agent_id"] for line in lines if not line.folded}
    drawn = [(step, *placed(step[2:])) for step in steps if step.style != "turn" and step.event["agent_id"] in shown]
    marks = _marks(drawn, tree.folder, len(lines))
    lanes = []
    for i, line in enumerate(lines):
        agent = None if line.folded else line.agents[0]
        own = marks[agent["agent_id"]] if agent else []
        spans = (placed(lives[each["agent_id"]]) for each in line.agents if each["agent_id"] in lives)
        style = "life unmeasured" if agent and agent["unmeasured_agents"] else "life"
        lanes.append(
            Lane(
                agent,
                line.level,
                i + 1 < len(lines) and lines[i + 1].level > line.level,
                line.cells,
                [Mark(style, x, width, "" if own else _life_tip(line)) for x, width in _joined(spans)] + own,
                {name: places[i] for name, places in ranks.items()},
            )
        )
    lanes.sort(key=lambda lane: lane.ranks[tree.order])
    gaps = []
    for gap in clock.gaps():
        start, end = placed(gap)
        gaps.append(Mark("gap", start, end - start, f"{duration(1000 * (gap[1] - gap[0]))} without a record"))
    styles = {mark.style for own in marks.values() for mark in own}
    axes = [_labels(clock, width) for width in _AXIS_WIDTHS] if known_clock else []
    note = f"Shortened: {', '.join(gap.tip for gap in gaps)}." if 0 < len(gaps) <= 3 else ""
    return Timeline(lanes, axes, gaps, [style for style in _DRAWING_ORDER if style in styles], note)


def rectangles(marks: list[Mark], *, linked: bool) -> Markup:
    """There are thousands, which a template takes several times as long to write."""
    drawn = []
    for style, x, width, tip, seq in marks:
        y, height = _HEIGHTS.get(style.partition(" ")[0], (14, 14))
        data = (f' data-tip="{escape(tip)}"' if tip else "") + (
            f' data-at="{seq:d}"' if linked and seq is not None else ""
        )
        drawn.append(
            f'<rect class="{style}" x="{x:.2f}%" width="{max(width, 0.01):.2f}%" y="{y}" height="{height}"{data}/>'
        )
    return Markup("".join(drawn))


def _life_tip(line: Branch) -> str:
    """For a lane that has nothing else to point at."""
    lines = [line.cells["agent"].text, shorten(line.cells["task"].text, _TIP_CELLS)]
    if not line.folded:
        agent = line.agents[0]
        took = "" if agent["duration_ms"] is None else duration(agent["duration_ms"])
        started = agent["started_at"] and f"{agent['started_at']:%H:%M:%S}"
        lines.append(" · ".join(filter(None, [started, took, line.cells["outcome"].text])))
    return "\n".join(filter(None, lines))


def _ranks_by_time(lines: list[Branch], members: list[Row]) -> list[int]:
    """`members` are in the order of a walk by time. A row of folded agents comes after its siblings."""
    places = {agent["agent_id"]: i for i, agent in enumerate(members)}
    paths: list[list[int]] = []
    for line in lines:
        above = paths[-1][: line.level] if paths else []
        paths.append([*above, len(places) if line.folded else places[line.agents[0]["agent_id"]]])
    ranks = {i: rank for rank, i in enumerate(sorted(range(len(lines)), key=paths.__getitem__))}
    return [ranks[i] for i in range(len(lines))]


def _joined(spans: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """Each stretch that the spans cover, as its start and width."""
    joined: list[list[float]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1] + 0.2:
            joined[-1][1] = max(joined[-1][1], end)
        else:
            joined.append([start, end])
    return [(start, end - start) for start, end in joined]


def _marks(drawn: list[tuple[Step, float, float]], folder: str | None, lanes: int) -> dict[str, list[Mark]]:
    """Each agent's marks, at the finest resolution that keeps the page small."""
    for resolution in _RESOLUTIONS:
        groups = defaultdict(list)
        for item in drawn:
            groups[item[0].event["agent_id"], item[0].style, int(item[1] * resolution / 100)].append(item)
        if len(groups) <= _MOST_MARKS + 2 * lanes:
            break
    marks = defaultdict(list)
    for (agent_id, style, _), group in sorted(groups.items(), key=lambda item: _DRAWING_ORDER.index(item[0][1])):
        (step, start, _), end = group[0], max(end for *_, end in group)
        more = f"\nand {plural(len(group) - 1, 'more ' + _NOUNS.get(style, style))}" if group[1:] else ""
        marks[agent_id].append(Mark(style, start, end - start, _tip(step.event, folder) + more, step.event["seq"]))
    return marks


def _tip(event: Row, folder: str | None) -> str:
    time = event["ts"].time().isoformat("seconds")
    time += "" if event["duration_ms"] is None else f" · {duration(event['duration_ms'])}"
    text = event["excerpt"] and short(inside_folder(event["excerpt"], folder), _TIP_CELLS)
    if event["kind"] == "compaction":
        before, after = ("unknown" if event[n] is None else count(event[n]) for n in ("pre_tokens", "post_tokens"))
        text = f"From {before} to {after} tokens"
    title = one_line(event["tool"] or event["kind"].capitalize())
    title += f": {event['outcome']}" if event["outcome"] not in (None, "ok") else ""
    return "\n".join(filter(None, [title, text, time]))


def _labels(clock: Clock, width: int) -> list[tuple[float, list[str]]]:
    """Each label stands to the right of its tick, so the last ones need room there."""
    ticks = [(100 * place / clock.length, label.split("\n")) for place, label in clock.ticks(1.1 * width).items()]
    return [tick for tick in ticks if tick[0] <= 100 * (1 - 48 / width)]
