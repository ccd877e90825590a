"""Everything is counted once, and credited to the thread that first produced it."""

import pytest

BY_THREAD = "SELECT session_id, agent_id, count(*), sum(output_tokens) FROM turns GROUP BY ALL ORDER BY ALL"
ID = "msg_" + "A" * 24
BANNER = "Another Claude session sent a message:"


def fork(history, source, session_id, **marks):
    copy = history.session(session_id)
    copy.records += [record | {"sessionId": session_id} | marks for record in source.records if "uuid" in record]
    return copy


def test_the_lines_of_a_response_are_one_turn_with_the_largest_usage(history):
    main = history.session()
    main.say(id=ID, output=1, stop=None)
    main.tool("Read", turn={"id": ID, "output": 1, "stop": None})
    main.tool("Grep", turn={"id": ID, "output": 90})
    main.say(model="<synthetic>")
    assert history.query("SELECT seq, output_tokens, stop_reason, usage_final FROM turns") == [
        (1, 90, "tool_use", True)
    ]
    assert history.query("SELECT tool, turn_id FROM tool_calls ORDER BY seq") == [("Read", ID), ("Grep", ID)]
    assert history.query("SELECT count(*) FROM events") == [(6,)]


@pytest.mark.parametrize(("version", "final"), [("2.1.97", None), ("2.1.98", False), ("2.1.220", False), ("?", None)])
def test_usage_without_a_stop_reason(history, version, final):
    history.session(version=version).say(stop=None)
    assert history.query("SELECT usage_final FROM turns") == [(final,)]


def test_a_gateways_ids_recur(history):
    for name in ("s1", "s2"):
        main = history.session(name)
        for tokens, text in ((100, "first"), (200, "second!")):
            block = {"type": "tool_use", "id": "call_0", "name": "Read", "input": {}}
            main.say(id="relay", input=tokens, output=1)
            main.say([block], id="relay", input=tokens, output=7)
            main.result("call_0", text)
    assert history.query(BY_THREAD) == [("s1", "main", 2, 14), ("s2", "main", 2, 14)]
    assert history.query("SELECT list(result_chars ORDER BY ts) FROM tool_calls") == [([5, 7, 5, 7],)]


def test_a_fork_of_a_fork_owns_only_what_it_added(history):
    first = history.session("z")
    first.prompt()
    first.tool("Read", turn={"output": 100, "id": "relay"})
    second = fork(history, first, "y")
    second.meta("queue-operation", operation="enqueue", timestamp="2026-06-01T10:00:03.500Z")
    second.prompt()
    second.say(output=20)
    third = fork(history, second, "x")
    third.say(output=3)
    assert history.query(BY_THREAD) == [("x", "main", 1, 3), ("y", "main", 1, 20), ("z", "main", 1, 100)]
    assert history.query("SELECT session_id, forked_from FROM sessions ORDER BY 1") == [
        ("x", "y"),
        ("y", "z"),
        ("z", None),
    ]
    assert history.query("SELECT session_id FROM prompts UNION ALL SELECT session_id FROM tool_calls ORDER BY 1") == [
        ("y",),
        ("z",),
        ("z",),
    ]


@pytest.mark.parametrize("evidence", ["pointer", "agent file", "early record", None])
def test_the_original_is_known_though_the_fork_went_on_first(history, evidence):
    original = history.session("z")
    if evidence == "early record":
        original.meta("queue-operation", operation="enqueue", timestamp="2026-06-01T10:00:00Z")
    call = original.call("Agent", {"output": 100})
    copy = fork(history, original, "a", **({"requestSessionId": "z"} if evidence == "pointer" else {}))
    copy.prompt()
    if evidence == "agent file":
        original.agent("a1", {"toolUseId": call}).prompt()
    original.prompt()
    assert history.query("SELECT session_id FROM turns") == [("z" if evidence else "a",)]


def test_a_copied_prompt_without_a_uuid_counts_once(history):
    original, copy = history.session("z"), history.session("a")
    original.say()
    del original.add("attachment", attachment={"type": "queued_command", "prompt": "And this."})["uuid"]
    copy.records += [record | copy.envelope for record in original.records]
    copy.say()
    assert history.query("SELECT session_id, text FROM prompts") == [("z", "And this.")]


