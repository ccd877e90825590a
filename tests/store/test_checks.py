"""What is read from commands and their output: checks, commits, and failures in the background."""

import pytest

RED, GREEN, UNKNOWN = False, True, None
# A runner, the end of a run that passed, that of one that failed, and how many tests that counts.
SUMMARIES = [
    ("pytest", "===== 9 passed, 1 skipped in 0.31s =====", "2 failed, 7 passed in 61.20s (0:01:01)", 2),
    ("pytest", "9 passed in 0.31s", "!!! Interrupted !!!\n===== 1 error in 0.10s =====", None),
    ("pytest", "7 passed, 3 subtests passed in 0.11s", "2 failed, 7 passed, 1 warning, 3 subtests passed in 0.11s", 2),
    ("python -m unittest", "Ran 3 tests in 0.001s\n\nOK", "Ran 3 tests in 0.001s\n\nFAILED (failures=2)", 2),
    ("npx jest", "Tests:       1 skipped, 5 passed, 6 total", "Tests:       3 failed, 2 passed, 5 total", 3),
    ("npx vitest run", "      Tests  \x1b[32m5 passed\x1b[39m (5)", "Test Files  1 failed\nTests  4 failed", 4),
    ("npx mocha", "  5 passing (8ms)", "  4 passing (8ms)\n  1 failing", 1),
    ("npx playwright test", "  5 passed (2.1s)", "  2 failed\n    [chromium] a.spec.ts\n  3 passed (2.1s)", 2),
    ("bun test", " 5 pass\n 0 fail\n 9 expect() calls\nRan 5 tests across 1 file.", " 3 pass\n 12 fail", 12),
    ("node --test", "ℹ pass 5\nℹ fail 0", "# pass 4\n# fail 1", 1),
    ("go test ./...", "ok  \tshop/cart\t(cached)", "ok  \tshop/cart\t0.1s\nFAIL\tshop/tax\t0.2s\nFAIL", None),
    ("go test .", "PASS", "./tax.go:3:9: undefined: rate", None),
    ("cargo test", "test result: ok. 5 passed; 0 failed", "test result: FAILED. 3 passed; 2 failed; 0 ignored", 2),
    ("cargo nextest run", "Summary [0.1s] 3 tests run: 3 passed", "Summary [ 0.1s] 3 tests run: 2 passed, 1 timed out",
     None),
    ("mvn test", "[INFO] Tests run: 5, Failures: 0, Errors: 0", "[ERROR] Tests run: 5, Failures: 2, Errors: 0", 2),
    ("./gradlew test", "BUILD SUCCESSFUL in 3s", "5 tests completed, 2 failed\nBUILD FAILED in 3s", 2),
    ("dotnet test", "Passed!  - Failed:     0, Passed:     5", "Failed!  - Failed:     2, Passed:     3", 2),
    ("dotnet test", "Test run summary: Passed!\n  total: 2", "Test run summary: Failed!\n  total: 2", None),
    ("rspec", "5 examples, 0 failures, 1 pending", "5 examples, 0 failures, 1 pending, 1 error occurred outside", None),
    ("rubocop", "1 file inspected, no offenses", "1 file inspected, 2 offenses detected, 1 offense autocorrectable",
     None),
    ("bundle exec rspec", "5 examples, 0 failures", "5 examples, 1 failure\r\n", 1),
    ("rake test", "5 runs, 9 assertions, 0 failures, 0 errors", "5 runs, 9 assertions, 2 failures, 0 errors", 2),
    ("mise run test", "[test] ok  \tshop\t0.1s", "[test] --- FAIL: TestTax (0.00s)", None),
    ("ruff check", "All checks passed!", "Found 2 errors.", None),
    ("mypy .", "Success: no issues found in 3 source files", "Found 1 error in 1 file (checked 3 source files)", None),
    ("npx eslint .", "✖ 1 problem (0 errors, 1 warning)", "✖ 2 problems (2 errors, 0 warnings)", None),
    ("npm run lint", "Checked 9 files in 8ms. No fixes applied.", "Checked 9 files in 8ms.\nFound 1 error.", None),
    ("golangci-lint run", "0 issues.", "2 issues:\n* errcheck: 2", None),
    ("npx tsc", "", "cart.ts(1,2): error TS2304: Cannot find name 'tax'.", None),
    ("cargo build", "    Finished `dev` profile in 1.2s", "error: could not compile `shop`", None),
]  # fmt: skip
# A command, its result, and the checks in it. A result that starts with an exit code is an error.
STATUSES = [
    ("pytest", "", [("test", GREEN)]),
    ("pytest | head -1", "collecting", [("test", UNKNOWN)]),
    ("git -C 'my shop' -c core.pager=cat commit -m Tax", "9 passed in 0.3s", [("test", GREEN)]),
    ("git log --grep commit", "9 passed in 0.3s", []),
    ("pytest; echo done", "done", [("test", UNKNOWN)]),
    ("cd cart && npm test", "Exit code 1\nOh no", [("test", RED)]),
    ("cd cart && npm test", "Exit code 1\nsh: cd: cart: No such file or directory", [("test", UNKNOWN)]),
    ("pytest", "Exit code 127\nsh: pytest: command not found", [("test", UNKNOWN)]),
    ("pytest", "Exit code 143\nCommand timed out after 2m 0s", [("test", UNKNOWN)]),
    ("pytest && git push", "Exit code 1\n9 passed in 0.3s\nerror: failed to push", [("test", GREEN)]),
    ("pytest", "Exit code 1\nCoverage is too low\n9 passed in 0.3s", [("test", RED)]),
    ("pytest && ruff check", "Exit code 1\n9 passed in 0.3s\nFound 1 error.", [("lint", RED), ("test", GREEN)]),
    ("go build && go test 2>&1 | tail", "FAIL", [("build", GREEN), ("test", RED)]),
    ("go build && go vet", "Exit code 1\na.go:1:2: no", [("build", UNKNOWN), ("lint", UNKNOWN)]),
    ("go vet 2>&1 | head", "(Bash completed with no output)", [("lint", GREEN)]),
    ("go vet 2>&1 | grep tax", "(Bash completed with no output)", [("lint", UNKNOWN)]),
    ("git stash; pytest; git stash pop; pytest", "1 failed in 0.3s\n9 passed in 0.3s", [("test", UNKNOWN)]),
    ("git stash && go vet; git stash pop", "a.go:1:2: old", []),
    ("npx tsc -p x.json | tail", "error TS5058: The specified path does not exist", [("build", UNKNOWN)]),
    ("tail old.log", "1 failed in 0.3s", []),
]


