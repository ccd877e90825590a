"""The reports and their screens, on one small history."""

import json
import subprocess
import sys

import pytest

from transcript_tools.cli import command_first
from transcript_tools.render.terminal.grid import Screen
from transcript_tools.render.terminal.painter import result_screen
from transcript_tools.render.terminal.upkeep import doctor_screen
from transcript_tools.reports import runner
from transcript_tools.reports.catalogue import REPORTS
from transcript_tools.reports.filters import Filters
from transcript_tools.reports.resolving import resolve
from transcript_tools.reports.result import Request
from transcript_tools.store.database import Database
from transcript_tools.store.query import Rows
from transcript_tools.views.text import width_of

DOLLAR = {"model": "claude-opus-5", "input": 200_000, "output": 0}


@pytest.fixture
def shop(history):
    """Every turn with DOLLAR costs $1, and the rest next to nothing."""
    main = history.session("s1")
    main.meta("ai-title", aiTitle="Fix the cart")
    main.prompt()
    child = main.delegate("a1", "builder", task="Build it")
    child.tool("Edit", turn=DOLLAR, file_path="/srv/shop/cart.py")
    scout = child.delegate("a2", "Explore", task="Find it")
    scout.tool("Bash", "Exit code 1\nNo such file", error=True, turn=DOLLAR, command="ls x")
    child.result(scout.spawn)
    main.result(child.spawn)
    main.tool("Bash", "Permission to use Bash has been denied.", error=True, command="git push")
    main.compact()
    main.say(**DOLLAR)
    history.wait(days=1)
    other = history.session("s2", cwd="/srv/blog")
    other.prompt("Write a post.")
    other.tool("mcp__web__get", turn={"model": "mystery"})
    other.tool("Skill", turn={"stop": None}, skill="spell")
    history.write()
    return history


def run(history, name, by=None, **filters):
    with Database([history.write()], history.db).open(sync=True) as connection:
        return runner.run(connection, name, resolve(connection, filters), Request(by))


def pick(result, columns):
    rows = [tuple(row[name] for name in columns.split()) for row in result.table.dicts()]
    return [tuple(round(value, 2) if isinstance(value, float) else value for value in row) for row in rows]


def test_turns(shop):
    columns = "title prompts turns turns_per_prompt peak_context_tokens cost_usd unpriced_turns unfinalised_turns"
    assert pick(run(shop, "turns"), columns) == [
        ("Write a post.", 1, 2, 2, 10, 0, 1, 1),
        ("Fix the cart", 1, 6, 6, 200_000, 3, 0, 0),
    ]
    assert pick(run(shop, "turns", "agent-type", model="opus"), "agent_type turns") == [
        ("Explore", 1),
        ("builder", 1),
        ("main", 1),
    ]
    assert result_screen(Screen(), run(shop, "turns"))[-2:] == [
        "Output and cost are lower bounds: 1 request had no final token count.",
        "Cost leaves out 1 turn with no known price; see `tt doctor`.",
    ]


def test_tools(shop):
    assert pick(run(shop, "tools", project="shop"), "tool calls errors denied median_ms p95_ms result_chars") == [
        ("Agent", 2, 0, 0, 6500, 8750, 4),
        ("Bash", 2, 1, 1, 1000, 1000, 63),
        ("Edit", 1, 0, 0, 1000, 1000, 2),
    ]
    assert pick(run(shop, "tools", "error"), "outcome message") == [
        ("denied", "Permission to use Bash has been denied."),
        ("error", "Exit code 1: No such file"),
    ]
    assert pick(run(shop, "tools", "server"), "mcp_server calls") == [("web", 1)]
    assert pick(run(shop, "tools", "skill"), "skill calls") == [("spell", 1)]


def test_chains_agents_sessions_and_compactions(shop):
    assert pick(run(shop, "chains"), "path turns cost_usd subtree_cost_usd") == [
        ("main", 3, 1, 3),
        ("main/a1", 2, 1, 2),
        ("main/a1/a2", 1, 1, 1),
    ]
    assert pick(run(shop, "agents"), "agent_type runs completed median_cost_usd median_ms") == [
        ("builder", 1, 1, 1, 7000),
        ("Explore", 1, 1, 1, 2000),
    ]
    assert pick(run(shop, "sessions"), "session_id agents turns tool_calls") == [("s2", 0, 2, 2), ("s1", 2, 6, 5)]
    assert pick(run(shop, "sessions", agent_type="explore"), "session_id") == [("s1",)]
    assert pick(run(shop, "compactions"), "agent_id trigger pre_tokens turns_since_last") == [
        ("main", "auto", 150_000, 2)
    ]


