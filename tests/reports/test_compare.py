"""`tt compare`: which runs and days are on each side, and what it says of them."""

import csv
import hashlib
import io
import json
import os
from datetime import UTC, datetime, timedelta

import pytest
from builder import START

import transcript_tools as tt
from transcript_tools.cli import build
from transcript_tools.render.formats import plain
from transcript_tools.render.terminal.grid import Screen
from transcript_tools.render.terminal.painter import result_screen
from transcript_tools.reports.resolving import resolve
from transcript_tools.reports.result import Request
from transcript_tools.reports.runner import run
from transcript_tools.sharing.policy import without_private_text
from transcript_tools.store.database import Database
from transcript_tools.views.text import width_of

FREE = {"model": "claude-opus-5", "input": 0, "output": 0}
FIGURES = ["before", "after", "before_count", "after_count", "verdict"]


def costing(cents):
    return FREE | {"input": 2000 * cents}


def scout(history, cents, main=None, **turn):
    """A run that costs so much, by default in a session of its own."""
    main = main or history.session(history.new_id("s"))
    child = main.delegate(history.new_id("a"), "scout")
    main.records[-1]["message"] |= {"model": FREE["model"], "usage": {"input_tokens": 0, "output_tokens": 0}}
    child.say(**costing(cents) | turn)
    main.result(child.spawn)
    return child


def unseen_scout(history):
    main = history.session(history.new_id("s"))
    spawn = main.call("Agent", FREE, subagent_type="scout")
    main.result(spawn, toolUseResult={"status": "completed", "agentId": "a0", "totalTokens": 61_000})


def on(history, day):
    history.now = START.replace(day=day)


def define(folder, fields, saved):
    path = folder / "agents" / "scout.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"---\nname: scout\ndescription: Looks.\n{fields}\n---\n")
    os.utime(path, (saved.timestamp(),) * 2)
    return hashlib.sha256(path.read_bytes()).hexdigest()


def compared(history, at=None, by=None, database=None, **filters):
    with (database or Database([history.write()], history.db)).open(sync=True) as connection:
        request = Request(by, arguments={"at": at}, format="table")
        return run(connection, "compare", resolve(connection, filters), request)


def figures(result, metric, names=FIGURES):
    (row,) = [row for row in result.table.dicts() if row["metric"] == metric]
    return tuple(row[name] for name in names)


def screen(result, width=120):
    return [" ".join(line.split()) for line in result_screen(Screen(width), result)]


@pytest.fixture
def cheaper(history):
    """Five runs of about a dollar on 1 June, and five of about 30 cents on 3 June."""
    for cents in (80, 90, 100, 110, 120):
        scout(history, cents)
    on(history, 3)
    for cents in (10, 20, 30, 40, 50):
        scout(history, cents)
    return history


def test_runs_before_and_from_a_day_in_every_format(cheaper, capsys):
    def printed(format):
        arguments = ["compare", "--agent-type", "scout", "--at", "2026-06-03", "--format", format, *cheaper.options]
        build(["compare"])(arguments, standalone_mode=False)
        return capsys.readouterr().out

    cheaper.write()
    rows = json.loads(printed("json"))
    assert rows[0] == {
        "metric": "cost_usd", "before": 1, "after": 0.3, "change": -0.7, "relative_change": -0.7,
        "change_low": -1, "change_high": -0.3, "before_count": 5, "after_count": 5,
        "verdict": "lower", "unclear_because": None, "before_is_lower_bound": False, "after_is_lower_bound": False,
        "per": "run", "before_label": "started before 2026-06-03", "after_label": "from 2026-06-03 on",
        "before_sessions": 5, "after_sessions": 5,
    }  # fmt: skip
    assert [(row["metric"], row["after"], row["unclear_because"]) for row in rows[1:]] == [
        (metric, after, "could be chance")
        for metric, after in (
            ("turns", 1), ("duration_ms", 1000), ("errors", 0),
            ("completed_rate", 1), ("failed_rate", 0), ("max_turns_rate", 0),
        )
    ]  # fmt: skip
    assert plain(tt.load(db=cheaper.db).compare(agent_type="scout", at="2026-06-03").to_dicts()) == rows
    assert next(csv.DictReader(io.StringIO(printed("csv"))))["change"] == "-0.7"
    assert printed("markdown").splitlines()[2].startswith("| cost_usd | 1.0 | 0.3 | -0.7 |")
    assert "cost $1.00 $0.30 -$0.70 -70% -$1.00 to -$0.30 5 and 5 lower" in " ".join(printed("table").split())


