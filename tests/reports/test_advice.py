"""Each kind of advice, with its arithmetic, and the near miss that must stay quiet."""

import csv
import json

import pytest

import transcript_tools as tt
from transcript_tools.render.terminal.grid import Screen
from transcript_tools.render.terminal.painter import result_screen
from transcript_tools.reports.result import Request
from transcript_tools.reports.runner import run
from transcript_tools.sharing.policy import without_private_text
from transcript_tools.store.database import Database

OPUS = "claude-opus-5"  # For a million tokens: $0.50 read, $6.25 written, $10 written for an hour, $25 output.


def turn(size, read, *, hour=False, **fields):
    """A context of `size` tokens, of which all but `read` are written."""
    usage = {"cache_creation": {"ephemeral_1h_input_tokens": size - read}} if hour else {}
    return {"model": OPUS, "input": 0, "output": 0, "read": read, "write": size - read, "usage": usage} | fields


def grow(thread, *sizes, read=0, **fields):
    """A turn at each size, which reads all that the one before had."""
    for size in sizes:
        thread.say(**turn(size, read, **fields))
        read = size


def advice(history, *names, **filters):
    rows = tt.load(history.write(), ":memory:").advise(**filters).to_dicts()
    return [row for row in rows if not names or row["advice"] in names]


def brief(rows):
    return [(row["advice"], row["saving_usd"] and round(row["saving_usd"], 4), row["line"]) for row in rows]


def screen_of(connection, width=100):
    return result_screen(Screen(width), run(connection, "advise", {}, Request(format="table")))


@pytest.fixture
def main(history):
    thread = history.session()
    thread.prompt("Fix the cart.")
    return thread


def test_a_short_cheap_session_has_nothing_worth_changing(history, main):
    grow(main, 20_000, 22_000, 24_000, hour=True, output=1000)
    with Database([history.write()], ":memory:").open(sync=True) as connection:
        assert [" ".join(line.split()).rstrip(" ━") for line in screen_of(connection) if line] == [
            "1 session, 2026-06-01: $0.34 in 3 turns",
            "Where the money went",
            "cache writes $0.24 71%",
            "output $0.07 22%",
            "cache reads $0.02 6%",
            "Costliest prompts",
            "cost turns prompt",
            "$0.34 3 Fix the cart.",
            "Nothing worth changing.",
        ]


def test_an_unknown_cost_is_not_called_fine(history, main):
    grow(main, 20_000, 400_000, model="homemade")
    with Database([history.write()], ":memory:").open(sync=True) as connection:
        assert "The cost is unknown, so no saving can be estimated." in screen_of(connection)


def test_a_long_context_is_replayed_net_of_what_compacting_costs(history, main):
    grow(main, 20_000, *[170_000] * 101)
    (row,) = advice(history)
    # At 167k the context restarts at 20k + 10k of summary + 12k of files, so 125k go and 45k stay.
    summary = 20_000 * 0.5 + 150_000 * 6.25 + 8_000 * 25
    rereads = 4 * (42_000 * 0.5 + 200 * 25)
    replayed = (summary + rereads + 45_000 * 6.25 + 100 * 45_000 * 0.5) / 1e6
    recorded = (20_000 * 0.5 + 150_000 * 6.25 + 100 * 170_000 * 0.5) / 1e6
    assert (row["basis_usd"], row["saving_usd"]) == pytest.approx((recorded, recorded - replayed))
    assert row["fix"] == 'In ~/.claude/settings.json: `"autoCompactWindow": 200000`'
    assert row["evidence"] == (
        "1 session grew past 167k tokens, to as much as 170k. From there on, 101 turns cost $9.45. With this setting, "
        "Claude Code would have compacted 1 more time, and they would have cost $3.78."
    )
    assert (row["session_id"], row["agent_id"], row["replayed"]) == ("s1", "main", True)


