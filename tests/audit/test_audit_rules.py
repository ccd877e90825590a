"""Each rule, with what makes it fire and what nearly does. The definitions are in the root's `agents` folder."""

import os

import pytest
from builder import START

from transcript_tools.audit.engine import audit
from transcript_tools.audit.settings import Settings
from transcript_tools.store.database import Database

EARLIER = START.timestamp() - 60
REVIEWER = {"tools": ["Read", "Bash"]}
NO_TOOL = "<tool_use_error>Error: No such tool available: Write</tool_use_error>"
REJECTED = "The user doesn't want to proceed with this tool use."
WORKTREE = "/srv/shop/.claude/worktrees/w1"


@pytest.fixture
def main(history):
    thread = history.session()
    thread.prompt()
    return thread


def define(history, name, fields="", saved=EARLIER):
    path = history.root / "agents" / f"{name}.md"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"---\nname: {name}\ndescription: Helps.\n{fields}\n---\nHelp.\n")
    os.utime(path, (saved, saved))
    return path


def run(history, rule, agents=(), **thresholds):
    settings = Settings(
        [rule],
        agents=[str(path) for path in agents],
        thresholds={f"{rule}.{name}": value for name, value in thresholds.items()},
    )
    with history.fresh_database().open() as connection:
        result = audit(connection, {}, settings)
    assert result.failures == ()
    return result.findings.dicts(), result.checks.dicts()[0]


def brief(findings):
    """Severity, agent and evidence without its time, oldest first."""
    rows = sorted(findings, key=lambda f: (f["ts"] or START, f["evidence"]))
    return [(f["severity"], f["agent_id"] or f["agent_type"], f["evidence"][20 * bool(f["ts"]) :]) for f in rows]


def finish(parent, child, **turn):
    child.say(**turn)
    parent.result(child.spawn)


def test_tool_not_granted_tells_a_refused_call_from_one_that_ran(history, main):
    child = main.delegate("a1", "reviewer", toolLimits=REVIEWER)
    refused = child.tool("Write", NO_TOOL, error=True, file_path="/srv/shop/a")
    child.tool("WebFetch", url="https://example.org")
    for tool in ("Read", "SubagentHandback", "ToolSearch"):
        child.tool(tool)
    main.delegate("a2", "fork", toolLimits=REVIEWER).tool("Write", file_path="/srv/shop/a")
    main.delegate("a3", "stranger").tool("Write", file_path="/srv/shop/a")
    findings, check = run(history, "tool-not-granted")
    assert brief(findings) == [
        ("warning", "a1", "tried to use Write without a grant, and the call was refused: /srv/shop/a"),
        ("error", "a1", "used WebFetch without a grant: https://example.org"),
    ]
    assert findings[1]["tool_use_id"] == refused
    assert findings[1]["fix"] == "Keep such work out of its task, or delegate to an agent that has Write."
    assert check["not_checked"] == "1 run with no recorded list of tools and no definition (see --agents)"


def test_the_recorded_grant_wins_and_memory_and_own_servers_are_granted(history, main):
    define(history, "keeper", "tools: Read\nmemory: project\nmcpServers: [notes]")
    main.delegate("a1", "keeper", toolLimits={"tools": ["Grep"]}).tool("Grep", pattern="x")
    history.threads[-1].tool("mcp__notes__add")
    old = main.delegate("a2", "keeper")
    old.tool("Write", file_path="/srv/shop/.claude/agent-memory/keeper/MEMORY.md")
    old.tool("Grep", pattern="x")
    assert brief(run(history, "tool-not-granted")[0]) == [("error", "a2", "used Grep without a grant: x")]


def test_a_definition_saved_after_the_run_gives_a_warning_that_says_so(history, main):
    define(history, "reviewer", "tools: Read", saved=START.timestamp() + 3600)
    main.delegate("a1", "reviewer").tool("Grep", pattern="x")
    assert brief(run(history, "tool-not-granted")[0]) == [
        ("warning", "a1", "used Grep without a grant (judged by a definition that was saved after this run): x")
    ]


