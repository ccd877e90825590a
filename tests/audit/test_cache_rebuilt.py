"""Which rebuilds of the cache the audit reports, and what it blames them on."""

import pytest

import transcript_tools as tt


@pytest.fixture
def main(history):
    thread = history.session()
    thread.prompt()
    return thread


def findings(history):
    return tt.load(history.write(), ":memory:").audit(rule="cache-rebuilt").to_dicts()


def test_cache_rebuilt_ranks_by_dollars(history, main):
    main.say(write=100_000)
    history.wait(minutes=30)
    main.prompt()
    main.say(write=100_000)
    main.say(read=100_000, write=60_000)
    main.say(write=160_000, model="claude-sonnet-4-5")
    main.compact()
    main.say(write=160_000, model="claude-sonnet-4-5")
    assert [(f["waste_usd"], f["evidence"][20:]) for f in findings(history)] == [
        (0.552, "cached 160,000 tokens again after a change of model"),
        (0.345, "cached 100,000 tokens again after a pause of 30 minutes"),
    ]


def rebuilds(history):
    found = sorted(findings(history), key=lambda f: f["ts"])
    return [(f["evidence"].partition("again ")[2], f["fix"]) for f in found]


def test_only_a_change_that_the_transcript_shows_is_blamed_on_the_person(history, main):
    def rebuild(reason, **fields):
        main.say(write=100_000, **fields)["message"]["diagnostics"] = {"cache_miss_reason": {"type": reason}}

    main.tool("ToolSearch", turn={"write": 100_000})
    for reason in ("tools_changed", "system_changed", "messages_changed", "unavailable"):
        rebuild(reason)
    main.prompt("<command-name>/mcp</command-name>")
    rebuild("tools_changed")
    main.envelope["version"] = "2.1.359"
    rebuild("system_changed", effort="low")
    rebuild("messages_changed", effort="high")
    rebuild(None, usage={"speed": "fast"})
    assert [cause for cause, _ in rebuilds(history)] == [
        "after a change of MCP servers or plugins",
        "after an upgrade of Claude Code",
        "after a change of effort",
        "after fast mode was turned on",
    ]
    assert sorted(tt.load(history.root, ":memory:").explain_cost()["rebuilds"]["cause"])[:3] == [
        "after Claude Code changed its system prompt",
        "after Claude Code rewrote earlier messages",
        "after Claude loaded a deferred tool",
    ]


def test_cache_rebuilt_tells_a_break_from_other_waits(history, main):
    large = {"write": 100_000}
    for tool in ("Bash", "AskUserQuestion", "Agent"):
        call, queued = history.new_id("toolu_"), history.new_id("toolu_")
        main.say(
            [{"type": "tool_use", "id": call, "name": tool}, {"type": "tool_use", "id": queued, "name": "Write"}],
            **large,
        )
        history.wait(minutes=20)
        main.result(call)
        main.result(queued)
    main.tool("Read", turn=large)
    history.wait(minutes=20)
    main.say(**large)
    history.wait(minutes=20)
    main.notify("b1")
    main.tool("Read", turn=large)
    history.wait(minutes=20)
    main.prompt()
    main.say(**large)
    child = main.agent("a1")
    for _ in range(2):
        child.prompt()
        child.say(**large)
        history.wait(minutes=20)
    found = rebuilds(history)
    assert [cause for cause, _ in found] == [
        "after 20 minutes with its Bash call pending",
        "after 20 minutes of waiting for an answer",
        "after 20 minutes of waiting for its Agent call",
        "after 20 minutes of waiting for a background task",
        "after a pause of 20 minutes",
        "when it was resumed after 20 minutes",
    ]
    assert [fix.partition("`")[2] for _, fix in found[-2:]] == [
        '"promptCacheTtl": "1h"`',
        '"subagentPromptCacheTtl": "1h"`',
    ]


def test_no_fix_is_offered_that_would_not_help(history, main):
    main.say(write=60_000, usage={"cache_creation": {"ephemeral_1h_input_tokens": 60_000}})
    for minutes in (90, 10):  # The second pause outlasts a cache that the client had cut to five minutes.
        history.wait(minutes=minutes)
        main.prompt()
        main.say(write=60_000)
    assert rebuilds(history) == [
        ("after a pause of 90 minutes", "The cache lasts 60 minutes. Use /clear if the task is done.")
    ]
