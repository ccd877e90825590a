"""Which calls waited for permission, and for how long."""

import pytest

WAITS = "SELECT target, waited_ms, inferred FROM selected_waits ORDER BY ts, seq"
REJECTED = "The user doesn't want to proceed with this tool use."


def slow(thread, seconds, tool, result=None, **arguments):
    """A call whose result comes `seconds` after it."""
    call = thread.call(tool, **arguments)
    thread.history.wait(seconds=seconds - 1)
    thread.result(call, **result or {})
    return call


def decided(source, decision="accept"):
    return {"permissionDecision": {"decision": decision, "source": source}, "error": decision == "reject"}


def hook(thread, call, event, seconds):
    fields = {"hookEvent": event, "toolUseID": call, "command": "lint", "durationMs": seconds * 1000}
    thread.add("attachment", attachment={"type": "hook_success", **fields})


def test_a_wait_is_inferred_only_where_the_tool_cannot_have_taken_the_time(history):
    main = history.session()
    slow(main, 60, "Edit", file_path="/srv/shop/slow.py")
    slow(main, 9, "Edit", file_path="/srv/shop/quick.py")
    slow(main, 61, "Read", file_path="/etc/hosts")
    slow(main, 60, "Read", file_path="/srv/shop/manual.pdf")
    slow(main, 600, "Bash", command="make build")
    slow(main, 600, "Bash", command="mkdir out && make build")
    slow(main, 600, "Bash", command="echo $(make build)")
    slow(main, 40, "Bash", command="mkdir out && git status 2>&1")
    slow(main, 20, "Bash", command="ls")
    slow(main, 60, "Glob", {"toolUseResult": {"durationMs": 10}}, pattern="*.py")
    slow(main, 60, "WebFetch", {"toolUseResult": {"durationMs": 9000}}, url="https://a.test/asked")
    slow(main, 60, "WebFetch", {"toolUseResult": {"durationMs": 59_900}}, url="https://a.test/slow")
    slow(main, 60, "WebFetch", url="https://a.test/untimed")
    slow(main, 60, "WebSearch", {"toolUseResult": {"durationSeconds": 12.5}}, query="ducks")
    slow(main, 60, "AskUserQuestion", {"error": True, "toolDenialKind": "user-rejected"})
    slow(main, 60, "Bash", {"error": True, "toolDenialKind": "user-rejected"}, command="make refused")
    slow(main, 60, "Bash", {"error": True, "text": REJECTED}, command="make refused-or-stopped")
    slow(main, 60, "Write", {"error": True, "toolDenialKind": "automode-blocked"}, file_path="/srv/shop/auto.py")
    main.call("Edit", file_path="/srv/shop/pending.py")
    assert history.query(WAITS) == [
        ("/srv/shop/slow.py", 60_000, True),
        ("/etc/hosts", 61_000, True),
        ("mkdir out && git status 2>&1", 40_000, True),
        ("https://a.test/asked", 51_000, True),
        ("ducks", 47_500, True),
        ("make refused", 60_000, True),
    ]


def test_a_delay_that_is_the_same_each_time_is_the_machines(history):
    main = history.session()
    for seconds in (15, 15, 22, 15, 31):
        slow(main, seconds, "Edit", file_path=f"/{seconds}")
    assert history.query(WAITS) == [("/22", 22_000, True), ("/31", 31_000, True)]


def test_a_recorded_decision_wins(history):
    main = history.session()
    main.prompt(permissionMode="bypassPermissions")  # An `ask` rule prompts even here.
    slow(main, 2, "Edit", decided("user_temporary"), file_path="/srv/shop/a.py")
    slow(main, 600, "Bash", decided("user_permanent"), command="make build")
    slow(main, 9, "Bash", decided("user_reject", "reject"), command="make deploy")
    main.prompt(permissionMode="default")
    slow(main, 60, "Edit", decided("config"), file_path="/srv/shop/b.py")
    assert history.query(WAITS) == [
        ("/srv/shop/a.py", 2000, False),
        ("make build", None, False),
        ("make deploy", 9000, False),
    ]


@pytest.mark.parametrize(
    ("mode", "asked"),
    [("bypassPermissions", []), ("auto", []), ("dontAsk", []), ("acceptEdits", ["/srv/shop/.claude/x", "/etc/x"])],
)
def test_a_mode_that_does_not_ask_has_no_waits(history, mode, asked):
    main = history.session()
    main.prompt(permissionMode=mode)
    for path in ("/srv/shop/x", "/srv/shop/.claude/x", "/etc/x"):
        slow(main, 60 + len(path), "Write", file_path=path)
    assert [target for target, *_ in history.query(WAITS)] == asked


def test_calls_that_wait_together_share_the_time(history):
    main = history.session()
    together = [main.call("Edit", {"id": "msg_" + "1" * 24}, file_path=f"/{name}") for name in "abc"]
    history.wait(seconds=99)
    main.result(together[0])
    main.result(together[1])
    history.wait(seconds=49)
    main.result(together[2])

    build = main.call("Bash", {"id": "msg_" + "2" * 24}, command="make build")
    behind_it = main.call("Edit", {"id": "msg_" + "2" * 24}, file_path="/d")
    history.wait(seconds=600)
    main.result(build)
    main.result(behind_it)

    first, second = main.delegate("a1"), main.delegate("a2")
    calls = first.call("Write", file_path="/e"), second.call("Write", file_path="/f")
    history.wait(seconds=998)
    first.result(calls[0])
    history.wait(seconds=6)
    second.result(calls[1])
    assert history.query(WAITS) == [
        ("/a", 100_000, True),
        ("/c", 50_000, True),
        ("/e", 1_000_000, True),
        ("/f", 7000, True),
    ]


def test_the_time_of_hooks_is_no_wait(history):
    main = history.session()
    hook(main, slow(main, 21, "Edit", file_path="/hooked"), "PreToolUse", 20)
    hook(main, slow(main, 80, "Edit", file_path="/hooked-and-asked"), "PreToolUse", 20)
    first, second = (main.call("Edit", {"id": "msg_" + "1" * 24}, file_path=f"/{name}") for name in "ab")
    main.result(first)
    hook(main, first, "PostToolUse", 45)
    history.wait(seconds=45)
    main.result(second)
    assert history.query(WAITS) == [("/hooked-and-asked", 60_000, True)]