def test_forks_that_rename_their_records(history):
    source = history.session("z")
    source.prompt()
    source.say(output=100)
    echo = {"type": "user", "uuid": "e1", "message": {"content": "Look."}}
    source.add("progress", data={"type": "agent_progress", "agentId": "a1", "message": echo})
    for name in ("y", "x"):
        copy = history.session(name)
        for record in source.records:
            pointer = {"sessionId": record["sessionId"], "messageUuid": record["uuid"]}
            copy.records.append(record | {"sessionId": name, "uuid": history.new_id("u"), "forkedFrom": pointer})
        copy.prompt()
        source = copy
    assert history.query("SELECT session_id FROM prompts ORDER BY ts") == [("z",), ("y",), ("x",)]
    assert history.query("SELECT session_id, agent_id FROM agents WHERE delegated") == [("z", "a1")]
    assert history.query(BY_THREAD) == [("z", "main", 1, 100)]


def test_a_replay_in_a_side_question_belongs_to_main(history):
    main = history.session()
    said = main.say(output=100)
    aside = main.agent("aside_question-1f")
    aside.records.append(said | aside.envelope | {"message": said["message"] | {"usage": {"output_tokens": 0}}})
    aside.say(output=7)
    assert history.query(BY_THREAD) == [("s1", "aside_question-1f", 1, 7), ("s1", "main", 1, 100)]


def test_a_message_known_only_from_progress_counts_for_its_agent(history):
    main = history.session()
    call = main.call("Task", {"output": 1})
    child = main.agent("a1")
    for record in (child.say(output=20), child.say(output=300)):
        data = {"type": "agent_progress", "agentId": "a1", "message": record}
        main.add("progress", data=data, parentToolUseID=call)
    child.records.pop()
    assert history.query(BY_THREAD) == [("s1", "a1", 2, 320), ("s1", "main", 1, 1)]
    assert history.query("SELECT link_method FROM agents WHERE agent_id = 'a1'") == [("progress",)]


def test_only_what_a_person_typed_is_a_prompt(history):
    main = history.session()
    main.prompt("<ide_opened_file>a.py</ide_opened_file>\nFix this.")
    main.prompt(
        "<command-message>review</command-message><command-name>/review</command-name><command-args>12</command-args>"
    )
    main.prompt("<bash-input>ls</bash-input>")
    main.add("attachment", attachment={"type": "queued_command", "commandMode": "prompt", "prompt": "And this."})
    main.prompt([{"type": "image"}])
    main.prompt("/etc is full")
    for text in ("<bash-stdout>a</bash-stdout>", "[Request interrupted by user]", "<ide_selection>x</ide_selection>"):
        main.prompt(text)
    main.prompt("The skill's text.", isMeta=True)
    main.prompt("From a channel.", origin={"kind": "channel"})
    main.meta("queue-operation", operation="enqueue", content="And this.")
    main.notify("a1")
    main.compact()
    main.delegate("a1")
    assert history.query("SELECT kind, text FROM prompts ORDER BY seq") == [
        ("text", "Fix this."),
        ("command", "/review 12"),
        ("shell", "ls"),
        ("text", "And this."),
        ("text", ""),
        ("text", "/etc is full"),
    ]


def test_a_subagents_turns_belong_to_the_prompt_that_led_to_it(history):
    main = history.session()
    main.prompt("First.")
    child = main.delegate("a1")
    main.prompt("Second.")
    child.delegate("a2").say()
    main.say()
    assert history.query("SELECT t.agent_id, text FROM turns t JOIN prompts USING (prompt_id) ORDER BY t.ts") == [
        ("main", "First."),
        ("a1", "First."),
        ("a2", "First."),
        ("main", "Second."),
    ]