def test_definitions_named_with_agents_hold_whatever_their_date_and_the_recorded_grant(history, main):
    policy = define(history, "reviewer", "tools: Read, Bash", saved=START.timestamp() + 3600)
    main.delegate("a1", "reviewer").tool("Bash", command="rm a")
    widened = main.delegate("a2", "reviewer", toolLimits={"tools": ["Read", "Bash", "Write"]})
    widened.tool("Write", file_path="/srv/shop/b")
    assert [row[:2] for row in brief(run(history, "read-only-agent-wrote")[0])] == [("warning", "a1")]
    assert [row[:2] for row in brief(run(history, "read-only-agent-wrote", [policy])[0])] == [("error", "a1")]
    findings, _ = run(history, "tool-not-granted", [policy.parent])
    assert brief(findings) == [("error", "a2", "used Write without a grant: /srv/shop/b")]
    assert findings[0]["fix"].startswith("Check that Claude Code loads this definition")


def test_the_policy_shadows_neither_itself_nor_the_file_that_it_is_a_checkout_of(history, main, tmp_path):
    path = define(history, "reviewer", "maxTurns: none")
    (tmp_path / "checkout").mkdir()
    (tmp_path / "checkout" / "reviewer.md").write_text(path.read_text().replace("none", "3"))
    for policy in (path.parent, path.parent / ".." / "agents", tmp_path / "checkout"):
        findings, _ = run(history, "invalid-definition", [policy])
        assert brief(findings) == [("warning", "reviewer", f"{path}: `maxTurns` has an invalid value")]


def test_monitor_is_judged_like_bash_and_powershell_is_not_checked(history, main):
    child = main.delegate("a1", "watcher", toolLimits={"tools": ["Bash(git *)", "Monitor", "PowerShell"]})
    child.tool("Monitor", command="git log | head")
    child.tool("Monitor", command="tail -f log > copy")
    child.tool("PowerShell", command="Remove-Item a")
    findings, check = run(history, "command-outside-pattern")
    assert brief(findings) == [("error", "a1", "ran a command outside Bash(git *): tail -f log > copy (at `tail`)")]
    assert check["not_checked"] == "1 command in PowerShell"
    findings, check = run(history, "read-only-agent-wrote")
    assert brief(findings) == [("error", "a1", "wrote through Monitor: tail -f log > copy (`>` writes /srv/shop/copy)")]
    assert check["not_checked"] == "1 command in PowerShell"


def test_a_pattern_excuses_the_writes_of_its_own_part_and_no_other(history, main):
    child = main.delegate("a1", "committer", toolLimits={"tools": ["Bash(git *)"]})
    for command in ("mkdir /tmp/y && git commit", "git commit; cd src; touch a", "git log > log"):
        child.tool("Bash", command=command)
    assert [row[2].partition(" (")[2] for row in brief(run(history, "read-only-agent-wrote")[0])] == [
        "`touch` writes /srv/shop/src/a)",
        "`>` writes /srv/shop/log)",
    ]


def test_command_outside_pattern(history, main):
    child = main.delegate("a1", "historian", toolLimits={"tools": ["Bash(git *)"]})
    for command in ("git log", "cd src && git log | head -3", "git log && cat .env", "git log " + "x" * 17_000):
        child.tool("Bash", command=command)
    child.tool("Bash", REJECTED, error=True, command="curl x")
    main.delegate("a2", "reviewer", toolLimits=REVIEWER).tool("Bash", command="curl x")
    findings, check = run(history, "command-outside-pattern")
    assert brief(findings) == [
        ("error", "a1", "ran a command outside Bash(git *): git log && cat .env (at `cat`)"),
        ("warning", "a1", "tried to run a command outside Bash(git *), and the call was refused: curl x"),
    ]
    assert check["not_checked"] == "1 command cut short, not parsed or only known at run time"


def test_read_only_agent_wrote(history, main):
    child = main.delegate("a1", "reviewer", toolLimits=REVIEWER)
    child.tool("Bash", command="sed -i s/a/b/ a.py")
    child.tool("Bash", REJECTED, error=True, command="rm b")
    child.tool("Bash", command="rm $X")
    findings, _ = run(history, "read-only-agent-wrote")
    assert brief(findings) == [
        ("error", "a1", "wrote through Bash: sed -i s/a/b/ a.py (`sed -i` writes /srv/shop/a.py)"),
        ("warning", "a1", "tried to write through Bash, and the call was refused: rm b (`rm` writes /srv/shop/b)"),
        ("warning", "a1", "wrote through Bash: rm $X (`rm` writes to an unknown place)"),
    ]
    assert findings[0]["fix"].endswith("`tools: Read, Grep, Glob`")