def test_a_run_counts_only_for_what_is_known_of_it(cheaper):
    unseen_scout(cheaper)
    scout(cheaper, 1, model="unpriced")
    cheaper.session("running").delegate("a9", "scout").call("Bash")
    result = compared(cheaper, "2026-06-03", agent_type="scout")
    assert figures(result, "cost_usd") == (1, 0.3, 5, 5, "lower")
    assert [figures(result, metric)[3] for metric in ("turns", "completed_rate")] == [6, 7]
    assert result.caveats == [
        "Left out: 1 run with no recorded end.",
        "1 of 12 runs left no usage, and count only for time and outcome.",
        "Cost leaves out 1 run with no known price; see `tt doctor`.",
    ]


def test_four_runs_are_too_few_however_much_they_differ(cheaper):
    result = compared(cheaper, "2026-06-03", agent_type="scout", until="2026-06-03T10:00:16")
    assert figures(result, "cost_usd", [*FIGURES, "change_low"]) == (1, 0.25, 5, 4, "unclear", None)
    assert "Unclear: each side needs 5 measured runs." in screen(result)


def test_a_cost_that_is_only_a_lower_bound_is_not_called_lower(history):
    for day, cents, turn in ((1, 100, {}), (3, 30, {"stop": None}), (5, 1, {})):
        on(history, day)
        for _ in range(5):
            scout(history, cents, **turn)
    names = ["after_is_lower_bound", "verdict", "unclear_because"]
    fell = compared(history, "2026-06-03", agent_type="scout", until="2026-06-03")
    assert figures(fell, "cost_usd", names) == (True, "unclear", "incomplete usage")
    fell_again = compared(history, "2026-06-05", agent_type="scout", since="2026-06-03")
    assert figures(fell_again, "cost_usd", names) == (False, "lower", None)


def test_runs_of_one_session_get_a_verdict_with_a_warning(history):
    for day, cents in ((1, 100), (3, 30)):
        on(history, day)
        main = history.session(f"s{day}")
        for more in range(6):
            scout(history, cents + more, main)
    result = compared(history, "2026-06-03", agent_type="scout")
    assert figures(result, "cost_usd") == (1.025, 0.325, 6, 6, "lower")
    assert result.caveats[0].startswith("These runs come from so few sessions")


def test_work_that_is_handed_on_is_no_saving(cheaper):
    for child in cheaper.threads[11::2]:
        helper = child.delegate(cheaper.new_id("a"), "helper")
        helper.say(**costing(200))
        child.result(helper.spawn)
        child.say(**FREE)
    result = compared(cheaper, "2026-06-03", agent_type="scout")
    assert [figures(result, metric)[4] for metric in ("cost_usd", "subtree_cost_usd")] == ["lower", "higher"]


def test_the_last_two_versions_are_compared(history, tmp_path):
    history.now = START - timedelta(days=9)
    scout(history, 999)  # Before any known version.
    history.now = START
    old = define(history.root, "model: opus", START - timedelta(days=1))
    for cents in (80, 90, 100, 110, 120):
        scout(history, cents)
    history.query("SELECT 1")
    history.now = datetime.now(UTC) - timedelta(seconds=2)
    scout(history, 999)  # Between that sync and the edit.
    new = define(history.root, "model: haiku\ntools: Read", datetime.now(UTC))

    edited = compared(history, agent_type="scout")
    assert figures(edited, "cost_usd") == (1, None, 5, 0, "unclear")
    history.wait(hours=1)
    for cents in (10, 20, 30, 40, 50):
        scout(history, cents)
    result = compared(history, agent_type="scout")
    assert figures(result, "cost_usd") == (1, 0.3, 5, 5, "lower")
    assert [side["definition_digest"] for side in result.parts["sides"].table.dicts()] == [old, new]
    assert "edited tools, model opus → haiku" in screen(result)
    assert result.caveats[0].startswith("Left out: 1 run whose version is not certain.")
    assert max(map(width_of, result_screen(Screen(40), result))) <= 40

    tt.load(db=history.db).export("duckdb", tmp_path / "snapshot.duckdb")
    assert (
        compared(history, database=Database(db=tmp_path / "snapshot.duckdb"), agent_type="scout").table == result.table
    )
    with Database(db=history.db).open() as connection, without_private_text(connection):
        assert run(connection, "compare", {"agent_type": "scout"}).table == result.table