@pytest.mark.parametrize("name", ["turns", "tools", "agents", "compactions", "usage"])
def test_every_grouping_works_with_every_filter(shop, name):
    everything = Filters(project="shop", session="s1", source=str(shop.root), model="claude")
    everything |= Filters(since="2026-06-01", until="2026-06-01", tz="Asia/Tokyo")
    with Database([shop.root], shop.db).open(sync=True) as connection:
        parameters = resolve(connection, everything)
        empty = [
            by for by in REPORTS[name].groupings if not runner.run(connection, name, parameters, Request(by)).count
        ]
    assert empty == (["server", "skill"] if name == "tools" else [])


def test_the_session_report_in_a_pipe(shop, tt):
    assert tt("session", "s1", *shop.options, env={"COLUMNS": "80"}).stdout == SCREEN


def test_bare_tt_prefers_the_project_you_stand_in(shop, tt, tmp_path):
    assert json.loads(tt(*shop.options, "--format", "json").stdout)["session_id"] == "s2"
    shop.wait(days=-9)
    shop.session("s3", cwd=str(tmp_path)).say()
    assert json.loads(tt(*shop.options, "--format", "json", cwd=shop.write()).stdout)["session_id"] == "s3"


@pytest.mark.parametrize("width", [80, 160])
def test_three_hundred_agents_fold_and_fit(history, width):
    main = deep = history.session()
    for n in range(300):
        child = (deep if n < 30 else main).delegate(f"a{n}", "調査する係" * 3, task="長い説明 " * 30)
        deep = child
        child.say(**DOLLAR)
    main.result(child.spawn, "Agent terminated early", error=True)
    with Database([history.write()], history.db).open(sync=True) as connection:
        session, chains = (runner.run(connection, name, {}, Request(format="table")) for name in ("session", "chains"))
        whole = runner.run(connection, "chains", {}, Request(limit=0, format="table"))
    for lines, most in (
        (result_screen(Screen(width), session), 40),
        (result_screen(Screen(width), chains), 70),
    ):
        assert max(map(width_of, lines)) <= width
        assert len(lines) <= most
        assert sum("failed" in line for line in lines) == 1
    assert len(result_screen(Screen(width), whole)) == 304


def test_formats(shop, tt):
    query = "SELECT 1.5 AS a, sum(2) AS a, NULL AS c, '2026-06-01 12:00+02'::TIMESTAMPTZ AS d, 'é,|' AS e"
    printed = {name: tt("sql", query, *shop.options, "--format", name).stdout for name in ("json", "csv", "markdown")}
    assert printed == {
        "json": '[{"a": 1.5, "a_": 2, "c": null, "d": "2026-06-01T10:00:00Z", "e": "é,|"}]\n',
        "csv": 'a,a_,c,d,e\n1.5,2,,2026-06-01T10:00:00Z,"é,|"\n',
        "markdown": "| a | a\\_ | c | d | e |\n| ---: | ---: | --- | --- | --- |\n"
        "| 1.5 | 2 |  | 2026-06-01T10:00:00Z | é,\\| |\n",
    }


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["session", "s"], 1, "'s' fits 2 sessions (s1, s2)"),
        (["turns", "--project", "nowhere"], 1, "No project matches 'nowhere'"),
        (["turns", "--root", "/no/such"], 1, "The root /no/such does not exist"),
        (["turns", "--since", "June"], 2, "is not a date"),
        (["turns", "--tz", "PST"], 2, "Unknown time zone 'PST'"),
        (["turns", "--by", "colour"], 2, "Cannot group this by 'colour'"),
        (["sql", "SELECT nope FROM turns"], 1, '"nope" not found'),
        (["sql", "DELETE FROM turns"], 1, "read-only"),
        (["sql", "COPY turns TO 'out.csv'"], 1, "read-only"),
        (["sql", "EXPLAIN ANALYZE COPY turns TO 'out.csv'"], 1, "read-only"),
    ],
)
def test_a_failure_is_one_line(shop, tt, arguments, status, message):
    shop.query("SELECT 1")
    done = tt(*arguments, *shop.options, status=status, cwd=shop.root)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert message in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="TZ is not read there")
def test_a_local_zone_that_is_only_an_offset(shop, tt):
    assert "2026-06-01 05:00" in tt("session", "s1", *shop.options, env={"TZ": "GMT+5"}).stdout


def test_a_folder_is_no_database(tt, home):
    assert "is a folder" in tt("--db", home, status=2).stderr


