import itertools
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from xml.etree import ElementTree

import matplotlib
import polars as pl
import pytest
from builder import History
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

import transcript_tools as tt
from transcript_tools.render.charts.canvas import to_bytes
from transcript_tools.render.charts.lettering import names
from transcript_tools.views.lanes import Clock

pytestmark = pytest.mark.filterwarnings("error")
ODD = "$a_{$ 数据库迁移 <b>&\x1b[2J"


def small(history):
    """Two layers of delegation, and a night's sleep. A turn with a million input tokens costs $3."""
    main = history.session()
    main.prompt("My private prompt.")
    main.tool("Bash", "Exit code 1", error=True, command="make private", turn={"input": 150_000})
    main.compact()
    child = main.delegate("a1", "builder", task="Build it")
    grandchild = child.delegate("a2", "Explore", task="Find it")
    grandchild.say(input=100_000, output=0)
    child.result(grandchild.spawn)
    child.tool("Bash", command="ls", turn={"input": 200_000})
    child.say()
    main.result(child.spawn)
    history.wait(hours=15)
    main.prompt("Good morning.")
    main.tool("Read", file_path="/a")
    main.say()


def crowd(history):
    main = history.session()
    main.prompt()
    for i in range(300):
        child = main.delegate(f"a{i}", f"specialist-number-{i % 23}", task=f"Look at module {i} and report on it")
        for j in range(1 + i % 3):
            tool = f"mcp__a_rather_long_server_name__operation_{(i + j) % 31}"
            child.tool(tool, error=i % 41 == 0, turn={"input": 900 * (i + j), "model": f"claude-opus-4-{i % 9}"})
        if i % 50:
            child.say()
            main.result(child.spawn)
        history.wait(hours=20 * (i % 30 == 0))


def odd(history):
    main = history.session(cwd=f"/srv/{ODD}")
    main.prompt()
    main.meta("custom-title", customTitle=ODD * 12)
    child = main.delegate("a1", ODD, task=ODD * 9)
    child.tool(ODD)
    child.tool(ODD * 9)
    main.result(child.spawn)


def single(history):
    history.session().say()


def silent(history):
    history.session().meta("custom-title", customTitle="Nothing yet")
    history.threads[0].prompt()


def unseen(history):
    """Of three Explore agents one cost $0.30. The others, and a planner, left only their parent's report."""
    main = history.session()
    main.prompt()
    child = main.delegate("a0", "Explore", task="Seen")
    child.say(input=100_000, output=0)
    main.result(child.spawn)
    for calls, agent_type in ((5, "Explore"), (26, "Explore"), (9, "acme:planner")):
        spawn = main.call("Agent", subagent_type=agent_type, description=f"Unseen {calls}")
        main.result(spawn, toolUseResult={"status": "completed", "agentId": f"a{calls}", "totalToolUseCount": calls})
    main.say()


def charts(t, **options):
    return {
        "timeline": lambda: tt.plot.timeline(t.session(), **options),
        "icicle": lambda: tt.plot.icicle(t.chains(), **options),
        "context": lambda: tt.plot.context(t.context(), **options),
        "tools": lambda: tt.plot.tools(t.tools(), **options),
        "tools_by_agent": lambda: tt.plot.tools_by_agent(t.tools(by="tool,agent_type"), **options),
        "distribution": lambda: tt.plot.distribution(t.agent_turns(), **options),
        "cost": lambda: tt.plot.cost(t.usage(by=["day", "model"]), **options),
    }


def loaded(history, story):
    story(history)
    return tt.load(history.write(), ":memory:")


@pytest.fixture(scope="module")
def small_history(tmp_path_factory):
    history = History(tmp_path_factory.mktemp("small"))
    small(history)
    return tt.load(history.write(), history.db)


@pytest.fixture(scope="module")
def drawn(small_history):
    return {name: draw() for name, draw in charts(small_history).items()}