def test_with_one_known_version_before_is_what_ran_before_it_was_saved(cheaper):
    digest = define(cheaper.root, "", START + timedelta(days=1))
    result = compared(cheaper, agent_type="scout")
    assert figures(result, "cost_usd") == (1, 0.3, 5, 5, "lower")
    assert figures(result, "cost_usd", ["before_label", "after_label"]) == (
        "earlier runs, of unknown versions",
        f"version {digest[:8]}, saved 2026-06-02 10:00",
    )


def test_another_projects_definition_of_that_name_is_no_earlier_version(history, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(history.root))
    for name in ("blog", "shop"):
        (tmp_path / name / ".git").mkdir(parents=True)
        define(tmp_path / name / ".claude", f"# For the {name}.", START - timedelta(days=1))
        scout(history, 10, history.session(name, cwd=str(tmp_path / name)))
    history.write()
    result = compared(history, database=Database(db=history.db), agent_type="scout")
    assert figures(result, "cost_usd") == (None, 0.1, 0, 1, "unclear")
    assert result.caveats == ["Left out: 1 run in projects with another definition; see --project."]


def test_a_type_without_a_definition_is_compared_over_two_periods(cheaper):
    result = compared(cheaper, agent_type="scout", since="2026-06-03", until="2026-06-04")
    assert figures(result, "cost_usd", [*FIGURES, "before_label"]) == (
        1,
        0.3,
        5,
        5,
        "lower",
        "2026-06-01 to 2026-06-02",
    )


def test_where_a_week_has_too_few_runs_all_of_them_are_halved(cheaper):
    result = compared(cheaper, agent_type="scout")
    assert figures(result, "cost_usd") == (1, 0.3, 5, 5, "lower")
    assert "so its earlier and later runs are compared" in result.caveats[0]


@pytest.fixture
def two_weeks(history):
    """The shop costs a dollar a day from 1 to 14 June. In the second week the blog adds two."""
    for day in range(1, 15):
        for name, cents in {"shop": 100, **({"blog": 200} if day > 7 else {})}.items():
            on(history, day)
            main = history.session(f"{name}{day}", cwd=f"/srv/{name}")
            main.prompt()
            main.say(**costing(cents))
    return history


def test_the_last_week_with_activity_against_the_one_before(two_weeks):
    result = compared(two_weeks)
    assert figures(result, "cost_usd", [*FIGURES, "change_low"]) == (7, 21, 7, 7, "higher", 14)
    lines = screen(result)
    assert lines[1:3] == ["before 2026-06-01 to 2026-06-07", "after 2026-06-08 to 2026-06-14"]
    assert lines[lines.index("Projects that moved most") + 2] == "blog $0.00 $14.00 +$14.00"
    assert result.caveats == ["Nothing has happened since 2026-06-14, so the period ends there."]
    assert compared(two_weeks, "2026-06-08").table == compared(two_weeks, until="2026-06-14").table == result.table

    t = tt.load(db=two_weeks.db)
    assert t.compare("project")["project", "before", "after", "change", "relative_change"].rows() == [
        ("/srv/blog", 0, 14, 14, None),
        ("/srv/shop", 7, 7, 0, 0),
    ]
    assert t.compare(project="shop")["verdict"].unique().to_list() == ["unclear"]


def test_idle_weekends_do_not_hide_that_every_working_day_cost_more(history):
    for day in (*range(1, 6), *range(8, 13)):
        on(history, day)
        history.session(f"s{day}").say(**costing(100 if day < 8 else 300))
    result = compared(history, since="2026-06-08", until="2026-06-14")
    assert figures(result, "cost_usd", [*FIGURES, "change"]) == (5, 15, 7, 7, "higher", 10)


def test_the_default_period_ends_now(history):
    for days, cents in ((20, 1), (8, 100), (6.5, 20), (0.01, 30)):
        history.now = datetime.now(UTC) - timedelta(days=days)
        history.session(f"s{days}").say(**costing(cents))
    assert figures(compared(history), "cost_usd") == (1, 0.5, 7, 7, "unclear")


