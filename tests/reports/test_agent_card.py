"""One agent on one screen."""

import json
import shutil
from pathlib import Path

import pytest

import transcript_tools as tt
from transcript_tools import config
from transcript_tools.cli import build, command_first
from transcript_tools.render.terminal.grid import Screen
from transcript_tools.render.terminal.painter import result_screen
from transcript_tools.views.text import short_id, width_of

FREE = {"input": 0, "output": 0}
ANSWER = "Found it. " * 299 + "In tax.py."  # 3,000 characters, and so 1,000 tokens.
PAYOFF = ["read_tokens", "returned_tokens", "carried_turns", "cost_usd", "inline_cost_usd", "payoff"]


def load(history):
    return tt.load(history.write(), history.db)


def keep_no_text():
    path = Path(config.settings_file())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("keep_text = false\n")


def explore(history, later_turns=11, compact_after=None):
    """Beside a parent of 100,000 tokens, an agent starts at 10,000 and reads 40,000."""
    main = history.session()
    spawn = main.call("Agent", FREE | {"read": 100_000}, description="Find it", prompt="Find the tax.")
    child = main.agent("a1b2c3", {"agentType": "scout", "toolUseId": spawn})
    child.prompt("Find the tax.")
    child.tool("Bash", "Exit code 1", error=True, turn=FREE | {"write": 10_000}, command="pytest")
    child.tool("Edit", turn=FREE | {"read": 10_000, "write": 20_000}, file_path="/srv/shop/tax.py")
    child.say(ANSWER, **FREE, read=30_000, write=20_000)
    main.result(spawn, ANSWER, toolUseResult={"status": "completed", "agentId": "a1b2c3"})
    for i in range(later_turns):
        if i == compact_after:
            main.compact()
        main.say(**FREE, read=101_000)
    return history


@pytest.fixture
def resumed(history):
    main = history.session()
    child = main.delegate("a1", task="Count the boxes.")
    below = child.delegate("a2", "Explore", task="Look in the attic.")
    below.say()
    child.result(below.spawn)
    child.say("12 boxes.")
    main.result(child.spawn, "12 boxes.", toolUseResult={"status": "completed", "agentId": "a1"})
    main.tool("SendMessage", to="a1", message="Count again.")
    child.prompt("Count again.")
    child.say("13 boxes.")
    return history


def test_the_screen(history):
    (history.root / "agents").mkdir()
    (history.root / "agents" / "scout.md").write_text("---\nname: scout\ndescription: Finds.\ntools: Bash, Edit\n---\n")
    agent = load(explore(history)).session(agent="a1b")
    lines = result_screen(Screen(400), agent._result)
    assert lines == [
        "Find it",
        "scout a1b2c3 · session s1 · 2026-06-01 10:00",
        "",
        "$0.20  5.0s  3      2      1       50.0k",
        "cost   time  turns  tools  errors  peak context",
        "",
        "Outcome     done",
        "Started by  main",
        "Model       sonnet-4-6",
        f"Definition  {history.root / 'agents' / 'scout.md'} (it may have run with another version), tools: Bash Edit",
        "Calls       Bash 1, Edit 1",
        "Payoff      It read 40.0k tokens and returned about 1.0k. "
        "Delegating paid: $0.20, against an estimated $0.30 in its parent's context.",
        "",
        "Last checks",
        "Tests  failed · pytest · then tax.py changed",
        "",
        "Asked",
        "  Find the tax.",
        "",
        "Answered",
        *lines[20:28],
        "",
        "Failures",
        "when              what          cause        outcome",
        "2026-06-01 10:00  Bash: pytest  Exit code 1  unknown",
        "",
        "Files changed",
        "1×  tax.py",
        "",
        "1 command of unknown effect may have changed files too.",
    ]
    assert " ".join(line.strip() for line in lines[20:28]) == ANSWER
    narrow = result_screen(Screen(40), agent._result)
    assert (max(map(width_of, narrow)), narrow[-1]) == (40, "--limit 0 shows all of the text.")


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        # The middle turn reads 100,000 tokens ($0.03), 40,000 are written ($0.15), and ten turns carry 39,000 ($0.117).
        ({}, (10, 0.1995, 0.297, "paid")),
        ({"compact_after": 1}, (0, 0.1995, 0.18, "even")),
    ],
)
def test_the_parent_would_carry_what_was_read_until_it_compacts(history, later, expected):
    summary = load(explore(history, **later)).session(agent="a1b").summary
    assert summary[PAYOFF].rows() == [(40_000, 1000, *expected)]


def test_a_small_task_costs_more_and_one_that_failed_or_has_no_price_is_not_judged(history):
    main = history.session()
    for agent_id, model, status in (
        ("a1", "claude-opus-5", "completed"),
        ("a2", "local", "completed"),
        ("a3", "claude-opus-5", "failed"),
    ):
        child = main.delegate(agent_id)
        child.say(write=20_000, model=model)
        main.notify(agent_id, status, "Agent failed: Prompt is too long")
    t = load(history)
    assert [t.session(agent=a).summary["payoff"].item() for a in ("a1", "a2", "a3")] == ["cost more", None, None]
    assert "Outcome     failed: Prompt is too long" in repr(t.session(agent="a3"))