@pytest.mark.parametrize(
    ("text", "fields", "outcome"),
    [
        ("Exit code 1\nThis command requires approval", {}, "error"),
        ("405: Merging requires approval from a code owner.", {}, "error"),
        ("The expense needs approval.", {}, "error"),
        ("This command requires approval", {}, "denied"),
        ("This Bash command contains multiple operations. The following parts require approval: a, b", {}, "denied"),
        ("touch in '/w/new.txt' needs approval.", {}, "denied"),
        ("<tool_use_error>No such tool available: Write</tool_use_error>", {}, "error"),
        ("The user doesn't want to proceed with this tool use.", {}, "denied"),
        ("Permission to use Bash has been denied.", {}, "denied"),
        ("Permission to use Bash with command git commit -m 'a\nb' has been denied.", {}, "denied"),
        ("Not that file, please.", {"toolDenialKind": "user-rejected"}, "denied"),
        ("PreToolUse:Bash hook error: no", {"toolDenialKind": "permission-rule"}, "blocked"),
        ("No.", {"permissionDecision": {"decision": "reject", "source": "hook"}}, "blocked"),
        ("[Request interrupted by user for tool use]", {"toolDenialKind": "user-rejected"}, "interrupted"),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", {}, "interrupted"),
    ],
)
def test_how_a_call_failed(history, text, fields, outcome):
    main = history.session()
    main.result(main.call("Bash"), text, error=True, **fields)
    main.call("mcp__plugin_kit_db__query", query="q")
    assert history.query("SELECT outcome, is_error, duration_ms, mcp_server FROM tool_calls ORDER BY seq") == [
        (outcome, True, 1000, None),
        ("pending", None, None, "plugin_kit_db"),
    ]


def test_compactions(history):
    main = history.session()
    main.say()
    main.say()
    calls = main.agent("model-calls")
    calls.path = calls.path.parent / "model-calls" / "calls.jsonl.record"
    call = {"type": "model_call", "source": "compact"}
    calls.add("attachment", attachment=call | {"sent": {"model": "claude-opus-5", "from": {"runs": [{}]}}})
    calls.prompt("Summarise.")
    calls.add("attachment", attachment=call | {"came": {"usage": {"input_tokens": 100_000, "output_tokens": 0}}})
    main.compact(150_000, 9_000)
    main.records += main.records[-2:]  # A later compaction appends them again.
    main.say()
    main.add("system", subtype="microcompact_boundary", microcompactMetadata={"preTokens": 50, "tokensSaved": 20})
    main.prompt("A summary whose boundary is lost.", isCompactSummary=True)
    main.meta("summary", summary="A title, and no compaction.")
    columns = 'kind, "trigger", pre_tokens, post_tokens, cost_usd, turns_since_last'
    assert history.query(f"SELECT {columns} FROM compactions ORDER BY seq") == [
        ("full", "auto", 150_000, 9_000, 0.5, 2),
        ("micro", None, 50, 30, None, 1),
        ("full", None, None, None, None, 1),  # Counted from the last full one.
    ]
    assert history.query("SELECT agent_type, own_cost_usd FROM agents WHERE kind = 'internal'") == [("compaction", 0.5)]


def test_titles_and_projects(history):
    named = history.session("s1", cwd="/srv/shop/.claude/worktrees/fix/src")
    named.prompt()
    for kind, fields in (("custom-title", "Old"), ("custom-title", "New"), ("ai-title", "Guess")):
        named.meta(kind, customTitle=fields, aiTitle=fields)
    summarised = history.session("s2", cwd="C:\\dev\\shop")
    leaf = summarised.prompt()["uuid"]
    summarised.prompt(cwd="C:\\elsewhere")
    bare = history.session("s3")
    bare.prompt("<command-name>/model</command-name>")
    bare.prompt("Fix the cart.")
    history.query("FROM sessions")
    bare.records.append({"type": "summary", "summary": "Summed up", "leafUuid": leaf})
    assert history.query("SELECT project, title, title_source FROM sessions ORDER BY session_id") == [
        ("/srv/shop", "New", "custom"),
        ("C:\\dev\\shop", "Summed up", "summary"),
        ("/srv/shop", "Fix the cart.", "prompt"),
    ]


def test_active_time_is_wall_clock_without_pauses(history):
    main = history.session()
    main.prompt()
    child = main.delegate("a1")  # 1 s after the prompt
    child.say()  # 2 s later
    history.wait(hours=8)
    main.say()
    history.wait(minutes=2)
    main.prompt()
    main.say()  # 1 s after the prompt
    assert history.query("SELECT list(active_ms ORDER BY ts) FROM turns") == [([1000, 2000, 0, 1000],)]


