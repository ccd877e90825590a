"""How test runners, compilers and linters sum up a run."""

import re

_STAGED = "(?:eslint|biome|markdownlint|stylelint|ruff|tsc)"  # As lint-staged names its tasks.
# The starts of the lines that show each sign. `N` is a count that is not zero.
SIGNS = {
    "test_failed": (
        r"=* ?(?:\d+ \w+, )*N (?:failed|errors?)(?:, \d+ [a-z ]+)* in [0-9.]+ ?s|FAILED \S+::",  # pytest
        r"FAILED \((?:failures|errors)=",  # unittest
        r"(?:Tests:?|Test Suites:|Test Files) +N failed",  # Jest, Vitest
        r"N (?:fail|failed|failing)$|(?:#|ℹ) fail N|\(fail\) |FAILED \| ",  # Bun, Playwright, Mocha, Node, Deno
        r"--- FAIL: |FAIL$|FAIL[ \t]+[\w@.-]+[/.\t]",  # Go, and a file of Jest or Vitest
        r"test result: FAILED|Summary \[[ 0-9.]+s\] .* N (?:failed|timed out)",  # Cargo, nextest
        r"Tests run: \d+, Failures: (?:N|0, Errors: N)|\d+ tests? completed, N failed",  # Maven, Gradle
        r"Failed! +- Failed: +N|Test summary: total: \d+, failed: N|Test [Rr]un (?:summary: )?Failed",  # .NET
        r"\d+ examples?, (?:N failure|0 failures, (?:\d+ pending, )?N errors? occurred)",  # RSpec
        r"\d+ (?:runs|tests), \d+ assertions, (?:N failures|0 failures, N errors)",  # Minitest
    ),
    "test_passed": (
        r"=* ?N passed(?:, \d+ [a-z ]+)* in [0-9.]+ ?s",
        r"Ran N tests? in [0-9.]+s\n\nOK",
        r"Tests:? +(?:\d+ (?:skipped|todo), )*N passed",
        r"0 fail\n(?: N .*calls\n)?Ran N|N (?:passed|passing) \(|(?:#|ℹ) fail 0|ok \| N passed",
        r"ok +\t\S+\t(?:[0-9.]+s|\(cached\))(?:$|\t)|PASS$",
        r"test result: ok\. N|Summary \[[ 0-9.]+s\] .* N passed",
        r"Tests run: N, Failures: 0, Errors: 0|BUILD SUCCESS",
        r"Passed! +- Failed: +0|Test summary: total: N, failed: 0|Test Run Successful|Test run summary: Passed",
        r"N examples?, 0 failures",
        r"N (?:runs|tests), \d+ assertions, 0 failures, 0 errors",
    ),
    "lint_failed": (
        r"N issues:$|✖ N problems? \(N error|N errors?, \d+ warnings?, ",  # golangci-lint, ESLint, Pyright
        r"\d+ files? inspected, N offenses? detected(?:$|, \d+ offenses? auto)",  # RuboCop
        rf"\[FAILED\] {_STAGED}",
    ),
    "lint_passed": (
        r"0 issues\.$|✖ N problems? \(0 errors|0 errors, \d+ warnings?, |\d+ files? inspected, no offenses",
        r"All checks passed!|Success: no issues found",  # Ruff, mypy
        r"Checked N files? in \d.*\. (?:No fixes|Fixed)",  # Biome
        rf"\[COMPLETED\] {_STAGED}",
    ),
    "build_passed": (
        r"Finished `?(?:dev|release)[` ]|BUILD SUCCESS|Build succeeded|✓ built in |(?:✓ )?Compiled successfully",
    ),
    # Of a compiler or a linter. Which of them is not known.
    "has_errors": (
        r"Found N errors?(?:\.$| in )|(?:\S+(?::| -) )?error (?:TS|CS)\d+: |error\[E\d+\]|error: could not compile",
        r"(?:vet\S*: )?\S+\.go:\d+:\d+: |.*━{8}\n\n +× ",
    ),
    # What ran the check says that it failed.
    "task_failed": (
        r'error: script "\S+" exited with code|ELIFECYCLE|ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL|npm \S+ Lifecycle script',
        r"ERROR task failed|make(?:\[\d+\])?: \*\*\* \[|BUILD FAIL(?:URE|ED)|Build FAILED",
    ),
}
# Task runners put the task's name before each line: `[test] `, `web:test: ` or `apps/web test: `.
TASK_PREFIX = r"\[[\w:.-]+\] |[\w@/.-]+[: ](?:test|lint|build|check|typecheck)[\w:-]*: "
_ASCII = {r"[\w": "[0-9A-Za-z_", r"\w": "[0-9A-Za-z_]", r"\d": "[0-9]", r"\S": r"[^ \t\n]"}


def line_pattern(*starts: str) -> str:
    """Matches such a line, in Python and in Polars. ASCII classes are far quicker to compile there."""
    either = re.sub(r"(?<![A-Z])N(?![A-Za-z])", r"[1-9]\\d*", "|".join(starts))
    pattern = rf"(?m)^(?:{TASK_PREFIX})?[ \t\u2009]*(?:{either}).*"
    for short, written_out in _ASCII.items():
        pattern = pattern.replace(short, written_out)
    return pattern
