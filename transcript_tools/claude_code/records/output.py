"""What is read from a command's output, which is not stored: the summary of a check, and git's word on a commit.

A result does not name its call, so these notes count only where the call turns out to be a check or a commit.
All output of a batch is searched at once in Polars, which takes a fraction of the time that `re` would.
"""

import re
from itertools import islice
from typing import Any

import polars as pl

from transcript_tools.claude_code.records.causes import stated_cause
from transcript_tools.claude_code.records.commands import add_checks
from transcript_tools.claude_code.records.summaries import SIGNS, line_pattern
from transcript_tools.facts.notes import Check, Commit, Summary
from transcript_tools.facts.rows import Facts, Output
from transcript_tools.facts.tables import Call
from transcript_tools.secrets.patterns import ESCAPE

_COMMIT = r"\[(?:detached HEAD|\S+)(?: \(root-commit\))? [0-9a-f]{7,40}\] "
_LOGGED = re.compile(r"(?m)^([0-9a-f]{7,40}) (?:\(HEAD[^)\n]*\) )?(.+)")
_RED = ("test_failed", "lint_failed", "has_errors", "task_failed")
_SILENT = r"\A\s*(?:\([A-Za-z]+ completed with no output\))?\s*(?:Shell cwd was reset to .*)?\z"
_FAILED_TESTS = (
    r"(?m)^(?!.*Test (?:Files|Suites))(?:.*?[ =])??([1-9]\d{0,8}) (?:fail|failed|failing|failures?)\b"
    r"|\b(?:fail |[Ff]ailed: +|Failures: |failures=)([1-9]\d{0,8})"
)


def add_readings(facts: Facts) -> None:
    """Note which calls in `facts` run checks, and what the output that it has gathered says."""
    add_checks(facts)
    _add_logged_commits(facts)
    if not (outputs := _worth_reading(facts)):
        return
    text = pl.col("text").str.replace_all(rf"{ESCAPE}|\r", "")
    any_sign = line_pattern(_COMMIT, *(line for lines in SIGNS.values() for line in lines))
    found = (
        pl.DataFrame({"text": [output[-1] for output in outputs]})
        .with_row_index()
        .select("index", silent=pl.col("text").str.contains(_SILENT), lines=text.str.extract_all(any_sign))
        .filter(pl.col("silent") | (pl.col("lines").list.len() > 0))
        .with_columns(pl.col("lines").list.join("\n"))
        .with_columns(**{sign: pl.col("lines").str.contains(line_pattern(*lines)) for sign, lines in SIGNS.items()})
    )
    for row in found.iter_rows(named=True):
        file_id, pos, call_id, task_id, printed = outputs[row["index"]]
        at = file_id, pos
        for branch, sha, subject in dict.fromkeys(
            re.findall(r"(?m)^\[(\S+) (?:\S+ )?([0-9a-f]{7,40})\] (.*)", row["lines"])
        ):
            facts.add(at, Commit(call_id, task_id, sha, None if branch == "detached" else branch, subject))
        if signs := [sign for sign in (*SIGNS, "silent") if row[sign]]:
            counts = re.findall(_FAILED_TESTS, row["lines"]) if row["test_failed"] else None
            # A result that is an error has its cause already.
            is_hidden = any(row[sign] for sign in _RED) and not printed.startswith("Exit code ")
            cause = stated_cause(printed) if is_hidden else ""
            failed = int("".join(counts[-1])) if counts else None
            facts.add(at, Summary(call_id, task_id, " ".join(signs), failed, cause or None))


def _add_logged_commits(facts: Facts) -> None:
    """`git commit -q` says nothing, and is often followed by a log. The command shows which lines of that are new."""
    targets = {str(call_id): target or "" for _, _, call_id, target in facts.rows(Call, "tool_use_id", "target")}
    for file_id, pos, call_id, task_id, printed in facts.rows(Output, *Output._fields):
        target = targets.get(str(call_id))
        if target is None or (" commit " in target and " log " in target):
            for line in islice(_LOGGED.finditer(printed), 5):
                if target is None or line[2].strip() in target:
                    facts.add((file_id, pos), Commit(call_id, task_id, line[1], None, line[2].strip(), True))


def _worth_reading(facts: Facts) -> list[tuple[Any, ...]]:
    """Leaves out the output of calls that this batch shows to run neither a check nor git."""
    idle: set[str] = set()
    wanted = {str(call_id) for _, _, call_id in facts.rows(Check, "tool_use_id")}
    for _, _, call_id, target in facts.rows(Call, "tool_use_id", "target"):
        (wanted if target and "git " in target else idle).add(str(call_id))
    idle -= wanted  # A gateway may give many calls one id.
    return [output for output in facts.rows(Output, *Output._fields) if output[3] or str(output[2]) not in idle]