@pytest.mark.parametrize(
    ("text", "fields", "role"),
    [
        (f'{BANNER}\n<teammate-message teammate_id="north">Done.</teammate-message>', {}, "instruction"),
        (f'{BANNER}\n<agent-message from="a1">Done.</agent-message>', {}, "injected"),
        (f"{BANNER}\nDone.", {}, "injected"),
        (f"{BANNER} what does that mean?", {}, "prompt"),
        ("Your usage limit has reset.", {"promptSource": "system"}, "injected"),
        ("Go on.", {"promptSource": "sdk"}, "prompt"),
    ],
)
def test_what_another_session_or_the_client_sent_is_no_prompt(history, text, fields, role):
    history.session().prompt(text, **fields)
    assert history.query("SELECT role, (SELECT count(*) FROM prompts) FROM events") == [(role, role == "prompt")]


@pytest.mark.parametrize(
    ("attachment", "outcome"),
    [
        ({"type": "hook_blocking_error", "hookEvent": "PreToolUse"}, "blocked"),
        ({"type": "hook_permission_decision", "decision": "deny"}, "blocked"),
        ({"type": "hook_blocking_error", "hookEvent": "PostToolUse"}, "error"),
        ({"type": "hook_permission_decision", "decision": "allow"}, "error"),
    ],
)
def test_a_hook_that_refuses_in_its_own_words(history, attachment, outcome):
    main = history.session()
    call = main.call("Bash")
    main.add("attachment", attachment=attachment | {"toolUseID": call})
    main.result(call, "Format the code first.", error=True)
    main.tool("Bash", "Format the code first.", error=True)
    assert history.query("SELECT outcome FROM tool_calls ORDER BY seq") == [(outcome,), ("error",)]


def test_a_result_that_only_the_continuing_session_recorded(history):
    original = history.session("z")
    answered, moved, _ = (original.call(tool) for tool in ("Read", "Bash", "Grep"))
    copy = fork(history, original, "a", requestSessionId="z")
    original.result(answered)
    history.query("FROM tool_calls")
    copy.result(answered, "Not this one.", error=True)
    copy.result(moved, "Exit code 1", error=True)
    assert history.query("SELECT session_id, tool, outcome, error_text, duration_ms FROM tool_calls ORDER BY seq") == [
        ("z", "Read", "ok", None, 3000),
        ("z", "Bash", "error", "Exit code 1", None),
        ("z", "Grep", "pending", None, None),
    ]


def test_a_prompt_that_only_the_queue_has_counts_once(history):
    main = history.session()

    def queue(operation, content=None):
        history.wait(seconds=1)
        main.meta("queue-operation", operation=operation, content=content, timestamp=history.now.isoformat())

    queue("enqueue", "Only queued.")
    queue("enqueue", "Queued too.")
    queue("remove")
    queue("remove")
    main.say()
    queue("enqueue", '{"task_id":"b1","description":"Build","task_type":"local_bash"}')
    queue("remove")
    queue("enqueue", "Written again.")
    queue("remove")
    main.add("attachment", attachment={"type": "queued_command", "prompt": "Written again.", "commandMode": "prompt"})
    main.say()
    queue("enqueue", "Taken back.")
    queue("popAll", "Taken back.")
    queue("enqueue", "Next turn.")
    queue("dequeue")
    main.prompt("Next turn.")
    main.say()
    main.prompt("Only queued.")
    queue("enqueue", "Still waiting.")
    expected = [("Only queued.",), ("Queued too.",), ("Written again.",), ("Next turn.",), ("Only queued.",)]
    assert history.query("SELECT text FROM prompts ORDER BY seq") == expected
    assert history.query("SELECT text FROM messages WHERE kind = 'prompt' ORDER BY seq") == expected


def test_a_commands_argument_is_never_taken_for_its_skill(history):
    main = history.session()
    main.prompt("<command-message>pay</command-message><command-args>Ann</command-args>")
    main.say()
    assert history.query("SELECT skill FROM turns") == [("pay",)]