def test_a_context_that_is_long_only_at_its_end_is_left_alone(history, main):
    grow(main, *[20_000] * 100, *[170_000] * 5)
    assert advice(history) == []


def test_a_compaction_is_priced_as_the_users_own_went(history, main):
    grow(main, 20_000, *[200_000] * 101)
    other = history.session("s2")
    other.tool("Read", "x" * 8000, turn=turn(20_000, 0), file_path="/a.py")
    other.compact()
    other.tool("Read", "x" * 8000, turn=turn(50_000, 0), file_path="/a.py")
    other.tool("Read", "x" * 8000, turn=turn(52_000, 50_000), file_path="/new.py")
    (row,) = advice(history, session="s1")
    assert "leaves 30k tokens of summary and has 2k of files read again, going by 1 of yours" in row["assumption"]


def test_one_window_is_replayed_over_main_threads_and_their_agents(history, main):
    grow(main, 20_000, *[170_000] * 101)
    grow(main.delegate("a1", arguments={"model": "opus"}), 20_000, *[170_000] * 101)
    (row,) = advice(history, "long-context")
    assert (row["line"], row["evidence"][:35]) == ('"autoCompactWindow": 200000', "1 session and 1 agent grew past 167")
    # Without the main threads, nothing tells what the setting would do to them.
    assert advice(history, "long-context", agent_type="general-purpose") == []


def test_a_window_that_would_make_the_main_thread_thrash_goes_only_in_an_agents_definition(history, main):
    grow(main, *[95_000] * 3)
    grow(main.delegate("a1", "digger", arguments={"model": "opus"}), 20_000, *[110_000] * 300)
    definition = history.root / "agents" / "digger.md"
    definition.parent.mkdir()
    definition.write_text("---\nname: digger\ndescription: Digs.\n---\n")
    (row,) = advice(history)
    assert row["fix"].endswith("digger.md (Claude Code 2.1.296 or later): `autoCompactWindow: 100000`")
    definition.write_text("---\nname: digger\ndescription: Digs.\nautoCompactWindow: 100000\n---\n")
    assert advice(history) == []


def pause_and_rebuild(history, thread, minutes, size=60_000):
    for _ in range(5):
        thread.say(**turn(size, 0))
        history.wait(minutes=minutes)
        thread.prompt()


def test_an_hours_cache_is_priced_on_the_pauses(history, main):
    pause_and_rebuild(history, main, 10)
    # Five writes at $0.375 become one at $0.60 and four reads at $0.03.
    assert brief(advice(history)) == [("cache-lifetime", 1.155, '"promptCacheTtl": "1h"')]


@pytest.mark.parametrize(("size", "saving"), [(60_000, []), (200_000, [2.434])])
def test_compacting_before_a_long_break_is_advised_net_of_its_cost(history, main, size, saving):
    main.say(**turn(20_000, 0))
    pause_and_rebuild(history, main, 61, size)
    # Four times, 200k - 42k tokens are not written again at $5.75, for a read of 200k and a summary of 8k.
    assert brief(advice(history, "cache-rebuilt", "cache-lifetime")) == [
        ("cache-rebuilt", s, "/compact") for s in saving
    ]


def test_a_lifetime_that_has_been_set_since_is_not_advised(history, main):
    pause_and_rebuild(history, main, 10)
    grow(history.session("s2"), 1000, hour=True)
    assert advice(history, "cache-lifetime") == []


def test_agents_that_never_pause_need_no_hours_cache(history, main):
    for n in range(4):
        grow(main.delegate(f"a{n}"), 30_000, 60_000, hour=True)
    assert brief(advice(history)) == [("cache-lifetime", 0.9, '"subagentPromptCacheTtl": "5m"')]  # 240k * $3.75.


def test_an_old_client_that_gave_agents_an_hour_needs_no_setting_for_it(history):
    old = history.session("old", version="2.1.44")
    for n in range(4):
        grow(old.delegate(f"a{n}"), 30_000, 60_000, hour=True)
    assert advice(history) == []


