"""Hook runs, API errors, pull requests, and what stood behind a turn or a call."""

import pytest

from transcript_tools.claude_code.records.causes import cause_of

HOOKS = "SELECT event, command, duration_ms, outcome, error_text FROM hook_runs ORDER BY seq, command"


def hook(thread, kind, event, **fields):
    thread.add("attachment", attachment={"type": kind, "hookEvent": event, **fields})


def test_a_hook_run_that_is_recorded_twice_counts_once(history):
    main = history.session()
    hook(main, "hook_non_blocking_error", "Stop", command="lint", durationMs=40, stderr="no such file")
    infos = [{"command": "lint", "durationMs": 40}, {"command": "notify", "durationMs": 7}]
    main.add("system", subtype="stop_hook_summary", hookInfos=infos, hookErrors=["[lint]: no such file"])
    main.add("system", subtype="stop_hook_summary", hookInfos=infos[:1], hookErrors=[])
    call = main.call("Write", file_path="a.py")
    hook(
        main,
        "hook_blocking_error",
        "PreToolUse",
        toolUseID=call,
        blockingError={"blockingError": "no", "command": "guard"},
    )
    main.result(call, "PreToolUse:Write hook error: [guard]: no", error=True)
    main.tool("Write", "PreToolUse:Write hook error: [guard]: never", error=True)
    hook(main, "hook_cancelled", "PostToolUse", command="slow", durationMs=60_000)
    main.add("system", content="\x1b[1mPostToolUse:Edit\x1b[22m [fmt] completed successfully: 3 files")
    assert history.query(HOOKS) == [
        ("Stop", "lint", 40, "error", "no such file"),
        ("Stop", "notify", 7, "ok", None),
        ("Stop", "lint", 40, "ok", None),
        ("PreToolUse", "guard", None, "blocked", "no"),
        ("PreToolUse", "guard", None, "blocked", "never"),
        ("PostToolUse", "slow", 60_000, "cancelled", None),
        ("PostToolUse", "fmt", None, "ok", None),
    ]


def test_a_stop_hook_that_sends_claude_back_has_not_failed_and_one_that_times_out_has(history):
    main = history.session()
    infos = [{"command": "${CLAUDE_PLUGIN_ROOT}/gate.sh"}, {"command": "Is it done?", "promptText": "Is it done?"}]
    for error in ("[/plugins/a/gate.sh]: Add a test.", "Not yet.", "Failed with non-blocking status code: no file"):
        main.add("system", subtype="stop_hook_summary", hookInfos=infos, hookErrors=[error])
    hook(main, "hook_cancelled", "PostToolUse", command="slow", timedOut=True)
    assert history.query("SELECT hook_type, outcome, error_text FROM hook_runs ORDER BY seq, command") == [
        *[("command", "blocked", "Add a test."), ("prompt", "ok", None)],
        *[("command", None, None), ("prompt", None, None)],
        *[("command", None, "no file"), ("prompt", None, "no file")],
        ("command", "error", "Timed out"),
    ]


def test_a_hook_that_is_cancelled_twice_after_the_same_time_has_timed_out(history):
    main = history.session()
    for command, ms in (("slow", 31_500), ("slow", 31_540), ("other", 6_000), ("other", 19_000)):
        hook(main, "hook_cancelled", "Stop", command=command, durationMs=ms)
    assert history.query("SELECT outcome FROM hook_runs ORDER BY seq") == [("error",)] * 2 + [("cancelled",)] * 2


def test_api_errors_and_why_a_session_failed(history):
    main = history.session()
    main.prompt()
    main.add("system", subtype="api_error", error={"status": 529, "formatted": "529 Overloaded"})
    main.add("system", subtype="api_error", error={"cause": {"code": "ECONNRESET"}})
    main.say("Prompt is too long", model="<synthetic>", isApiErrorMessage=True, error="invalid_request")
    assert history.query("SELECT status, kind, retried, error_cause FROM api_errors ORDER BY seq") == [
        (529, "overloaded", True, "529 Overloaded"),
        (None, "connection", True, "ECONNRESET"),
        (None, "invalid_request", False, "Prompt is too long"),
    ]
    assert history.query("SELECT outcome, failure FROM agents") == [("failed", "Prompt is too long")]


