"""Whether a failed call's work was done later, and whether it matters if it was not."""

import json
import re
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from transcript_tools.claude_code.tools import BASH_SHELLS, EDITORS, KNOWN_TOOLS
from transcript_tools.claude_code.writes import files_written
from transcript_tools.reports.failures.commands import Job, jobs_of
from transcript_tools.reports.runner import sql_file
from transcript_tools.shell.paths import resolve_path
from transcript_tools.shell.writes import ONLY_READS, without_scratch
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import query

Failure = dict[str, Any]

# An edit that would have changed nothing, and one by an agent that is not meant to edit.
_NOTHING_LOST = re.compile(r"No changes to make|(?:Error: )?No such tool available")


class Success(NamedTuple):
    command: str
    cwd: str | None
    when: tuple[int, int]


def judge_calls(connection: Connection, failures: list[Failure]) -> None:
    """Settle `recovered` and `unresolved` of each failed call. `thing` is what the calls of one piece of work share."""
    by_session = defaultdict(list)
    for failure in failures:
        failure["job"] = job = _job_of(failure)
        is_edit = failure["tool"] in EDITORS
        failure["thing"] = (
            (job.name, job.operands) if job else ("Edit" if is_edit else failure["tool"], failure["target"])
        )
        if failure["tool"] in BASH_SHELLS and not failure["target"]:
            failure["recovered"] = failure["recovered"] or None  # Its text was withheld.
        if not failure["recovered"] and failure["target"] and (job or is_edit):
            by_session[failure["session_id"]].append(failure)
    for session_id, successes in _successes(connection, by_session).items():
        _look_later(by_session[session_id], successes)
    tries = Counter((f["session_id"], f["thing"]) for f in failures if _is_open(f))
    for failure in failures:
        failure["unresolved"] = _is_open(failure) and _matters(failure, tries[failure["session_id"], failure["thing"]])


def _job_of(failure: Failure) -> Job | None:
    """The last job of a command: in `make && make test` it has either failed or not been reached."""
    if failure["tool"] not in BASH_SHELLS or not failure["target"] or failure["outcome"] != "error":
        return None  # What was refused is the command as it stood, with its options.
    jobs = jobs_of(failure["target"])
    return jobs[-1] if jobs else None


def _successes(connection: Connection, by_session: dict[str, list[Failure]]) -> dict[str, list[Success]]:
    asked = [
        {
            "session_id": session_id,
            "first": min(failure["moment"] or 0 for failure in failures),
            "words": sorted({word for failure in failures for word in _words(failure)}),
        }
        for session_id, failures in by_session.items()
    ]
    successes = defaultdict(list)
    values = {"asked": json.dumps(asked), "only_reads": ONLY_READS}
    for session_id, *success in query(connection, sql_file("failures/later"), values).rows if asked else ():
        successes[session_id].append(Success(*success))
    return successes


def _words(failure: Failure) -> list[str]:
    """A later command that bears on the failure has one of these."""
    job: Job | None = failure["job"]
    return job.signs() if job else [re.split(r"[/\\]", failure["target"])[-1]]


def _look_later(failures: list[Failure], successes: list[Success]) -> None:
    last_run: dict[str | None, dict[Job, tuple[int, int]]] = defaultdict(dict)
    last_write: dict[str | None, tuple[int, int]] = {}
    has_edits = any(not failure["job"] for failure in failures)
    for command, cwd, when in sorted(successes, key=lambda success: success.when):
        for job in jobs_of(command):
            last_run[job.purpose or job.name][job] = when
        if has_edits:
            last_write |= {write.path: when for write in files_written("Bash", command, cwd).writes}
    for failure in failures:
        failed, when = failure["job"], (failure["moment"] or 0, failure["seq"])
        if not failed:
            failure["recovered"] = last_write.get(resolve_path(failure["target"], failure["cwd"]), when) > when
            continue
        later = [job for job, last in last_run[failed.purpose or failed.name].items() if last > when]
        if same := [job for job in later if job.covers(failed)]:
            failure["recovered"] = any(job.has_status for job in same) or None
        # `npx vitest` may be what `npm test` runs, and a whole suite that failed may have been rerun in parts.
        failure["maybe_redone"] = any(job.name != failed.name or not failed.operands for job in later)


def _is_open(failure: Failure) -> bool:
    """A refusal is somebody's decision, and leaves nothing open."""
    return failure["recovered"] is False and failure["outcome"] == "error" and not failure.get("maybe_redone")


def _matters(failure: Failure, tries: int) -> bool:
    """An edit and a check do. So does other work that was tried again, but never looking something up."""
    tool, job = failure["tool"], failure["job"]
    if tool in EDITORS:
        kept = without_scratch(files_written(tool, failure["target"], failure["cwd"]), failure["cwd"]).writes
        # An agent that then read the file and left it alone has found that it needs no change.
        return bool(kept) and not failure["read_later"] and not _NOTHING_LOST.match(failure["message"] or "")
    if job:
        return job.has_status and (job.purpose is not None or tries > 1)
    return tool not in KNOWN_TOOLS and tries > 1