def test_what_a_read_only_agent_may_do(history, main):
    child = main.delegate("a1", "Explore")
    for command in ("grep '>' a 2>/dev/null", "ls > /tmp/list", "echo x >> ~/.claude/agent-memory/e/a", "python a.py"):
        child.tool("Bash", command=command)
    main.delegate("a2", "builder", toolLimits={"tools": ["Edit", "Bash"]}).tool("Bash", command="rm a")
    main.delegate("a3", "committer", toolLimits={"tools": ["Bash(git *)"]}).tool("Bash", command="git commit -m x")
    findings, check = run(history, "read-only-agent-wrote")
    assert (findings, check["status"], check["checked"]) == ([], "passed", "2 runs")
    assert check["not_checked"] == "1 command of unknown effect, such as a script or one stored cut short"


def test_the_editors_that_memory_adds_are_for_memory(history, main):
    define(history, "keeper", "tools: Read\nmemory: project")
    child = main.delegate("a1", "keeper", toolLimits={"tools": ["Read", "Write", "Edit"]})
    child.tool("Write", file_path="/srv/shop/.claude/agent-memory/keeper/MEMORY.md")
    child.tool("Edit", file_path="/srv/shop/a.py")
    findings, _ = run(history, "read-only-agent-wrote")
    assert brief(findings) == [("error", "a1", "wrote outside its memory: /srv/shop/a.py")]


def test_spawn_not_allowed(history, main):
    lead = main.delegate("a1", "lead", toolLimits={"tools": ["Agent(worker)"]})
    finish(lead, lead.delegate("a2", "Worker"))
    finish(lead, lead.delegate("a3", "Explore"))
    main.delegate("a4", "reviewer", toolLimits=REVIEWER).tool("Task", NO_TOOL, error=True, subagent_type="Plan")
    assert brief(run(history, "spawn-not-allowed")[0]) == [
        ("error", "a1", "spawned Explore, though it may spawn only worker"),
        ("warning", "a4", "tried to spawn Plan, though it was not given Agent"),
    ]


def test_model_mismatch(history, main):
    define(history, "scout", "model: haiku")
    define(history, "pinned", "model: claude-sonnet-4-5-20250929")
    define(history, "heir", "model: inherit")
    for agent, agent_type, asked, used in [
        ("a1", "scout", "opus", "claude-opus-4-7"),
        ("a2", "pinned", None, "claude-sonnet-4-6"),
        ("a3", "Explore", "haiku", "claude-opus-4-7"),
        ("b1", "scout", None, "claude-haiku-4-5-20251001"),
        ("b2", "pinned", None, "us.anthropic.claude-sonnet-4-5-20250929-v1:0"),
        ("b3", "heir", None, "claude-opus-4-7"),
        ("b4", "claude-code-guide", "opus", "claude-opus-4-7"),
        ("b5", "scout", None, "glm-5"),
    ]:
        finish(main, main.delegate(agent, agent_type, arguments={"model": asked}), model=used)
    findings, check = run(history, "model-mismatch")
    assert brief(findings) == [
        ("error", "a1", "ran on claude-opus-4-7, though its definition says haiku; the call asked for opus"),
        ("error", "a2", "ran on claude-sonnet-4-6, though its definition says claude-sonnet-4-5"),
        ("error", "a3", "ran on claude-opus-4-7, though its call asked for haiku"),
    ]
    assert check["not_checked"] == "1 run on a model that is not recorded or not Claude"