def test_days_before_the_history_begins_are_not_days_without_cost(two_weeks):
    names = ["before", "before_is_lower_bound", "before_count", "change", "verdict"]
    partly = compared(two_weeks, project="shop", since="2026-06-06", until="2026-06-14")
    assert figures(partly, "cost_usd", names) == (1, False, 5, 0, "unclear")
    assert [partly.parts["project"].table.first()[name] for name in ("before", "change", "per")] == [1, 0, "day"]
    assert partly.caveats[0].startswith("The history begins on 2026-06-01, and has 5 of the 9 days before.")
    not_at_all = compared(two_weeks, since="2026-06-01", until="2026-06-14")
    assert figures(not_at_all, "cost_usd", names) == (None, False, 0, None, "unclear")


def test_agents_that_left_no_usage_are_no_fall_in_a_periods_cost(history):
    for day in range(1, 15):
        on(history, day)
        scout(history, 100) if day <= 7 else unseen_scout(history)
    result = compared(history)
    assert figures(result, "subagent_cost_usd") == (7, None, 7, 0, "unclear")
    assert figures(result, "cost_usd", ["after_is_lower_bound", "unclear_because"]) == (True, "incomplete usage")
    assert figures(result, "agents")[:2] == (7, 7)
    moved = compared(history, by="agent_type").table.dicts()
    assert [(row["before"], row["after"], row["change"]) for row in moved if row["agent_type"] == "scout"] == [
        (7, None, None)
    ]
    assert moved[0]["agent_type"] == "scout"


def test_a_week_in_which_the_clocks_change_is_seven_days(history):
    history.now = datetime(2026, 3, 15, 23, 30, tzinfo=UTC)  # Half past midnight on the 16th in Berlin.
    history.session().say(**costing(100))
    result = compared(history, since="2026-03-23", until="2026-03-29", tz="Europe/Berlin")
    assert figures(result, "cost_usd", ["before", "before_label"]) == (1, "2026-03-16 to 2026-03-22")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"agent_type": "scuot"}, "scuot"),
        ({"at": "soon"}, "is not a date"),
        ({"at": "2999-01-01"}, "no time after 2999-01-01"),
        ({"at": "2026-06-01", "since": "2026-06-02"}, "between --since and --until"),
        ({"since": "0100-01-01"}, "ten years long at most"),
    ],
)
def test_what_cannot_be_compared_is_refused(sample, given, message):
    with pytest.raises(tt.TranscriptToolsError, match=message):
        compared(None, database=sample, **given)


def test_two_sources_are_compared_run_by_run_in_the_order_given(history):
    for source, entrypoint, version, cents in (("old", "sdk-cli", "2.1.9", 100), ("new", "sdk-py", "2.1.10", 20)):
        for n in range(5):
            main = history.session(f"{source}{n}", folder=source, version=version)
            main.envelope["entrypoint"] = entrypoint
            main.prompt()
            main.delegate("a1", "scout").say(**costing(cents + n))
            main.records[-1]["message"]["usage"] = {"input_tokens": 0, "output_tokens": 0}
            main.say(**costing(10))
    t = tt.load([f"{name}={history.write() / 'projects' / name}" for name in ("old", "new")], ":memory:")
    columns = "metric", "before_label", "before", "after", "verdict"
    whole = t.compare(source=["old", "new"])
    assert whole[columns].row(0) == ("cost_usd", "old", 1.12, 0.32, "lower")
    assert whole["metric"].to_list()[1:] == ["turns", "agents", "errors", "duration_ms", "completed_rate"]
    assert t.compare(source=["new", "old"], agent_type="scout")[columns].row(0) == (
        "cost_usd",
        "new",
        0.22,
        1.02,
        "higher",
    )
    assert t.turns(["version", "entrypoint", "depth"])[
        "version", "entrypoint", "depth", "prompts", "cost_usd"
    ].rows() == [
        ("2.1.9", "sdk-cli", 1, 0, 5.1),
        ("2.1.10", "sdk-py", 1, 0, 1.1),
        ("2.1.10", "sdk-py", 0, 5, 0.5),
        ("2.1.9", "sdk-cli", 0, 5, 0.5),
    ]
