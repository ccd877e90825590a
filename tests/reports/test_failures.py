"""What failed, whether it recovered, and what a session's report leads with."""

import pytest

import transcript_tools as tt
from transcript_tools.render.terminal.grid import Screen
from transcript_tools.render.terminal.painter import result_screen
from transcript_tools.reports.failures.commands import in_short
from transcript_tools.reports.result import Request
from transcript_tools.reports.runner import run
from transcript_tools.sharing.policy import without_private_text
from transcript_tools.store.database import Database
from transcript_tools.views.text import width_of

RECOVERED, UNKNOWN, UNRESOLVED, REFUSED = "recovered", "unknown", "unresolved", "refused"
# A command that failed, one that then succeeded, and how the first one ended.
COMMANDS = [
    ("pytest", None, UNRESOLVED),
    ("pytest", "pytest", RECOVERED),
    ("pytest tests/test_a.py -x", "cd /srv/shop && uv run python -m pytest -q 2>&1", RECOVERED),
    ("pytest tests/test_a.py::test_one", ".venv/bin/pytest /srv/shop/tests/test_a.py", RECOVERED),
    ("cd tests && pytest test_a.py", "pytest tests", RECOVERED),
    ("pytest tests/test_a.py", "pytest tests/test_b.py", UNRESOLVED),
    ("pytest", "pytest tests/test_b.py", UNKNOWN),
    ("pytest", "pytest -k tax", UNKNOWN),
    ("pytest", "pytest | tail -5", UNKNOWN),
    ("pytest", "set -o pipefail; pytest | tail -5", RECOVERED),
    ("pytest", "git status && cat cart.py", UNRESOLVED),
    ("pytest", "pip install attrs", UNKNOWN),
    ("pytest", "sed -i s/a/b/ cart.py", UNKNOWN),
    ("pytest", "python mend.py", UNKNOWN),
    ("npm test", "npm run test", RECOVERED),
    ("npm test", "npx vitest run", UNKNOWN),
    ("npm run lint", "npm run typecheck", UNRESOLVED),
    ("npm run lint", "npm run lint:fix", UNKNOWN),
    ("go build ./cmd/...", "go build ./...", RECOVERED),
    ("git add . && git commit -m 'One'", "git commit -F - <<'EOF'\nTwo; three\nEOF", RECOVERED),
    ("git push", "git -C /srv/shop push -u origin fix", RECOVERED),
    ("git push", None, UNKNOWN),
    ("git rebase main", None, UNKNOWN),
    ("grep -rn cart src", "grep -rn tax src", UNKNOWN),
    ("pytest | grep FAILED", None, UNKNOWN),
    ("ls missing", "ls missing", RECOVERED),
    ("./run.sh a", "./run.sh b", UNKNOWN),
    ("./run.sh a", "cd /srv/shop && ./run.sh a", RECOVERED),
    ("echo 'unclosed", None, UNKNOWN),
]


def load(history):
    return tt.load(history.write(), ":memory:")


def verdicts(frame):
    return frame.reverse()["ending"].to_list()


def hook(thread, ending, call=None, event="PostToolUse", command="./format.sh", ms=100):
    run = {"type": f"hook_{ending}", "hookEvent": event, "toolUseID": call, "command": command, "durationMs": ms}
    thread.add("attachment", attachment=run | {"stderr": "ruff: not found"})


def give_up(thread, text):
    thread.say(text, model="<synthetic>", isApiErrorMessage=True, error="invalid_request")


def fail(main, agent_id, task):
    child = main.delegate(agent_id, "helper", task=task)
    give_up(child, "API Error: 400 Bad request")
    main.result(child.spawn, "API Error: 400 Bad request", error=True)


def test_a_command_recovers_if_a_later_one_did_the_same(history):
    for i, (failed, later, _) in enumerate(COMMANDS):
        main = history.session(f"s{i}")
        main.tool("Bash", command=failed)  # An earlier success proves nothing.
        main.tool("Bash", "Exit code 1", error=True, command=failed)
        if later:
            main.tool("Bash", command=later)
    found = verdicts(load(history).failures())
    assert [(*case[:2], verdict) for case, verdict in zip(COMMANDS, found, strict=True)] == COMMANDS


def test_a_refused_command_recovers_only_if_that_very_command_runs(history):
    main = history.session()
    for command in ("git push --force", "git push"):
        main.tool("Bash", "Permission to use Bash has been denied.", error=True, command=command)
    main.tool("Bash", command="git push")
    assert verdicts(load(history).failures()) == [REFUSED, RECOVERED]