def test_rebuilds_are_summed_by_cause_and_only_a_known_one_has_advice(history, main):
    main.say(**turn(60_000, 0))
    for command in ("mcp", "plugin", "cost", "cost", "cost"):
        main.prompt(f"<command-name>/{command}</command-name>")
        main.say(**turn(60_000, 0))["message"]["diagnostics"] = {"cache_miss_reason": {"type": "tools_changed"}}
    parts = tt.load(history.write(), ":memory:").explain_cost("s1")
    assert parts["rebuilds"]["cause", "rebuilds", "waste_usd"].rows() == [
        ("after Claude Code changed its tools", 3, 1.035),
        ("after a change of MCP servers or plugins", 2, 0.69),
    ]
    assert brief(parts["advice"].to_dicts()) == [("cache-rebuilt", 0.69, "/clear")]


def look_up(main, agent_id, agent_type, tool="Grep", model=OPUS, **arguments):
    """A run that costs a dollar on Opus."""
    child = main.delegate(agent_id, agent_type, arguments=arguments)
    child.tool(tool, turn={"model": model, "input": 50_000, "output": 30_000})


def test_explore_on_opus_is_priced_on_haiku(history, main):
    look_up(main, "a1", "Explore")
    look_up(main, "a2", "Explore", model="claude-haiku-4-5")
    (row,) = advice(history)
    assert brief([row]) == [("cheaper-model", 0.98, "Start Explore agents that only look things up with model: haiku.")]
    assert ("Quality is not measured" in row["assumption"], row["agent_id"]) == (True, "a1")


def test_a_type_is_left_on_its_model_if_it_edits_plans_ran_seldom_or_was_given_it(history, main):
    (history.root / "agents").mkdir()
    (history.root / "agents" / "judge.md").write_text("---\nname: judge\ndescription: Judges.\nmodel: opus\n---\n")
    look_up(main, "r", "rare")
    for n in range(3):
        look_up(main, f"f{n}", "finder")
        look_up(main, f"e{n}", "editor", "Edit")
        look_up(main, f"p{n}", "Plan")
        look_up(main, f"j{n}", "judge")
        main.delegate(f"c{n}", "chosen", arguments={"model": "opus"}).tool(
            "Grep", turn={"model": OPUS, "output": 40_000}
        )
    assert brief(advice(history)) == [("cheaper-model", 1.8, "model: sonnet")]  # Sonnet 5.6 takes $0.40 a run.


def test_on_a_cloud_an_alias_means_an_older_model_which_may_save_nothing(history, main):
    for n in range(3):
        reading = {"model": "global.anthropic.claude-opus-5-5", "read": 5_000_000}
        main.delegate(f"f{n}", "finder").tool("Grep", turn=reading)
    look_up(main, "e", "Explore", model="global.anthropic.claude-opus-5")
    (row,) = advice(history)
    assert "On claude-haiku-4-5, which `haiku` means on your cloud, the same tokens cost $0.20." in row["evidence"]


def test_a_main_thread_above_opus_is_priced_on_opus_until_its_user_moves_on(history, main):
    main.say(model="claude-fable-5", input=100_000, output=20_000)
    assert brief(advice(history)) == [("cheaper-model", 1.2, "/model opus")]  # $2.00 against $0.80.
    for n in range(3):
        history.session(f"later{n}").say(model=OPUS)
    assert advice(history) == []


@pytest.fixture
def noisy(history, main):
    """A command's 10,000 tokens, which 200 turns carry."""
    main.tool("Bash", "x" * 30_000, turn=turn(20_000, 0), command="make \x1b[2Jtest-hunter2")
    grow(main, *[30_000] * 200, read=20_000)
    return history


