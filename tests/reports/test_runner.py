"""What the runner does for every report: totals, caveats, order, and finding what a user means."""

import gzip
from pathlib import Path

import duckdb
import pytest

import transcript_tools as tt
from transcript_tools.render.terminal.grid import Screen, grid, shorten_all
from transcript_tools.render.terminal.painter import result_screen
from transcript_tools.reports.catalogue import REPORTS
from transcript_tools.reports.columns import Column
from transcript_tools.reports.result import Request
from transcript_tools.reports.runner import run
from transcript_tools.store.database import Database
from transcript_tools.views.blocks import Cell
from transcript_tools.views.text import width_of

DOLLAR = {"model": "claude-opus-5", "input": 200_000, "output": 0}


def result_of(history, name, **request):
    with Database([history.write()], history.db).open(sync=True) as connection:
        return run(connection, name, {}, Request(format="table", **request))


def load(history):
    return tt.load(history.write(), ":memory:")


@pytest.fixture
def unseen(history):
    """A dollar in the main thread, and two Explore agents that left no usage."""
    main = history.session()
    main.prompt()
    for agent_id in ("a1", "a2"):
        told = {"status": "completed", "agentId": agent_id, "totalToolUseCount": 26, "totalTokens": 61_000}
        spawn = main.call("Agent", {"input": 0, "output": 0, "model": "claude-opus-5"}, subagent_type="Explore")
        main.result(spawn, toolUseResult=told)
    main.say(**DOLLAR)
    return history


def test_agents_that_left_no_usage_are_unknown_and_never_free(unseen):
    t = load(unseen)
    columns = ["cost_usd", "subagent_cost_usd", "subagent_share", "unmeasured_agents"]
    assert t.usage()[columns].rows() == t.session().summary[columns].rows() == [(1, None, None, 2)]
    assert t.turns("agent_type")["agent_type", "turns", "cost_usd"].rows() == [("main", 3, 1), ("Explore", None, None)]
    assert t.agents()["agents", "measured_agents", "median_cost_usd", "cost_usd"].rows() == [(2, 0, None, None)]
    assert t.sessions()["unmeasured_agents"].to_list() == [2]


def test_a_screen_marks_lower_bounds_and_what_a_parent_reported(unseen):
    lines = [" ".join(line.split()) for line in result_screen(Screen(120), result_of(unseen, "session"))]
    assert lines[3].startswith("$1.00+ unknown")
    assert lines[10].endswith("5.0s $1.00")
    assert lines[11] == "├ Explore a1 - done - 26† - 1.0s 61.0k†"
    assert "2 of 2 agents left no usage, and the sums lack their work." in lines


def test_an_old_clients_unconfirmed_output_is_a_lower_bound(history):
    history.session(version="2.0.55").say(stop=None, output=2)
    assert result_of(history, "usage").caveats == [
        "Output and cost are lower bounds: 1 request had no final token count."
    ]


def test_the_total_is_of_all_rows_whatever_the_limit(history):
    for session_id in ("s1", "s2", "s3"):
        history.session(session_id).say(**DOLLAR)
    *_, total, _, note = result_screen(Screen(), result_of(history, "usage", by="session", limit=1))
    assert (total.split()[-2], note) == ("$3.00", "Showing 1 of 3 rows; --limit 0 shows all.")


def test_sorting_comes_before_the_limit_and_puts_unknown_last(history):
    for session_id, turn in (("b", DOLLAR), ("c", {"model": "unpriced"}), ("a", {})):
        history.session(session_id).say(**turn)
    t = load(history)
    orders = ["".join(t.sessions(sort=sort)["session_id"]) for sort in ("cost", "cost_usd:asc", "session", "ended-at")]
    assert orders == ["bac", "abc", "abc", "acb"]
    assert t.sessions(sort="cost", limit=1)["session_id"].to_list() == ["b"]
    with pytest.raises(tt.InvalidOption, match="one of: session_id, title"):
        t.sessions(sort="colour")


def test_every_prompt_counts_under_every_grouping(history):
    main = history.session()
    main.prompt()
    main.say()
    main.prompt("Never answered.", gitBranch="fix")
    t = load(history)
    assert {t.turns(by)["prompts"].sum() for by in REPORTS["turns"].groupings} == {2}
    assert t.turns("branch", sort="branch")["branch", "prompts"].rows() == [("fix", 1), ("main", 1)]