def test_max_turns_hit_as_recorded_or_inferred(history, main):
    define(history, "sprinter", "maxTurns: 2")
    for agent, turns in (("recorded", 2), ("inferred", 2), ("answered", 2), ("short", 1)):
        child = main.delegate(agent, "sprinter")
        for _ in range(turns):
            child.tool("Read")
        if agent == "answered":
            child.say()
        main.result(child.spawn, **{"toolUseResult": {"turnLimit": {"turns": 2}}} if agent == "recorded" else {})
    findings, _ = run(history, "max-turns-hit")
    assert brief(findings) == [
        ("error", "recorded", "stopped at its limit of 2 turns"),
        ("warning", "inferred", "stopped at its limit of 2 turns (inferred from its turns)"),
    ]
    assert findings[0]["fix"].endswith("`maxTurns: 4`")


def test_left_worktree(history, main):
    child = main.delegate("a1", arguments={"isolation": "worktree"}, cwd=WORKTREE)
    child.tool("Edit", file_path="/srv/shop/a.py")
    child.tool("Bash", command="cd /srv/shop && git commit -m x")
    child.tool("Edit", file_path=f"{WORKTREE}/a.py")
    child.tool("Read", file_path="/srv/shop/a.py")
    child.tool("Write", file_path="/srv/shop/.claude/agent-memory/x/MEMORY.md")
    child.tool("Bash", command="git commit -m x; cp /srv/shop/.env .; touch /tmp/x")
    main.delegate("a2").tool("Edit", file_path="/srv/shop/a.py")
    assert brief(run(history, "left-worktree")[0]) == [
        ("error", "a1", "wrote outside its worktree: /srv/shop/a.py"),
        ("error", "a1", "wrote outside its worktree: cd /srv/shop && git commit -m x (`git commit` writes /srv/shop)"),
    ]


def test_invalid_definition(history, main):
    define(history, "fine", "tools: Read, mcp__docs")
    typo = define(history, "typo", "tools: Read, Grepp")
    bare = define(history, "bare")
    bare.write_text("---\nname: bare\n---\n")
    findings, check = run(history, "invalid-definition")
    assert brief(findings) == [
        ("error", "bare", f"{bare} is skipped silently: it has no `description`"),
        ("warning", "typo", f"{typo}: `tools` names unknown tools: Grepp"),
    ]
    assert (findings[1]["fix"], check["checked"]) == ("Correct the list: `tools: Read, Grep`", "3 definitions")


def test_a_tool_that_worked_in_the_history_exists(history, main):
    path = define(history, "early", "tools: Teleport, Grepp\ndisallowedTools: Teleport")
    main.tool("Teleport")
    main.tool("Grepp", NO_TOOL, error=True)
    ((finding,), _) = run(history, "invalid-definition")
    assert finding["evidence"] == f"{path}: `tools` names unknown tools: Grepp"
    assert finding["fix"] == "Correct the list: `tools: Teleport, Grep`"


def fixes(history, **thresholds):
    with Database([history.write()], ":memory:").open(sync=True) as connection:
        result = audit(connection, {}, Settings(thresholds=thresholds))
    assert result.failures == ()
    return sorted({(f["rule"], f["fix"].partition(": `")[2].rstrip("`")) for f in result.findings.dicts()})


def test_all_fixes_for_one_definition_offer_the_same_line(history, main):
    define(history, "reviewer", "tools: Read, Bash, WebSearch, Skil")
    child = main.delegate("a1", "reviewer")
    child.tool("Read")
    child.tool("Bash", command="rm a")
    child.tool("WebFetch", NO_TOOL, error=True)
    line = "tools: Read, Skill, Grep, Glob, WebFetch"
    assert fixes(history, **{"unused-tool.runs": 1}) == [
        ("invalid-definition", line),
        ("read-only-agent-wrote", line),
        ("tool-not-granted", line),
        ("unused-tool", line),
    ]


def test_no_fix_grants_a_read_only_agent_a_way_to_write_or_any_agent_what_it_cannot_get(history, main):
    child = main.delegate("a1", "reader", toolLimits={"tools": ["Read"]})
    for tool in ("Bash", "Monitor", "Edit", "Agent", "AskUserQuestion", "Imagined"):
        child.tool(tool, NO_TOOL, error=True)
    assert fixes(history) == [("spawn-not-allowed", ""), ("tool-not-granted", "")]
    main.delegate("a2", "writer", toolLimits={"tools": ["Edit"]}).tool("Bash", NO_TOOL, error=True)
    assert fixes(history)[2:] == [("tool-not-granted", "tools: Edit, Bash")]