def test_a_large_result_costs_its_write_and_every_later_read(noisy):
    (row,) = advice(noisy)
    token = (6.25 + 199 * 0.5) / 1e6
    assert (row["basis_usd"], row["saving_usd"]) == pytest.approx((10_000 * token, 7_000 * token))
    assert ("test-hunter2" in row["evidence"], row["line"]) == (True, '"bashOutputMaxChars": 9000')


def test_a_result_is_no_larger_than_the_growth_and_is_carried_only_until_a_compaction(history, main):
    main.tool("Bash", "x" * 90_000, turn=turn(20_000, 0), command="cat cut")
    grow(main, *[21_000] * 100, read=20_000)
    main.tool("Bash", "x" * 90_000, turn=turn(21_000, 21_000), command="cat dropped")
    grow(main, 51_000, read=21_000)
    main.compact()
    grow(main, *[30_000] * 100)
    assert advice(history) == []


def test_without_private_text_the_savings_are_the_same_and_name_no_command_or_prompt(noisy):
    with Database([noisy.write()], ":memory:").open(sync=True) as connection:
        whole = run(connection, "advise", {}).table.dicts()
        assert "\x1b" not in "".join(screen_of(connection))
        with without_private_text(connection):
            result = run(connection, "advise", {})
    assert brief(result.table.dicts()) == brief(whole)
    text = str([result.table, *(part.table for part in result.parts.values())])
    assert ("`Bash` ($1.06)" in text, "hunter2" in text, "Fix the cart" in text) == (True, False, False)


def test_a_start_is_large_only_if_it_is_so_in_each_session_of_a_project_beside_the_prompt(history):
    for project, prompts in (("heavy", [12, 12, 12]), ("pasted", [12, 12, 90_000]), ("new", [12, 12])):
        for n, chars in enumerate(prompts):
            thread = history.session(f"{project}{n}", cwd=f"/srv/{project}")
            thread.prompt("x" * chars)
            grow(thread, *[65_004] * 50)
    for n in range(3):
        thread = history.session(f"typed{n}", cwd="/srv/typed")
        thread.prompt("<command-name>/load</command-name>")
        grow(thread, *[90_000] * 50)
    # 20,000 tokens above the usual are read 150 times.
    (row,) = advice(history)
    assert (brief([row]), row["evidence"][:37]) == (
        [("large-start", 1.5, "/context")],
        "Sessions in /srv/heavy start with 65k",
    )


def test_a_start_that_no_compaction_can_shrink_is_no_long_context(history, main):
    grow(main, *[110_004] * 100)
    assert advice(history) == []


def test_one_slow_run_of_a_hook_says_nothing_of_its_others(history, main):
    hook = {"type": "hook_success", "hookEvent": "Stop", "command": "notify", "durationMs": 900_000}
    main.add("attachment", attachment=hook)
    assert advice(history) == []


def test_skills_and_servers_that_no_session_used_are_priced(history, main):
    skills = "\n".join(f"- {name}: {'x' * 7992}" for name in ("review", "sketch", "pl:art"))
    main.add("attachment", attachment={"type": "skill_listing", "content": skills + "\n- z"})
    servers = {"addedNames": ["claude.ai Jira", "db"], "addedBlocks": ["x" * 12_000] * 2}
    main.add("attachment", attachment={"type": "mcp_instructions_delta"} | servers)
    grow(main, *[30_000] * 600)
    other = history.session("s2")
    other.tool("Skill", skill="review")
    other.tool("mcp__db__query")
    servers, skills = advice(history, session="s1")
    assert brief([servers]) == [("unused-mcp-servers", 0.9, "/mcp")]  # 3,000 tokens are read 600 times.
    assert servers["fix"] == "This must be done in each project. In /srv/shop, disable claude.ai Jira under: `/mcp`"
    assert json.loads(f"{{{skills['line']}}}") == {"skillOverrides": {"sketch": "name-only"}}
    assert skills["saving_usd"] == pytest.approx(0.6, abs=0.001)