def test_a_pull_request_is_listed_once_however_often_it_is_linked(history):
    main = history.session()
    main.prompt()
    for minute, number in enumerate([12, 12, 13]):
        main.meta("pr-link", prRepository="acme/shop", prNumber=number, timestamp=f"2026-06-01T11:0{minute}:00.000Z")
    assert history.query("SELECT number, minute(ts) FROM pull_requests ORDER BY 1") == [(12, 0), (13, 2)]


def test_a_typed_skill_and_a_called_one_are_the_same_and_last_until_the_next_prompt(history):
    main = history.session()
    main.prompt("<command-message>review</command-message><command-name>/review</command-name>")
    child = main.delegate("a1")
    child.say()
    main.prompt("<command-name>/model</command-name>")
    main.prompt("<local-command-stdout>Set.</local-command-stdout>")
    main.say()
    main.prompt("Review it.")
    main.tool("Skill", skill="review")
    main.say()
    main.prompt("Ship it.")
    main.say(attributionSkill="ship", effort="high")
    assert history.query("SELECT agent_id, skill, effort FROM turns ORDER BY ts") == [
        ("main", "review", None),
        ("a1", "review", None),
        ("main", None, None),
        ("main", None, None),
        ("main", "review", None),
        ("main", "ship", "high"),
    ]


def test_a_call_has_the_last_permission_mode_and_an_agent_that_of_its_spawn(history):
    main = history.session()
    main.tool("Read")
    main.prompt(permissionMode="plan")
    main.delegate("a1").tool("Grep")
    main.meta("permission-mode", permissionMode="auto")
    main.result(main.call("Bash"), permissionDecision={"decision": "accept", "source": "user_temporary"})
    assert history.query("SELECT tool, permission_mode, decided_by FROM tool_calls ORDER BY ts") == [
        ("Read", None, None),
        ("Agent", "plan", None),
        ("Grep", "plan", None),
        ("Bash", "auto", "user_temporary"),
    ]


def test_the_mode_is_unknown_from_the_approval_of_a_plan_until_it_is_recorded_again(history):
    main = history.session()
    main.prompt(permissionMode="plan")
    main.tool("ExitPlanMode", "The user doesn't want to proceed with this tool use.", error=True)
    main.tool("ExitPlanMode", "User has approved your plan. You can now start coding.")
    main.tool("Edit")
    main.prompt(permissionMode="acceptEdits")
    main.tool("Edit")
    modes = history.query("SELECT permission_mode FROM tool_calls ORDER BY ts")
    assert modes == [("plan",), ("plan",), (None,), ("acceptEdits",)]