def test_no_turn_limit_is_offered_where_one_run_needed_more_and_another_fewer(history, main):
    child = main.delegate("a1", "sprinter")
    for _ in range(4):
        child.tool("Read")
    main.result(child.spawn, toolUseResult={"turnLimit": {"turns": 4}})
    assert fixes(history) == [("max-turns-hit", "maxTurns: 8")]
    assert fixes(history, **{"runaway-agent.turns": 3}) == [("max-turns-hit", ""), ("runaway-agent", "")]


def test_unused_agent(history, main):
    idle = define(history, "idle")
    define(history, "code-reviewer")
    define(history, "boss", "initialPrompt: Start.")
    main.delegate("a1", "Code Reviewer")
    history.session("s2").prompt()
    assert brief(run(history, "unused-agent", sessions=2)[0]) == [
        ("info", "idle", f"{idle} was not spawned in 2 sessions")
    ]
    findings, check = run(history, "unused-agent", sessions=3)
    assert (findings, check["not_checked"]) == ([], "1 definition seen by fewer than 3 sessions")


def test_unused_tool(history, main):
    define(history, "wide", "tools: Read, Grep, Bash(git *), WebFetch")
    define(history, "heir")
    define(history, "tight", "tools: Read, Bash")
    define(history, "rare", "tools: Read, Bash, WebFetch")
    for n, agent_type in enumerate(["wide", "heir", "tight", "Explore"] * 2 + ["rare"]):
        main.delegate(f"a{n}", agent_type).tool("Read" if n < 4 else "Bash")
    findings, _ = run(history, "unused-tool", runs=2)
    assert [(f["agent_type"], f["evidence"], f["fix"].split("`")[1]) for f in findings] == [
        ("heir", "inherits every tool, and called 2 in 2 runs", "tools: Bash, Read"),
        ("wide", "never called WebFetch in 2 runs", "tools: Read, Grep, Bash(git *)"),
    ]


@pytest.mark.parametrize(
    ("version", "expected"),
    [("2.1.218", ["ran 3 layers below the main thread; the default limit in 2.1.218 is 1"]), ("2.1.219", [])],
)
def test_the_depth_limit_goes_by_version(history, version, expected):
    history.session(version=version).delegate("a1").delegate("a2").delegate("a3").say()
    assert [row[2] for row in brief(run(history, "spawn-limit")[0])] == expected


def test_spawn_limit_counts_agents_at_once_and_refusals(history, main):
    for child in [main.delegate(f"a{n}") for n in range(3)]:
        finish(main, child)
    for n in range(3):
        finish(main, main.delegate(f"b{n}"))
    main.tool("Agent", "Concurrent subagent limit reached (20).", error=True, subagent_type="Plan")
    main.tool("Agent", "Agent type 'x' not found.", error=True, subagent_type="x")
    refused = ("warning", "main", "the concurrency limit kept 1 of its subagents from starting")
    assert brief(run(history, "spawn-limit", concurrency=3, count=6)[0]) == [refused]
    assert brief(run(history, "spawn-limit", concurrency=2, count=5)[0]) == [
        ("warning", "a2", "was one of 3 subagents running at once; the threshold is 2"),
        ("warning", "b2", "was subagent number 6 of its session; the threshold is 5"),
        refused,
    ]


def test_runaway_agent(history, main):
    for agent, turns, output in (("long", 4, 0), ("dear", 1, 2_000_000), ("fine", 3, 100_000)):
        child = main.delegate(agent)
        for _ in range(turns):
            child.tool("Read", turn={"input": 0, "output": output})
    assert brief(run(history, "runaway-agent", turns=3)[0]) == [
        ("warning", "long", "took 4 turns and $0.00"),
        ("warning", "dear", "took 1 turn and $30.00"),
    ]


def launch(main, agent):
    child = main.delegate(agent, arguments={"run_in_background": True})
    main.result(child.spawn, "Async agent launched successfully.")
    return child


def fetch(main, agent, status):
    task = {"task_id": agent, "task_type": "local_agent", "status": status}
    main.result(main.call("TaskOutput", task_id=agent), toolUseResult={"retrieval_status": "success", "task": task})