def written(figure):
    """The text that is really drawn, each with its box."""
    found, draw = {}, Text.draw

    def noting(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            found[text] = text.get_window_extent(renderer)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", noting)
        figure.canvas.draw()
    return found


def words(figure):
    return [text.text for text in ElementTree.fromstring(to_bytes(figure, "svg")).iterfind(".//{*}text")]


def faults(figure):
    boxes = written(figure)
    cut = [t.get_text() for t, box in boxes.items() if not all(figure.bbox.contains(*p) for p in box.corners())]
    level = [(t.get_text(), box.padded(-0.5)) for t, box in boxes.items() if t.get_rotation() in (0, 90)]
    return cut + [(a, b) for (a, one), (b, other) in itertools.combinations(level, 2) if one.overlaps(other)]


@pytest.mark.parametrize("story", [crowd, odd, single, silent, unseen])
def test_no_text_overlaps_or_is_cut_off(history, story):
    found = {name: faults(draw()) for name, draw in charts(loaded(history, story)).items()}
    assert found == {name: [] for name in found}


def test_the_timeline_nests_lanes_marks_events_and_cuts_the_night_out(drawn):
    ax = drawn["timeline"].axes[0]
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert labels == ["main", "└ builder · Build it", "\xa0\xa0\xa0└ Explore · Find it"]
    lanes = {line.get_label(): sorted(map(round, line.get_ydata())) for line in ax.lines}
    assert lanes == {"prompt": [0, 0], "tool call": [0, 0, 1, 1], "compaction": [0], "error": [0]}
    assert "15h00m pause" in words(drawn["timeline"])
    assert faults(drawn["timeline"]) == []


def test_a_block_of_the_icicle_includes_those_below_it(drawn):
    boxes = [path.get_extents() for path in drawn["icicle"].axes[0].collections[0].get_paths()]
    assert [(box.x1, round(box.height, 2)) for box in boxes] == [(0, 0.9), (1, 0.9), (2, 0.3)]


def test_agents_of_several_sessions_are_merged_by_type(history):
    for name in ("s1", "s2"):
        history.session(name).delegate("a1", "Explore").say(input=100_000, output=0)
    figure = tt.plot.icicle(tt.load(history.write(), ":memory:").chains())
    assert {"Explore ×2", "$0.60"} <= set(words(figure))


def test_every_chart_counts_the_agents_that_left_no_usage_and_draws_none_as_free(history):
    t = loaded(history, unseen)
    said = {name: set(words(draw())) for name, draw in charts(t).items()}
    lacking = "3 of 4 agents left no usage, and the sums lack their work."
    expected = {
        "timeline": {"2026-06-01 · 4 agents · 4+ tool calls · 0+ errors", lacking, "unknown", "no usage"},
        "icicle": {"4 agents in 1 session cost $0.30+, the main thread another <$0.01", lacking},
        "context": {"3 agents left no usage, so the chart lacks their contexts."},
        "tools": {"4+ calls to 1 tool", "3 agents left no usage, so the chart lacks their calls."},
        "tools_by_agent": {"3 agents left no usage, so the chart lacks their calls."},
        "distribution": {"4 agents of 2 types · 1 main thread", "median 1 · 1 of 3 agents", "unknown · 1 agent"},
        "cost": {"$0.30+ at list prices on 2026-06-01", "3 agents left no usage, and the sums lack their work."},
    }
    assert {name: expected[name] - said[name] for name in said} == {name: set() for name in said}
    assert [name for name in said if "$0.00" in said[name]] == []

    ax = tt.plot.icicle(t.chains()).axes[0]
    assert list(
        zip([label.get_text() for label in ax.get_yticklabels()], [t.get_text() for t in ax.texts[-4:]], strict=True)
    ) == [
        ("Explore · Seen", "$0.30"),
        ("Explore · Unseen 26", "unknown · 26 calls reported"),
        ("acme:planner · Unseen 9", "unknown · 9 calls reported"),
        ("Explore · Unseen 5", "unknown · 5 calls reported"),
    ]
    assert ax.containers[0].datavalues.tolist() == [0.3, 0, 0, 0]
    unknown = tt.plot.icicle(t.chains(agent_type="acme:planner")).axes[0]
    assert (unknown.get_xlabel(), unknown.containers[0].datavalues.tolist()) == (
        "Tool calls, as reported to the parent",
        [9],
    )


def test_a_gap_in_which_something_ran_is_no_pause(history):
    main = history.session()
    child = main.delegate("a1", "builder")
    build = child.call("Bash", command="make")
    history.wait(minutes=40, seconds=-1)
    child.result(build)
    main.result(child.spawn)
    main.call("Bash", command="never answered")
    history.wait(hours=2, seconds=-1)
    main.prompt()
    history.wait(minutes=10)
    main.say()
    figure = tt.plot.timeline(tt.load(history.write(), ":memory:").session())
    assert [word for word in words(figure) if "pause" in word or " in " in word] == ["40m00s in Bash", "2h00m pause"]


def test_long_names_keep_the_part_that_tells_them_apart():
    plugin = "entire-engineering:research:"
    given = [f"{plugin}best-practices-researcher", f"{plugin}framework-docs-researcher", f"{plugin}git", "Explore"]
    assert names(given, 150) == ["…best-practices-researcher", "…framework-docs-researcher", f"{plugin}git", "Explore"]
    assert [name[:5] for name in names(given, 60)] == ["…best", "…fram", "…git", "Explo"]
    twins = [f"{maker}:a-very-long-name-that-they-share" for maker in ("acme", "apex")]
    assert [name[:5] for name in names(twins, 60)] == ["acme:", "apex:"]


def test_a_compaction_is_marked_where_the_context_stood(drawn):
    (mark,) = [line for line in drawn["context"].axes[0].lines if line.get_label() == "compaction"]
    assert mark.get_xydata().tolist() == [[1, 150_000]]


def test_tools_are_stacked_by_outcome(drawn):
    ax = drawn["tools"].axes[0]
    tools = [label.get_text() for label in ax.get_yticklabels()]
    bars = {bars.get_label(): dict(zip(tools, bars.datavalues, strict=True)) for bars in ax.containers}
    assert bars == {"ok": {"Agent": 2, "Bash": 1, "Read": 1}, "errors": {"Agent": 0, "Bash": 1, "Read": 0}}


def test_tools_are_counted_against_agent_types(drawn):
    ax = drawn["tools_by_agent"].axes[0]
    types, tools = ([label.get_text() for label in axis.get_ticklabels()] for axis in (ax.xaxis, ax.yaxis))
    cells = {(types[t.get_position()[0]], tools[t.get_position()[1]]) for t in ax.texts if t.get_text() == "1"}
    assert cells == {("main", "Agent"), ("main", "Bash"), ("main", "Read"), ("builder", "Agent"), ("builder", "Bash")}


def test_the_distribution_has_each_types_median(drawn):
    ax = drawn["distribution"].axes[0]
    medians = [line.get_xdata()[0] for line in ax.lines if line.get_label() == "median"]
    assert dict(zip([t.get_text() for t in ax.get_yticklabels()], medians, strict=True)) == {
        "main": 4,
        "builder": 3,
        "Explore": 1,
    }


@pytest.mark.parametrize(("last", "unit", "place"), [(date(2026, 6, 4), "day", 3), (date(2027, 6, 1), "week", 52)])
def test_cost_is_stacked_by_day_or_over_a_long_time_by_week(last, unit, place):
    days = [date(2026, 6, 1), date(2026, 6, 1), last, None]
    frame = pl.DataFrame({"day": days, "project": ["/a/shop", "/b/api", "/a/shop", None], "cost_usd": [2, 1, 4, None]})
    figure = tt.plot.cost(frame)
    layers = [[path.get_extents() for path in layer.get_paths()] for layer in figure.axes[0].collections]
    assert [[(round(b.x0 + 0.4), b.y0, b.y1) for b in layer] for layer in layers] == [
        [(0, 0, 2), (place, 0, 4)],
        [(0, 2, 3)],
    ]
    assert {"shop  $6.00", "api  $1.00", f"Cost per {unit} (USD)"} <= set(words(figure))
    assert faults(figure) == []


@pytest.mark.parametrize(
    ("period", "starts", "places", "label"),
    [
        ("week", [date(2026, 12, 21), date(2027, 1, 4)], [0, 2], "28 Dec"),
        ("month", ["2026-11", "2027-02"], [0, 3], "Jan\n2027"),
    ],
)
def test_weeks_and_months_are_drawn_as_such_with_a_mark_on_lower_bounds(period, starts, places, label):
    frame = pl.DataFrame({period: starts, "cost_usd": [2.0, 4.0], "unfinalised_turns": [0, 3]})
    ax = tt.plot.cost(frame).axes[0]
    assert [round(path.get_extents().x0 + 0.4) for path in ax.collections[0].get_paths()] == places
    assert (ax.get_ylabel(), ax.lines[0].get_xdata().tolist()) == (f"Cost per {period} (USD)", places[1:])
    assert label in [tick.get_text() for tick in ax.get_xticklabels()]


@pytest.mark.parametrize("days", [1, 2, 400])
def test_cost_survives_narrow_axes(days):
    dates = [date(2026, 6, 1) + timedelta(n) for n in range(days)]
    frame = pl.DataFrame({"day": dates, "model": "claude-opus-5", "cost_usd": 1.0, "unmeasured_agents": 1})
    figure = Figure((6, 3), layout="constrained")
    FigureCanvasAgg(figure)
    for ax in figure.subplots(1, 3, width_ratios=[6, 2, 1]):
        tt.plot.cost(frame, ax=ax)
    figure.canvas.draw()
    assert [ax.get_xticklabels()[0].get_text() for ax in figure.axes] == ["1 Jun\n2026"] * 3


def test_no_chart_shows_a_prompt_or_a_command(drawn):
    assert "Session s1" in words(drawn["timeline"])
    assert [word for figure in drawn.values() for word in words(figure) if "private" in word] == []


def test_names_stay_text(history):
    figure = tt.plot.tools(loaded(history, odd).tools())
    assert ODD.replace("\x1b", "\ufffd") in words(figure)


def test_a_chart_draws_on_given_axes_and_leaves_no_trace(history):
    t, before = loaded(history, small), dict(matplotlib.rcParams)
    figure = Figure((16, 5))
    left, right = figure.subplots(1, 2)
    assert tt.plot.timeline(t.session(), ax=right, theme="dark", title="Mine") is figure
    assert (left.has_data(), right.get_title("left")) == (False, "Mine")
    assert to_bytes(figure, "svg") == to_bytes(figure, "svg")
    assert dict(matplotlib.rcParams) == before


def test_a_notebook_gets_a_picture_without_pyplot():
    script = (
        "import sys, polars, transcript_tools as tt;"
        "picture, _ = tt.plot.cost(polars.DataFrame({'day': [], 'cost_usd': []}))._repr_png_();"
        "print(picture[1:4], 'matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "b'PNG' False\n"


def test_the_wrong_frame_is_refused_with_the_right_call(history):
    t = loaded(history, single)
    with pytest.raises(tt.InvalidInput, match=r"needs the columns agent_type\. Give it the result of t\.tools\(by="):
        tt.plot.tools_by_agent(t.tools())
    with pytest.raises(tt.InvalidInput, match=r"t\.session\(\)"):
        tt.plot.timeline(t.sessions())


def test_the_clock_labels_round_times_and_each_new_day():
    evening, morning = (datetime(2026, 6, *when, tzinfo=UTC).timestamp() for when in ((1, 17, 58), (2, 9, 0)))
    clock = Clock([evening, evening + 600, morning, morning + 600], UTC)
    assert clock.gaps() == [(evening + 600, morning)]
    assert clock.place(morning) == 720
    assert list(clock.ticks(500).values()) == ["18:00\n1 Jun", "18:05", "09:00\n2 Jun", "09:05", "09:10"]


@pytest.mark.parametrize(
    ("command", "title"),
    [
        ("session", "Session s1"),
        ("chains --limit 1", "2 agents in 1 session cost $0.90, the main thread another $0.45"),
        ("context", "Context size by turn"),
        ("tools", "Tool calls by outcome"),
        ("tools --by agent-type", "Which agents use which tools"),
        ("turns", "2 agents of 2 types · 1 main thread"),
        ("agents", "2 agents of 2 types"),
        ("usage --by project", "shop  $1.35"),
        ("usage --by month", "Cost per month (USD)"),
    ],
)
def test_plot_writes_the_commands_chart_beside_its_report(small_history, tmp_path, capsys, command, title):
    from transcript_tools.cli import build

    arguments = [*command.split(), "--db", small_history.db, "--plot", f"{tmp_path}/a.svg"]
    build(arguments[:1])(arguments, standalone_mode=False)
    assert title in [text.text for text in ElementTree.parse(tmp_path / "a.svg").iterfind(".//{*}text")]
    assert capsys.readouterr().out


def test_plot_takes_its_format_from_the_name_and_refuses_others_before_any_work(history, tt, tmp_path):
    small(history)
    history.write()
    assert ".png, .svg or .pdf" in tt("tools", *history.options, "--plot", tmp_path / "a.jpg", status=2).stderr
    assert "folder does not exist" in tt("tools", *history.options, "--plot", tmp_path / "no/a.png", status=2).stderr
    assert not history.db.exists()
    tt("tools", *history.options, "--plot", tmp_path / "a.PDF")
    assert (tmp_path / "a.PDF").read_bytes().startswith(b"%PDF")