def test_the_skills_and_servers_that_were_offered(history):
    main = history.session()
    main.add("attachment", attachment={"type": "skill_listing", "content": "- ship: Ships.\n- git:tidy: Tidies\nup."})
    main.add("attachment", attachment={"type": "deferred_tools_delta", "addedNames": ["LSP", "mcp__db__ask"]})
    assert history.query("SELECT kind, name, chars FROM listings ORDER BY ALL") == [
        ("mcp-server", "db", 12),
        ("skill", "git:tidy", 20),
        ("skill", "ship", 12),
    ]


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (
            'Exit code 1\nTraceback (most recent call last):\n  File "a.py"\n    go()\nKeyError: 7',
            "Exit code 1: KeyError: 7",
        ),
        ("=== test session starts ===\n..F\nE   AssertionError: 1 != 2\nFAILED a.py", "E   AssertionError: 1 != 2"),
        ("Exit code 2\nCompiling\na.c:3: error: no semicolon", "Exit code 2: a.c:3: error: no semicolon"),
        ("Exit code 1\n╭────╮\nNothing to do", "Exit code 1: Nothing to do"),
        ("Exit code 7", "Exit code 7"),
        ("a.ts:1:2 \x1b]8;;https://a.test\x1b\\lint/unused\x1b]8;;\x1b\\", "a.ts:1:2 lint/unused"),
        ("╭──╮\n│ hooks v1 │\n⠙\x1b[1G\x1b[0KIgnored:\nlib\nhint: Use -f\nhint: Or not\nDone", "Ignored: lib"),
        ("╭──╮\n│ hooks v1 │\nlint\nNo linter found", "No linter found"),
        ("Exit code 5\n===== tests start =====\nplugins: none\n===== 5 deselected =====", "Exit code 5"),
        ("error: logged\n(pass) a\nerror: not 3\n(fail) cart > tax\n 1 fail", "(fail) cart > tax error: not 3"),
        ("--- FAIL: TestTax\n    tax_test.go:9: not 3\nFAIL", "--- FAIL: TestTax tax_test.go:9: not 3"),
        ("Exit code 1\nok  \tshop/cart\t0.1s\nFAIL\tshop/tax\t0.2s\nFAIL", "Exit code 1"),
        ("error: Signing file x\nagent refused operation", "error: Signing file x agent refused operation"),
        ("error: expected by a test\n 0 fail\nRan 9 tests\nfatal: cannot sign", "fatal: cannot sign"),
        ("error: expected\n\n... [9000 characters truncated] ...\n\nerror: no module", "error: no module"),
        ("[lint] $ vet\n[lint] a.go:6:2: unused\n[lint] ERROR task failed", "a.go:6:2: unused"),
        (
            f'a.ts:1:2 lint/x {"━" * 30}\n\n  × Unused.\nerror: script "lint" exited with code 1',
            "a.ts:1:2 lint/x: Unused.",
        ),
        ("check ━━━━━━\n\n  × No files to check.\n\nChecked 0 files.", "× No files to check."),
        ("Exit code 1\n./cmd/main.go", "Exit code 1"),
        ("Rebasing (1/2)\rerror: could not apply", "error: could not apply"),
        ("WARN pre-release\nerror[call-non-callable]: No", "error[call-non-callable]: No"),
        ("a.py\n  a.py:3:1 - error: Unknown type", "a.py:3:1 - error: Unknown type"),
        ("npm warn old\n[TypeError: no function]", "[TypeError: no function]"),
        ("Running\n\n  1) test the cart (CartTest)", "1) test the cart (CartTest)"),
        ("# shop\na.go:1:1: warning: old\na.go:6:2: unused import", "a.go:6:2: unused import"),
        ("The user doesn't want to proceed with this tool use. STOP.", "Rejected, with no reason given"),
        ("Permission for this action was denied by the auto mode classifier. Reason: It deletes.", "It deletes."),
        ("PreToolUse:Bash hook error: [guard.sh]: No pushing.", "No pushing."),
        (
            "Exit code 1\napi: Invalid request.\n\nsize is too large",
            "Exit code 1: api: Invalid request. size is too large",
        ),
        ("Exit code 1\nBUILD FAIL\n  pay/tax.go:4:2: undefined: Rate", "Exit code 1: pay/tax.go:4:2: undefined: Rate"),
        ("a_test.go:7: want 2\na_test.go:9: all set\nFAIL\tshop/pay\t0.1s", "a_test.go:7: want 2"),
        ("a.go:1:2: possible misuse\nvet: b.go:3:4: undefined: x", "vet: b.go:3:4: undefined: x"),
        ("  1 failed\n    [firefox] › pay.spec.ts:5:3 › pays\n  2 passed (1s)", "[firefox] › pay.spec.ts:5:3 › pays"),
        ("error: unexpected argument '-n'\n\nUsage: wrap find [ARGS]", "error: unexpected argument '-n' (from `wrap`)"),
        (
            "=== RUN   TestA\n    a_test.go:7: want 2\n=== RUN   TestB\n--- PASS: TestB (0s)\n--- FAIL: TestA (0s)",
            "--- FAIL: TestA (0s) a_test.go:7: want 2",
        ),
    ],
)
def test_an_error_is_named_by_its_cause(error, cause):
    assert cause_of(error, from_program=True) == cause


def test_a_cause_is_without_the_clients_wrapping(history):
    main = history.session()
    hook(main, "hook_non_blocking_error", "Stop", stderr="Failed with non-blocking status code: no such file")
    main.tool("SendMessage", '{"success":false,"message":"No agent \\"ada\\".\\nCheck it."}', to="ada")
    assert history.query("SELECT error_text FROM hook_runs") == [("no such file",)]
    assert history.query("SELECT error_cause FROM tool_calls") == [('No agent "ada".',)]