def test_a_summary_tells_what_a_pipe_hides(history):
    main = history.session()
    for runner, green, red, _ in SUMMARIES:
        main.tool("Bash", green, command=f"{runner} 2>&1 | tail")
        main.tool("Bash", red, command=f"{runner} 2>&1 | tail")
    rows = history.query("SELECT passed, failed_tests FROM checks ORDER BY ts")
    found = [(case[0], green, red) for case, green, red in zip(SUMMARIES, rows[::2], rows[1::2], strict=True)]
    assert found == [(runner, (GREEN, None), (RED, count)) for runner, _, _, count in SUMMARIES]


def test_an_exit_status_counts_only_where_it_is_that_of_the_check(history):
    main = history.session()
    calls = [main.tool("Bash", text, error=text.startswith("Exit"), command=line) for line, text, _ in STATUSES]
    main.tool("Bash", "Permission to use Bash has been denied.", error=True, command="pytest")
    rows = history.query("SELECT tool_use_id, kind, passed FROM checks ORDER BY kind")
    assert len(rows) == sum(len(checks) for *_, checks in STATUSES)
    for call, (line, _, checks) in zip(calls, STATUSES, strict=True):
        assert [row[1:] for row in rows if row[0] == call] == checks, line


@pytest.mark.parametrize(
    ("code", "fetched", "expected"),
    [
        (None, None, ("ok", None, UNKNOWN)),
        (0, None, ("ok", None, GREEN)),
        (0, "2 failed in 0.3s", ("ok", None, RED)),
        (1, None, ("error", "Exit code 1, in the background", RED)),
        (143, None, ("ok", None, UNKNOWN)),
    ],
)
def test_a_command_in_the_background_ends_later(history, code, fetched, expected):
    main = history.session()
    main.tool("Bash", "Command running in background with ID: b1. Output is being written to: x", command="pytest")
    history.query("FROM checks")
    if fetched:
        text = f"<task_id>b1</task_id><exit_code>{code}</exit_code><output>\n{fetched}\n</output>"
        main.tool("TaskOutput", f"<retrieval_status>success</retrieval_status>{text}", task_id="b1")
    elif code is not None:
        ending = f"failed with exit code {code}" if code else "completed (exit code 0)"
        main.notify("b1", "failed" if code else "completed", f'Background command "Test" {ending}')
    rows = history.query("SELECT outcome, error_cause, passed FROM tool_calls JOIN checks USING (tool_use_id)")
    assert rows == [expected]


def test_a_commit_is_what_git_answered_to_a_command_that_makes_one(history):
    main = history.session()
    main.tool("Bash", "[main (root-commit) 1111111] Start", command="git commit -m Start")
    main.tool("Bash", "[main 9999999] An older one", command="cat notes.log")
    child = main.delegate("a1")
    child.tool(
        "Bash", "Exit code 1\n[fix/tax 2222222] Tax\nerror: failed", error=True, command="git commit && git push"
    )
    main.tool("Bash", "[detached HEAD 3333333] A\n[detached HEAD 4444444] B", command="git -C . rebase --continue")
    assert history.query("SELECT agent_id, sha, branch FROM commits ORDER BY sha") == [
        ("main", "1111111", "main"),
        ("a1", "2222222", "fix/tax"),
        ("main", "3333333", None),
        ("main", "4444444", None),
    ]


def test_only_the_error_of_a_failed_check_is_stored_and_it_is_masked(history):
    main, key = history.session(), "AKIA" + "E3YIPOUZDA2NYAOX"
    main.tool("Bash", f"first line\n./tax.go:3:9: undefined: {key}\nFAIL", command="go test | tail")
    main.tool("Bash", "./old.go:1:1: from a log\nFAIL", command="cat old.log")
    assert history.query("SELECT failure FROM checks") == [("./tax.go:3:9: undefined: REDACTED_aws_key",)]
    stored = str(history.query("FROM _facts.notes"))
    assert ("first line" in stored, "from a log" in stored) == (False, False)


def test_a_quiet_commit_is_known_by_its_subject_in_the_log_that_follows(history):
    main = history.session()
    command = "git commit -q -F - <<'EOF'\nRound the tax (again)\n\nAs in Start.\nEOF\ngit log --oneline -2"
    main.tool("Bash", "2222222 Round the tax (again)\n1111111 Start", command=command)
    main.tool("Bash", "nothing to commit\n3333333 Tax", command='git commit -qm "Tax rules"; git log --oneline -1')
    main.tool("Bash", "4444444 Tax", command='git log --oneline --grep "Tax"')
    assert history.query("SELECT sha, branch, subject FROM commits") == [("2222222", None, "Round the tax (again)")]