def test_a_check_that_fails_behind_a_pipe_is_left_failing_with_its_earlier_tries(history):
    main = history.session()
    for count in (3, 2):
        main.tool("Edit", file_path="/srv/shop/cart.py")
        main.tool(
            "Bash", f"FAILED a.py::test_tax\n{count} failed in 0.1s", command="cd /srv/shop && pytest -q 2>&1 | tail -1"
        )
    main.tool("Write", file_path="/tmp/notes.txt")
    assert load(history).session().unresolved["command", "message", "failures"].rows() == [
        ("pytest -q", "2 tests failed: FAILED a.py::test_tax", 2)
    ]


def test_a_failure_on_the_old_code_is_not_left_failing_and_a_hook_that_passes_undoes_none(history):
    history.session("s1").tool("Bash", "2 failed in 0.1s", command="git stash; pytest; git stash pop")
    main = history.session("s2")
    main.tool("Bash", "2 failed in 0.1s", command="pytest | tail")
    main.tool("Bash", "1 passed in 0.1s\nAll checks passed!\n[main 1234567] Tax", command="git commit -m Tax")
    t = load(history)
    assert verdicts(t.failures()) == [UNRESOLVED]
    assert t.session("s2").unresolved["message"].item() == "Only a git hook's own run passed later. 2 tests failed"
    assert t.session("s2").checks["kind", "passed", "command"].rows() == [
        ("test", True, "a hook of git commit"),
    ]


def test_of_other_work_only_a_commit_or_push_that_kept_failing_is_left_failing(history):
    main = history.session()
    for _ in range(2):
        main.tool("Bash", "Exit code 1", error=True, command="./migrate.sh")
        main.tool("mcp__linear__create_issue", "Unauthorized", error=True, title="Cart")
        main.tool("Bash", "Exit code 128", error=True, command="cd /srv/shop && git add a b && git commit -m Tax")
        main.tool("Bash", "Permission to use Bash has been denied.", error=True, command="git push")
    assert load(history).session().unresolved["command", "failures"].rows() == [("git add … && git commit …", 2)]


def test_an_edit_recovers_by_any_change_of_its_file(history):
    main = history.session()
    for name in "abce":
        main.tool("Edit", "String to replace not found in file.", error=True, file_path=f"/srv/shop/{name}.py")
    main.delegate("a1").tool("Write", file_path="/srv/shop/a.py")
    main.tool("Bash", command="sed -i s/x/y/ b.py && wc c.py")
    history.session("s2").tool("Edit", file_path="/srv/shop/e.py")
    t = load(history)
    assert verdicts(t.failures()) == [RECOVERED, RECOVERED, UNKNOWN, UNKNOWN]
    assert verdicts(t.failures(agent_type="main", until="2026-06-01T10:00:02")) == [RECOVERED]


def test_a_hook_that_may_have_run_silently_is_not_unresolved(history):
    for session_id in ("fixed", "silent", "broken"):
        main = history.session(session_id)
        hook(main, "non_blocking_error", main.tool("Edit", file_path="/srv/shop/a.py"))
        call = main.tool("Edit", file_path="/srv/shop/a.py")
        if session_id != "silent":
            hook(main, "success" if session_id == "fixed" else "non_blocking_error", call, ms=300)
        main.tool("Bash", command="ls")
    stop = {
        "hookInfos": [{"command": "one"}, {"command": "two"}],
        "hookErrors": ["Failed to run: no shell"],
        "toolUseID": "x",
    }
    history.session("open").add("system", subtype="stop_hook_summary", **stop)
    t = load(history)
    assert verdicts(t.failures()) == [RECOVERED, UNKNOWN, UNRESOLVED, UNRESOLVED, UNKNOWN]
    assert t.hooks()["command", "runs", "errors", "total_ms", "longest_ms", "untimed_runs"].rows() == [
        ("./format.sh", 5, 4, 900, 300, 0),
        ("one", 1, 0, None, None, 1),
        ("two", 1, 0, None, None, 1),
    ]
    assert repr(t.session("broken")).endswith("Hooks\n2×  400ms  PostToolUse  ./format.sh  2 failed")


@pytest.fixture
def troubled(history):
    main = history.session()
    main.prompt("Ship it.")
    main.add("system", subtype="api_error", error={"status": 529, "formatted": "529 Overloaded"})
    fail(main, "a1", "Review")
    fail(main, "a0", "Plan")
    again = main.delegate("a3", "helper", task="Review")
    again.say()
    main.result(again.spawn)
    main.tool("Bash", "Exit code 1", error=True, command="grep cart src")
    for _ in range(2):
        main.tool("Bash", "Exit code 1\nFAILED test_cart", error=True, command="pytest")
    main.tool("Read", "Sibling tool call errored", error=True, file_path="/srv/shop/a.py")
    fail(main, "a2", "Document")
    give_up(main, "Prompt is too long")
    return history


