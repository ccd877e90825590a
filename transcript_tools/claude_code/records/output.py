"""What is read from a command's output, which is not stored: the summary of a check, and git's word on a commit.

A result does not name its call, so these notes count only where the call turns out to be a check or a commit.
All output of a batch is searched at once in Polars, which takes a fraction of the time that `re` would.
"""

import re

import polars as pl

from transcript_tools.claude_code.records.summaries import SIGNS, line_pattern
from transcript_tools.facts.notes import Commit, Summary
from transcript_tools.facts.rows import Facts, Output

_COMMIT = r"\[(?:detached HEAD|\S+)(?: \(root-commit\))? [0-9a-f]{7,40}\] "
_SILENT = r"\A\s*(?:\([A-Za-z]+ completed with no output\))?\s*(?:Shell cwd was reset to .*)?\z"
_FAILED_TESTS = (
    r"(?m)^(?!.*Test (?:Files|Suites))(?:.*?[ =])??([1-9]\d{0,8}) (?:fail|failed|failing|failures?)\b"
    r"|\b(?:fail |[Ff]ailed: +|Failures: |failures=)([1-9]\d{0,8})"
)


def add_readings(facts: Facts) -> None:
    """Turn the output that `facts` has gathered into notes."""
    cells, width = facts.cells.pop(Output, []), 2 + len(Output._fields)
    if not cells:
        return
    text = pl.col("text").str.replace_all(r"\x1b\[[0-9;?]*[A-Za-z]|\r", "")
    any_sign = line_pattern(_COMMIT, *(line for lines in SIGNS.values() for line in lines))
    found = (
        pl.DataFrame({"text": cells[width - 1 :: width]})
        .with_row_index()
        .select("index", silent=pl.col("text").str.contains(_SILENT), lines=text.str.extract_all(any_sign))
        .filter(pl.col("silent") | (pl.col("lines").list.len() > 0))
        .with_columns(pl.col("lines").list.join("\n"))
        .with_columns(**{sign: pl.col("lines").str.contains(line_pattern(*lines)) for sign, lines in SIGNS.items()})
    )
    for row in found.iter_rows(named=True):
        file_id, pos, call_id, task_id, _ = cells[row["index"] * width : (row["index"] + 1) * width]
        at = file_id, pos
        for branch, sha, subject in dict.fromkeys(
            re.findall(r"(?m)^\[(\S+) (?:\S+ )?([0-9a-f]{7,40})\] (.*)", row["lines"])
        ):
            facts.add(at, Commit(call_id, task_id, sha, None if branch == "detached" else branch, subject))
        if signs := [sign for sign in (*SIGNS, "silent") if row[sign]]:
            counts = re.findall(_FAILED_TESTS, row["lines"]) if row["test_failed"] else None
            facts.add(at, Summary(call_id, task_id, " ".join(signs), int("".join(counts[-1])) if counts else None))