def test_cost_by_prompt_and_by_pull_request_counts_each_turn_once(history):
    main = history.session()
    main.envelope["gitBranch"] = "cart"
    for number in (12, 13):
        main.prompt(f"Ship {number}.")
        main.say(**DOLLAR)
        main.meta("pr-link", prRepository="acme/shop", prNumber=number, timestamp=history.now.isoformat())
    main.say(**DOLLAR)
    history.session("s2").say(**DOLLAR)
    t = load(history)
    assert t.usage("pr")["pr", "cost_usd"].rows() == [("acme/shop#13", 2), ("acme/shop#12", 1), (None, 1)]
    assert t.turns("prompt")["prompt", "cost_usd"].rows() == [("Ship 13.", 2), ("Ship 12.", 1), (None, 1)]


def test_a_name_that_several_projects_have_selects_them_all_but_not_for_passing_on(history, tmp_path):
    for session_id, cwd in (("s1", "/a/shop"), ("s2", "/b/shop"), ("s3", "/b/blog")):
        history.session(session_id, cwd=cwd).say()
    t = load(history)
    with pytest.warns(UserWarning, match="fits 2 projects, and all are selected: /a/shop, /b/shop"):
        assert t.sessions(project="shop")["session_id"].to_list() == ["s2", "s1"]
    with pytest.raises(tt.NotFound, match="fits 2 projects"):
        t.export("otlp", tmp_path / "out.json", project="shop")


def test_a_session_that_is_dated_ahead_is_not_the_latest(history):
    history.session("now").say()
    history.wait(days=20_000)
    history.session("ahead").say()
    t = load(history)
    assert (t.session().id, t.sessions()["session_id"].to_list()) == ("now", ["now", "ahead"])


def test_show_and_context_find_the_same_agent(history):
    main = history.session()
    main.delegate("abe1").say()
    main.delegate("a2", task="Named.", arguments={"name": "abe"}).say()
    t = load(history)
    assert (t.show(agent="abe")["text"][0], t.context(agent="abe")["agent_id"][0]) == ("Named.", "a2")
    assert t.context("abe1")["agent_id"][0] == "abe1"


def test_names_that_are_cut_keep_what_tells_them_apart():
    names = {"acme:research:history", "acme:research:practices", "A long title, one", "A long title, two", "A long sum"}
    assert sorted(shorten_all(names, 12).values()) == [
        "A long sum",
        "… title, one",
        "… title, two",
        "…h:practices",
        "…rch:history",
    ]


def test_prose_keeps_its_start_a_path_its_whole_folders_and_an_empty_column_goes():
    columns = [Column("title", most=12, is_prose=True), Column("task"), Column("file", most=16, keep_end=True)]
    rows = [[Cell(f"Review the branch {n}"), Cell(""), Cell(f"/home/someone/shop/{n}.py")] for n in "ab"]
    assert grid(Screen(80), columns, rows) == [
        "title         file",
        "Review the …  …/shop/a.py",
        "Review the …  …/shop/b.py",
    ]


@pytest.mark.parametrize("name", [name for name, report in REPORTS.items() if report.section])
def test_every_screen_fits_forty_columns(sample, name):
    with sample.open() as connection:
        result = run(
            connection, name, {}, Request(arguments={"text": "cart"} if name == "search" else {}, format="table")
        )
    lines = result_screen(Screen(40), result)
    assert [line for line in lines if width_of(line) > 40] == []


def test_a_snapshot_of_format_1_gives_the_same_reports(tmp_path):
    """It had the public tables of that time, and nothing else but a mark."""
    old, snapshot = tmp_path / "old.duckdb", tmp_path / "snapshot.duckdb"
    old.write_bytes(gzip.decompress((Path(__file__).parents[1] / "databases" / "format-1.duckdb.gz").read_bytes()))
    with duckdb.connect(old) as opened:
        opened.execute(f"ATTACH '{snapshot}' AS snapshot; CREATE SCHEMA snapshot._facts")
        opened.execute(
            "CREATE TABLE snapshot._facts.meta AS FROM (VALUES ('format', '1'), ('snapshot', '')) t(key, value)"
        )
        for (table,) in opened.execute("SHOW TABLES").fetchall():
            opened.execute(f"CREATE TABLE snapshot.{table} AS FROM {table}")
    one, other = tt.load(db=old), tt.load(db=snapshot)
    for report in (
        lambda t: t.sessions(),
        lambda t: t.usage(),
        lambda t: t.agents(),
        lambda t: t.tools("error"),
        lambda t: t.explain_context()["contributors"],
    ):
        assert report(other).rows() == report(one).rows() != []


def test_calls_that_were_stopped_come_after_the_failure_that_stopped_them(history):
    main = history.session()
    for message in ("Sibling tool call errored", "Sibling tool call errored", "File does not exist."):
        main.tool("Read", message, error=True, file_path="a.py")
    assert load(history).tools(by="error")["outcome", "calls"].rows() == [("error", 1), ("interrupted", 2)]