def test_result_never_collected(history, main):
    for agent in ("lost", "fetched", "told", "looked-at"):
        launch(main, agent).say(input=0, output=100_000)
    launch(main, "polled").call("Bash", turn={"input": 0, "output": 0})
    fetch(main, "fetched", "completed")
    fetch(main, "polled", "running")
    main.notify("told")
    main.tool("Read", file_path="/tmp/tasks/looked-at.output")
    launch(main, "at-the-end").call("Bash")
    assert brief(run(history, "result-never-collected")[0]) == [
        ("warning", "lost", "finished, but its result was never delivered; it cost $1.50"),
        ("warning", "polled", "was still working when its transcript ended"),
    ]
    findings, check = run(history, "result-never-collected", minutes=1e9)
    assert (findings, check["checked"]) == ([], "3 background runs")
    assert check["not_checked"] == "3 runs in a session that may still be going"


def test_a_result_is_not_called_lost_where_its_delivery_could_not_be_seen(history, main):
    launch(main, "a1").say()
    main.tool("TaskOutput")
    orphan = history.session("s2").agent("a2", {"agentType": "Explore", "requestShape": "background"})
    orphan.prompt()
    orphan.say()
    findings, check = run(history, "result-never-collected")
    assert (findings, check["status"]) == ([], "unknown")
    assert check["not_checked"] == (
        "1 run that a TaskOutput call may have fetched; 1 run whose session's own transcript is missing"
    )


def test_retry_loop(history, main):
    def fail(command):
        main.tool("Bash", "Exit code 1", error=True, command=command, turn={"input": 1_000_000, "output": 0})

    for _ in range(3):
        fail("make")
    for _ in range(3):
        fail("pytest")
        main.tool("Edit", file_path="/srv/shop/a.py")
    for _ in range(3):
        main.prompt("Try again.")
        fail("ping")
    for _ in range(3):
        main.tool("Bash", command="git status")
    findings, _ = run(history, "retry-loop")
    assert brief(findings) == [("info", "main", "the same Bash call failed 3 times in a row: make → Exit code 1")]
    assert findings[0]["waste_usd"] == 6


def test_concurrent_edit(history, main):
    main.tool("Edit", file_path="/srv/shop/a.py")
    one, two = main.delegate("a1", "left"), main.delegate("a2", "right")
    one.tool("Edit", file_path="/srv/shop/a.py")
    two.tool("Edit", file_path="/srv/shop/a.py")
    one.tool("Edit", file_path="/srv/shop/b.py")
    two.tool("Edit", "String not found", error=True, file_path="/srv/shop/b.py")
    one.tool("Edit")
    two.tool("Edit")
    finish(main, one)
    two.tool("Edit", file_path="/srv/shop/b.py")
    finish(main, two)
    main.tool("Edit", file_path="/srv/shop/a.py")
    assert brief(run(history, "concurrent-edit")[0]) == [
        ("warning", "a2", "changed /srv/shop/a.py 2 s after left a1 did, while both were at work")
    ]


def test_a_windows_file_is_one_file_however_it_is_spelled(history, main):
    main.tool("Read", "x" * 40_000, file_path=r"c:\shop\a.py")
    one, two = main.delegate("a1", "left"), main.delegate("a2", "right")
    one.tool("Edit", file_path=r"C:\shop\a.py")
    two.tool("Edit", file_path="C:/shop/a.py")
    finish(main, one)
    main.compact()
    main.tool("Read", "x" * 40_000, file_path=r"c:\shop\a.py")
    main.say()
    assert [finding["agent_id"] for finding in run(history, "concurrent-edit")[0]] == ["a2"]
    assert run(history, "reread-after-compaction")[0] == []


def test_an_agent_between_two_runs_is_not_at_work(history, main):
    child = main.delegate("a1")
    for _ in range(2):
        child.tool("Edit", file_path="/srv/shop/a.py")
        child.say()
        main.tool("Edit", file_path="/srv/shop/a.py")
        child.prompt("More.")
    child.say()
    assert run(history, "concurrent-edit")[0] == []