def result_of(history, name, **request):
    with Database([history.write()], history.db).open(sync=True) as connection:
        return run(connection, name, {}, Request(format="table", **request))


def test_all_kinds_are_in_one_list_and_can_be_summed(troubled):
    t = load(troubled)
    assert t.failures().reverse()["kind", "agent_id", "message", "recovered", "unresolved"].rows() == [
        ("api", "main", "529 Overloaded", True, False),
        ("agent", "a1", "API Error: 400 Bad request", True, False),
        ("agent", "a0", "API Error: 400 Bad request", None, False),  # Its parent went on, and may have done the job.
        ("tool", "main", "Exit code 1", None, False),
        *[("tool", "main", "Exit code 1: FAILED test_cart", False, True)] * 2,
        ("agent", "a2", "API Error: 400 Bad request", False, True),
        ("api", "main", "Prompt is too long", False, True),
    ]
    assert t.failures("kind").drop("last_at").rows() == [
        ("agent", 3, 1, 1, 1, 0, 1),
        ("tool", 3, 1, 0, 2, 0, 1),
        ("api", 2, 1, 1, 1, 0, 0),
    ]
    assert t.failures("error", unresolved=True).row(0)[:4] == ("tool", "Bash", "Exit code 1: FAILED test_cart", 2)
    assert {t.failures(by)["failures"].sum() for by in ("tool", "agent,day", "session", "model", "month")} == {8}


def test_a_session_leads_with_what_was_left_unresolved(troubled):
    result = result_of(troubled, "session")
    lines = result_screen(Screen(80), result)
    assert lines[2:11] == [
        "",
        "Left failing",
        "The session failed",
        "  Prompt is too long",
        "Agent: Document  helper a2",
        "  API Error: 400 Bad request",
        "Bash: pytest  2×",
        "  FAILED test_cart",
        "",
    ]
    assert "helper a1 failed: API Error: 400 Bad request" in lines
    assert (result.table.first()["outcome"], result.table.first()["failure"]) == ("failed", "Prompt is too long")
    assert max(map(width_of, result_screen(Screen(40), result))) <= 40


def test_without_private_text_no_check_is_known_to_recover(history):
    main = history.session()
    main.tool("Bash", "Exit code 1", error=True, command="pytest")
    main.tool("Bash", command="pytest")
    with Database([history.write()], ":memory:").open(sync=True) as connection, without_private_text(connection):
        rows = run(connection, "failures", {}).table.dicts()
    assert [(row["target"], row["command"], row["message"], row["ending"]) for row in rows] == [
        (None, None, None, UNKNOWN)
    ]


def test_a_screen_gives_a_problem_one_line_and_explains_its_outcomes(history):
    for number in (1, 2):
        main = history.session(f"s{number}")
        main.tool(
            "Bash", f"Exit code 1\nls: /srv/{number}: No such file or directory", error=True, command=f"ls {number}"
        )
        main.tool("Edit", "String not found", error=True, file_path=f"/srv/shop/{number}.py")
    main.tool("Edit", file_path="/srv/shop/2.py")
    main.tool("Bash", "2 failed in 0.1s", command="cd /srv/shop && pytest | tail")
    assert result_screen(Screen(86), result_of(history, "failures")) == [
        "times  what           cause                                  outcome",
        "   1×  pytest         2 tests failed                         unresolved",
        "   2×  Edit: 2 files  String not found                       1 recovered, 1 unknown",
        "   2×  ls 2           ls: /srv/2: No such file or directory  2 unknown",
        "",
        "5 failures: 1 recovered, 1 unresolved, 3 unknown.",
        "",
        "Recovered: the same thing succeeded later. Unresolved: it was left failing. Unknown:",
        "the transcript does not show whether it was put right.",
    ]
    assert load(history).failures("error")["failures", "sessions"].rows() == [(2, 2), (2, 2), (1, 1)]


@pytest.mark.parametrize(
    ("line", "short"),
    [
        ("cd shop && git switch -c tax && echo made && ls data && echo done", "git switch … && ls data"),
        ("cat notes; make docs", "make docs"),
        ("git diff | grep tax", "git diff | grep …"),
        ("git push 2>&1 | tail -3", "git push …"),
        ('for id in $(gh pr list | sort); do gh pr close "$id"; done', 'gh pr list …; gh pr close "$id" …'),
    ],
)
def test_a_shortened_line_keeps_each_step_that_can_have_failed_it(line, short):
    assert in_short(line, None) == short