def test_a_resumed_agent_shows_each_run(resumed):
    agent = load(resumed).session(agent="a1")
    assert agent.runs["run", "turns", "tool_calls", "task", "answer"].rows() == [
        (1, 2, 1, "Count the boxes.", "12 boxes."),
        (2, 1, 0, "Count again.", "13 boxes."),
    ]
    assert agent.summary["task", "answer", "run_count"].rows() == [("Count the boxes.", "13 boxes.", 2)]
    assert agent.children["agent_id"].to_list() == ["a2"]
    assert "Asked, run 2 of 2  2026-06-01 10:00, 1.0s, 1 turn, <$0.01\n  Count again." in repr(agent)


def test_it_is_the_same_once_the_transcripts_are_gone(resumed):
    t = load(resumed)
    before = repr(t.session(agent="a1"))
    shutil.rmtree(resumed.root / "projects" / "shop")
    t.sync()
    assert repr(t.session(agent="a1")) == before


def test_without_kept_text_the_runs_remain(resumed):
    keep_no_text()
    agent = load(resumed).session(agent="a1")
    assert agent.runs["run", "turns", "task", "answer"].rows() == [(1, 2, None, None), (2, 1, None, None)]
    assert (repr(agent).count("Its text is not kept."), "None was recorded" in repr(agent)) == (4, False)


def test_without_kept_text_the_payoff_remains(history):
    keep_no_text()
    agent = load(explore(history)).session(agent="a1b")
    assert agent.summary[PAYOFF].rows() == [(40_000, 1000, 10, 0.1995, 0.297, "paid")]
    assert "Answered\n  3,000 characters, which are not kept." in repr(agent)


def test_an_agent_without_a_transcript_has_what_its_parent_was_told(history):
    main = history.session()
    told = {"status": "completed", "agentId": "a1", "totalToolUseCount": 26, "totalTokens": 61_000}
    main.result(main.call("Agent", prompt="Look.", subagent_type="Explore"), "Nothing.", toolUseResult=told)
    agent = load(history).session(agent="a1")
    assert agent.summary["task", "answer", "cost_usd", "turns", "payoff"].rows() == [("Look.", "Nothing.", *[None] * 3)]
    assert agent.runs["turns", "tool_calls", "cost_usd"].rows() == [(None, None, None)]
    assert repr(agent).splitlines()[3].split() == ["unknown", "1.0s", "26", "61.0k"]


def test_a_snapshot_has_the_figures_but_no_text(history, tmp_path):
    load(explore(history)).export("duckdb", tmp_path / "shared.duckdb")
    agent = tt.load(db=tmp_path / "shared.duckdb").session(agent="a1b")
    assert agent.summary["task", "answer", "payoff"].rows() == [(None, None, "paid")]


def test_its_text_stays_text(history):
    markup = "<img src=x onerror=alert(1)>"
    history.session().delegate("a1", markup, task=markup).say(f"{markup}\x07" + "漢" * 60)
    agent = load(history).session(agent="a1")
    assert "<img" not in agent._repr_html_()
    assert "\x07" not in repr(agent)
    assert max(map(width_of, result_screen(Screen(40), agent._result))) <= 40


@pytest.mark.parametrize(
    "agent_id",
    ["a19135f933cc6f66c", "inline-970aace0", "toolu_01AbCdEfGhIjKl", "areviewer-abcdefabcdefabcd"],
)
def test_the_id_that_a_tree_prints_is_a_command(history, capsys, agent_id):
    main = history.session()
    for each in (agent_id, "toolu_01AbXyEfGhIjKl", "areviewer-fedcbafedcbafedc"):
        main.delegate(each).say()
    history.write()
    build(["session"])(command_first([short_id(agent_id), *history.options, "--format", "json"]), standalone_mode=False)
    printed = json.loads(capsys.readouterr().out)
    assert [printed[key] for key in ("agent_id", "agent_type", "task")] == [agent_id, "general-purpose", "Look."]


def test_every_format_and_the_main_thread(resumed, capsys):
    def printed(*arguments):
        build(["session"])(["session", *arguments, *resumed.options], standalone_mode=False)
        return capsys.readouterr().out

    resumed.write()
    assert printed("--agent", "a1", "--format", "csv").startswith("session_id,agent_id,agent_type,")
    assert printed("--agent", "a1", "--format", "markdown").startswith("# general-purpose: Count the boxes.\n")
    assert printed("s1", "--agent", "a1") == printed("a1")
    assert printed("--agent", "main") == printed("s1")


def test_nothing_is_said_to_have_paid_where_the_parent_read_it_all_again_or_output_is_a_placeholder(history):
    main = history.session()
    main.say(read=100_000)
    for agent_id, stop in (("a1", "end_turn"), ("a2", None)):
        child = main.delegate(agent_id)
        for name in "xyz":
            child.tool("Read", file_path=f"/{agent_id}/{name}")
        child.say(ANSWER, stop=stop, output=1)
        main.result(child.spawn, ANSWER, toolUseResult={"status": "completed", "agentId": agent_id})
    for path in ("/a1/x", "/a1/y", "/a2/x"):
        main.tool("Read", file_path=path)
    t = load(history)
    assert [t.session(agent=name).summary["payoff"].item() for name in ("a1", "a2")] == ["read again", None]
    assert "Its parent then read 2 of its 3 files itself." in " ".join(repr(t.session(agent="a1")).split())