def test_reread_after_compaction(history, main):
    def read(name):
        main.tool("Read", "x" * 40_000, file_path=f"/srv/shop/{name}", turn={"write": 100})

    read("same.py")
    read("edited.py")
    main.tool("Edit", file_path="/srv/shop/edited.py")
    main.compact()
    for name in ("same.py", "edited.py", "new.py", "new.py"):
        read(name)
    main.say(write=100)
    findings, _ = run(history, "reread-after-compaction")
    assert brief(findings) == [("info", "main", "compacted, then read about 10,000 tokens again: /srv/shop/same.py")]
    assert findings[0]["waste_usd"] == 0.0375


def test_a_file_that_anyone_changed_is_worth_reading_again(history, main):
    names = ["by-agent", "by-session", "by-sed", "by-glob.md", "lib/by-formatter", "by-hand", "only-committed"]
    for name in names:
        main.tool("Read", "x" * 40_000, file_path=f"/srv/shop/{name}")
    main.tool("Read", "x" * 40_000)
    child = main.delegate("a1")
    child.tool("Edit", file_path="/srv/shop/by-agent")
    child.tool("Bash", command="sed -i s/a/b/ by-sed *.md && prettier --write lib && git commit -am x")
    history.session("s2").tool("Write", file_path="/srv/shop/by-session")
    main.compact()
    main.tool("Read", "x" * 40_000)
    for name in names:
        main.tool("Read", "x" * (40_001 if name == "by-hand" else 40_000), file_path=f"/srv/shop/{name}")
    child.tool("Edit", file_path="/srv/shop/only-committed")
    main.say()
    assert brief(run(history, "reread-after-compaction")[0]) == [
        ("info", "main", "compacted, then read about 10,000 tokens again: /srv/shop/only-committed")
    ]


def test_secret_in_transcript_gives_kind_and_place_and_leaves_test_values_alone(history, main):
    main.tool("Read", "key=AKIA" + "E3YIPOUZDA2NYAOX", file_path="/srv/shop/.env")
    main.tool("Bash", command="DB_PASSWORD=Kv83nWq5Tz make")
    main.tool("Read", "AKIA is a prefix; PASSWORD=$FROM_VAULT", file_path="/srv/shop/notes.md")
    main.prompt("Try AKIA" + "IOSFODNN7EXAMPLE and DB_PASSWORD=correcthorse")
    main.tool("Read", "TOKEN=Kv83nWq5Tz ghp_" + "Kv83nWq5TzHd72mXa9" * 2, file_path="/srv/shop/tests/login.py")
    assert brief(run(history, "secret-in-transcript")[0]) == [
        ("warning", "main", "aws_key in Read result (/srv/shop/.env)"),
        ("info", "main", "password in Bash input"),
        ("info", "main", "github_token in Read result (/srv/shop/tests/login.py)"),
    ]


def test_over_budget(history):
    dollar = {"model": "claude-opus-5", "input": 200_000, "output": 0}
    first, second, unknown = history.session("s1"), history.session("s2"), history.session("s3", cwd="/srv/my api")
    first.say(**dollar)
    first.delegate("a1").say(**dollar)
    second.say(**dollar)
    history.wait(days=1)
    unknown.say(**dollar)
    unknown.say(model="unheard-of")

    assert run(history, "over-budget")[1]["status"] == "idle"
    findings, check = run(history, "over-budget", session=1, day=3.5, project=0.5)
    assert [(f["severity"], f["project"], f["session_id"], f["evidence"][20:]) for f in findings] == [
        ("error", "/srv/my api", None, "the project had cost at least $1.00, against a budget of $0.50"),
        ("error", "/srv/shop", None, "the project had cost $3.00, against a budget of $0.50"),
        ("error", "/srv/shop", "s1", "the session had cost $2.00, against a budget of $1.00"),
    ]
    assert findings[0]["fix"].endswith("`tt sessions --project '/srv/my api' --sort cost`")
    assert check["checked"] == "2 sessions, 1 day, 2 projects"
    assert check["not_checked"] == "; ".join(
        f"1 {scope} within budget as far as the cost is known" for scope in ("day", "session")
    )
    (finding,), _ = run(history, "over-budget", day=2)
    assert finding["evidence"].endswith("the day had cost $3.00, against a budget of $2.00")