def test_only_a_slow_command_of_ones_own_that_decides_nothing_is_sent_to_the_background(history, main):
    hooks = [("PostToolUse", "lint", 40), ("PreToolUse", "guard", 30), ("PostToolUse", "${CLAUDE_PLUGIN_ROOT}/x", 20)]
    for event, command, seconds in hooks * 10:
        hook = {"type": "hook_success", "hookEvent": event, "command": command, "durationMs": seconds * 1000}
        main.add("attachment", attachment=hook | {"toolUseID": history.new_id("toolu_")})
    goal = {"command": "Is it done?", "promptText": "Is it done?", "durationMs": 90_000}
    for _ in range(3):
        main.add("system", subtype="stop_hook_summary", hookInfos=[goal], toolUseID=history.new_id("stop"))
    assert [(row["advice"], row["saving_usd"], row["saving_ms"], row["line"]) for row in advice(history)] == [
        ("slow-hook", None, 400_000, '"async": true'),
        ("slow-hook", None, 300_000, "/hooks"),
        ("slow-hook", None, 200_000, "/plugin"),
    ]


def test_a_hook_gets_one_fix_for_all_its_spellings_and_saves_only_what_it_outlasts_others_by(history, main):
    for command in ("save stop", "sh -c 'exec save stop'") * 2:
        hooks = [{"command": command, "durationMs": 60_000}, {"command": "chime", "durationMs": 10_000}]
        main.add("system", subtype="stop_hook_summary", hookInfos=hooks, toolUseID=history.new_id("stop"))
    assert [(row["saving_ms"], row["line"]) for row in advice(history)] == [(200_000, '"async": true')]
    refusal = {"type": "hook_blocking_error", "hookEvent": "Stop", "command": "save stop"}
    history.session("s2").add("attachment", attachment=refusal)
    assert [row["line"] for row in advice(history, session="s1")] == ["/hooks"]


def test_the_costliest_prompts_and_agents_can_be_linked_also_in_a_snapshot(history, main, tmp_path):
    look_up(main, "a1", "Explore")
    t = tt.load(history.write(), history.db)
    t.export("duckdb", tmp_path / "out.duckdb")
    for parts in (t.explain_cost(), tt.load(db=tmp_path / "out.duckdb").explain_cost()):
        assert parts["prompts"]["session_id", "agent_id", "turns"].rows() == [("s1", "main", 2)]
        assert parts["agents"]["session_id", "agent_id", "cost_usd"].rows() == [("s1", "a1", 1)]
        assert parts["split"]["kind"].to_list() == ["output", "uncached input"]
        assert parts["advice"]["advice"].to_list() == ["cheaper-model"]


def test_the_command_gives_every_format(noisy, tt):
    noisy.write()
    table, as_json, as_csv, markdown = (
        tt("advise", "s1", "--format", name, *noisy.options, env={"COLUMNS": "40"}).stdout
        for name in ("table", "json", "csv", "markdown")
    )
    assert '     "bashOutputMaxChars": 9000\n' in table
    assert [row["advice"] for row in json.loads(as_json)] == ["large-results"]
    assert [row["saving_usd"] for row in csv.DictReader(as_csv.splitlines())] == ["0.74025"]
    assert markdown.splitlines()[2].startswith("| large-results | 0.74025 |")


def test_the_session_report_has_the_split_and_the_best_advice(history, main):
    pause_and_rebuild(history, main, 10)
    grow(history.session("cheap"), 1000)
    t = tt.load(history.write(), ":memory:")
    assert t.session("s1").advice.rows() == t.advise("s1").rows()[:1]
    assert (
        "Cost: cache writes 100%. Advice: Keep the cache for an hour, to save about $1.16. See `tt advise s1`."
    ) in " ".join(repr(t.session("s1")).split())
    assert "Advice" not in repr(t.session("cheap"))