def test_a_secret_in_a_queued_prompt_counts_once(history):
    main, typed = history.session(), "Use npm_" + "Zq7vKx2mWp9Hd72mXa9Kv83nWq5TzLp4Rs8Yb1C"
    for operation, content in [("enqueue", typed), ("dequeue", None), ("enqueue", f"{typed}!"), ("popAll", None)]:
        main.meta("queue-operation", operation=operation, content=content)
    main.prompt(typed)
    assert history.query("SELECT seq FROM secrets ORDER BY seq") == [(3,), (5,)]


def test_what_the_client_sends_by_itself_is_no_prompt_whatever_its_origin(history):
    main = history.session()
    human = {"origin": {"kind": "human"}}
    main.prompt("<ci-monitor-event>Red.</ci-monitor-event>", **human)
    main.prompt('<scheduled-task name="nightly">Tidy.</scheduled-task>', **human)
    main.prompt("Tidy.", turnOrigin="scheduled", **human)
    main.prompt("<user-story>As a buyer</user-story>", **human)
    assert history.query("SELECT text FROM prompts") == [("<user-story>As a buyer</user-story>",)]


def test_a_gateways_placeholder_line_belongs_to_its_final_line(history):
    main = history.session()
    for placeholder, final in ((0, 700), (0, 900), (1100, 100)):
        main.say(id="same", input=placeholder, output=0, stop=None)
        main.tool("Read", turn={"id": "same", "input": final, "output": 50})
    main.say(id="same", input=0, output=0, stop=None)
    main.prompt()
    main.say(id="same", input=1300)
    rows = history.query("SELECT input_tokens, output_tokens, usage_final FROM turns ORDER BY seq")
    assert rows == [(700, 50, True), (900, 50, True), (100, 50, True), (0, 0, False), (1300, 5, True)]


def test_a_server_side_call_is_a_call_and_the_context_is_the_last_requests(history):
    steps = [
        {"type": "message", "input_tokens": 100},
        {"type": "advisor_message", "input_tokens": 500, "output_tokens": 1, "model": "claude-opus-4-8"},
        {"type": "message", "input_tokens": 20, "cache_read_input_tokens": 100},
    ]
    blocks = [
        {"type": "server_tool_use", "id": "one", "name": "advisor"},
        {"type": "advisor_tool_result", "tool_use_id": "one", "content": {"type": "advisor_redacted_result"}},
        {"type": "server_tool_use", "id": "two", "name": "web_search", "input": {"query": "carts"}},
        {"type": "web_search_tool_result", "tool_use_id": "two", "content": {"type": "x_error", "error_code": "busy"}},
    ]
    history.session().say(blocks, input=120, read=100, usage={"iterations": steps})
    assert history.query("SELECT input_tokens, cache_read_tokens, context_tokens FROM turns") == [(120, 100, 120)]
    assert history.query("SELECT tool, server_side, outcome, error_cause FROM tool_calls ORDER BY tool") == [
        ("advisor", True, "ok", None),
        ("web_search", True, "error", "busy"),
    ]


def test_an_auto_mode_refusal_is_denied_but_a_program_that_quotes_it_failed(history):
    main = history.session()
    main.tool("Bash", "opus is unavailable, so auto mode cannot determine the safety of Bash.", error=True)
    main.tool("Bash", "Permission for this action was denied by the Claude Code auto mode classifier", error=True)
    main.tool("Bash", "Exit code 1\nauto mode cannot start", error=True)
    assert history.query("SELECT outcome FROM tool_calls ORDER BY seq") == [("denied",), ("denied",), ("error",)]


@pytest.mark.parametrize(
    ("cwd", "project"),
    [
        ("/srv/shop/.worktrees/1", "/srv/shop"),
        ("/srv/shop/.worktrees/team/fix/src", "/srv/shop"),
        ("/srv/shop.worktrees/fix", "/srv/shop"),
        ("/home/dev/.worktrees/shop/fix", "/home/dev/.worktrees/shop"),
        ("/srv/worktrees/shop", "/srv/worktrees/shop"),
        ("c:\\src\\shop\\.claude\\worktrees\\fix", "C:\\src\\shop"),
    ],
)
def test_one_repository_is_one_project(history, cwd, project):
    history.session(cwd=cwd).prompt()
    assert history.query("SELECT project FROM sessions") == [(project,)]