def test_no_transcripts_says_where_it_looked(tt, home):
    assert f"No transcripts in {home / '.claude' / 'projects'}." in tt(status=1).stderr


def test_doctor_and_the_line_about_damage(shop, tt):
    shop.threads[0].meta("hologram")
    shop.threads[0].records.append(b"{torn\n")
    shop.threads[0].agent("a9").prompt("Who asked?")
    shop.write()
    done = tt("doctor", *shop.options, "--format", "json")
    assert done.stderr.splitlines()[1:] == ["Found 1 problem in the transcripts; `tt doctor` has more."]
    found = {(row["topic"], row["subject"], row["count"]) for row in json.loads(done.stdout)}
    assert found >= {
        ("root", str(shop.root), 7),
        ("versions", "2.1.358 to 2.1.358", 1),
        ("unknown record type", "hologram", 1),
        ("damage", str(shop.threads[0].path), 1),
        ("unlinked agents", "s1", 1),
        ("unpriced model", "mystery", 1),
    }


def test_doctor_cuts_no_path_and_limits_each_topic():
    rows = [("damage", f"/a/long/path/to/{name}.jsonl", 2, "found: torn (from line 7)") for name in "ab"]
    rows.append(("unpriced model", "mystery", 3, "turns"))
    assert doctor_screen(Screen(48, False), Rows(["topic", "subject", "count", "detail"], rows), 1) == [
        "Damage (1 of 2)",
        "/a/long/path/to/a.jsonl",
        "  2 found: torn (from line 7)",
        "",
        "Unpriced model",
        "mystery  3 turns",
        "",
        "Showing 2 of 3 rows; --limit 0 shows all.",
        "None found: unknown record type, unlinked",
        "agents, missing transcripts.",
    ]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("", "session"),
        ("56d7766d --root x", "session 56d7766d --root x"),
        ("--root x sessions --since 7d", "sessions --root x --since 7d"),
        ("--no-sync --db=x search audit", "search --no-sync --db=x audit"),
        ("--project report", "session --project report"),
        ("--root x 56d", "session --root x 56d"),
        ("help", "--help"),
        ("help audit", "audit --help"),
        ("--version", "--version"),
        ("sesions", "sesions"),
    ],
)
def test_the_command_may_be_left_out_or_follow_its_options(typed, meant):
    assert command_first(typed.split()) == meant.split()


def test_every_public_column_has_a_comment(tt):
    columns = json.loads(tt("schema", "--format", "json").stdout)
    assert {"sessions", "events", "problems"} < {column["table"] for column in columns}
    assert [column for column in columns if not (column["comment"] and "Key: " in column["table_comment"])] == []


def test_demo(tt):
    assert tt("demo").stdout.startswith("Add gift cards to checkout\n")


def test_a_report_with_nothing_new_loads_nothing_heavy(shop):
    shop.query("SELECT 1")
    command = [sys.executable, "-X", "importtime", "-m", "transcript_tools", *shop.options]
    imports = subprocess.run(command, capture_output=True, encoding="utf-8").stderr
    loaded = {line.split()[-1] for line in imports.splitlines()}
    assert "duckdb" in loaded
    assert not loaded & {
        "polars",
        "matplotlib",
        "yaml",
        "jinja2",
        "loky",
        "numpy",
        "fsspec",
        "rich.console",
    }


SCREEN = """\
Fix the cart
s1 · /srv/shop · 2026-06-01 10:00 to 10:00 · main

$3.00  15s     1        6      2       5      1       600k   15      0%
cost   active  prompts  turns  agents  tools  errors  input  output  cached

Cost: uncached input 100%.
Advice: Try Haiku for Explore, to save about $0.90. See `tt advise s1`.

Agents
agent        task      id  model       outcome  turns  time   cost  subtree
main                       sonnet-4-6  done         3   15s  $1.00    $3.00
└ builder    Build it  a1  sonnet-4-6  done         2  7.0s  $1.00    $2.00
  └ Explore  Find it   a2  opus-5      done         1  2.0s  $1.00

Tools
tool   calls                  errors  refused  median   p95
Agent      2  ━━━━━━━━━━━━━━       0        0    6.5s  8.8s
Bash       2  ━━━━━━━━━━━━━━       1        1    1.0s  1.0s
Edit       1  ━━━━━━━              0        0    1.0s  1.0s

Failures
1×  Bash  denied  Permission to use Bash has been denied.
1×  Bash  error   Exit code 1: No such file

Files changed
1×  cart.py  builder

Compactions
10:00  main  auto  150k → 9.0k  after 2 turns
"""
